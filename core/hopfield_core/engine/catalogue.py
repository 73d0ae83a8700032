"""Stored patterns as kernels see them: a hash table to find one, and tiles to measure against all."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Indices
from ..compiler.jit import compiled_methods, entry, inline
from ..compiler.simd import LANES, Lanes, load, natural, popcount, spread
from .words import digest

Tiles = NDArray[np.uint64]
"""Shape (tiles, words, 32): the same word of 32 consecutive patterns lies side by side."""


@compiled_methods
class Catalogue(NamedTuple):
    """The first `size` patterns of append-only arrays, to which another thread may be adding."""

    size: int
    rows: Bits
    tiles: Tiles
    earliest: NDArray[np.int32]  # for each row, the first that equals it
    slots: NDArray[np.int32]  # open addressing; holds a row's index + 1, or 0

    def locate(self, row: Bits) -> tuple[int, int]:
        """The slot at which the search for a row ends, and the index of the earliest equal row or -1."""
        last = len(self.slots) - 1
        slot = natural(np.int64(digest(row, np.uint64(0)))) & last
        while 0 < self.slots[slot] <= self.size:
            index = natural(self.slots[slot] - 1)
            difference = np.uint64(0)
            for word in range(len(row)):
                difference |= self.rows[index, word] ^ row[word]
            if difference == 0:
                return slot, index
            slot = (slot + 1) & last
        return slot, -1


@inline
def tile_distances(tiles: Tiles, tile: int, state: Bits, ignored: Bits) -> Lanes:
    """Hamming distances from the state to the 32 patterns of a tile, over the neurons not ignored."""
    words = len(state)
    distances = spread(0)
    for word in range(words):
        differing = load(tiles, (tile * words + word) * LANES) ^ state[word]
        distances = distances + popcount(differing & ~ignored[word])
    return distances


@entry
def enter_rows(catalogue: Catalogue, start: int) -> None:
    """Tile and hash the rows from `start` on."""
    for index in range(start, catalogue.size):
        row = catalogue.rows[index]
        for word in range(len(row)):
            catalogue.tiles[index // LANES, word, index % LANES] = row[word]
        slot, earlier = catalogue.locate(row)
        if earlier < 0:
            catalogue.slots[slot] = index + 1
        catalogue.earliest[index] = index if earlier < 0 else earlier


@entry
def find_rows(catalogue: Catalogue, rows: Bits, found: Indices) -> None:
    for position in range(len(rows)):
        found[position] = catalogue.locate(rows[position])[1]
