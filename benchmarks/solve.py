"""Time to target beside dwave-samplers: `python -m benchmarks.solve [FOLDER]`.

A folder of public instances needs an index.json: a list with each one's "file", "format", "sense" (min or
max) and "best_known". Those are then measured instead of the generated problems.
"""

import json
import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from numpy.typing import NDArray

import hopfield
from hopfield.solving import SolveRequests
from hopfield_app.files.problems import read_problem
from hopfield_core import Stop
from hopfield_core.annealing import Annealer, Objective, Search, SearchPlan, advance
from hopfield_core.annealing.warming import warm_up_annealing
from hopfield_server.objectives import ProblemUpload

from .service import service
from .timing import TABLE_HEAD, Row

FORMATS = {"rudy": "maxcut", "biqmac-sparse": "biqmac", "qbsolv": "qubo"}
SWEEPS = [1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000]
# The target is the best known value or, if the peer seldom finds that, the first of these shortfalls that
# it does find often enough to be timed.
SHORTFALLS = [0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05]
FEWEST_HITS = 3
# Every setting is tried briefly. The best few are then measured afresh, and the best of those counts.
FINALISTS = 3
SCREENING_SECONDS, FINAL_SECONDS = 0.15, 1.5


@dataclass(frozen=True)
class Trials:
    """The values that independent tries reached. A try is one of the peer's runs, or one batch of ours."""

    values: NDArray[np.float64]
    seconds_each: float

    def hits(self, target: float) -> int:
        return int((self.values <= target).sum())

    def time_to_target(self, target: float) -> float:
        """For 99% certainty. It is never less than one try."""
        misses = 1 - self.hits(target) / len(self.values)
        if misses == 1:
            return math.inf
        return self.seconds_each * max(1, math.log(0.01) / math.log(misses) if misses else 1)


Setting = Callable[[float], Trials]
"""Tries for about so many seconds."""


def our_trials(annealer: Annealer, rng: np.random.Generator, sweeps: int, seconds: float) -> Trials:
    values, stop, seed, start = [], Stop(), int(rng.integers(2**62)), time.thread_time()
    while not values or time.thread_time() - start < seconds:
        search = Search(0)
        advance(
            annealer,
            SearchPlan(runs=annealer.usual_runs, sweeps=sweeps, seed=seed + len(values)),
            search,
            math.inf,
            stop,
        )
        values.append(search.findings.value)
    return Trials(np.array(values), (time.thread_time() - start) / len(values))


class Peer:
    """dwave-samplers' annealer. Only its C++ loop is timed, and not its preparation."""

    def __init__(self, objective: Objective, our_schedule: Sequence[float], rng: np.random.Generator) -> None:
        rows = np.repeat(np.arange(objective.size), np.diff(objective.starts))
        upper = rows < objective.columns
        couplings = rows[upper], objective.columns[upper], objective.weights[upper]
        kind = "SPIN" if objective.off else "BINARY"
        self._model = dimod.BQM.from_numpy_vectors(objective.biases, couplings, objective.offset, kind)
        self._model.change_vartype("SPIN")
        self._rng = rng
        length = math.sqrt(2 * np.square(self._model.to_numpy_vectors()[1][2]).sum() / objective.size)
        default = SimulatedAnnealingSampler().sample(self._model, num_sweeps=2).info["beta_range"]
        self.schedules = {
            "default": lambda sweeps: np.geomspace(*default, sweeps),
            "linear": partial(_betas, [0.8 * length, 0.1 * length]),
            "ours": partial(_betas, our_schedule),
        }
        # Each call's loop starts by copying the couplings.
        self._setup_seconds = 0.0
        self._setup_seconds = min(self.trials("linear", 1, 0).seconds_each for _ in range(3))
        self.sweep_seconds = self.trials("linear", 100, 0).seconds_each / 100

    def trials(self, schedule: str, sweeps: int, seconds: float) -> Trials:
        reads = max(1, round(seconds / (self.sweep_seconds * (sweeps + 3)))) if seconds else 1
        wall, cpu = time.perf_counter(), time.thread_time()
        found = SimulatedAnnealingSampler().sample(
            self._model,
            num_reads=reads,
            beta_schedule_type="custom",
            beta_schedule=self.schedules[schedule](sweeps),
            seed=int(self._rng.integers(2**31)),
        )
        # Its own clock runs on while other programs have the core.
        busy = (time.thread_time() - cpu) / (time.perf_counter() - wall)
        sampling = found.info["timing"]["sampling_ns"] * 1e-9 * busy
        return Trials(found.record.energy, max(sampling - self._setup_seconds, sampling / 10) / reads)


def _betas(temperatures: Sequence[float], sweeps: int) -> NDArray[np.float64]:
    return 1 / np.interp(
        (np.arange(sweeps) + 0.5) / sweeps, np.linspace(0, 1, len(temperatures)), temperatures
    )


def objective_of(problem: hopfield.Problem) -> Objective:
    upload = ProblemUpload(SolveRequests(problem, {}).part(0, 0))
    return upload.objective(*(problem.terms[name].copy() for name in ("first", "second", "weight")))


def compare(
    name: str, problem: hopfield.Problem, best: float | None, rng: np.random.Generator, effort: float
) -> Row:
    """Without a `best` known value, it is the best that either side finds."""
    objective = objective_of(problem)
    annealer = Annealer(objective, Stop())
    peer = Peer(objective, annealer.temperatures, rng)
    # A single run of the peer's may take a few times as long as a screening should.
    affordable = [each for each in SWEEPS if each * peer.sweep_seconds < 3 * effort * SCREENING_SECONDS]
    ours: dict[str, Setting] = {f"{each}": partial(our_trials, annealer, rng, each) for each in affordable}
    theirs: dict[str, Setting] = {
        f"{schedule}, {each}": partial(peer.trials, schedule, each)
        for schedule in peer.schedules
        for each in affordable[1:]
    }
    screened = {key: setting(effort * SCREENING_SECONDS) for key, setting in (ours | theirs).items()}
    lowest = min(each.values.min() for each in screened.values())
    if best is not None:
        lowest = -best if problem.maximize else best
    for shortfall in SHORTFALLS:
        target = lowest + (shortfall + 1e-12) * abs(lowest)
        if sum(screened[key].hits(target) for key in theirs) >= FEWEST_HITS:
            break

    def fastest(settings: dict[str, Setting], seconds: float) -> tuple[float, int, str]:
        ranked = sorted(
            settings, key=lambda key: (screened[key].time_to_target(target), screened[key].values.mean())
        )
        finals = {key: settings[key](effort * seconds) for key in ranked[:FINALISTS]}
        return min((each.time_to_target(target), each.hits(target), key) for key, each in finals.items())

    (our_time, _, our_sweeps), (their_time, hits, setting) = (
        fastest(ours, FINAL_SECONDS / 4),
        fastest(theirs, FINAL_SECONDS),
    )
    work = f"solve: {name}, to {100 * (1 - shortfall):g}%, {our_sweeps} sweeps"
    return Row(work, f"dwave: {setting} ({hits} hits)", our_time, their_time, 4)


def generated(rng: np.random.Generator) -> Iterator[tuple[str, hopfield.Problem, None]]:
    def graph(size: int, edges: int, weights: Callable[[int], NDArray[np.float64]]) -> hopfield.MaxCut:
        pairs = rng.permutation(np.column_stack(np.triu_indices(size, 1)))[:edges]
        return hopfield.MaxCut(np.column_stack([pairs, weights(len(pairs))]))

    signs = partial(rng.choice, [-1.0, 1.0])
    nodes = np.arange(400).reshape(20, 20)
    grid = np.vstack([np.column_stack([nodes.ravel(), np.roll(nodes, 1, axis).ravel()]) for axis in (0, 1)])
    yield "sparse (400, 4000)", graph(400, 4000, np.ones), None
    yield "toroidal (20×20)", hopfield.MaxCut(np.column_stack([grid, signs(len(grid))])), None
    yield "dense (300)", graph(300, 300**2, signs), None
    yield "Gaussian (300, 4500)", graph(300, 4500, rng.standard_normal), None


def public(folder: Path) -> Iterator[tuple[str, hopfield.Problem, float]]:
    for entry in json.loads((folder / "index.json").read_text()):
        if entry["format"] in FORMATS:
            problem = read_problem(folder / entry["file"], FORMATS[entry["format"]], entry["sense"] == "max")
            yield entry["file"], problem, entry["best_known"]


def two_workers(rng: np.random.Generator) -> Row:
    _, problem, _ = next(generated(rng))

    def seconds_a_run(workers: int) -> float:
        with service(workers) as (_, client):
            client.solve(problem, time_limit=0.2)
            start = time.perf_counter()
            runs = client.solve(problem, runs=25_600).runs
            return (time.perf_counter() - start) / runs

    return Row(
        "two workers: solve, sparse (400, 4000)", "one worker", seconds_a_run(2), seconds_a_run(1), 1.8
    )


def rows(rng: np.random.Generator, folder: Path | None = None) -> Iterator[Row]:
    warm_up_annealing()
    found = []
    for name, problem, best in public(folder) if folder else generated(rng):
        found.append(compare(name, problem, best, rng, effort=1 if folder else 1.5))
        yield found[-1]
    # A problem that the peer never solved in the final has no time, and is left out in its favour.
    timed = [row for row in found if row.theirs < math.inf]
    means = (
        statistics.geometric_mean(times)
        for times in zip(*((row.ours, row.theirs) for row in timed), strict=True)
    )
    yield Row(f"solve: geometric mean of {len(timed)}", "dwave-samplers", *means, 15)
    if not folder:
        yield two_workers(rng)


if __name__ == "__main__":
    print(TABLE_HEAD)
    for row in rows(np.random.default_rng(), Path(sys.argv[1]) if len(sys.argv) > 1 else None):
        print(row, flush=True)
