"""Segments: runs of consecutive rows, each stored as one chunk, with a second chunk for its metadata."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hopfield_core import bits_from_bytes, bits_to_bytes
from hopfield_storage.networks.rows import LabelledRows, RowLayout, label_ids, longest_label
from hopfield_storage.networks.store import ChunkRange, NetworkStore
from hopfield_storage.networks.versions import CHUNK_BYTES, Draft, Version
from hopfield_storage.v1 import records_pb2 as records

# The tag and length that protobuf puts before each label.
ROW_OVERHEAD = 2


@dataclass(frozen=True, eq=False)
class SegmentIndex:
    """What a process keeps of a segment beside its patterns. The metadata itself stays in Redis."""

    chunk: records.Chunk
    summary: records.SegmentSummary
    labels: tuple[str, ...]
    metadata_bounds: NDArray[np.uint32] | None
    """Row i's metadata lies between entries i and i + 1."""

    @property
    def stored_bytes(self) -> int:
        return self.chunk.size + self.summary.metadata.size

    @cached_property
    def longest_label(self) -> int:
        return longest_label(self.labels)

    @cached_property
    def longest_metadata(self) -> int:
        return 0 if self.metadata_bounds is None else int(np.diff(self.metadata_bounds).max())

    def metadata_size(self, row: int) -> int:
        bounds = self.metadata_bounds
        return 0 if bounds is None else int(bounds[row + 1] - bounds[row])

    def rows_with_ids(self, ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """The rows whose labels have one of these distinct ids."""
        sorted_ids, rows = self._by_label_id
        starts = sorted_ids.searchsorted(ids)
        lengths = sorted_ids.searchsorted(ids, "right") - starts
        if not lengths.any():
            return rows[:0]
        # Lays the ranges from each start end to end.
        return np.asarray(
            rows[np.arange(lengths.sum()) + (starts - lengths.cumsum() + lengths).repeat(lengths)]
        )

    @cached_property
    def _by_label_id(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Made at the first look-up, so workers never pay for it. Versions share it with the segment."""
        ids = label_ids(self.labels)
        rows = ids.argsort()
        return ids[rows], rows

    def metadata_ranges(self, rows: NDArray[np.int64]) -> list[ChunkRange]:
        if (bounds := self.metadata_bounds) is None:
            return [("", 0, 0)] * len(rows)
        chunk_id = self.summary.metadata.id
        return [
            (chunk_id, *ends) for ends in zip(bounds[rows].tolist(), bounds[rows + 1].tolist(), strict=True)
        ]


def read_segment(networks: NetworkStore, version: Version, number: int) -> tuple[SegmentIndex, LabelledRows]:
    """One of a version's segments. The rows come without their metadata."""
    chunk, layout = version.record.segments[number], version.layout
    segment = records.Segment.FromString(*networks.read(version, [chunk]))
    labels, summaries = tuple(segment.labels), version.record.summaries
    summary = records.SegmentSummary(rows=len(labels))
    if summaries:
        # A message that is not copied would keep the whole of its version in memory.
        summary.CopyFrom(summaries[number])
    rows = LabelledRows(
        bits_from_bytes(segment.patterns, layout.bits),
        bits_from_bytes(segment.outputs, layout.output_bits) if layout.output_width else None,
        labels,
        np.frombuffer(segment.counts, "<u4") if segment.counts else np.ones(len(labels), np.uint32),
    )
    return SegmentIndex(records.Chunk(id=chunk.id, size=chunk.size), summary, labels, _bounds(segment)), rows


def row_sizes(layout: RowLayout, rows: LabelledRows) -> NDArray[np.int64]:
    """About how many stored bytes each row takes."""
    sizes = np.fromiter((len(label.encode()) for label in rows.labels), np.int64) + layout.size + ROW_OVERHEAD
    if rows.metadata:
        sizes += np.fromiter((len(text) for text in rows.metadata), np.int64)
    return sizes


def write_segments(layout: RowLayout, rows: LabelledRows, draft: Draft) -> Iterator[SegmentIndex]:
    """Cuts rows into segments of about a chunk each, whose data the draft gets."""
    sizes = row_sizes(layout, rows)
    _, starts = np.unique((sizes.cumsum() - sizes) // CHUNK_BYTES, return_index=True)
    for start, stop in pairwise([*starts.tolist(), len(rows)]):
        part = rows.select(slice(start, stop))
        segment = records.Segment(patterns=bits_to_bytes(part.patterns, layout.bits), labels=part.labels)
        summary = records.SegmentSummary(rows=len(part))
        if part.outputs is not None:
            segment.outputs = bits_to_bytes(part.outputs, layout.output_bits)
        if (part.counts > 1).any():
            segment.counts = part.counts.astype("<u4").tobytes()
        if any(part.metadata):
            segment.metadata_ends = np.cumsum(list(map(len, part.metadata))).astype("<u4").tobytes()
            summary.metadata.CopyFrom(draft.chunk(b"".join(part.metadata)))
        yield SegmentIndex(
            draft.chunk(segment.SerializeToString()), summary, tuple(part.labels), _bounds(segment)
        )


def _bounds(segment: records.Segment) -> NDArray[np.uint32] | None:
    ends = segment.metadata_ends
    return np.frombuffer(bytes(4) + ends, "<u4") if ends else None
