"""Checks on the fields of a request. Nothing reaches Redis or a kernel without passing them."""

import math
from collections.abc import AsyncIterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, Rule, limits
from hopfield.wire.errors import one_each
from hopfield.wire.naming import column_order
from hopfield.wire.packing import NotBits, check_shape, fits, pack, row_bytes
from hopfield.wire.real_values import NOT_REAL, first_not_finite, not_finite, pack_real
from hopfield_core import MODELS
from hopfield_storage.networks.versions import Version

T = TypeVar("T")


def name(text: str, what: str = "the network's name") -> str:
    if not text:
        raise InvalidArgument(f"{what} is empty: give one")
    limits.NAME_BYTES.check(len(text.encode()))
    return text


def request_id(given: str, fallback: str) -> str:
    return name(given or fallback, "the request id")


def choice(number: int, enum: Any) -> None:
    if number not in enum.DESCRIPTOR.values_by_number:
        raise InvalidArgument(f"{number} is no {enum.DESCRIPTOR.name}: use one of {', '.join(enum.keys())}")


def count(message: pb.States) -> int:
    """How many states a message claims to hold, in either form."""
    return len(message.rows) or message.count


def states(message: pb.States, what: str, *, real: bool = False) -> pb.States:
    """`message` in packed form, with a count, shape and length that agree. `real` allows real values too."""
    choice(message.spelling, pb.Spelling)
    if message.rows:
        return _packed(message, what, real)
    has_real_values = message.spelling == pb.SPELLING_REAL
    if has_real_values and not real:
        raise NotBits(NOT_REAL)
    shape = tuple(message.shape)
    check_shape(shape, message.count, what, has_real_values)
    needed = message.count * row_bytes(shape, has_real_values)
    if (size := len(message.packed)) != needed:
        raise InvalidArgument(
            f"{message.count:,} {what} of shape {shape} pack into {needed:,} bytes, but there are {size:,}: "
            f"give each state {'4 N' if has_real_values else 'ceil(N / 8)'} bytes"
        )
    return message


def _packed(message: pb.States, what: str, real: bool) -> pb.States:
    limits.PLAIN_ROWS.check(len(message.rows))
    if message.packed or message.count not in (0, len(message.rows)):
        raise InvalidArgument(f"{what} has rows, and a count or packed bits too: give only one form")
    shape = tuple(message.shape) or (_length(message.rows[0]),)
    check_shape(shape, len(message.rows), what)
    width = math.prod(shape)
    for index, row in enumerate(message.rows):
        if row.values and row.real_values:
            raise InvalidArgument(f"{what}[{index}] has both values and real_values: give only one")
        if _length(row) != width:
            raise InvalidArgument(f"{what}[{index}] has {_length(row):,} values: give each {width:,}")
    values = np.array(
        [
            np.array(row.real_values or row.values, np.int32 if row.values else np.float32)
            for row in message.rows
        ]
    ).reshape(-1, *shape)
    packed = pack_real(values, what, single=False, unknowns=True) if real else pack(values, what)
    return packed.write(pb.States())


def _length(row: pb.Row) -> int:
    return len(row.values) or len(row.real_values)


def packed_bytes(checked: pb.States, what: str, first_row: int, *, unknowns: bool = False) -> bytes:
    """The data of what `states` returned. Real values must be finite, or with `unknowns` may be NaN.

    `first_row` is the number of states in the call's earlier messages.
    """
    packed = checked.packed
    if checked.spelling == pb.SPELLING_REAL:
        values = np.frombuffer(packed, "<f4")
        if (index := first_not_finite(values, unknowns=unknowns)) is not None:
            shape = first_row + checked.count, *checked.shape
            raise not_finite(what, first_row * math.prod(checked.shape) + index, shape, values.item(index))
    return packed


def neuron_order(
    message: pb.States, names: Sequence[str], what: str, *, may_rename: bool = False
) -> list[int] | None:
    """Where each of the network's neurons is in states that name their own. None if they need no moving."""
    if not message.names:
        return None
    width = _length(message.rows[0]) if message.rows else math.prod(message.shape[: limits.AXES.most])
    one_each(len(message.names), f"names in {what}", width, "neurons")
    return column_order(message.names, names, what=f"the columns of {what}", may_rename=may_rename)


def fit(shape: Sequence[int], wanted: tuple[int, ...], what: str, of: str) -> None:
    given = tuple(shape)
    if fits(given, wanted):
        return
    mend = "resize them"
    if given == wanted[1:]:
        mend = "the first axis counts them, so put a single one in a list"
    elif given[1:] == wanted:
        mend = "drop the extra axis, or use a batch call for several"
    raise InvalidArgument(f"the {what} have shape {given}, but {of} have shape {wanted}: {mend}")


def finite(values: NDArray[np.float64], what: str, offset: int = 0) -> NDArray[np.float64]:
    fine = np.abs(values) <= limits.MAGNITUDE
    if not fine.all():
        index = int(fine.argmin())
        raise InvalidArgument(
            f"number {offset + index:,} of {what} is {values[index]}: "
            f"give finite numbers, no larger than {limits.MAGNITUDE:g}"
        )
    return values


def vector(values: Sequence[float], width: int, what: str) -> NDArray[np.float64]:
    one_each(len(values), f"numbers in {what}", width, "neurons")
    return finite(np.array(values, np.float64), what)


def matrix_numbers(matrix: pb.Matrix) -> NDArray[np.float64]:
    packed = matrix.packed
    if len(packed) % 8 or (packed and matrix.values):
        raise InvalidArgument(
            "a matrix has either `values`, or 8 bytes for each number in `packed`: give one"
        )
    return np.frombuffer(packed, "<f8") if packed else np.array(matrix.values, np.float64)


def schedule(values: Sequence[float], what: str) -> None:
    limits.SCHEDULE.check(len(values))
    if (finite(np.array(values, np.float64), what) < 0).any():
        raise InvalidArgument(f"{what} cannot be {min(values)}: give 0 or more")


def has_fields(rule: Rule, what: str, instead: str = "ridge") -> None:
    if not MODELS[rule].has_fields:
        raise InvalidArgument(f"rule {rule!r} takes no {what}: use a rule with weights, such as {instead!r}")


def is_real(version: Version, what: str) -> None:
    if not version.real:
        raise InvalidArgument(
            f"{what} is for real-valued patterns, and this network's are on or off: "
            'drop it, or store them in a new network with neurons="real"'
        )


def not_empty(version: Version) -> None:
    if not version.pattern_count and version.model.learns:
        raise InvalidArgument("the network is empty: store some patterns first")


def has_patterns(version: Version, purpose: str) -> None:
    """An empty network that learns passes, so that its callers need not treat it differently."""
    if not version.pattern_count and not version.model.learns:
        raise InvalidArgument(
            f"this network of given weights has no patterns to {purpose}: give set_weights some as `patterns`"
        )


async def first_of(requests: AsyncIterator[T]) -> T:
    first = await anext(requests, None)
    if first is None:
        raise InvalidArgument("the stream ended without a message: send at least one")
    return first


class StreamCounter:
    """Holds a stream to the total that it announced, so that one cut short has no effect."""

    def __init__(self, total: int, what: str) -> None:
        self._total = total
        self._what = what
        self.count = 0

    def add(self, count: int) -> None:
        self.count += count
        if self.count > self._total:
            raise InvalidArgument(
                f"the stream has more than the {self._total:,} {self._what} announced at its start: "
                "give the right total there"
            )

    def check_complete(self) -> None:
        if self.count != self._total:
            raise InvalidArgument(
                f"the stream ended after {self.count:,} of {self._total:,} {self._what}: send them all"
            )
