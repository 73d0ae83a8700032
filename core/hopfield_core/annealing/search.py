"""Spends a solve's time or runs on batches.

A solve is divided into *searches*, one for each worker, which take its batches in turn. A search can be
paused at any sweep, and go on in another process.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..stop import Stop
from .annealer import BATCH_RUNS, ENDLESS, Annealer, RunBatch
from .clusters import PLANNED_PASSES, SWEEPS_PER_PASS, flip_clusters
from .findings import Findings
from .grafting import SWEEPS_PER_DONOR, donor_count, graft

SWEEPS_WITHOUT_CLOCK = 1000
# Against the clock, each batch is twice as long as the one before: no one length suits all problems.
FIRST_SWEEPS = 16
# Past this length, more runs do better than longer ones.
MOST_SWEEPS_PER_VARIABLE = 30
# A batch takes all the time that is left, if that is less than this many times its own.
LAST_BATCH_STRETCH = 4
# About what the descent of a batch costs.
DESCENT_SWEEPS = 20
# The clock is read about this often, and at least so many times in the time that a batch has.
CLOCK_SECONDS = 0.004
CLOCK_READINGS = 100
# How far past the time limit all the runs of a batch may descend. After that, only one does.
OVERTIME_SECONDS = 0.1


@dataclass(frozen=True)
class SearchPlan:
    """Values are those of the objective. There must be `runs`, a `time_limit`, or both."""

    time_limit: float | None = None
    runs: int | None = None
    sweeps: int | None = None
    temperatures: Sequence[float] = ()
    target: float | None = None
    seed: int = 0
    keep: int = 1
    searches: int = 1
    mirrored: bool = False
    """A state and its mirror image are one answer, which is given with the first variable off."""

    def is_reached(self, value: float) -> bool:
        return self.target is not None and value <= self.target + 1e-12 * abs(self.target)


@dataclass
class Cooling:
    """A batch under way. It is `position` sweeps into a schedule of `length`, and may have skipped some."""

    states: NDArray[np.uint32]
    key: int
    length: int
    began: float
    position: int = 0
    sweeps: int = 0


@dataclass
class Search:
    batch: int
    """The number of the batch that is under way or next. The searches of a solve start at 0, 1, 2..."""
    seconds: float = 0.0
    """The time that it has used."""
    sweep_seconds: float = 0.0
    cooling: Cooling | None = None
    findings: Findings = field(default_factory=Findings)
    ended: bool = False

    def progress(self, plan: SearchPlan) -> float:
        """From 0 to 1."""
        by_clock = self.seconds / plan.time_limit if plan.time_limit else 0.0
        by_runs = 0.0
        if plan.runs:
            own_batches = len(range(self.batch % plan.searches, batch_count(plan.runs), plan.searches))
            part = self.cooling.position / self.cooling.length if self.cooling else 0.0
            by_runs = (self.batch // plan.searches + part) / own_batches
        return 1.0 if self.ended else min(1.0, max(by_clock, by_runs))


def batch_count(runs: int) -> int:
    return -(-runs // BATCH_RUNS)


def advance(annealer: Annealer, plan: SearchPlan, search: Search, seconds: float, stop: Stop) -> None:
    """Goes on with `search`, in place, for about so many seconds or until it ends."""
    _Turn(annealer, plan, search, stop).run(seconds)


class _Turn:
    def __init__(self, annealer: Annealer, plan: SearchPlan, search: Search, stop: Stop) -> None:
        self._annealer, self._plan, self._search, self._stop = annealer, plan, search, stop
        self._origin = time.perf_counter() - search.seconds
        self._limit = plan.time_limit or math.inf
        # A first guess, until a sweep has been timed.
        objective = annealer.objective
        search.sweep_seconds = search.sweep_seconds or 1e-9 * (
            len(objective.weights) + 10 * objective.size + 500
        )

    def run(self, seconds: float) -> None:
        search, batch = self._search, None
        pause = search.seconds + seconds
        while True:
            if search.cooling is None:
                batch, key = self._annealer.start(self._plan.seed, search.batch, self._runs())
                search.cooling = Cooling(batch.states, key, self._next_length(), self._now())
            batch = batch or self._annealer.resume(search.cooling.states, self._runs())
            self._cool(batch, search.cooling)
            if search.cooling.position == search.cooling.length:
                self._finish(batch, search.cooling)
            search.seconds = self._now()
            if search.ended or search.seconds >= pause:
                return

    def _now(self) -> float:
        return time.perf_counter() - self._origin

    def _runs(self) -> int:
        """Of the present batch."""
        if self._plan.runs is None:
            return self._annealer.usual_runs
        return min(BATCH_RUNS, self._plan.runs - self._search.batch * BATCH_RUNS)

    def _next_length(self) -> int:
        plan, search = self._plan, self._search
        if plan.sweeps or plan.runs:
            return plan.sweeps or SWEEPS_WITHOUT_CLOCK
        longest = max(SWEEPS_WITHOUT_CLOCK, MOST_SWEEPS_PER_VARIABLE * self._annealer.objective.size)
        length = min(longest, max(FIRST_SWEEPS, 2 * search.findings.sweeps))
        cost = (length + DESCENT_SWEEPS) * search.sweep_seconds
        # An endless schedule is always behind the clock, and so ends just in time.
        return (
            ENDLESS if length < longest and LAST_BATCH_STRETCH * cost > self._limit - self._now() else length
        )

    def _cool(self, batch: RunBatch, cooling: Cooling) -> None:
        """Makes a few sweeps, and then skips as many as it takes to keep up with the clock."""
        search = self._search
        span = self._limit - cooling.began
        donors = donor_count(self._annealer.objective, min(cooling.length, span / search.sweep_seconds))
        passes = PLANNED_PASSES if self._annealer.clusters else 0
        ending = (
            DESCENT_SWEEPS + SWEEPS_PER_PASS * passes + SWEEPS_PER_DONOR * donors
        ) * search.sweep_seconds
        span -= min(ending, span / 3)
        count = max(1, int(min(CLOCK_SECONDS, span / CLOCK_READINGS) / search.sweep_seconds))
        sweeps = range(cooling.position, min(cooling.length, cooling.position + count))
        before = self._now()
        temperatures = self._plan.temperatures or self._annealer.temperatures
        self._annealer.sweep(batch, cooling.key, temperatures, sweeps, cooling.length, self._stop)
        after = self._now()
        # Rising slowly keeps one wait for the processor from upsetting the plans.
        search.sweep_seconds = min((after - before) / len(sweeps), 2 * search.sweep_seconds) + 1e-9
        due = min(1.0, (after - cooling.began) / span) if span > 0 else 1.0
        cooling.position = max(sweeps.stop, int(due * cooling.length))
        cooling.sweeps += len(sweeps)

    def _finish(self, batch: RunBatch, cooling: Cooling) -> None:
        plan, search = self._plan, self._search
        values = self._descend(batch, cooling)
        states = batch.states ^ batch.states[0] if plan.mirrored else batch.states
        found = Findings.of_batch(states, values, keep=plan.keep, sweeps=cooling.sweeps, seconds=self._now())
        search.findings = (
            Findings.merged([search.findings, found], plan.keep) if search.findings.runs else found
        )
        search.batch += plan.searches
        search.cooling = None
        search.ended = (
            plan.is_reached(search.findings.value)
            or (plan.runs is not None and search.batch >= batch_count(plan.runs))
            or self._now() + DESCENT_SWEEPS * search.sweep_seconds >= self._limit
        )

    def _descend(self, batch: RunBatch, cooling: Cooling) -> list[float]:
        """Takes the runs down to local minima, and returns their values."""
        annealer, search, stop, states = self._annealer, self._search, self._stop, batch.states
        runs = self._runs()
        seconds = max(0.0, self._limit - self._now()) + OVERTIME_SECONDS
        # The rounded weights do nearly all of the descent, at a fraction of the cost.
        if not annealer.quench(batch, int(min(ENDLESS, seconds / search.sweep_seconds)), stop):
            annealer.descend_first(states, stop)
            runs = 1
        values = annealer.descend(states, runs, stop)
        while (
            annealer.clusters
            and self._now() + SWEEPS_PER_PASS * search.sweep_seconds < self._limit + OVERTIME_SECONDS
            and flip_clusters(annealer.objective, annealer.clusters, states, stop.flag)
        ):
            values = annealer.descend(states, runs, stop)
        if count := min(runs - 1, donor_count(annealer.objective, cooling.sweeps)):
            best, *donors = values.argsort(kind="stable")[: count + 1].tolist()
            graft(
                annealer.objective,
                states,
                best,
                donors,
                lambda: self._now() < self._limit and not stop.is_set(),
            )
            values = annealer.descend(states, runs, stop)
        return values.tolist()  # type: ignore[no-any-return]
