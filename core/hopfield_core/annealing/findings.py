"""The best states of some runs. Findings merge to the same result in any order."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

Found = tuple[float, bytes]
"""A value, and its state with eight variables to a byte, the first in the lowest bit."""


@dataclass(frozen=True)
class Findings:
    best: list[Found] = field(default_factory=list)
    """Distinct states, the lowest first."""
    hits: int = 0
    """How many runs reached the lowest value."""
    runs: int = 0
    sweeps: int = 0
    """Of the longest run."""
    history: list[tuple[float, float]] = field(default_factory=list)
    """The seconds and the value, each time that the lowest value fell."""

    @property
    def value(self) -> float:
        return self.best[0][0] if self.best else np.inf

    @classmethod
    def of_batch(
        cls, states: NDArray[np.uint32], values: list[float], *, keep: int, sweeps: int, seconds: float
    ) -> Self:
        """There are `values` for the runs that count."""
        found: set[Found] = set()
        for run in sorted(range(len(values)), key=values.__getitem__):
            found.add((values[run], np.packbits(states & (1 << run), bitorder="little").tobytes()))
            if len(found) == keep:
                break
        lowest = min(values)
        return cls(sorted(found), values.count(lowest), len(values), sweeps, [(seconds, lowest)])

    @classmethod
    def merged(cls, parts: Iterable["Findings"], keep: int) -> Self:
        parts = list(parts)
        lowest = min(part.value for part in parts)
        history: list[tuple[float, float]] = []
        for seconds, value in sorted(point for part in parts for point in part.history):
            if not history or value < history[-1][1]:
                history.append((seconds, value))
        return cls(
            best=sorted({found for part in parts for found in part.best})[:keep],
            hits=sum(part.hits for part in parts if part.value == lowest),
            runs=sum(part.runs for part in parts),
            sweeps=max(part.sweeps for part in parts),
            history=history,
        )
