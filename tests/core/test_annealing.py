import hashlib
import itertools
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from hopfield_core import Stop, Stopped
from hopfield_core.annealing import Annealer, Findings, Search, SearchPlan, advance, from_terms, search
from hopfield_core.annealing.dense import DenseBatch
from hopfield_core.annealing.grafting import graft
from hopfield_core.annealing.warming import warm_up_annealing

WEIGHTS = {
    "signs": lambda rng, count: rng.choice([-1.0, 1.0], count),
    "whole": lambda rng, count: rng.integers(-1000, 1001, count).astype(float),
    "tenths": lambda rng, count: rng.integers(-3, 4, count) / 10,
    "gaussian": lambda rng, count: rng.normal(size=count),
    "mixed": lambda rng, count: rng.normal(size=count) * 10.0 ** rng.integers(-6, 7, count),
    "huge": lambda rng, count: rng.normal(size=count) * 1e99,
    "tiny": lambda rng, count: rng.normal(size=count) * 1e-200,
}


class Sample:
    """A random objective, and the obvious way to compute it."""

    def __init__(self, rng, size, count, weights, binary=False):
        self.first, self.second = rng.integers(size, size=(2, count))
        self.weights, self.off = WEIGHTS[weights](rng, count), 0 if binary else -1
        self.objective = from_terms(size, self.first, self.second, self.weights, offset=0, binary=binary)
        self.size, self.tolerance = size, 1e-12 * np.abs(self.weights).sum()
        self.matrix = np.zeros((size, size))
        np.add.at(self.matrix, (self.first, self.second), self.weights)

    def value(self, states):
        linear = self.matrix.diagonal()
        return ((states @ (self.matrix - np.diag(linear)) + linear) * states).sum(axis=-1)

    def unpacked(self, state):
        bits = np.unpackbits(np.frombuffer(state, np.uint8), count=self.size, bitorder="little")
        return np.where(bits, 1, self.off)

    def check(self, findings):
        for value, packed in findings.best:
            state = self.unpacked(packed)
            assert value == pytest.approx(self.value(state), abs=self.tolerance)
            neighbours = np.where(np.eye(self.size, dtype=bool), 1 + self.off - state, state)
            assert self.value(neighbours).min() >= value - self.tolerance


def solve(objective, turn_seconds=60, **options):
    annealer, plan = Annealer(objective, Stop()), SearchPlan(**options)
    searches = [Search(number) for number in range(plan.searches)]
    for each in searches:
        while not each.ended:
            advance(annealer, plan, each, turn_seconds, Stop())
    return Findings.merged((each.findings for each in searches), plan.keep)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("weights", WEIGHTS)
def test_small_problems_reach_what_brute_force_does(rng, weights, binary):
    for size, count in (1, 2), (2, 3), (5, 4), (9, 20), (12, 30), (12, 150):
        sample = Sample(rng, size, count, weights, binary)
        findings = solve(sample.objective, runs=64, sweeps=200, keep=4)
        lowest = sample.value(np.array(list(itertools.product([sample.off, 1], repeat=size)))).min()
        assert findings.value == pytest.approx(lowest, abs=sample.tolerance)
        sample.check(findings)


def test_terms_that_cancel_leave_nothing_to_anneal():
    objective = from_terms(
        3, np.array([0, 1, 2]), np.array([1, 0, 2]), np.array([2, -2, 5]), offset=1, binary=False
    )
    assert (len(objective.weights), solve(objective, runs=1).value) == (0, -4)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("weights", ["signs", "whole", "gaussian"])
def test_a_full_matrix_does_as_well_as_sparse_rows(rng, monkeypatch, weights, binary):
    sample = Sample(rng, 220, 80_000, weights, binary)
    assert isinstance(Annealer(sample.objective, Stop()).start(0, 0)[0], DenseBatch)
    dense = solve(sample.objective, runs=67, sweeps=500, keep=67)
    sample.check(dense)
    monkeypatch.setattr("hopfield_core.annealing.dense.DenseCouplings.suits", lambda *_: False)
    assert dense.value == solve(sample.objective, runs=64, sweeps=500).value


@pytest.mark.parametrize(("size", "count"), [(300, 900), (220, 80_000)])
def test_the_result_does_not_depend_on_how_the_work_is_divided(rng, monkeypatch, size, count):
    objective = Sample(rng, size, count, "gaussian").objective
    options = {"runs": 100, "sweeps": 70, "seed": 3, "keep": 20}
    whole = solve(objective, **options)
    monkeypatch.setattr(search, "CLOCK_SECONDS", 0)
    divided = solve(objective, turn_seconds=0, searches=3, **options)
    assert (divided.best, divided.hits, divided.runs) == (whole.best, whole.hits, 100)


def test_the_result_is_the_same_on_every_cpu():
    """These digests came out alike with AVX-512, with AVX2 and with neither."""
    digests = []
    for size, count, scale in (200, 600, 1), (200, 600, 37), (220, 80_000, 37):
        raw = np.random.PCG64(1).random_raw((3, count))
        weights = ((raw[2] % (2 * scale + 1)).astype(float) - scale) / (7 if scale > 1 else 1)
        objective = from_terms(size, raw[0] % size, raw[1] % size, weights, offset=0, binary=False)
        best = solve(objective, runs=32, sweeps=64, keep=32).best
        digests.append(hashlib.sha256(repr(best).encode()).hexdigest()[:8])
    assert digests == ["3c3e7ad9", "63a82ab5", "5b0c9190"]


def test_sweeps_draw_from_the_boltzmann_distribution(rng):
    sample, temperature = Sample(rng, 3, 12, "gaussian"), 3.0
    annealer = Annealer(sample.objective, Stop())
    batch, key = annealer.start(0, 0)
    counts = np.zeros(8)
    for sweep in range(0, 10_000, 5):
        annealer.sweep(batch, key, [temperature] * 2, range(sweep, sweep + 5), 10_000, Stop())
        counts += np.bincount([4, 2, 1] @ (batch.states[:, None] >> np.arange(32) & 1), minlength=8)
    chances = np.exp(-sample.value(np.array(list(itertools.product([-1, 1], repeat=3)))) / temperature)
    assert counts / counts.sum() == pytest.approx(chances / chances.sum(), abs=0.01)


def test_each_scale_of_weights_gets_its_own_temperatures(rng):
    """Two unconnected problems, one a million times the other, are each solved as well as alone."""
    parts = [Sample(rng, 60, 600, "signs") for _ in range(2)]
    columns = [
        (part.first + 60 * k, part.second + 60 * k, part.weights * 1e6**k) for k, part in enumerate(parts)
    ]
    both = from_terms(120, *map(np.concatenate, zip(*columns, strict=True)), offset=0, binary=False)
    weak, strong = (solve(part.objective, runs=64).value for part in parts)
    assert solve(both, runs=64).value == weak + 1e6 * strong


@pytest.mark.parametrize("binary", [False, True])
def test_strongly_coupled_variables_flip_together(rng, binary):
    """All these couplings can be satisfied at once, but the strong ones freeze before the weak are felt."""
    first = rng.integers(300, size=900)
    second, planted = (first + rng.integers(1, 300, 900)) % 300, rng.choice([-1, 1], 300)
    weights = -planted[first] * planted[second] * 10 ** rng.uniform(-3, 3, 900)
    lowest, offset = -np.abs(weights).sum(), 0
    if binary:
        # With s = 2x - 1, each coupling brings a bias for both of its ends, and a constant.
        first, second = np.concatenate([first, first, second]), np.concatenate([second, first, second])
        weights, offset = np.concatenate([4 * weights, -2 * weights, -2 * weights]), weights.sum()
    objective = from_terms(300, first, second, weights, offset=offset, binary=binary)
    assert solve(objective, runs=32).value == pytest.approx(lowest, rel=1e-12)


def test_a_penalty_is_annealed_far_below_the_size_of_its_weights():
    """(Σx - 1)² over 100 variables freezes near 0.2, where a spin glass with its rows would at 5."""
    first, second = np.triu_indices(100)
    objective = from_terms(100, first, second, np.where(first == second, -1, 2), offset=1, binary=True)
    assert Annealer(objective, Stop()).temperatures[-1] < 0.25


def test_grafting_takes_the_better_side_of_each_patch():
    # Two separate pairs that each want to be on together. Run 0 has one pair on, and run 1 the other.
    first, second = np.array([[0, 2, 0, 1, 2, 3], [1, 3, 0, 1, 2, 3]])
    objective = from_terms(4, first, second, np.array([-3, -3, 1, 1, 1, 1]), offset=0, binary=True)
    states = np.array([1, 1, 2, 2], np.uint32)
    graft(objective, states, 0, [1], lambda: True)
    assert states.tolist() == [1, 1, 3, 3]


def test_a_schedule_too_long_for_the_time_limit_still_gives_a_local_minimum(rng, monkeypatch):
    sample = Sample(rng, 500, 3000, "gaussian")
    # A clock that counts sweeps, so that the machine's speed plays no part.
    made, sweep = [], Annealer.sweep

    def counted(self, batch, key, temperatures, sweeps, *rest):
        made.append(len(sweeps))
        sweep(self, batch, key, temperatures, sweeps, *rest)

    monkeypatch.setattr(Annealer, "sweep", counted)
    monkeypatch.setattr(search, "time", SimpleNamespace(perf_counter=lambda: 1e-5 * sum(made)))
    hurried = solve(sample.objective, time_limit=0.05, sweeps=10**9)
    assert (hurried.runs, hurried.sweeps < 10**6) == (32, True)
    sample.check(hurried)
    # With no time even for the descent, one run is finished alone.
    monkeypatch.undo()
    monkeypatch.setattr(search, "OVERTIME_SECONDS", 0)
    lone = solve(sample.objective, time_limit=1e-9)
    assert lone.runs == 1
    sample.check(lone)


@pytest.mark.parametrize(("size", "count"), [(300, 900), (220, 80_000)])
def test_a_stop_ends_a_sweep_under_way(rng, size, count):
    annealer, stop = Annealer(Sample(rng, size, count, "signs").objective, Stop()), Stop()
    threading.Timer(0.05, stop.set).start()
    with pytest.raises(Stopped):
        annealer.sweep(*annealer.start(0, 0), [1, 1], range(10**12), 10**12, stop)


def test_no_problem_compiles_anything(rng):
    def compiled():
        modules = [
            module for name, module in sys.modules.items() if name.startswith("hopfield_core.annealing")
        ]
        return [getattr(each, "signatures", None) for module in modules for each in vars(module).values()]

    warm_up_annealing()
    before = compiled()
    for weights, (size, count) in itertools.product(WEIGHTS, [(1, 1), (50, 100), (220, 80_000)]):
        solve(
            Sample(rng, size, count, weights).objective,
            runs=2,
            sweeps=30,
            temperatures=[2, 1],
            seed=2**64 - 1,
        )
    assert compiled() == before


def test_rounding_never_lets_a_field_overflow():
    """The hub of a star has the largest field that its integers can hold, or one too large for them."""
    for leaves, binary in itertools.product([125, 126, 127, 128, 256], [False, True]):
        star = from_terms(
            leaves + 1, np.zeros(leaves), 1 + np.arange(leaves), -np.ones(leaves), offset=0, binary=binary
        )
        annealer = Annealer(star, Stop())
        batch = annealer.resume(np.full(leaves + 1, 2**32 - 1, np.uint32), 32)
        assert annealer.quench(batch, 1, Stop())
