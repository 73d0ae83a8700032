"""A network's rows in memory, and how a process catches up with a newer version of them.

In Redis the rows are two logs that only grow: the segments, and the positions of the rows that were
removed. A change thus writes, and a process then reads, only the ends of the logs.
`changes.py` does the writing.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, pairwise

import numpy as np

from hopfield_core import PatternSet
from hopfield_storage.networks.rows import NO_POSITIONS, LabelledRows, Positions, RowLayout, label_ids
from hopfield_storage.networks.segments import SegmentIndex, read_segment
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.networks.versions import POSITION, Version
from hopfield_storage.v1 import records_pb2 as records

# What Python spends on a short string and the pointer to it.
LABEL_OVERHEAD = 64


@dataclass(frozen=True, eq=False)
class Removals:
    """One chunk of the log of removals."""

    chunk: records.Chunk
    positions: Positions


@dataclass(frozen=True, eq=False)
class PatternTable:
    """Immutable. A table made from another shares the rows that they have in common."""

    layout: RowLayout
    patterns: PatternSet
    outputs: PatternSet | None
    segments: tuple[SegmentIndex, ...] = ()
    removals: tuple[Removals, ...] = ()

    @classmethod
    def empty(cls, layout: RowLayout) -> "PatternTable":
        return cls(layout, *layout.empty_sets())

    def __len__(self) -> int:
        """The number of live rows."""
        return len(self.patterns)

    @property
    def nbytes(self) -> int:
        rows, size = (
            self.patterns.nbytes + (0 if self.outputs is None else self.outputs.nbytes),
            self.patterns.size,
        )
        labels = sum(segment.chunk.size for segment in self.segments) - size * self.layout.size
        return rows + labels + LABEL_OVERHEAD * size

    @cached_property
    def starts(self) -> list[int]:
        """The position at which each segment starts, and then the end of the last."""
        return [0, *accumulate(len(segment.labels) for segment in self.segments)]

    def label_at(self, position: int) -> str:
        segment = bisect_right(self.starts, position) - 1
        return self.segments[segment].labels[position - self.starts[segment]]

    def labels_of(self, indices: Collection[int]) -> list[str]:
        if self.removals:
            indices = self.patterns.positions_of(np.fromiter(indices, np.int64)).tolist()
        # Most rows are in the first segment, which needs no search.
        first = self.segments[0].labels if self.segments else ()
        size = len(first)
        return [first[position] if position < size else self.label_at(position) for position in indices]

    def positions_with(self, labels: Collection[str]) -> Positions:
        """The live rows that have one of the labels, in order."""
        wanted = set(labels)
        ids = np.unique(label_ids(wanted))
        found = [
            start + each.rows_with_ids(ids) for start, each in zip(self.starts, self.segments, strict=False)
        ]
        positions = np.sort(np.concatenate([NO_POSITIONS, *found]))
        live = positions[self.patterns.is_live(positions)].tolist()
        return np.array([position for position in live if self.label_at(position) in wanted], np.int64)

    def by_segment(self, positions: Positions) -> Iterator[tuple[SegmentIndex, Positions]]:
        """Each segment that has any of these ascending positions, and their rows within it."""
        cuts = pairwise(positions.searchsorted(self.starts).tolist())
        for segment, start, (first, stop) in zip(self.segments, self.starts, cuts, strict=False):
            if stop > first:
                yield segment, positions[first:stop] - start

    def metadata_at(self, positions: Positions, networks: NetworkStore, version: Version) -> list[bytes]:
        """Reads it from Redis, for ascending positions. `version` is the one that this table holds."""
        ranges = [
            each for segment, rows in self.by_segment(positions) for each in segment.metadata_ranges(rows)
        ]
        return networks.read_ranges(version, ranges)

    def rows_at(self, positions: Positions, networks: NetworkStore, version: Version) -> LabelledRows:
        """As `metadata_at`, but the whole rows."""
        return LabelledRows(
            self.patterns.rows[positions],
            None if self.outputs is None else self.outputs.rows[positions],
            [segment.labels[row] for segment, rows in self.by_segment(positions) for row in rows.tolist()],
            self.patterns.counts[positions],
            self.metadata_at(positions, networks, version) if version.metadata_bytes else (),
        )

    def shared_segments(self, version: Version) -> int:
        """How many of the version's leading segments this table already holds."""
        return _shared(self.segments, version.record.segments)

    def brought_to(self, version: Version, networks: NetworkStore) -> "PatternTable":
        """The version's table. This reads only the segments and removals that this table lacks."""
        record, keep = version.record, self.shared_segments(version)
        kept = self.removals[: _shared(self.removals, record.removals)]
        chunks = record.removals[len(kept) :]
        new = [
            Removals(
                records.Chunk(id=chunk.id, size=chunk.size), np.frombuffer(data, POSITION).astype(np.int64)
            )
            for chunk, data in zip(chunks, networks.read(version, chunks), strict=True)
        ]
        # One segment at a time goes straight into its place, so loading takes little more than the table.
        table, segments, start = self, list(self.segments[:keep]), self.starts[keep]
        keep_removals = sum(len(each.positions) for each in kept)
        for number in range(keep, len(record.segments)):
            segment, rows = read_segment(networks, version, number)
            table = table.spliced(start, rows, keep_removals, NO_POSITIONS, version.row_count)
            segments.append(segment)
            start += len(rows)
        removed = np.concatenate([NO_POSITIONS, *(each.positions for each in new)])
        table = table.spliced(start, self.no_rows(), keep_removals, removed, version.row_count)
        return replace(table, segments=tuple(segments), removals=(*kept, *new))

    def no_rows(self) -> LabelledRows:
        outputs = None if self.outputs is None else self.outputs.rows[:0]
        return LabelledRows(self.patterns.rows[:0], outputs, (), self.patterns.counts[:0])

    def spliced(
        self, keep: int, rows: LabelledRows, keep_removals: int | None, removed: Positions, expected: int = 0
    ) -> "PatternTable":
        """As `PatternSet.spliced`. The caller goes on to replace `segments` and `removals`."""
        splice = partial(
            PatternSet.spliced,
            counts=rows.counts,
            keep_removals=keep_removals,
            removals=removed,
            expected=expected,
        )
        patterns = splice(self.patterns, keep, rows.patterns, label_ids(rows.labels))
        paired = (
            None if self.outputs is None or rows.outputs is None else splice(self.outputs, keep, rows.outputs)
        )
        return replace(self, patterns=patterns, outputs=paired)


def _shared(held: Sequence[SegmentIndex | Removals], chunks: Sequence[records.Chunk]) -> int:
    alike = [each.chunk.id == chunk.id for each, chunk in zip(held, chunks, strict=False)]
    return [*alike, False].index(False)
