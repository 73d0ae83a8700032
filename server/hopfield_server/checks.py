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
from hopfield.wire.packing import check_shape, fits, pack, row_bytes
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


def states(message: pb.States, what: str) -> pb.States:
    """`message` in packed form, with a count, shape and length that agree."""
    choice(message.spelling, pb.Spelling)
    if message.rows:
        return _packed(message, what)
    shape = tuple(message.shape)
    check_shape(shape, message.count, what)
    needed = message.count * row_bytes(shape)
    if (size := len(message.packed)) != needed:
        raise InvalidArgument(
            f"{message.count:,} {what} of shape {shape} pack into {needed:,} bytes, but there are {size:,}: "
            "give each state ceil(N / 8) bytes"
        )
    return message


def _packed(message: pb.States, what: str) -> pb.States:
    limits.PLAIN_ROWS.check(len(message.rows))
    if message.packed or message.count not in (0, len(message.rows)):
        raise InvalidArgument(f"{what} has rows, and a count or packed bits too: give only one form")
    shape = tuple(message.shape) or (len(message.rows[0].values),)
    check_shape(shape, len(message.rows), what)
    width = math.prod(shape)
    for index, row in enumerate(message.rows):
        if len(row.values) != width:
            raise InvalidArgument(f"{what}[{index}] has {len(row.values):,} values: give each {width:,}")
    values = np.array([np.array(row.values, np.int32) for row in message.rows])
    return pack(values.reshape(-1, *shape), what).write(pb.States())


def neuron_order(
    message: pb.States, names: Sequence[str], what: str, *, may_rename: bool = False
) -> list[int] | None:
    """Where each of the network's neurons is in states that name their own. None if they need no moving."""
    if not message.names:
        return None
    width = len(message.rows[0].values) if message.rows else math.prod(message.shape[: limits.AXES.most])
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


def usable(version: Version) -> None:
    if not version.pattern_count and version.model.learns:
        raise InvalidArgument("the network has forgotten all its patterns: store some first")


def has_patterns(version: Version, purpose: str) -> None:
    if not version.pattern_count:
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
