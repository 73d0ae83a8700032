"""Which of a Store's rows are new, and what they are called.

Rows are the same if their patterns, outputs and labels are. A row that comes without a label is the same
as any stored row with its pattern and output.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hopfield.wire import limits
from hopfield_core import PatternSet
from hopfield_storage.networks.rows import NO_POSITIONS, LabelledRows, Positions, RowLayout, label_ids
from hopfield_storage.networks.table import PatternTable

# A label of more digits is a number that the counter of default labels can never reach.
COUNTER_DIGITS = 18

RowKey = tuple[int, bytes, str]
"""The first uploaded row that has the same pattern, the output, and the label if the upload has labels."""


class Deduplicator:
    """Making one merges the repeats within an upload: their counts add up, and the last metadata holds."""

    def __init__(self, layout: RowLayout, rows: LabelledRows) -> None:
        self._rows = rows
        self._uploaded = PatternSet(layout.width, rows.patterns, real=layout.real)
        self._firsts = self._uploaded.find(rows.patterns)
        self._is_new = np.ones(len(rows), bool)
        self._counts = rows.counts.astype(np.int64)
        self._metadata = list(rows.metadata)
        self._stored_labels: dict[int, str] = {}

        repeats = self._uploaded.equals_of(self._uploaded.repeats).tolist()
        seen: dict[RowKey, int] = {}
        for row in repeats:
            if (first := seen.setdefault(self._key(row), row)) != row:
                self._is_new[row] = False
                self._counts[first] += self._counts[row]
                if self._metadata:
                    self._metadata[first] = self._metadata[row] or self._metadata[first]
        limits.COUNT.check(int(self._counts.max(initial=1)))

    def match(self, table: PatternTable, rows_at: Callable[[Positions], LabelledRows]) -> Positions:
        """Drops the rows that are stored already.

        One that brings a higher count or other metadata is kept instead. Returns the positions of the
        stored rows that those supersede.
        """
        rows, found = self._rows, table.patterns.find(self._rows.patterns)
        if (found < 0).all():
            return NO_POSITIONS
        positions = table.patterns.equals_of(found[found >= 0])
        if rows.labels:
            positions = positions[np.isin(table.patterns.label_ids[positions], label_ids(rows.labels))]
        uploaded = {self._key(row): row for row in np.flatnonzero(self._is_new & (found >= 0)).tolist()}
        stored, superseded = rows_at(positions), []
        firsts = self._uploaded.find(stored.patterns).tolist()
        # Of several stored rows that match one without a label, the most frequent does.
        for each in np.argsort(-stored.counts.astype(np.int64), kind="stable").tolist():
            row = uploaded.pop(_key(firsts[each], stored, each, bool(rows.labels)), None)
            if row is not None and self._supersedes(row, stored, each):
                superseded.append(each)
        return positions[sorted(superseded)]

    def new_rows(self, counter: int) -> tuple[LabelledRows, int]:
        """Numbers rows that have no labels. Returns the counter too, moved past every number now in use."""
        rows = replace(self._rows, counts=self._counts.astype(np.uint32), metadata=self._metadata)
        kept = np.flatnonzero(self._is_new)
        if len(kept) < len(rows):
            rows = rows.select(kept)
        if rows.labels:
            return rows, max(counter, _highest_number(rows.labels) + 1)
        numbers = itertools.count(counter)
        known = self._stored_labels
        labels = [known[row] if row in known else str(next(numbers)) for row in kept.tolist()]
        return replace(rows, labels=labels), next(numbers)

    def _key(self, row: int) -> RowKey:
        return _key(self._firsts.item(row), self._rows, row, bool(self._rows.labels))

    def _supersedes(self, row: int, stored: LabelledRows, each: int) -> bool:
        """Compares an uploaded row with the stored row `each`, from which it takes what it lacks."""
        old = stored.metadata[each] if stored.metadata else b""
        new = (self._metadata[row] if self._metadata else b"") or old
        if new == old and self._counts[row] <= stored.counts[each]:
            self._is_new[row] = False
            return False
        self._counts[row] = max(self._counts[row], stored.counts[each])
        self._stored_labels[row] = stored.labels[each]
        if new:
            self._metadata = self._metadata or [b""] * len(self._rows)
            self._metadata[row] = new
        return True


def _key(first: int, rows: LabelledRows, row: int, labelled: bool) -> RowKey:
    return (
        first,
        b"" if rows.outputs is None else rows.outputs[row].tobytes(),
        rows.labels[row] if labelled else "",
    )


def _highest_number(labels: Sequence[str]) -> int:
    numbers = (int(label) for label in labels if label.isdecimal() and len(label) <= COUNTER_DIGITS)
    return max(numbers, default=-1)
