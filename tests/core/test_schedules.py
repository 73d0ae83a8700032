"""Temperature, gain schedules, real starting values, a seed for each probe, and traces of single flips."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import reference
from tests.properties import examples

from .networks import (
    UPDATES,
    assert_recalls_like,
    close,
    damaged,
    distinct,
    from_weights,
    learn,
    random_spins,
    recall,
    to_spins,
)
from .test_dynamics import (
    generators,
    learn_full_or_factored,
    some_options,
    some_patterns,
    some_probes,
    updates,
    widths,
)


def some_temperature(rng, scale):
    levels = scale * rng.uniform(0.05, 2, 3)
    return levels[0] if rng.random() < 0.4 else levels.tolist()


@pytest.mark.parametrize("rule", ["hebb", "ridge", "dense"])
@examples(40)
@given(generators, widths, updates, st.booleans())
def test_stochastic_runs_equal_the_reference(rule, rng, width, update, binary):
    patterns = distinct(some_patterns(rng, width))
    memory, oracle = (
        learn_full_or_factored(rng, rule, patterns, binary=binary)[1],
        reference.learn(rule, patterns, binary=binary),
    )
    probes = some_probes(rng, patterns)[1:4]
    options = some_options(rng, probes) | {"max_iterations": rng.choice([2, 7])}
    temperature = some_temperature(rng, width if rule == "hebb" else 1)
    assert_recalls_like(memory, oracle, probes, update=update, temperature=temperature, **options)


@examples(30)
@given(generators, widths, widths, st.booleans())
def test_stochastic_pairs_equal_the_reference(rng, p, q, reverse):
    x, y = np.hsplit(distinct(random_spins(rng, 3, p + q)), [p])
    memory, oracle = learn_full_or_factored(rng, "hebb", x, y)[1], reference.learn("hebb", x, y)
    probes = some_probes(rng, y if reverse else x)
    options = some_options(rng, probes) | {"max_iterations": 7, "temperature": some_temperature(rng, p)}
    assert_recalls_like(memory, oracle, probes, reverse=reverse, **options)


@pytest.mark.parametrize("kind", ["bipolar", "binary", "dense"])
@pytest.mark.parametrize("update", ["sequential", "random", "strongest"])
def test_states_follow_the_boltzmann_distribution(rng, kind, update):
    states = np.array(list(itertools.product([-1, 1], repeat=4)))[:, ::-1]
    if kind == "dense":
        memory, oracle = learn("dense", states[[0, 3, 13]])[1], reference.learn("dense", states[[0, 3, 13]])
    else:
        matrix, thresholds = np.triu(rng.normal(size=(4, 4)), 1), rng.normal(size=4)
        memory, oracle = (
            make(matrix + matrix.T, thresholds, binary=kind == "binary")
            for make in (from_weights, reference.given)
        )
    seeds = np.arange(40_000, dtype=np.uint64)
    runs = recall(
        memory, np.ones((len(seeds), 4)), update=update, temperature=2.0, max_iterations=15, seed=seeds
    )
    expected = np.exp([-oracle.energy(state) / 2.0 for state in states])
    assert np.bincount(runs.states[:, 0].astype(int), minlength=16) / len(seeds) == pytest.approx(
        expected / expected.sum(), abs=0.007
    )


def test_each_probe_may_have_its_own_seed(rng):
    memory, probes = (
        learn("hebb", random_spins(rng, 30, 100))[1],
        np.repeat(random_spins(rng, 1, 100), 20, axis=0),
    )
    seeds = rng.integers(2**64, size=20, dtype=np.uint64)
    runs = recall(memory, probes, update="random", seed=seeds, trace=True)
    alone = [recall(memory, probes[0], update="random", seed=int(seed), trace=True) for seed in seeds]
    assert np.array_equal(runs.trace_states, np.concatenate([each.trace_states for each in alone]))
    assert len(np.unique(runs.states, axis=0)) > 10


@examples(40)
@given(generators, st.integers(2, 40), updates, st.booleans())
def test_gain_schedules_and_real_starts_equal_the_reference(rng, width, update, binary):
    patterns = distinct(some_patterns(rng, width))
    memory, oracle = (
        learn("ridge", patterns, binary=binary)[1],
        reference.learn("ridge", patterns, binary=binary),
    )
    values = rng.uniform(0 if binary else -1, 1, (2, width))
    probes, known = (
        np.where(values > 0.5 * binary, 1, -1),
        rng.random(width) < 0.5 if rng.random() < 0.3 else None,
    )
    options = {
        "update": update,
        "gain": [0.5, 0.5, 1, 2],
        "tolerance": rng.choice([1e-3, 9]),
        "max_iterations": 9,
    }
    runs = recall(memory, probes, known, start_values=values, trace=True, **options)
    expected = [
        oracle.recall(probe, known=known, start_values=row, **options)
        for probe, row in zip(probes, values, strict=True)
    ]
    np.testing.assert_allclose(runs.activations, [run.activations for run in expected], atol=1e-9)
    assert runs.trace_energies.tolist() == close(
        [energy for run in expected for energy in run.trace_energies]
    )
    assert min(runs.iterations) >= 4


@pytest.mark.parametrize("rule", ["hebb", "ridge", "dense"])
@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("temperature", [None, [0.7, 0.3]])
def test_the_flips_lead_through_the_trace_in_their_order(rng, rule, update, temperature):
    patterns = random_spins(rng, 5, 150)
    memory, oracle = learn(rule, patterns)[1], reference.learn(rule, patterns)
    probes = damaged(rng, patterns[:2], 0.25)
    options = {"update": update, "temperature": temperature, "trace": True}
    runs = recall(memory, probes, trace_flips=True, **options)
    assert np.array_equal(runs.trace_states, recall(memory, probes, **options).trace_states)
    flips = iter(zip(runs.flips, runs.flip_energies, strict=True))
    counts = iter(runs.flip_counts)
    for states in np.split(to_spins(runs.trace_states, 150), [runs.iterations[0] + 1]):
        assert next(counts) == 0
        for iteration, (state, after) in enumerate(itertools.pairwise(states), 1):
            state, order = state.copy(), []
            for neuron, energy in itertools.islice(flips, next(counts)):
                state[neuron] *= -1
                order.append(neuron)
                assert energy == close(oracle.energy(after if update == "sync" else state))
            assert np.array_equal(state, after)
            if update == "random":
                assert order == [each for each in reference.shuffled(150, 0, iteration) if each in order]
    assert next(flips, None) is None
