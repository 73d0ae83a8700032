"""The stored patterns of a network."""

import threading

import numpy as np

from .bits import Bits, Indices, word_count
from .compiler.jit import aligned_zeros, array_bytes, kernel_array
from .compiler.simd import LANES, tile_count
from .engine.catalogue import Catalogue, enter_rows, find_rows


class _Buffer:
    """Rows that are only ever appended, so that every `PatternSet` over a prefix of them stays valid."""

    def __init__(self, width: int, expected: int) -> None:
        capacity, words = expected + expected // 4 + 4, word_count(width)
        self.lock = threading.Lock()
        self.catalogue = Catalogue(
            size=0,
            rows=np.empty((capacity, words), np.uint64),
            tiles=aligned_zeros(np.uint64, tile_count(capacity), words, LANES),
            earliest=np.empty(capacity, np.int32),
            slots=np.zeros(1 << max(2 * capacity, 256).bit_length(), np.int32),
        )
        self.repeats = np.empty(capacity, np.int64)
        self.repeat_count = 0

    def place(self, start: int, rows: Bits) -> bool:
        """Make `rows` the rows from `start` on, unless others are there already or room is short."""
        with self.lock:
            size, end = self.catalogue.size, start + len(rows)
            held = self.catalogue.rows[start : min(size, end)]
            if end > len(self.catalogue.rows) or not np.array_equal(held, rows[: len(held)]):
                return False
            if end > size:
                self._append(rows[len(held) :])
            return True

    def _append(self, rows: Bits) -> None:
        start, end = self.catalogue.size, self.catalogue.size + len(rows)
        self.catalogue.rows[start:end] = rows
        self.catalogue = self.catalogue._replace(size=end)
        enter_rows(self.catalogue, start)
        repeats = start + np.flatnonzero(self.catalogue.earliest[start:end] != np.arange(start, end))
        self.repeats[self.repeat_count : self.repeat_count + len(repeats)] = repeats
        self.repeat_count += len(repeats)


class PatternSet:
    """An immutable sequence of rows of `width` bits."""

    __slots__ = ("_buffer", "catalogue", "width")

    def __init__(self, width: int, rows: Bits | None = None) -> None:
        size = 0 if rows is None else len(rows)
        buffer = _Buffer(width, size)
        if rows is not None:
            buffer.place(0, rows)
        self._view(width, buffer, size)

    def _view(self, width: int, buffer: _Buffer, size: int) -> None:
        self.width = int(width)
        self._buffer = buffer
        self.catalogue = buffer.catalogue._replace(size=size)

    def __len__(self) -> int:
        return self.catalogue.size

    @property
    def rows(self) -> Bits:
        rows = self.catalogue.rows[: len(self)]
        rows.flags.writeable = False
        return rows

    @property
    def nbytes(self) -> int:
        """The size of the buffer, which spliced relatives may share."""
        return array_bytes(self.catalogue) + self._buffer.repeats.nbytes

    @property
    def repeats(self) -> Indices:
        """The indices of the rows that equal an earlier row."""
        repeats = self._buffer.repeats[: self._buffer.repeat_count]
        repeats.flags.writeable = False
        return repeats[: repeats.searchsorted(len(self))]

    def find(self, rows: Bits) -> Indices:
        """For each of `rows`, the index of the earliest equal row, or -1."""
        found = np.empty(len(rows), np.int64)
        find_rows(self.catalogue, kernel_array(rows, np.uint64), found)
        return found

    def spliced(self, keep: int, rows: Bits) -> "PatternSet":
        """The first `keep` rows, followed by `rows`.

        Amortised, this costs O(len(rows)), unless different rows were put after the first `keep` before.
        """
        if not 0 <= keep <= len(self):
            raise IndexError(f"cannot keep {keep} of {len(self)} rows")
        keep, buffer = int(keep), self._buffer
        if not buffer.place(keep, rows):
            buffer = _Buffer(self.width, keep + len(rows))
            buffer.place(0, self.rows[:keep])
            buffer.place(keep, rows)
        spliced = object.__new__(PatternSet)
        spliced._view(self.width, buffer, keep + len(rows))
        return spliced
