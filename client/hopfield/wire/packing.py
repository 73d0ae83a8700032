"""States to and from the packed form in which they travel: a bit for each neuron, or a float32."""

import contextlib
import math
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Real
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.advice import how_to_make_bits
from hopfield.wire.errors import InvalidArgument

Array = NDArray[Any]

# Large arrays are checked and packed in blocks that stay in the processor's cache.
BLOCK_BYTES = 2**18
# Most of the time that it takes to fill a large new array goes to the operating system, which clears its
# pages. Several cores do that faster, up to the memory's bandwidth.
BYTES_FOR_A_THREAD, MOST_THREADS = 2**23, min(4, os.cpu_count() or 1)
AXIS_MEND = "the first axis counts them, so put one in a list, or reshape(-1, 1) for one value each"
TERM = np.dtype([("first", "<u4"), ("second", "<u4"), ("weight", "<f8")])
"""One term of a problem, as it travels."""


class NotBits(InvalidArgument):
    """Values that only a real-valued network can take."""


class NeitherOnNorOff(NotBits):
    """A NaN, or 0 beside -1. Patterns cannot hold either, but in a probe they may mark unknown neurons."""


@dataclass(frozen=True)
class Packed:
    """States of one shape, `row_size` bytes each."""

    data: bytes | memoryview
    count: int
    shape: tuple[int, ...]
    row_size: int
    spelling: pb.Spelling.ValueType
    names: tuple[str, ...] = ()
    """One for each neuron, if the states came from a data frame."""
    not_bits: str = ""
    """Why they travel as real values: what to tell the caller if the network turns out to be binary."""

    def write(self, into: pb.States, start: int = 0, stop: int | None = None) -> pb.States:
        """Puts the states from `start` to `stop` into a message."""
        stop = self.count if stop is None else min(stop, self.count)
        into.count = stop - start
        into.shape.extend(self.shape)
        into.packed = bytes(self.data[start * self.row_size : stop * self.row_size])
        into.spelling = self.spelling
        if self.names and not start:
            into.names.extend(self.names)
        return into


def row_bytes(shape: Sequence[int], real: bool = False) -> int:
    return 4 * math.prod(shape) if real else (math.prod(shape) + 7) // 8


def fits(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Shapes fit if they are equal, or if one of them is the other made flat."""
    return shape == other or (math.prod(shape) == math.prod(other) and 1 in (len(shape), len(other)))


def numbers(values: ArrayLike, what: str) -> Array:
    """`values` as an array of real numbers, without copying one that already is.

    None, and the cells that a masked array hides, become NaN.
    """
    try:
        array = np.asarray(values)
    except ValueError:
        raise InvalidArgument(f"the rows of {what} differ in length: give them all one shape") from None
    if array.dtype == object and _are_numbers_with_gaps(array):
        with contextlib.suppress(OverflowError):
            array = array.astype(float)
    if array.dtype.kind not in "biuf":
        raise InvalidArgument(
            f"{what} must hold numbers or booleans, not {array.dtype.name} values: {how_to_make_bits(array)}"
        )
    if array is not values and _has_mask(values) and (hidden := np.ma.asarray(values).mask).any():
        return np.where(hidden, np.nan, array)
    return array


def _are_numbers_with_gaps(objects: Array) -> bool:
    kinds = set(map(type, objects.flat))
    return NoneType in kinds and all(issubclass(kind, Real | np.bool_ | NoneType) for kind in kinds)


def _has_mask(values: object) -> bool:
    """Whether they are a masked array, or a list of its rows. This spares the import of `numpy.ma`."""
    first = values[0] if isinstance(values, list | tuple) and values else values
    return isinstance(first, np.ndarray) and hasattr(first, "mask")


def check_shape(shape: Sequence[int], count: int, what: str, real: bool = False) -> None:
    """Refuses `count` states of `shape` if they have no neurons or are past a limit."""
    limits.AXES.check(len(shape))
    if not shape or 0 in shape:
        raise InvalidArgument(f"{what} of shape {tuple(shape)} have no neurons: give each at least one")
    limits.NEURONS.check(math.prod(shape))
    limits.BATCH.check(count)
    limits.BATCH_BYTES.check(count * row_bytes(shape, real))


def as_rows(states: Array, what: str, *, single: bool, real: bool = False) -> Array:
    """The states with a first axis that counts them, once their shape is checked."""
    if states.ndim < (1 if single else 2):
        mend = "give a list of values" if single else AXIS_MEND
        if not single and not states.size:
            mend = "an empty list has no width, so give an array with no rows, such as np.zeros((0, 64))"
        elif not real and states.size and np.abs(states.astype(float)).max() > 1:
            mend = f"each needs a value for every neuron, so {how_to_make_bits(states)}"
        raise InvalidArgument(f"{what} cannot have shape {states.shape}: {mend}")
    rows = states[np.newaxis] if single else states
    check_shape(rows.shape[1:], len(rows), what, real)
    return rows


def position(what: str, index: int, shape: Sequence[int]) -> str:
    """How a caller would name the value at a flat index, as in `patterns[2, 7]`."""
    return f"{what}[{', '.join(map(str, np.unravel_index(index, shape)))}]"


def pack(values: ArrayLike, what: str, *, single: bool = False, known: Array | None = None) -> Packed:
    """Packs one state, or an array of them, of booleans, 0/1 or -1/+1.

    `known` has a mask for each state. The neurons that it leaves out may hold anything.
    """
    states = numbers(values, what)
    rows = as_rows(states, what, single=single)
    shape = rows.shape[1:]
    width = math.prod(shape)
    step = max(1, BLOCK_BYTES // (width * rows.itemsize))
    off = {"b": False, "u": 0}.get(rows.dtype.kind)
    blocks = []
    for start in range(0, len(rows), step):
        on = block = rows[start : start + step].reshape(-1, width)
        if off is not False:
            on = block == 1
            if known is not None:
                on |= known[start : start + step].reshape(-1, width) != 1
            if others := block.size - np.count_nonzero(on):
                if off is None:
                    off = -1 if block.item(on.argmin()) == -1 else 0
                is_off = block == off if known is None else (block == off) & ~on
                if np.count_nonzero(is_off) != others:
                    index = start * width + int((on | is_off).argmin())
                    raise _bad_value(states, index, off, what, axes=len(shape))
        blocks.append(np.packbits(on, axis=1, bitorder="little").tobytes())
    return Packed(b"".join(blocks), len(rows), shape, row_bytes(shape), _spelling(off))


def _spelling(off: int | None) -> pb.Spelling.ValueType:
    if off is None:
        return pb.SPELLING_UNSPECIFIED
    if off is False:
        return pb.SPELLING_BOOLEAN
    return pb.SPELLING_SIGNED if off else pb.SPELLING_ZERO_ONE


def _bad_value(states: Array, index: int, off: int, what: str, axes: int) -> InvalidArgument:
    value = states.item(index)
    found = f"{position(what, index, states.shape)} is {value}"
    if value in (0, -1):
        return NeitherOnNorOff(
            f"{found}, but {off} stands for off before it: use only 0/1 or only -1/+1, "
            'or store the patterns with neurons="real"'
        )
    if value != value:
        return NeitherOnNorOff(f"{found}, but only a probe may have unknown neurons: fill it in")
    return NotBits(f"{found}, but values must be booleans, 0/1 or -1/+1: {how_to_make_bits(states, axes)}")


def unpack(
    packed: bytes | bytearray,
    shape: Sequence[int],
    spelling: pb.Spelling.ValueType,
    dtype: np.dtype[Any] | None = None,
) -> Array:
    """The states in `packed`. Without a `dtype` they are bool or int8, by their spelling.

    Real values are always float32, which is what the network holds.
    """
    if spelling == pb.SPELLING_REAL:
        return np.require(np.frombuffer(packed, "<f4"), requirements="W").reshape(-1, *shape)
    octets, table = np.frombuffer(packed, np.uint8), _neurons_of_octets(spelling, dtype)
    # `take` makes a copy of its indices, eight times their size.
    if len(octets) <= (step := BLOCK_BYTES // 8):
        states = table.take(octets, axis=0)
    else:
        states = np.empty((len(octets), 8), table.dtype)
        for start in range(0, len(octets), step):
            table.take(octets[start : start + step], axis=0, out=states[start : start + step], mode="clip")
    if (width := math.prod(shape)) % 8:
        states = np.ascontiguousarray(states.reshape(-1, 8 * row_bytes(shape))[:, :width])
    return states.reshape(-1, *shape)


@cache
def _neurons_of_octets(spelling: pb.Spelling.ValueType, dtype: np.dtype[Any] | None) -> Array:
    on = np.unpackbits(np.arange(256, dtype=np.uint8)[:, np.newaxis], axis=1, bitorder="little")
    if dtype is None:
        dtype = np.dtype(bool if spelling == pb.SPELLING_BOOLEAN else np.int8)
    return np.where(on, 1, -1 if spelling == pb.SPELLING_SIGNED else 0).astype(dtype)


def unpack_all(parts: Sequence[pb.States], dtype: np.dtype[Any] | None = None) -> Array:
    """One array of states from the consecutive `parts` of a stream."""
    first = parts[0]
    return unpack(bytearray().join(part.packed for part in parts), first.shape, first.spelling, dtype)


def take_rows(states: Array, rows: Array) -> Array:
    """`states[rows]`, on several threads if that is large."""
    taken = np.empty((len(rows), *states.shape[1:]), states.dtype)
    shares = min(MOST_THREADS, 1 + taken.nbytes // BYTES_FOR_A_THREAD)

    def fill(share: int) -> None:
        part = slice(len(rows) * share // shares, len(rows) * (share + 1) // shares)
        states.take(rows[part], axis=0, out=taken[part], mode="clip")

    threads = [threading.Thread(target=fill, args=(share,)) for share in range(1, shares)]
    for thread in threads:
        thread.start()
    fill(0)
    for thread in threads:
        thread.join()
    return taken


def plain_rows(states: Array) -> list[pb.Row]:
    """What `unpack` gave, as number lists."""
    field = "real_values" if states.dtype.kind == "f" else "values"
    return [pb.Row(**{field: state.ravel().tolist()}) for state in states]


def reordered(packed: bytes, order: Array, real: bool = False) -> bytes:
    """Packed states whose neuron i is the given states' neuron `order[i]`."""
    if real:
        return np.frombuffer(packed, "<f4").reshape(-1, len(order)).take(order, axis=1).tobytes()
    rows = np.frombuffer(packed, np.uint8).reshape(-1, row_bytes(order.shape))
    step = max(1, BLOCK_BYTES // len(order))
    blocks = (
        np.unpackbits(rows[at : at + step], axis=1, bitorder="little") for at in range(0, len(rows), step)
    )
    return b"".join(np.packbits(on.take(order, axis=1), axis=1, bitorder="little").tobytes() for on in blocks)


def spans(count: int, *row_sizes: int) -> list[tuple[int, int]]:
    """Cuts `count` rows into messages; no rows still make one."""
    step = max(1, limits.PART_BYTES // sum(row_sizes))
    return [(start, start + step) for start in range(0, max(count, 1), step)]
