"""Stored patterns as kernels see them: a hash table to find one, and tiles to measure against all."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Indices
from ..compiler.jit import compiled_methods, entry, inline
from ..compiler.simd import VECTOR_SIZE, Vector, broadcast, first_flags, load, non_negative, popcount
from .words import digest

Tiles = NDArray[np.uint64]
"""Shape (tiles, words, 32): the same word of 32 consecutive patterns lies side by side."""


@compiled_methods
class PatternIndex(NamedTuple):
    """The first `size` patterns of append-only arrays, to which another thread may be adding."""

    size: int
    rows: Bits
    tiles: Tiles
    earliest: Indices  # for each row, the first that equals it
    slots: NDArray[np.int32]  # a hash table with open addressing, which holds a row's index + 1, or 0

    def tile_total(self) -> int:
        return (self.size + VECTOR_SIZE - 1) // VECTOR_SIZE

    def occupied(self, tile: int) -> int:
        """Flags for the places of a tile that hold a pattern."""
        return first_flags(self.size - tile * VECTOR_SIZE)

    def locate(self, row: Bits) -> tuple[int, int]:
        """The slot at which the search for a row ends, and the index of the earliest equal row or -1."""
        last = len(self.slots) - 1
        slot = non_negative(np.int64(digest(row, np.uint64(0)))) & last
        while 0 < self.slots[slot] <= self.size:
            index = non_negative(self.slots[slot] - 1)
            difference = np.uint64(0)
            for word in range(len(row)):
                difference |= self.rows[index, word] ^ row[word]
            if difference == 0:
                return slot, index
            slot = (slot + 1) & last
        return slot, -1


@inline
def tile_distances(tiles: Tiles, tile: int, state: Bits, ignored: Bits) -> Vector:
    """Hamming distances from the state to the 32 patterns of a tile, over the neurons not ignored."""
    words = len(state)
    distances = broadcast(0)
    for word in range(words):
        differing = load(tiles, (tile * words + word) * VECTOR_SIZE) ^ state[word]
        distances = distances + popcount(differing & ~ignored[word])
    return distances


@entry
def enter_rows(stored: PatternIndex, start: int) -> None:
    """Enter the rows from `start` on into the tiles and the hash table."""
    for index in range(start, stored.size):
        row = stored.rows[index]
        for word in range(len(row)):
            stored.tiles[index // VECTOR_SIZE, word, index % VECTOR_SIZE] = row[word]
        slot, earlier = stored.locate(row)
        if earlier < 0:
            stored.slots[slot] = index + 1
        stored.earliest[index] = index if earlier < 0 else earlier


@entry
def find_rows(stored: PatternIndex, rows: Bits, found: Indices) -> None:
    for position in range(len(rows)):
        found[position] = stored.locate(rows[position])[1]
