"""A network's patterns, outputs and labels in memory, and their segments in Redis."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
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
class Rows:
    """Patterns or pairs, with their labels."""

    patterns: Bits
    outputs: Bits | None
    labels: Sequence[str]

    def __len__(self) -> int:
        return len(self.patterns)

    def select(self, indices: NDArray[np.int64]) -> "Rows":
        outputs = None if self.outputs is None else self.outputs[indices]
        labels = [self.labels[index] for index in indices.tolist()] if self.labels else []
        return Rows(self.patterns[indices], outputs, labels)


@dataclass(frozen=True)
class Piece:
    """The labels of one segment."""

    chunk: records.Chunk
    labels: tuple[str, ...]


@dataclass(frozen=True)
class PatternTable:
    """Immutable. A table made from another shares the rows that they have in common."""

    patterns: PatternSet
    outputs: PatternSet | None
    pieces: tuple[Piece, ...] = ()

    @classmethod
    def empty(cls, width: int, output_width: int) -> "PatternTable":
        return cls(PatternSet(width), PatternSet(output_width) if output_width else None)

    def __len__(self) -> int:
        return len(self.patterns)

    @property
    def nbytes(self) -> int:
        rows = self.patterns.nbytes + (0 if self.outputs is None else self.outputs.nbytes)
        return rows + sum(piece.chunk.size for piece in self.pieces) + LABEL_OVERHEAD * len(self)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(piece.labels) for piece in self.pieces)]

    def label(self, index: int) -> str:
        piece = bisect_right(self._starts, index) - 1
        return self.pieces[piece].labels[index - self._starts[piece]]

    def rows(self, first_piece: int = 0) -> Rows:
        start = self._starts[first_piece]
        labels = list(chain.from_iterable(piece.labels for piece in self.pieces[first_piece:]))
        outputs = None if self.outputs is None else self.outputs.rows[start:]
        return Rows(self.patterns.rows[start:], outputs, labels)

    def segments(self, rows: Rows, max_bytes: int) -> Iterator[records.Segment]:
        """Packs rows of this table's widths, about `max_bytes` at a time."""
        step = max(1, max_bytes // self._row_size(rows))
        for start in range(0, len(rows), step):
            span = slice(start, start + step)
            patterns = bits_to_bytes(rows.patterns[span], self.patterns.width)
            segment = records.Segment(patterns=patterns, labels=rows.labels[span])
            if self.outputs is not None and rows.outputs is not None:
                segment.outputs = bits_to_bytes(rows.outputs[span], self.outputs.width)
            yield segment

    def shared_pieces(self, chunks: Sequence[records.Chunk]) -> int:
        """How many of the leading `chunks` this table already holds."""
        alike = [piece.chunk.id == chunk.id for piece, chunk in zip(self.pieces, chunks, strict=False)]
        return [*alike, False].index(False)

    def loaded(self, keep: int, chunks: Sequence[records.Chunk], data: Sequence[bytes]) -> "PatternTable":
        """The first `keep` pieces, followed by the segments in `data`."""
        segments = list(map(records.Segment.FromString, data))
        patterns = bits_from_bytes(b"".join(each.patterns for each in segments), self.patterns.width)
        outputs = None
        if self.outputs is not None:
            outputs = bits_from_bytes(b"".join(each.outputs for each in segments), self.outputs.width)
        pieces = [Piece(chunk, tuple(each.labels)) for chunk, each in zip(chunks, segments, strict=True)]
        return self._spliced(keep, patterns, outputs, pieces)

    def extended(self, new: Rows, draft: Draft) -> "PatternTable":
        """This table with `new` at its end. The draft gets the segments that change.

        Small segments at the end are merged whenever the next is at least half their size. A
        network then has few segments, and each row is rewritten only a logarithmic number of times.
        """
        keep, size = len(self.pieces), len(new) * self._row_size(new)
        while keep and self.pieces[keep - 1].chunk.size <= min(2 * size, CHUNK_BYTES - size):
            keep -= 1
            size += self.pieces[keep].chunk.size
        old = self.rows(keep)
        patterns = np.concatenate([old.patterns, new.patterns])
        outputs = None
        if old.outputs is not None and new.outputs is not None:
            outputs = np.concatenate([old.outputs, new.outputs])
        tail = Rows(patterns, outputs, [*old.labels, *new.labels])
        pieces = [
            Piece(draft.chunk(segment.SerializeToString()), tuple(segment.labels))
            for segment in self.segments(tail, CHUNK_BYTES)
        ]

        table = self._spliced(keep, patterns, outputs, pieces)
        del draft.record.segments[:]
        draft.record.segments.extend(piece.chunk for piece in table.pieces)
        draft.record.network.pattern_count = len(table)
        return table

    def _row_size(self, rows: Rows) -> int:
        width = self.patterns.width + (0 if self.outputs is None else self.outputs.width)
        return width // 8 + 4 + max(map(len, rows.labels), default=0)

    def _spliced(
        self, keep: int, patterns: Bits, outputs: Bits | None, pieces: list[Piece]
    ) -> "PatternTable":
        start = self._starts[keep]
        paired = None if self.outputs is None or outputs is None else self.outputs.spliced(start, outputs)
        return PatternTable(self.patterns.spliced(start, patterns), paired, (*self.pieces[:keep], *pieces))
