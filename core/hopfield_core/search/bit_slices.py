"""A scan that counts for 512 patterns at once, with nothing but and, or and xor.

A *slice* holds one neuron of the 512 patterns of a *block*, a bit for each. A *counter* is a number for each
of those patterns, kept the same way: one vector for each binary place. Adding a slice to a counter takes
five operations, and only the slices of half the neurons are needed.

Take a probe with A known neurons on. Let a pattern have z neurons off, and be on at a of those A, at b of the
probe's known neurons that are off, and at u of the unknown ones. Their distance d then satisfies both

    z + u + 2a = N + A - d          z + u + 2b = N - A + d

The counter starts as z, which is stored with the block, and goes by whichever of a and b takes fewer slices.
"""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Indices
from ..compiler.arrays import aligned_zeros
from ..compiler.jit import entry, inline, kernel
from ..compiler.simd import (
    VECTOR_SIZE,
    Vector,
    add_bits,
    broadcast,
    element,
    first_flags,
    is_set,
    load,
    lowest_bit,
    store,
)
from ..engine.inputs import StopFlag, row_for
from ..engine.nearest import KEY_SHIFT, insert_key, rank_tiles
from ..engine.pattern_index import PatternIndex
from ..engine.words import count_bits, hamming_distance
from ..patterns import PatternSet
from ..stop import Stop

Vectors = NDArray[np.uint16]
"""The last axis has 32 elements. Bit t of element e belongs to pattern e of the block's tile t."""
Offsets = NDArray[np.int32]
"""Where in a block some slices start."""

_TILES = 16
BLOCK = _TILES * VECTOR_SIZE
_AT_ONCE = 32  # slices that are added while the counter's lowest five places stay in registers
_GROUP = 64  # probes that pass while a block stays in the cache


class SlicedBlocks(NamedTuple):
    width: int
    blocks: int
    vectors: Vectors  # for each block: a slice for each neuron, one of zeros, and the places of z


class _Scratch(NamedTuple):
    counter: Vectors
    offsets: Offsets  # for each probe of a group: the slices of its unknown neurons, then those of a or b
    lengths: Indices  # for each probe: where those two lists end, A, and whether it goes by b


@inline
def _add_four(
    block: Vectors, at: Offsets, i: int, ones: Vector, twos: Vector
) -> tuple[Vector, Vector, Vector]:
    first, ones = add_bits(load(block, at[i]), load(block, at[i + 1]), ones)
    second, ones = add_bits(load(block, at[i + 2]), load(block, at[i + 3]), ones)
    carry, twos = add_bits(first, second, twos)
    return carry, ones, twos


@inline
def _add_sixteen(
    block: Vectors, at: Offsets, i: int, ones: Vector, twos: Vector, fours: Vector, eights: Vector
) -> tuple[Vector, Vector, Vector, Vector, Vector]:
    first, ones, twos = _add_four(block, at, i, ones, twos)
    second, ones, twos = _add_four(block, at, i + 4, ones, twos)
    low, fours = add_bits(first, second, fours)
    first, ones, twos = _add_four(block, at, i + 8, ones, twos)
    second, ones, twos = _add_four(block, at, i + 12, ones, twos)
    high, fours = add_bits(first, second, fours)
    carry, eights = add_bits(low, high, eights)
    return carry, ones, twos, fours, eights


@inline
def _add_slices(counter: Vectors, block: Vectors, offsets: Offsets) -> None:
    """Harley and Seal's way: bits of one place are added three at a time, and only the carries go on."""
    ones, twos, fours = load(counter[0], 0), load(counter[1], 0), load(counter[2], 0)
    eights, sixteens = load(counter[3], 0), load(counter[4], 0)
    for start in range(0, len(offsets), _AT_ONCE):
        at = offsets[start:]
        low, ones, twos, fours, eights = _add_sixteen(block, at, 0, ones, twos, fours, eights)
        high, ones, twos, fours, eights = _add_sixteen(block, at, 16, ones, twos, fours, eights)
        carry, sixteens = add_bits(low, high, sixteens)
        for place in range(5 * VECTOR_SIZE, counter.size, VECTOR_SIZE):
            bits = load(counter, place)
            store(counter, place, bits ^ carry)
            carry = bits & carry
    for place, bits in enumerate((ones, twos, fours, eights, sixteens)):
        store(counter, place * VECTOR_SIZE, bits)


@inline
def _at_least(counter: Vectors, bound: int) -> Vector:
    """A bit for each pattern whose count reaches the bound."""
    reaches = broadcast(np.uint16(0xFFFF))
    for place in range(len(counter)):
        bits, bound_is_zero = load(counter, place * VECTOR_SIZE), np.uint16((bound >> place & 1) - 1)
        reaches = add_bits(bits, broadcast(bound_is_zero), reaches)[0]
    return reaches


@kernel
def _list_slices(width: int, chosen: Bits, inverted: bool, left_out: Bits, offsets: Offsets) -> int:
    """List the slices of some neurons, padded with the slice of zeros, and return how many there are."""
    length = 0
    for word in range(len(chosen)):
        neurons = (~chosen[word] if inverted else chosen[word]) & ~left_out[word]
        while neurons and 64 * word + lowest_bit(neurons) < width:
            offsets[length] = (64 * word + lowest_bit(neurons)) * VECTOR_SIZE
            length += 1
            neurons &= neurons - np.uint64(1)
    while length % _AT_ONCE:
        offsets[length] = width * VECTOR_SIZE
        length += 1
    return length


@inline
def _nearer_than(within: int, block: Vectors, width: int, scratch: _Scratch, member: int) -> Vector:
    """A bit for each pattern of the block that is nearer than `within` to a probe of the group."""
    counter, offsets = scratch.counter, scratch.offsets[member]
    middle, end, on, counts_off = scratch.lengths[member]
    for place in range(0, counter.size, VECTOR_SIZE):
        store(counter, place, load(block, (width + 1) * VECTOR_SIZE + place))
    if middle:
        _add_slices(counter, block, offsets[:middle])
    _add_slices(counter[1:], block, offsets[middle:end])  # from the second place on, so each counts twice
    bound = width - on + within if counts_off else width + on - within + 1
    return _at_least(counter, min(max(bound, 0), 2 * width + 1)) ^ np.uint16(-counts_off)


@entry
def _rank(
    stored: PatternIndex,
    sliced: SlicedBlocks,
    probes: Bits,
    unknown: Bits,
    no_mask: Bits,
    rankings: Indices,
    scratch: _Scratch,
    stop: StopFlag,
) -> None:
    width, group = sliced.width, len(scratch.offsets)
    for first in range(0, len(probes), group):
        for row in range(first, min(first + group, len(probes))):
            probe, mask, offsets = probes[row], unknown[row_for(row, unknown)], scratch.offsets[row - first]
            on = hamming_distance(probe, no_mask[0], mask)
            counts_off = 2 * on > width - count_bits(mask)
            middle = _list_slices(width, mask, False, no_mask[0], offsets)
            end = middle + _list_slices(width, probe, counts_off, mask, offsets[middle:])
            lengths = scratch.lengths[row - first]
            lengths[0], lengths[1], lengths[2], lengths[3] = middle, end, on, counts_off
        for block in range(sliced.blocks + 1):
            if is_set(stop):
                return
            for row in range(first, min(first + group, len(probes))):
                probe, mask, ranking = probes[row], unknown[row_for(row, unknown)], rankings[row]
                # The plain scan takes the last block, which is not full, and the first, in which the
                # ranking changes so often that a single bound would rule out nothing.
                if block == 0 or block == sliced.blocks:
                    end = min((block + 1) * _TILES, stored.tile_total())
                    rank_tiles(stored, block * _TILES, end, probe, mask, ranking)
                    continue
                within = ranking[len(ranking) - 1] >> KEY_SHIFT
                nearer = _nearer_than(within, sliced.vectors[block], width, scratch, row - first)
                elements = ~(nearer == 0) & first_flags(VECTOR_SIZE)
                while elements:
                    tiles = np.int64(element(nearer, lowest_bit(elements)))
                    while tiles:
                        position = block * BLOCK + lowest_bit(tiles) * VECTOR_SIZE + lowest_bit(elements)
                        if stored.removals == 0 or stored.is_live(position):
                            distance = hamming_distance(stored.rows[position], probe, mask)
                            insert_key(ranking, distance << KEY_SHIFT | position)
                        tiles &= tiles - 1
                    elements &= elements - 1


@entry
def _slice_blocks(stored: PatternIndex, sliced: SlicedBlocks, start: int) -> None:
    width, words = sliced.width, stored.rows.shape[1]
    for block in range(start, sliced.blocks):
        vectors = sliced.vectors[block]
        for neuron in range(width):
            bits = broadcast(np.uint64(0))
            for tile in range((block + 1) * _TILES - 1, block * _TILES - 1, -1):
                same_word = load(stored.tiles, (tile * words + (neuron >> 6)) * VECTOR_SIZE)
                bits = bits + bits + (same_word >> (neuron & 63) & 1)
            for each in range(VECTOR_SIZE):
                vectors[neuron, each] = element(bits, each)
        for pattern in range(BLOCK):
            off = width - count_bits(stored.rows[block * BLOCK + pattern])
            for place in range(len(vectors) - width - 1):
                vectors[width + 1 + place, pattern % VECTOR_SIZE] |= (
                    off >> place & 1
                ) << pattern // VECTOR_SIZE


def _places(width: int) -> int:
    """A count is at most 2N, and `_add_slices` takes five places after the first."""
    return max((2 * width + 1).bit_length(), 6)


class BitSlices:
    """The full blocks of one buffer of patterns, sliced when a scan first needs them."""

    def __init__(self, patterns: PatternSet) -> None:
        shape = patterns.buffer.capacity // BLOCK, patterns.width + 1 + _places(patterns.width), VECTOR_SIZE
        self._sliced = SlicedBlocks(patterns.width, 0, aligned_zeros(np.uint16, *shape))
        self._lock = threading.Lock()

    def rank(self, patterns: PatternSet, probes: Bits, unknown: Bits, rankings: Indices, stop: Stop) -> None:
        sliced, width = self._sliced._replace(blocks=patterns.size // BLOCK), patterns.width
        with self._lock:
            if sliced.blocks > self._sliced.blocks:
                _slice_blocks(patterns.index, sliced, self._sliced.blocks)
                self._sliced = sliced
        group = max(1, min(len(probes), _GROUP, 2**18 // width))
        scratch = _Scratch(
            aligned_zeros(np.uint16, _places(width), VECTOR_SIZE),
            np.empty((group, width + 2 * _AT_ONCE), np.int32),
            np.empty((group, 4), np.int64),
        )
        _rank(patterns.index, sliced, probes, unknown, patterns.no_mask, rankings, scratch, stop.flag)
