"""A network's patterns, outputs and labels in memory, and their segments in Redis.

Loops over all the labels are written in Python. One that runs wholly in C, as `map` does, would keep
the interpreter from the process's other calls for as long as it lasted.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray

from hopfield_core import Bits, PatternSet, bits_from_bytes, bits_to_bytes
from hopfield_storage.networks.versions import CHUNK_BYTES, Draft
from hopfield_storage.v1 import records_pb2 as records

# What Python spends on a short string and the pointer to it.
LABEL_OVERHEAD = 64


@dataclass(frozen=True)
class LabelledRows:
    """Patterns or pairs, with their labels."""

    patterns: Bits
    outputs: Bits | None
    labels: Sequence[str]

    def __len__(self) -> int:
        return len(self.patterns)

    def select(self, indices: NDArray[np.int64]) -> "LabelledRows":
        outputs = None if self.outputs is None else self.outputs[indices]
        labels = [self.labels[index] for index in indices.tolist()] if self.labels else []
        return LabelledRows(self.patterns[indices], outputs, labels)


@dataclass(frozen=True)
class SegmentLabels:
    """The labels of one segment, beside the chunk that holds it."""

    chunk: records.Chunk
    labels: tuple[str, ...]

    @cached_property
    def longest(self) -> int:
        return longest_label(self.labels)


def longest_label(labels: Iterable[str]) -> int:
    """In bytes."""
    return max((len(label.encode()) for label in labels), default=0)


@dataclass(frozen=True)
class PatternTable:
    """Immutable. A table made from another shares the rows that they have in common."""

    patterns: PatternSet
    outputs: PatternSet | None
    segments: tuple[SegmentLabels, ...] = ()

    @classmethod
    def empty(cls, width: int, output_width: int) -> "PatternTable":
        return cls(PatternSet(width), PatternSet(output_width) if output_width else None)

    def __len__(self) -> int:
        return len(self.patterns)

    @property
    def nbytes(self) -> int:
        rows = self.patterns.nbytes + (0 if self.outputs is None else self.outputs.nbytes)
        return rows + sum(segment.chunk.size for segment in self.segments) + LABEL_OVERHEAD * len(self)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(segment.labels) for segment in self.segments)]

    def label(self, index: int) -> str:
        segment = bisect_right(self._starts, index) - 1
        return self.segments[segment].labels[index - self._starts[segment]]

    def rows(self, first_segment: int = 0) -> LabelledRows:
        start = self._starts[first_segment]
        labels = list(chain.from_iterable(segment.labels for segment in self.segments[first_segment:]))
        outputs = None if self.outputs is None else self.outputs.rows[start:]
        return LabelledRows(self.patterns.rows[start:], outputs, labels)

    def _packed(self, rows: LabelledRows) -> Iterator[records.Segment]:
        """Packs rows of this table's widths, about a chunk at a time."""
        step = max(1, CHUNK_BYTES // self._row_size(rows))
        for start in range(0, len(rows), step):
            span = slice(start, start + step)
            patterns = bits_to_bytes(rows.patterns[span], self.patterns.width)
            segment = records.Segment(patterns=patterns, labels=rows.labels[span])
            if self.outputs is not None and rows.outputs is not None:
                segment.outputs = bits_to_bytes(rows.outputs[span], self.outputs.width)
            yield segment

    def shared_segments(self, chunks: Sequence[records.Chunk]) -> int:
        """How many of the leading `chunks` this table already holds."""
        alike = [segment.chunk.id == chunk.id for segment, chunk in zip(self.segments, chunks, strict=False)]
        return [*alike, False].index(False)

    def with_stored(
        self, keep: int, chunks: Sequence[records.Chunk], data: Iterable[bytes], pattern_count: int
    ) -> "PatternTable":
        """The first `keep` segments, followed by those in `data`, which bring it to `pattern_count`."""
        count = pattern_count - self._starts[keep]
        patterns = np.empty((count, self.patterns.rows.shape[1]), np.uint64)
        outputs = None if self.outputs is None else np.empty((count, self.outputs.rows.shape[1]), np.uint64)
        segments, start = [], 0
        for chunk, serialised in zip(chunks, data, strict=True):
            segment = records.Segment.FromString(serialised)
            segments.append(SegmentLabels(chunk, tuple(segment.labels)))
            rows = slice(start, start := start + len(segment.labels))
            patterns[rows] = bits_from_bytes(segment.patterns, self.patterns.width)
            if outputs is not None and self.outputs is not None:
                outputs[rows] = bits_from_bytes(segment.outputs, self.outputs.width)
        return self._spliced(keep, patterns, outputs, segments)

    def extended(self, new: LabelledRows, draft: Draft) -> "PatternTable":
        """This table with `new` at its end. The draft gets the segments that change.

        Small segments at the end are merged whenever the next is at least half their size. A
        network then has few segments, and each row is rewritten only a logarithmic number of times.
        """
        keep, size = len(self.segments), len(new) * self._row_size(new)
        while keep and self.segments[keep - 1].chunk.size <= min(2 * size, CHUNK_BYTES - size):
            keep -= 1
            size += self.segments[keep].chunk.size
        old = self.rows(keep)
        patterns = np.concatenate([old.patterns, new.patterns])
        outputs = None
        if old.outputs is not None and new.outputs is not None:
            outputs = np.concatenate([old.outputs, new.outputs])
        tail = LabelledRows(patterns, outputs, [*old.labels, *new.labels])
        segments = [
            SegmentLabels(draft.chunk(packed.SerializeToString()), tuple(packed.labels))
            for packed in self._packed(tail)
        ]

        table = self._spliced(keep, patterns, outputs, segments)
        del draft.record.segments[:]
        draft.record.segments.extend(segment.chunk for segment in table.segments)
        draft.record.network.pattern_count = len(table)
        draft.record.longest_label = max((segment.longest for segment in table.segments), default=0)
        return table

    def _row_size(self, rows: LabelledRows) -> int:
        width = self.patterns.width + (0 if self.outputs is None else self.outputs.width)
        return width // 8 + 4 + longest_label(rows.labels)

    def _spliced(
        self, keep: int, patterns: Bits, outputs: Bits | None, segments: list[SegmentLabels]
    ) -> "PatternTable":
        start = self._starts[keep]
        paired = None if self.outputs is None or outputs is None else self.outputs.spliced(start, outputs)
        # The core only asks whether two patterns share a label, which their 64-bit hashes tell.
        hashes = (hash(label) for segment in segments for label in segment.labels)
        label_ids = np.fromiter(hashes, np.int64, len(patterns))
        return PatternTable(
            self.patterns.spliced(start, patterns, label_ids), paired, (*self.segments[:keep], *segments)
        )
