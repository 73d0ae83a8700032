"""The stored patterns of a network."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bits import Bits, Indices, word_count
from .compiler.arrays import kernel_array
from .engine.pattern_index import find_rows
from .pattern_buffer import Addition, PatternBuffer

_NO_POSITIONS = np.zeros(0, np.int64)


class PatternSet:
    """An immutable sequence of rows of `width` neurons, of which some may have been removed.

    A row's *position* counts the removed rows too, and is what every array and method here goes by. Its
    *index*, which results report, counts only the live ones. `len` is the number of live rows.

    `label_ids` are any numbers that are equal where the rows' labels are; left out, all labels differ.
    `counts` say how often each row was repeated. A `real` row holds the bits of `width` float32 values.
    """

    def __init__(
        self,
        width: int,
        rows: Bits | None = None,
        label_ids: Indices | None = None,
        counts: NDArray[Any] | None = None,
        *,
        real: bool = False,
    ) -> None:
        self.width, self.real = int(width), real
        size = 0 if rows is None else len(rows)
        self.buffer = PatternBuffer(self.row_bits, size, tiled=not real)
        if rows is not None:
            self.buffer.place(0, 0, _addition(0, rows, label_ids, counts, _NO_POSITIONS))
        self._look_at(size, _NO_POSITIONS)

    def _look_at(self, size: int, removed: Indices) -> None:
        self.size = size
        self.removed = removed  # the positions, sorted
        has_counts = self.buffer.first_with_count < size
        self.index = self.buffer.index._replace(size=size, removals=len(removed), has_counts=has_counts)
        self.label_ids = self.buffer.label_ids[:size]
        self.counts = self.index.counts[:size]

    def __len__(self) -> int:
        return self.size - len(self.removed)

    @property
    def row_bits(self) -> int:
        return 32 * self.width if self.real else self.width

    @property
    def rows(self) -> Bits:
        rows = self.index.rows[: self.size]
        rows.flags.writeable = False
        return rows

    @cached_property
    def no_mask(self) -> Bits:
        """One row of zeros, for kernels that always take a mask."""
        return np.zeros((1, word_count(self.width)), np.uint64)

    @property
    def nbytes(self) -> int:
        """The size of the buffer, which sets made by `spliced` may share."""
        return self.buffer.nbytes

    def is_live(self, positions: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(self.index.removed_at[positions] >= len(self.removed))

    def indices_of(self, positions: NDArray[Any]) -> NDArray[Any]:
        """The index of each live row. -1, for none, stays -1."""
        if not len(self.removed):
            return positions
        return np.asarray(positions - self.removed.searchsorted(positions), positions.dtype)

    def positions_of(self, indices: NDArray[Any]) -> NDArray[Any]:
        if not len(self.removed):
            return indices
        return np.asarray(indices + self._live_before_removed.searchsorted(indices, "right"))

    @cached_property
    def _live_before_removed(self) -> Indices:
        return self.removed - np.arange(len(self.removed))

    @property
    def repeats(self) -> Indices:
        """The live rows that equal an earlier row, live or not."""
        repeats = self.buffer.repeats[: self.buffer.repeat_count]
        repeats = repeats[: repeats.searchsorted(np.int32(self.size))]
        return repeats[self.is_live(repeats)].astype(np.int64)

    def find(self, rows: Bits) -> Indices:
        """For each of `rows`, the live row that equals it, or -1. Of several, the most frequent."""
        found = np.empty(len(rows), np.int64)
        find_rows(self.index, kernel_array(rows, np.uint64), found)
        return found

    def equals_of(self, positions: Indices) -> Indices:
        """The positions of all the live rows that equal any of those at `positions`."""
        earliest, repeats = self.index.earliest[positions], self.repeats
        equal = np.union1d(earliest, repeats[np.isin(self.index.earliest[repeats], earliest)])
        return equal[self.is_live(equal)]

    def selected(self, positions: Indices) -> "PatternSet":
        """A new set of just these rows."""
        rows, label_ids, counts = self.rows[positions], self.label_ids[positions], self.counts[positions]
        return PatternSet(self.width, rows, label_ids, counts, real=self.real)

    def spliced(
        self,
        keep: int,
        rows: Bits,
        label_ids: Indices | None = None,
        counts: NDArray[Any] | None = None,
        *,
        keep_removals: int | None = None,
        removals: Indices = _NO_POSITIONS,
        expected: int = 0,
    ) -> "PatternSet":
        """The first `keep` rows followed by `rows`, and the first `keep_removals` removals (all, if None)
        followed by those of the positions in `removals`.

        On average this takes time in proportion to what is new, because the two sets share a buffer. They
        cannot if something else already follows what is kept, and then everything is copied, into a buffer
        that has room for at least `expected` rows.
        """
        keep, kept_removals = int(keep), int(len(self.removed) if keep_removals is None else keep_removals)
        if not (0 <= keep <= self.size and 0 <= kept_removals <= len(self.removed)):
            raise IndexError(f"cannot keep {keep} of {self.size} rows and {kept_removals} removals")
        new, buffer = _addition(keep, rows, label_ids, counts, removals), self.buffer
        if not buffer.place(keep, kept_removals, new):
            earlier = buffer.removed[:kept_removals]
            buffer = PatternBuffer(self.row_bits, max(expected, keep + len(rows)), tiled=not self.real)
            buffer.place(
                0, 0, Addition(self.rows[:keep], self.label_ids[:keep], self.counts[:keep], _NO_POSITIONS)
            )
            buffer.place(keep, 0, new._replace(removals=np.concatenate([earlier, removals])))
        spliced = object.__new__(PatternSet)
        spliced.width, spliced.real, spliced.buffer = self.width, self.real, buffer
        spliced._look_at(keep + len(rows), self._removed_after(kept_removals, removals))
        return spliced

    def _removed_after(self, kept: int, removals: Indices) -> Indices:
        """The sorted positions of the first `kept` removals and of `removals`, without sorting them all."""
        dropped = self.buffer.removed[kept : len(self.removed)]
        if np.array_equal(dropped, removals[: len(dropped)]):
            removed, added = self.removed, np.sort(removals[len(dropped) :])
        else:
            removed, added = np.delete(self.removed, self.removed.searchsorted(dropped)), np.sort(removals)
        return np.insert(removed, removed.searchsorted(added), added) if len(added) else removed


def _addition(
    start: int, rows: Bits, label_ids: Indices | None, counts: NDArray[Any] | None, removals: Indices
) -> Addition:
    label_ids = np.arange(start, start + len(rows)) if label_ids is None else label_ids
    return Addition(rows, label_ids, np.ones(len(rows), np.uint32) if counts is None else counts, removals)


def distinct(
    patterns: PatternSet, outputs: PatternSet | None
) -> tuple[PatternSet, PatternSet | None, Indices]:
    """Each live pattern, or pair, once and in order. Also, for each live row, which of those it equals.

    Rules learn from these, however many labels a pattern has.
    """
    if not len(patterns.removed) and not len(patterns.repeats):
        return patterns, outputs, np.arange(len(patterns))
    live = patterns.positions_of(np.arange(len(patterns)))
    keys = patterns.index.earliest[live]
    if outputs is not None:
        keys = keys * patterns.size + outputs.index.earliest[live]
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    kept = live[np.sort(firsts)]
    paired = None if outputs is None else outputs.selected(kept)
    return patterns.selected(kept), paired, firsts.argsort().argsort()[kinds]


def conflicts(patterns: PatternSet, outputs: PatternSet | None) -> Indices:
    """Rows of (winner, loser): the positions of pairs with one input and different outputs."""
    if outputs is None:
        return np.zeros((0, 2), np.int64)
    repeats = patterns.repeats
    rows = np.union1d(repeats, patterns.index.earliest[repeats])
    rows = rows[patterns.is_live(rows)]
    _, firsts, kinds = np.unique(patterns.index.earliest[rows], return_index=True, return_inverse=True)
    winners = patterns.find(patterns.rows[rows[firsts]])[kinds]
    differ = outputs.index.earliest[winners] != outputs.index.earliest[rows]
    return np.column_stack([winners[differ], rows[differ]])
