"""Timing two ways of doing the same work."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

TABLE_HEAD = "| Work | Against | Ours, µs | Theirs, µs | Ratio | Target |\n|---|---|--:|--:|--:|---|"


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
        """A line of a Markdown table."""
        times = f"{_rounded(self.ours * 1e6):>7} | {_rounded(self.theirs * 1e6):>7}"
        verdict = f"{round(self.target, 2):g}×{'' if self.ratio >= self.target else ', missed'}"
        return f"| {self.work:51} | {self.against:23} | {times} | {_rounded(self.ratio):>5}× | {verdict} |"


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.1f}" if number >= 10 else f"{number:.2f}"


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


def require(agreement: NDArray[np.bool_], share: float, what: str) -> None:
    """A time counts only if that share of the answers agree."""
    if agreement.mean() < share:
        raise AssertionError(f"{what}: the answers agree for only {agreement.mean():.1%} of the probes")
