"""The kernels equal the reference, for every model and option."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopfield_core as core
from hopfield_core.bits import pack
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
    to_bits,
    weights_of,
)

generators = st.integers(0, 2**32).map(np.random.default_rng)
widths = st.integers(1, 12) | st.integers(13, 140) | st.sampled_from([32, 63, 64, 65, 128])
updates = st.sampled_from(UPDATES)


def learn_full_or_factored(rng, *arguments, **options):
    """Networks small enough for the reference would otherwise nearly all have full matrices."""
    with mock.patch("hopfield_core.rules.training.SMALL_MATRIX", rng.choice([0, 0, 10**9])):
        return learn(*arguments, **options)


def some_patterns(rng, width, count=None):
    """Few or many, so that full and factored weights both occur, and independent or variations on one."""
    count = count or rng.integers(1, rng.choice([4, width // 2 + 2, width + 8]))
    return damaged(rng, np.repeat(random_spins(rng, 1, width), count, axis=0), rng.choice([0.5, 0.5, 0.15]))


def some_probes(rng, patterns):
    return damaged(
        rng, patterns[rng.integers(len(patterns), size=5)], np.array([[0, 0.1, 0.25, 0.5, 0.95]]).T
    )


def some_options(rng, probes):
    masks = rng.choice([0, 0, 1, len(probes)])
    return {
        "known": rng.random((masks, probes.shape[1])) < rng.choice([0, 0.2, 0.6, 1]) if masks else None,
        "max_iterations": rng.choice([1, 2, 30, 30]),
        "tolerance": rng.choice([None, None, 0, 2]),
        "seed": int(rng.integers(2**64, dtype=np.uint64)),
    }


def some_biases(rng, width):
    return rng.integers(-2, 3, width) * rng.choice([1.0, 0.37]) if rng.random() < 0.3 else None


def some_matrix(rng, width):
    matrix = rng.integers(-2, 3, (width, width)) * rng.choice([1.0, 0.1])
    real = matrix * rng.random(matrix.shape)
    return rng.choice([matrix, matrix + matrix.T, real, real * 1e90])


@pytest.mark.parametrize("rule", ["hebb", "storkey", "generalized_inverse", "ridge"])
@examples(120)
@given(generators, widths, updates, st.booleans())
def test_weighted_rules(rule, rng, width, update, binary):
    patterns, thresholds = distinct(some_patterns(rng, width)), some_biases(rng, width)
    learnt, memory = learn_full_or_factored(rng, rule, patterns, binary=binary, thresholds=thresholds)
    oracle = reference.learn(rule, patterns, binary=binary, thresholds=thresholds)
    weights = weights_of(learnt, memory)
    np.testing.assert_allclose(weights.matrix, oracle.matrix, atol=1e-9)
    np.testing.assert_allclose(weights.thresholds, oracle.thresholds, atol=1e-9)
    assert np.array_equal(weights.matrix, weights.matrix.T)
    assert learnt.unstable.tolist() == oracle.unstable
    probes, external = some_probes(rng, patterns), some_biases(rng, width)
    options = some_options(rng, probes)
    runs = assert_recalls_like(memory, oracle, probes, update=update, external_input=external, **options)
    assert np.array_equal(memory.energy(runs.states, None, external, core.Stop()), runs.energies)


@examples(25)
@given(generators, st.integers(1, 40), updates, st.booleans())
def test_logistic(rng, width, update, binary):
    patterns = distinct(some_patterns(rng, width))
    learnt, memory = learn("logistic", patterns, binary=binary)
    weights = weights_of(learnt, memory)
    oracle = reference.given(
        weights.matrix, weights.thresholds, binary=binary, shifted=binary, patterns=patterns
    )
    assert learnt.unstable.tolist() == oracle.unstable
    assert_recalls_like(memory, oracle, some_probes(rng, patterns), update=update)


@examples(150)
@given(generators, widths, updates, st.booleans())
def test_given_weights(rng, width, update, binary):
    matrix, thresholds = some_matrix(rng, width), some_biases(rng, width)
    memory, oracle = (
        from_weights(matrix, thresholds, binary=binary),
        reference.given(matrix, thresholds, binary=binary),
    )

    probes = random_spins(rng, 3, width)
    options = some_options(rng, probes)
    assert_recalls_like(
        memory, oracle, probes, update=update, external_input=some_biases(rng, width), **options
    )


@examples(250)
@given(
    generators,
    widths,
    updates,
)
def test_dense(rng, width, update):
    patterns = distinct(some_patterns(rng, width, rng.choice([0, 0, 100])))
    (learnt, memory), oracle = learn("dense", patterns), reference.learn("dense", patterns)
    assert not len(learnt.unstable)
    probes = some_probes(rng, patterns)
    runs = assert_recalls_like(memory, oracle, probes, update=update, **some_options(rng, probes))
    assert np.array_equal(memory.energy(runs.states, None, None, core.Stop()), runs.energies)


@pytest.mark.parametrize("rule", ["hebb", "generalized_inverse", "dense"])
@examples(100)
@given(generators, widths, widths, updates, st.booleans(), st.booleans())
def test_pairs(rule, rng, p, q, update, binary, reverse):
    x = some_patterns(rng, p)
    y = some_patterns(rng, q, len(x))
    x, y = np.hsplit(distinct(np.hstack([side[rng.integers(len(x), size=len(x))] for side in (x, y)])), [p])
    thresholds = None if rule == "dense" else some_biases(rng, p + q)
    learnt, memory = learn_full_or_factored(rng, rule, x, y, binary=binary, thresholds=thresholds)
    oracle = reference.learn(rule, x, y, binary=binary, thresholds=thresholds)
    assert learnt.unstable.tolist() == oracle.unstable
    probes = some_probes(rng, y if reverse else x)
    assert_recalls_like(memory, oracle, probes, update=update, reverse=reverse, **some_options(rng, probes))
    if rule != "dense":
        weights = weights_of(learnt, memory)
        np.testing.assert_allclose(weights.matrix, oracle.matrix, atol=1e-8)
        np.testing.assert_allclose(weights.backward, oracle.backward.matrix, atol=1e-8)
        np.testing.assert_allclose(weights.thresholds, oracle.thresholds, atol=1e-8)
        energies = memory.energy(to_bits(x), to_bits(y), None, core.Stop())
        assert energies.tolist() == close([oracle.energy(*pair) for pair in zip(x, y, strict=True)])


@examples(120)
@given(generators, st.integers(2, 80), updates, st.booleans(), st.sampled_from(["hebb", "ridge", "storkey"]))
def test_graded_neurons(rng, width, update, binary, rule):
    patterns = distinct(some_patterns(rng, width))
    memory, oracle = (
        learn_full_or_factored(rng, rule, patterns, binary=binary)[1],
        reference.learn(rule, patterns, binary=binary),
    )
    probes = some_probes(rng, patterns)[1:3]
    known = rng.random(width) < 0.5 if rng.random() < 0.3 else None
    options = {
        "update": update,
        "gain": rng.choice([0.5, 2]) / (width if rule == "hebb" else 1),
        "external_input": rng.normal(0, 0.1, width),
        "tolerance": 1e-3,
        "max_iterations": 8,
    }
    runs = assert_recalls_like(memory, oracle, probes, known, **options)
    expected = [oracle.recall(probe, known=known, **options).activations for probe in probes]
    np.testing.assert_allclose(runs.activations, expected, atol=1e-9)


@pytest.mark.parametrize(("width", "count"), [(300, 140), (70, 200), (20, 40_000)])
@pytest.mark.parametrize("update", UPDATES)
def test_hebb_stays_exact_beyond_narrow_integers(width, count, update):
    rng = np.random.default_rng(count)
    patterns = distinct(random_spins(rng, count, width))
    patterns = distinct(np.hstack([patterns, patterns[:, :3]]))  # so that some weights equal the count
    assert len(patterns) > (32_767 if count > 200 else 127)
    (learnt, memory), oracle = learn("hebb", patterns), reference.learn("hebb", patterns)
    assert np.array_equal(weights_of(learnt, memory).matrix, oracle.matrix)
    probes = some_probes(rng, patterns)
    runs = assert_recalls_like(memory, oracle, probes, update=update)
    assert runs.energies.tolist() == [oracle.recall(probe, update=update).energy for probe in probes]


@pytest.mark.parametrize("rule", ["hebb", "storkey", "generalized_inverse", "ridge", "dense"])
@examples(40)
@given(generators, widths, st.sampled_from(UPDATES[1:]), st.booleans())
def test_energy_never_rises_one_neuron_at_a_time(rule, rng, width, update, binary):
    patterns = distinct(some_patterns(rng, width))
    memory = learn_full_or_factored(rng, rule, patterns, binary=binary)[1]
    for probe in some_probes(rng, patterns):
        runs = recall(memory, probe, update=update, trace=True, max_iterations=10_000)
        assert runs.outcomes[0] == 1
        assert (np.diff(runs.trace_energies) <= 0).all()


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("update", ["sync", "strongest"])
def test_a_large_batch_on_given_weights_equals_single_runs(binary, update):
    """Such a batch starts from a matrix product, a block of probes at a time."""
    rng, width, count = np.random.default_rng(3), 1100, 300
    matrix = rng.normal(size=(width, width))
    arrays = core.from_weights(matrix + matrix.T, rng.normal(size=width)).arrays
    memory = core.open_memory("given", core.PatternSet(width), None, binary=binary, arrays=arrays)
    probes, known = pack(rng.random((count, width)) < 0.5), pack(rng.random((count, width)) < 0.9)

    def recall(rows):
        options = core.Options(update=update, max_iterations=3, known=known[rows], trace=True)
        return memory.recall(probes[rows], options, core.Stop())

    together, alone = recall(slice(None)), [recall([row]) for row in range(count)]
    for column in ("states", "energies", "iterations", "trace_states", "trace_energies", "cycles"):
        assert np.array_equal(
            getattr(together, column), np.concatenate([getattr(each, column) for each in alone])
        )


def test_a_mask_that_tells_no_patterns_apart_takes_time_in_proportion_to_the_neurons():
    """Were each flip to measure the whole state again, this would outlast the test's time limit."""
    rng, width = np.random.default_rng(4), 2**21
    patterns = rng.random((40, width)) < 0.002
    patterns[:, :1000] = False
    memory = learn("dense", patterns)[1]
    runs = recall(memory, np.zeros(width), np.arange(width) < 1000, update="sequential")
    assert (runs.outcomes[0], runs.matches[0], runs.ambiguous[0]) == (1, 1, True)


def test_whole_and_partial_probes_in_one_batch_end_as_each_does_alone(rng):
    patterns = random_spins(rng, 40, 600)
    memory, probes = learn("ridge", patterns)[1], damaged(rng, patterns, 0.3)
    known = rng.random(probes.shape) < rng.choice([0.8, 1], (40, 1))
    together = recall(memory, probes, known, free_if_complete=True, trace=True)
    alone = [
        recall(memory, *each, free_if_complete=True, trace=True) for each in zip(probes, known, strict=True)
    ]
    assert np.array_equal(together.trace_energies, np.concatenate([each.trace_energies for each in alone]))
    assert np.array_equal(together.states, np.concatenate([each.states for each in alone]))
