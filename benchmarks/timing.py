"""Timing two ways of doing the same work."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One comparison. Times are seconds per unit of work, and `target` is the ratio to reach."""

    work: str
    against: str
    ours: float
    theirs: float
    target: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    def __str__(self) -> str:
        times = f"{self.ours * 1e6:10.2f} µs {self.theirs * 1e6:10.2f} µs"
        verdict = "met" if self.ratio >= self.target else "MISSED"
        return f"{self.work:46} {self.against:24} {times} {self.ratio:8.1f}× {verdict} ({self.target:g}×)"


def best_time(work: Callable[[], object], units: int = 1, seconds: float = 0.5) -> float:
    """Seconds per unit in the fastest of at least two runs, repeated for about `seconds`.

    The fastest run is the one that the rest of the machine disturbed least.
    """
    times: list[float] = []
    while len(times) < 2 or sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times) / units
