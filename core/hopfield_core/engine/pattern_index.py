"""Stored patterns as kernels see them: a hash table to find one, and tiles to measure against all.

A row keeps its *position* for as long as the arrays last. Forgetting it only marks it as removed, so that
takes the same time however many rows there are. The rows that remain are *live*.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Indices
from ..compiler.jit import compiled_methods, entry, inline, kernel
from ..compiler.simd import VECTOR_SIZE, Vector, broadcast, first_flags, load, non_negative, popcounts
from .words import digest

Tiles = NDArray[np.uint64]
"""Shape (tiles, words, 32): the same word of 32 consecutive patterns lies side by side."""
Positions = NDArray[np.int32]

NEVER = 2**31 - 1


@compiled_methods
class PatternIndex(NamedTuple):
    """One version's view of arrays that versions share, and to which another thread may be adding.

    It sees the first `size` rows and the first `removals` removals, and nothing that came later.
    """

    size: int
    removals: int
    has_counts: bool  # whether any row's count is above 1
    rows: Bits
    tiles: Tiles  # empty for real-valued patterns
    removed_at: NDArray[np.int32]  # for each row, the number of the removal that took it, or NEVER
    counts: NDArray[np.uint32]  # how often each row was repeated when it was stored
    earliest: Indices  # for each row, the first that equals it
    next_equal: Positions  # equal rows form a list, which 0 ends
    previous_equal: Positions  # the same backwards. The earliest row holds the latest, for appending
    slots: Positions  # a hash table with open addressing, which holds an earliest row's position + 1, or 0

    def tile_total(self) -> int:
        return (self.size + VECTOR_SIZE - 1) // VECTOR_SIZE

    def occupied(self, tile: int) -> int:
        """Flags for the places of a tile that hold a live row."""
        removed: int = load(self.removed_at, tile * VECTOR_SIZE) < self.removals
        return first_flags(self.size - tile * VECTOR_SIZE) & ~removed

    def is_live(self, position: int) -> bool:
        return bool(self.removed_at[position] >= self.removals)

    def is_first_of_its_kind(self, position: int) -> bool:
        """Whether no live row before this one equals it."""
        while position != self.earliest[position]:
            position = non_negative(self.previous_equal[position])
            if self.is_live(position):
                return False
        return True

    def locate(self, row: Bits) -> tuple[int, int]:
        """The slot at which the search for a row ends, and the earliest equal row, live or not, or -1."""
        last = len(self.slots) - 1
        slot = non_negative(np.int64(digest(row, np.uint64(0)))) & last
        while 0 < self.slots[slot] <= self.size:
            position = non_negative(self.slots[slot] - 1)
            difference = np.uint64(0)
            for word in range(len(row)):
                difference |= self.rows[position, word] ^ row[word]
            if difference == 0:
                return slot, position
            slot = (slot + 1) & last
        return slot, -1

    def find(self, row: Bits) -> int:
        """The live row that equals this one, or -1. Of several, the most frequent, and then the earliest."""
        earliest = self.locate(row)[1]
        if earliest >= 0 and (self.removals or self.has_counts):
            return best_of_equals(self, earliest)
        return earliest


@kernel
def best_of_equals(stored: PatternIndex, earliest: int) -> int:
    position, best = earliest, -1
    while True:
        if stored.is_live(position) and (best < 0 or stored.counts[position] > stored.counts[best]):
            best = position
        position = non_negative(stored.next_equal[position])
        if not 0 < position < stored.size or (best >= 0 and not stored.has_counts):
            return best


@inline
def tile_distances(tiles: Tiles, tile: int, state: Bits, ignored: Bits) -> Vector:
    """Hamming distances from the state to the 32 patterns of a tile, over the neurons not ignored."""
    words = len(state)
    distances = broadcast(0)
    for word in range(words):
        differing = load(tiles, (tile * words + word) * VECTOR_SIZE) ^ state[word]
        distances = distances + popcounts(differing, ~ignored[word])
    return distances


@entry
def enter_rows(stored: PatternIndex, start: int) -> None:
    """Enter the rows from `start` on into the tiles, the hash table and the lists of equal rows."""
    for position in range(start, stored.size):
        row = stored.rows[position]
        for word in range(stored.tiles.shape[1]):
            stored.tiles[position // VECTOR_SIZE, word, position % VECTOR_SIZE] = row[word]
        slot, earliest = stored.locate(row)
        stored.next_equal[position] = 0
        if earliest < 0:
            stored.earliest[position] = stored.previous_equal[position] = position
            stored.slots[slot] = position + 1
        else:
            latest = stored.previous_equal[earliest]
            stored.earliest[position], stored.previous_equal[position] = earliest, latest
            stored.next_equal[latest] = stored.previous_equal[earliest] = position


@entry
def find_rows(stored: PatternIndex, rows: Bits, found: Indices) -> None:
    for place in range(len(rows)):
        found[place] = stored.find(rows[place])
