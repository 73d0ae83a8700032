"""Rows of a network: each a pattern, with its output, label, count and metadata."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hopfield.wire.packing import row_bytes
from hopfield_core import Bits, PatternSet

Positions = NDArray[np.int64]
"""Places among all of a network's rows. Unlike indices, they count the removed rows too."""

NO_POSITIONS: Positions = np.zeros(0, np.int64)


@dataclass(frozen=True)
class RowLayout:
    """The neurons of a pattern and of its output, which has none unless the network holds pairs."""

    width: int
    output_width: int
    real: bool

    @property
    def bits(self) -> int:
        return self.width * (32 if self.real else 1)

    @property
    def output_bits(self) -> int:
        return self.output_width * (32 if self.real else 1)

    @property
    def size(self) -> int:
        """The bytes of a packed pattern and its output."""
        return row_bytes([self.bits]) + row_bytes([self.output_bits])

    def empty_sets(self) -> tuple[PatternSet, PatternSet | None]:
        outputs = PatternSet(self.output_width, real=self.real) if self.output_width else None
        return PatternSet(self.width, real=self.real), outputs


@dataclass(frozen=True)
class LabelledRows:
    patterns: Bits
    outputs: Bits | None
    labels: Sequence[str]
    """Empty until an upload without labels has been numbered."""
    counts: NDArray[np.uint32]
    metadata: Sequence[bytes] = ()
    """The JSON text of each row, which is empty if it has none. It may be left out if all are."""

    def __len__(self) -> int:
        return len(self.patterns)

    def select(self, rows: NDArray[np.int64] | slice) -> "LabelledRows":
        outputs = None if self.outputs is None else self.outputs[rows]
        if isinstance(rows, slice):
            labels, metadata = self.labels[rows], self.metadata[rows]
        else:
            labels = [self.labels[row] for row in rows.tolist()] if self.labels else []
            metadata = [self.metadata[row] for row in rows.tolist()] if self.metadata else []
        return LabelledRows(self.patterns[rows], outputs, labels, self.counts[rows], metadata)

    @staticmethod
    def joined(parts: Sequence["LabelledRows"]) -> "LabelledRows":
        if len(parts) == 1:
            return parts[0]
        outputs = [part.outputs for part in parts if part.outputs is not None]
        labels: list[str] = []
        metadata: list[bytes] = []
        has_metadata = any(part.metadata for part in parts)
        for part in parts:
            labels += part.labels
            if has_metadata:
                metadata += part.metadata or [b""] * len(part)
        return LabelledRows(
            np.concatenate([part.patterns for part in parts]),
            np.concatenate(outputs) if outputs else None,
            labels,
            np.concatenate([part.counts for part in parts]),
            metadata,
        )


# The loops below are written in Python. One that ran wholly in C, as `map` does, would keep the
# interpreter from the process's other calls for as long as it lasted.


def longest_label(labels: Iterable[str]) -> int:
    """In bytes."""
    return max((len(label.encode()) for label in labels), default=0)


def label_ids(labels: Iterable[str]) -> NDArray[np.int64]:
    """The core only asks whether two patterns share a label, which their 64-bit hashes tell."""
    return np.fromiter((hash(label) for label in labels), np.int64)
