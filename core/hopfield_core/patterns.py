"""The stored patterns of a network."""

import threading

import numpy as np

from .bits import Bits, Indices, word_count
from .compiler.arrays import aligned_zeros, array_bytes, kernel_array
from .compiler.simd import VECTOR_SIZE, tile_count
from .engine.pattern_index import PatternIndex, enter_rows, find_rows


class _Buffer:
    """Rows that are only ever appended, so that every `PatternSet` over a prefix of them stays valid."""

    def __init__(self, width: int, expected: int) -> None:
        capacity, words = expected + expected // 4 + 4, word_count(width)
        self.lock = threading.Lock()
        self.index = PatternIndex(
            size=0,
            rows=np.empty((capacity, words), np.uint64),
            tiles=aligned_zeros(np.uint64, tile_count(capacity), words, VECTOR_SIZE),
            earliest=np.empty(capacity, np.int64),
            slots=np.zeros(1 << max(2 * capacity, 256).bit_length(), np.int32),
        )
        self.label_ids = np.empty(capacity, np.int64)
        self.no_mask = np.zeros((1, words), np.uint64)
        self.repeats = np.empty(capacity, np.int64)
        self.repeat_count = 0

    def place(self, start: int, rows: Bits, label_ids: Indices | None) -> bool:
        """Make `rows` the rows from `start` on, unless others are there already or room is short."""
        end = start + len(rows)
        label_ids = np.arange(start, end) if label_ids is None else label_ids
        with self.lock:
            shared = min(self.index.size, end) - start
            if not (
                end <= len(self.index.rows)
                and np.array_equal(self.index.rows[start : start + shared], rows[:shared])
                and np.array_equal(self.label_ids[start : start + shared], label_ids[:shared])
            ):
                return False
            if shared < len(rows):
                self.label_ids[start + shared : end] = label_ids[shared:]
                self._append(rows[shared:])
            return True

    def _append(self, rows: Bits) -> None:
        start, end = self.index.size, self.index.size + len(rows)
        self.index.rows[start:end] = rows
        self.index = self.index._replace(size=end)
        enter_rows(self.index, start)
        repeats = start + np.flatnonzero(self.index.earliest[start:end] != np.arange(start, end))
        self.repeats[self.repeat_count : self.repeat_count + len(repeats)] = repeats
        self.repeat_count += len(repeats)


class PatternSet:
    """An immutable sequence of rows of `width` bits.

    `label_ids` are any numbers that are equal where the rows' labels are. Left out, all labels differ.
    """

    __slots__ = ("_buffer", "index", "label_ids", "no_mask", "width")

    def __init__(self, width: int, rows: Bits | None = None, label_ids: Indices | None = None) -> None:
        size = 0 if rows is None else len(rows)
        buffer = _Buffer(width, size)
        if rows is not None:
            buffer.place(0, rows, label_ids)
        self._view(width, buffer, size)

    def _view(self, width: int, buffer: _Buffer, size: int) -> None:
        self.width = int(width)
        self._buffer = buffer
        self.index = buffer.index._replace(size=size)
        self.label_ids = buffer.label_ids[:size]
        self.no_mask = buffer.no_mask  # one row of zeros, for kernels that always take a mask

    def __len__(self) -> int:
        return self.index.size

    @property
    def rows(self) -> Bits:
        rows = self.index.rows[: len(self)]
        rows.flags.writeable = False
        return rows

    @property
    def nbytes(self) -> int:
        """The size of the buffer, which sets made by `spliced` may share."""
        return array_bytes((self.index, self._buffer.label_ids, self._buffer.repeats))

    @property
    def repeats(self) -> Indices:
        """The indices of the rows that equal an earlier row."""
        repeats = self._buffer.repeats[: self._buffer.repeat_count]
        repeats.flags.writeable = False
        return repeats[: repeats.searchsorted(len(self))]

    def find(self, rows: Bits) -> Indices:
        """For each of `rows`, the index of the earliest equal row, or -1."""
        found = np.empty(len(rows), np.int64)
        find_rows(self.index, kernel_array(rows, np.uint64), found)
        return found

    def spliced(self, keep: int, rows: Bits, label_ids: Indices | None = None) -> "PatternSet":
        """The first `keep` rows, followed by `rows`.

        On average this takes time in proportion to `rows` alone, because the two sets share a buffer. They
        cannot if other rows already follow the first `keep` there, and then all are copied.
        """
        if not 0 <= keep <= len(self):
            raise IndexError(f"cannot keep {keep} of {len(self)} rows")
        keep, buffer = int(keep), self._buffer
        if not buffer.place(keep, rows, label_ids):
            buffer = _Buffer(self.width, keep + len(rows))
            buffer.place(0, self.rows[:keep], self.label_ids[:keep])
            buffer.place(keep, rows, label_ids)
        spliced = object.__new__(PatternSet)
        spliced._view(self.width, buffer, keep + len(rows))
        return spliced
