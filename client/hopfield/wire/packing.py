"""Arrays of on and off, to and from the bit-packed form in which they travel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.errors import InvalidArgument

Array = NDArray[Any]

# Large arrays are checked and packed in blocks that stay in the processor's cache.
BLOCK_BYTES = 2**18


@dataclass(frozen=True)
class Packed:
    """States of one shape, `row_size` bytes each."""

    data: bytes
    count: int
    shape: tuple[int, ...]
    row_size: int
    spelling: pb.Spelling.ValueType

    def write(self, into: pb.States, start: int = 0, stop: int | None = None) -> pb.States:
        """Puts the states from `start` to `stop` into a message."""
        stop = self.count if stop is None else min(stop, self.count)
        into.count = stop - start
        into.shape.extend(self.shape)
        into.packed = self.data[start * self.row_size : stop * self.row_size]
        into.spelling = self.spelling
        return into


def row_bytes(shape: Sequence[int]) -> int:
    return (math.prod(shape) + 7) // 8


def fits(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Shapes fit if they are equal, or if one of them is the other made flat."""
    return shape == other or (math.prod(shape) == math.prod(other) and 1 in (len(shape), len(other)))


def numbers(values: ArrayLike, what: str) -> Array:
    """`values` as an array of real numbers, without copying one that already is."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InvalidArgument(f"the rows of {what} differ in length: give them all one shape") from None
    if array.dtype.kind not in "biuf":
        raise InvalidArgument(
            f"{what} must hold numbers or booleans, not {array.dtype.name} values: convert them first"
        )
    return array


def check_shape(shape: Sequence[int], count: int, what: str) -> None:
    """Refuses `count` states of `shape` if they have no neurons or are past a limit."""
    limits.AXES.check(len(shape))
    if not shape or 0 in shape:
        raise InvalidArgument(f"{what} of shape {tuple(shape)} have no neurons: give each at least one")
    limits.NEURONS.check(math.prod(shape))
    limits.BATCH.check(count)
    limits.BATCH_BYTES.check(count * row_bytes(shape))


def pack(values: ArrayLike, what: str, *, single: bool = False, known: Array | None = None) -> Packed:
    """Packs one state, or a stack of them, of booleans, 0/1 or -1/+1.

    `known` has a mask for each state. The neurons that it leaves out may hold anything.
    """
    states = numbers(values, what)
    if states.ndim < (1 if single else 2):
        mend = "give a list of values" if single else "the first axis counts them, so put one in a list"
        raise InvalidArgument(f"{what} cannot have shape {states.shape}: {mend}")
    stack = states[np.newaxis] if single else states
    shape = stack.shape[1:]
    check_shape(shape, len(stack), what)

    width = math.prod(shape)
    step = max(1, BLOCK_BYTES // (width * stack.itemsize))
    off = {"b": False, "u": 0}.get(stack.dtype.kind)
    blocks = []
    for start in range(0, len(stack), step):
        on = block = stack[start : start + step].reshape(-1, width)
        if off is not False:
            on = block == 1
            if known is not None:
                on |= known[start : start + step].reshape(-1, width) != 1
            if others := block.size - np.count_nonzero(on):
                if off is None:
                    off = -1 if block.item(on.argmin()) == -1 else 0
                is_off = block == off if known is None else (block == off) & ~on
                if np.count_nonzero(is_off) != others:
                    raise _bad_value(states, start * width + int((on | is_off).argmin()), off, what)
        blocks.append(np.packbits(on, axis=1, bitorder="little").tobytes())
    return Packed(b"".join(blocks), len(stack), shape, row_bytes(shape), _spelling(off))


def _spelling(off: int | None) -> pb.Spelling.ValueType:
    if off is None:
        return pb.SPELLING_UNSPECIFIED
    if off is False:
        return pb.SPELLING_BOOLEAN
    return pb.SPELLING_SIGNED if off else pb.SPELLING_ZERO_ONE


def _bad_value(states: Array, index: int, off: int, what: str) -> InvalidArgument:
    value = states.item(index)
    place = f"{what}[{', '.join(map(str, np.unravel_index(index, states.shape)))}]"
    if value in (0, -1):
        mend = f"{off} stands for off before it. Use only 0/1 or only -1/+1"
    elif value != value:
        mend = "a neuron is on or off. Fill it in"
    else:
        return InvalidArgument(
            f"{place} is {value}, but values must be booleans, 0/1 or -1/+1. "
            "Turn grey levels into on and off first, as in `picture < 128`"
        )
    return InvalidArgument(f"{place} is {value}, but {mend}; a probe marks its gaps with `known`")


def unpack(
    packed: bytes, shape: Sequence[int], spelling: pb.Spelling.ValueType, dtype: np.dtype[Any] | None = None
) -> Array:
    """The stack of states in `packed`. Without a `dtype` they are bool or int8, by their spelling."""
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
    """One stack from the consecutive `parts` of a stream."""
    first = parts[0]
    return unpack(b"".join(part.packed for part in parts), first.shape, first.spelling, dtype)


def spans(count: int, *row_sizes: int) -> list[tuple[int, int]]:
    """Cuts `count` rows into messages; no rows still make one."""
    step = max(1, limits.PART_BYTES // sum(row_sizes))
    return [(start, start + step) for start in range(0, max(count, 1), step)]
