"""Adds rows to a table and removes rows from it, and writes the chunks that this changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from hopfield_core import Stop
from hopfield_storage.networks.rows import NO_POSITIONS, LabelledRows, Positions
from hopfield_storage.networks.segments import ROW_OVERHEAD, row_sizes, write_segments
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.networks.table import PatternTable, Removals
from hopfield_storage.networks.versions import CHUNK_BYTES, POSITION, Draft, Version

# The live rows are written afresh once the removed ones pass this share of them, by number or by size.
MOST_REMOVED = 0.25


@dataclass(frozen=True)
class TableChange:
    """One change to `table`, which holds the rows of the version `base`, or none if the network is new."""

    networks: NetworkStore
    base: Version | None
    table: PatternTable
    added: LabelledRows
    removed: Positions
    """Live rows, in ascending order."""

    @cached_property
    def pattern_count(self) -> int:
        return len(self.table) + len(self.added) - len(self.removed)

    @cached_property
    def live_bytes(self) -> int:
        """About the stored size of the rows that the network will have."""
        stored = sum(segment.stored_bytes for segment in self.table.segments)
        return stored + self._added_bytes - self._removed_bytes

    @cached_property
    def compacts(self) -> bool:
        removed_rows = len(self.table.patterns.removed) + len(self.removed)
        if not removed_rows:
            return False
        return (
            removed_rows > MOST_REMOVED * self.pattern_count
            or self._removed_bytes > MOST_REMOVED * self.live_bytes
        )

    def write(self, draft: Draft, stop: Stop) -> PatternTable:
        """Returns the changed table. The draft gets the chunks that are new."""
        table = self._compacted(draft, stop) if self.compacts else self._appended(draft)
        record, segments = draft.record, table.segments
        del record.segments[:], record.summaries[:], record.removals[:]
        record.segments.extend(segment.chunk for segment in segments)
        record.summaries.extend(segment.summary for segment in segments)
        record.removals.extend(each.chunk for each in table.removals)
        record.removed_bytes = 0 if self.compacts else self._removed_bytes
        record.network.pattern_count = len(table)
        record.longest_label = max((segment.longest_label for segment in segments), default=0)
        record.longest_metadata = max((segment.longest_metadata for segment in segments), default=0)
        return table

    def _appended(self, draft: Draft) -> PatternTable:
        table = self.table
        segments, removals = table.segments, table.removals
        if len(self.added):
            keep = _unmerged([segment.stored_bytes for segment in segments], self._added_bytes)
            tail = self._rows_at(np.arange(table.starts[keep], table.patterns.size))
            rows = LabelledRows.joined([*tail, self.added])
            segments = (*segments[:keep], *write_segments(table.layout, rows, draft))
        if len(self.removed):
            keep = _unmerged([each.chunk.size for each in removals], POSITION.itemsize * len(self.removed))
            positions = np.concatenate([*(each.positions for each in removals[keep:]), self.removed])
            removals = (
                *removals[:keep],
                Removals(draft.chunk(positions.astype(POSITION).tobytes()), positions),
            )
        table = table.spliced(table.patterns.size, self.added, None, self.removed)
        return replace(table, segments=segments, removals=removals)

    def _compacted(self, draft: Draft, stop: Stop) -> PatternTable:
        is_live = self.table.patterns.is_live(np.arange(self.table.patterns.size))
        is_live[self.removed] = False
        parts = []
        # The server can turn to other work between segments.
        for start, end in pairwise(self.table.starts):
            stop.check()
            parts += self._rows_at(start + np.flatnonzero(is_live[start:end]))
        rows, segments = LabelledRows.joined([*parts, self.added]), []
        parts.clear()
        for segment in write_segments(self.table.layout, rows, draft):
            stop.check()
            segments.append(segment)
        table = PatternTable.empty(self.table.layout).spliced(0, rows, None, NO_POSITIONS)
        return replace(table, segments=tuple(segments))

    def _rows_at(self, positions: Positions) -> list[LabelledRows]:
        """A list, so that no positions need no version to read from."""
        return (
            [self.table.rows_at(positions, self.networks, self.base)] if self.base and len(positions) else []
        )

    @cached_property
    def _added_bytes(self) -> int:
        return int(row_sizes(self.table.layout, self.added).sum())

    @cached_property
    def _removed_bytes(self) -> int:
        """Of the rows that earlier changes removed, too."""
        earlier = self.base.record.removed_bytes if self.base else 0
        texts = sum(
            len(segment.labels[row].encode()) + segment.metadata_size(row)
            for segment, rows in self.table.by_segment(self.removed)
            for row in rows.tolist()
        )
        return earlier + texts + len(self.removed) * (self.table.layout.size + ROW_OVERHEAD)


def _unmerged(sizes: Sequence[int], added: int) -> int:
    """How many of a log's chunks stay as they are when so many bytes are added to it.

    A small chunk at the end is merged with what follows it, if that is at least half its size. A log then
    has few chunks, and each entry is rewritten only a logarithmic number of times.
    """
    keep = len(sizes)
    while keep and sizes[keep - 1] <= min(2 * added, CHUNK_BYTES - added):
        keep -= 1
        added += sizes[keep]
    return keep
