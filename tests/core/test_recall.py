"""What recall promises beyond its dynamics: neighbours, long cycles, the same bits, and stopping."""

import dataclasses
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopfield_core as core
from tests import reference, reference_verdicts

from .networks import (
    ROOM,
    UPDATES,
    assert_recalls_like,
    damaged,
    distinct,
    from_weights,
    learn,
    random_spins,
    recall,
    to_bits,
    to_patterns,
    to_spins,
)


@given(st.integers(0, 2**32), st.integers(1, 300), st.integers(1, 1000), st.sampled_from([0, 1, 3, 40, 1000]))
def test_neighbours(seed, width, count, top):
    rng = np.random.default_rng(seed)
    patterns = distinct(random_spins(rng, count, width))
    probes = damaged(rng, patterns[rng.integers(len(patterns), size=8)], rng.choice([0.1, 0.4, 0.5, 0.9]))
    known = rng.random((rng.choice([1, 8]), width)) < rng.choice([0.5, 1])
    runs = recall(learn("dense", patterns)[1], probes, known, top=top, max_iterations=1)
    for row, mask in enumerate(np.broadcast_to(known, probes.shape)):
        indices, distances = reference_verdicts.nearest(patterns, probes[row], count, mask, runs.indices[row])
        assert runs.nearest[row].tolist() == indices[:top].tolist()
        assert runs.distances[row].tolist() == distances[:top].tolist()
        assert runs.ambiguous[row] == (len(patterns) > 1 and distances[0] == distances[1])
        expected = reference_verdicts.above_noise(distances[0], mask.sum(), len(patterns))
        assert runs.above_noise[row] == pytest.approx(expected, abs=1e-11)


def test_given_weights_have_no_neighbours():
    runs = recall(from_weights([[0, 1], [1, 0]]), [1, 1])
    assert (runs.nearest.shape, runs.above_noise[0], runs.ambiguous[0]) == ((1, 0), 0, 0)


def test_an_empty_batch_has_empty_results():
    runs = recall(learn("hebb", np.ones((1, 5)))[1], np.ones((0, 5)), trace=True)
    assert runs.states.shape == runs.trace_states.shape == (0, 1)


def test_a_long_cycle_ends_at_its_first_repeat():
    lengths = [3, 5, 7, 11, 13, 17]  # rings that rotate, and meet again after the product of their lengths
    ends = np.cumsum(lengths)
    sources = np.concatenate(
        [np.roll(np.arange(end - n, end), 1) for n, end in zip(lengths, ends, strict=True)]
    )
    memory, probe = (
        from_weights(np.eye(ends[-1])[sources]),
        np.where(np.isin(np.arange(ends[-1]), ends - 1), 1, -1),
    )
    period = np.prod(lengths)
    runs = recall(memory, [probe, probe], update="sync", max_iterations=1_000_000)
    assert runs.periods.tolist() == runs.iterations.tolist() == [period, period]
    cycle = to_spins(runs.cycles, len(probe))[reference.CYCLE_LIMIT :]
    assert np.array_equal(cycle[0], probe)
    assert np.array_equal(cycle[1:], cycle[: reference.CYCLE_LIMIT - 1, sources])
    assert recall(memory, probe, update="sync", max_iterations=period - 1).outcomes[0] == 3


def test_graded_neurons_can_oscillate():
    runs = recall(from_weights([[0, -1], [-1, 0]]), [1, 1], update="sync", gain=5.0)
    assert (runs.outcomes[0], runs.periods[0]) == (2, 2)


@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("rule", ["hebb", "ridge"])
@pytest.mark.parametrize("response_bytes", [0, ROOM])
def test_larger_networks_equal_the_reference(monkeypatch, rule, update, response_bytes):
    monkeypatch.setattr("hopfield_core.engine.factored_layout._MAX_RESPONSE_BYTES", response_bytes)
    rng = np.random.default_rng(1)
    patterns = random_spins(rng, 70, 700)
    memory, oracle = learn(rule, patterns)[1], reference.learn(rule, patterns)
    assert_recalls_like(memory, oracle, damaged(rng, patterns[:5], 0.2), update=update)
    assert_recalls_like(memory, oracle, patterns[:1], np.arange(700) < 100, update=update, max_iterations=5)


@pytest.mark.parametrize("options", [{"update": update} for update in UPDATES] + [{"gain": 3.0}])
@pytest.mark.parametrize("rule", ["storkey", "ridge"])
def test_a_probe_gives_the_same_bits_alone_in_a_batch_and_beside_other_threads(rule, options):
    rng = np.random.default_rng(2)
    patterns = random_spins(rng, 40, 200)
    probes = damaged(rng, np.repeat(patterns, 3, axis=0), rng.uniform(0, 0.4, (120, 1)))
    memory = learn(rule, patterns)[1]
    together = recall(learn(rule, patterns)[1], probes, **options)
    with ThreadPoolExecutor(3) as threads:
        alone = list(threads.map(lambda probe: recall(memory, probe, **options), probes[::-1]))[::-1]
    for name, column in dataclasses.asdict(together).items():
        if column is not None:
            assert np.array_equal(column, np.concatenate([getattr(run, name) for run in alone])), name


def test_a_pattern_known_to_be_fixed_can_still_be_moved_by_an_input():
    memory = learn("hebb", np.ones((1, 4)))[1]
    assert recall(memory, np.ones(4)).iterations[0] == 1
    assert recall(memory, np.ones(4), external_input=np.full(4, -9.0)).states[0, 0] == 0


def stopped_soon():
    stop = core.Stop()
    threading.Timer(0.02, stop.set).start()
    return stop


def test_stop_ends_a_recall_that_would_take_hours():
    rng = np.random.default_rng(3)
    matrix = rng.normal(size=(500, 500))
    memory, probes = from_weights(matrix - matrix.T), to_bits(random_spins(rng, 1000, 500))
    stop = stopped_soon()
    with pytest.raises(core.Stopped):
        memory.recall(probes, core.Options(update="random", max_iterations=1_000_000), stop)
    assert stop.is_set()
    assert memory.recall(probes[:1], core.Options(max_iterations=2), core.Stop()).iterations[0] == 2


@pytest.mark.parametrize(("count", "width"), [(2000, 1000), (1000, 2000)])
def test_stop_ends_learning(count, width):
    patterns = to_patterns(random_spins(np.random.default_rng(4), count, width))
    with pytest.raises(core.Stopped):
        core.learn(
            "logistic", patterns, None, binary=False, thresholds=None, max_bytes=ROOM, stop=stopped_soon()
        )
