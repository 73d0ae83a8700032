"""The arrays behind a `PatternSet`. They are only ever appended to, so that versions can share them."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .bits import Bits, Indices, word_count
from .compiler.arrays import aligned_zeros, array_bytes
from .compiler.simd import VECTOR_SIZE, tile_count
from .engine.pattern_index import NEVER, PatternIndex, enter_rows


class Addition(NamedTuple):
    """Rows to append, and the positions of rows to remove."""

    rows: Bits
    label_ids: Indices
    counts: NDArray[Any]
    removals: Indices


class PatternBuffer:
    def __init__(self, row_bits: int, expected: int, *, tiled: bool) -> None:
        self.capacity = capacity = expected + expected // 4 + 4
        words, tiles = word_count(row_bits), tile_count(capacity)
        # A vector load may read on past the last row, and ignores what it finds there.
        flat_rows = np.empty(capacity * words + VECTOR_SIZE, np.uint64)
        self.lock = threading.Lock()
        self.index = PatternIndex(
            size=0,
            removals=0,
            has_counts=False,
            rows=flat_rows[: capacity * words].reshape(capacity, words),
            tiles=aligned_zeros(np.uint64, tiles, words if tiled else 0, VECTOR_SIZE),
            removed_at=np.full(tiles * VECTOR_SIZE, NEVER, np.int32),
            counts=np.empty(capacity, np.uint32),
            earliest=np.empty(capacity, np.int64),
            next_equal=np.empty(capacity, np.int32),
            previous_equal=np.empty(capacity, np.int32),
            slots=np.zeros(1 << max(2 * capacity, 256).bit_length(), np.int32),
        )
        self.label_ids = np.empty(capacity, np.int64)
        self.removed = np.empty(capacity, np.int32)  # positions, in the order of their removal
        self.repeats = np.empty(capacity, np.int32)  # the positions of the rows that equal an earlier one
        self.repeat_count = 0
        self.first_with_count = capacity  # the first position whose count is above 1
        self.derived: dict[str, Any] = {}  # what others work out from the rows, and versions can share too

    @property
    def nbytes(self) -> int:
        return array_bytes((self.index, self.label_ids, self.removed, self.repeats))

    def place(self, start: int, first_removal: int, new: Addition) -> bool:
        """Make these the rows from `start` on, and the removals from `first_removal` on.

        Returns False if room is short, or if others are there already.
        """
        with self.lock:
            index = self.index
            rows = min(index.size - start, len(new.rows))
            removals = min(index.removals - first_removal, len(new.removals))
            held = slice(start, start + rows)
            if not (
                start + len(new.rows) <= self.capacity
                and np.array_equal(index.rows[held], new.rows[:rows])
                and np.array_equal(self.label_ids[held], new.label_ids[:rows])
                and np.array_equal(index.counts[held], new.counts[:rows])
                and np.array_equal(self.removed[first_removal:][:removals], new.removals[:removals])
            ):
                return False
            if rows < len(new.rows):
                self._append(new.rows[rows:], new.label_ids[rows:], new.counts[rows:])
            if removals < len(new.removals):
                self._remove(new.removals[removals:])
            return True

    def _append(self, rows: Bits, label_ids: Indices, counts: NDArray[Any]) -> None:
        start, end = self.index.size, self.index.size + len(rows)
        self.index.rows[start:end], self.index.counts[start:end] = rows, counts
        self.label_ids[start:end] = label_ids
        self.index = self.index._replace(size=end)
        enter_rows(self.index, start)
        repeats = start + np.flatnonzero(self.index.earliest[start:end] != np.arange(start, end))
        self.repeats[self.repeat_count : self.repeat_count + len(repeats)] = repeats
        self.repeat_count += len(repeats)
        if len(repeated := np.flatnonzero(counts > 1)):
            self.first_with_count = min(self.first_with_count, start + int(repeated[0]))

    def _remove(self, positions: Indices) -> None:
        start, end = self.index.removals, self.index.removals + len(positions)
        self.removed[start:end] = positions
        self.index.removed_at[positions] = np.arange(start, end)
        self.index = self.index._replace(removals=end)
