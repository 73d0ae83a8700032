"""What the rules hold, refuse and store."""

import tracemalloc

import numpy as np
import pytest
from scipy.linalg import hadamard

import hopfield_core as core
from hopfield_core.rules import RULES
from hopfield_core.rules.logistic import PENALTY
from tests import reference

from .networks import ROOM, damaged, learn, random_spins, recall, to_bits, to_spins

DEPENDENT = np.kron([[1, 1], [1, -1], [-1, 1], [-1, -1]], [1, -1, 1])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("rule", "width", "count"),
    [("storkey", 256, 50), ("pseudo_inverse", 200, 190), ("ridge", 200, 190), ("logistic", 64, 64)],
)
def test_rules_hold_what_hebb_cannot(rng, rule, width, count):
    patterns = random_spins(rng, count, width)
    assert len(learn("hebb", patterns)[0].unstable) > count / 2
    learnt, memory = learn(rule, patterns)
    assert not len(learnt.unstable)
    assert recall(memory, patterns).indices.tolist() == list(range(count))


def test_storkey_over_several_blocks_of_patterns(rng):
    patterns = random_spins(rng, 300, 150)
    matrix = learn("storkey", patterns)[1].weights(ROOM).matrix
    np.testing.assert_allclose(matrix, reference.storkey(patterns), atol=1e-10)


def test_logistic_reaches_the_minimum_of_its_loss(rng):
    x = damaged(rng, np.ones((20, 12)), 0.3)
    x = np.unique(x, axis=0)
    weights = learn("logistic", x)[1].weights(ROOM)
    mean = x.mean(axis=0)
    offsets = weights.matrix @ mean - weights.thresholds

    def loss(matrix, offsets):
        margins = 2 * x * ((x - mean) @ matrix + offsets)
        return np.logaddexp(0, -margins).sum() + PENALTY / 2 * ((matrix**2).sum() + (offsets**2).sum())

    for _ in range(50):
        nudge = rng.normal(0, 1e-2, (12, 12))
        nudged = loss(
            weights.matrix + reference.without_diagonal(nudge + nudge.T), offsets + nudge.diagonal()
        )
        assert nudged > loss(weights.matrix, offsets)


@pytest.mark.parametrize("sides", [(DEPENDENT,), (DEPENDENT, hadamard(4)), (hadamard(4), DEPENDENT)])
def test_pseudo_inverse_refuses_dependent_patterns(sides):
    with pytest.raises(core.Refused, match=r"span only 2 .* generalized_inverse"):
        learn("pseudo_inverse", *sides)


def test_collapsed_weights_hold_nothing():
    assert learn("generalized_inverse", hadamard(8))[0].unstable.tolist() == list(range(8))


@pytest.mark.parametrize("rule", ["hebb", "pseudo_inverse", "generalized_inverse"])
def test_only_hebb_needs_orthogonal_pairs(rng, rule):
    assert rule in core.PAIR_RULES
    assert not len(learn(rule, hadamard(32)[:12], hadamard(16)[:12])[0].unstable)
    independent = random_spins(rng, 12, 32), random_spins(rng, 12, 16)
    assert bool(len(learn(rule, *independent)[0].unstable)) == (rule == "hebb")


def test_generalized_inverse_holds_dependent_pairs_that_hebb_cannot(rng):
    def side(width):  # four left and four right halves, joined in every way
        left, right = random_spins(rng, 4, width), random_spins(rng, 4, width)
        return np.hstack([np.repeat(left, 4, axis=0), np.tile(right, (4, 1))])

    inputs, outputs = side(12), side(10)
    assert not len(learn("generalized_inverse", inputs, outputs)[0].unstable)
    assert len(learn("hebb", inputs, outputs)[0].unstable) > 8


def test_auto_keeps_ridge_for_few_patterns_far_apart(rng):
    patterns = random_spins(rng, 9, 64)

    def with_neighbour(bits):
        return np.vstack([patterns[:2], patterns[0] * np.where(np.arange(64) < bits, -1, 1)])

    assert [learn("auto", patterns[:count])[0].rule for count in (1, 8, 9)] == ["ridge", "ridge", "dense"]
    assert [learn("auto", with_neighbour(bits))[0].rule for bits in (7, 8)] == ["dense", "ridge"]
    assert learn("auto", patterns[:2], patterns[2:4])[0].rule == "dense"
    assert learn("auto", patterns[:2], max_bytes=100)[0].rule == "dense"


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule != "hebb"])
def test_binary_neurons_recall_as_bipolar_ones(rng, rule):
    patterns = random_spins(rng, 9, 50)
    probes, known = damaged(rng, patterns, 0.3), rng.random(50) < 0.5
    bipolar, binary = (learn(rule, patterns, binary=binary)[1] for binary in (False, True))
    for mask in None, known:
        assert np.array_equal(recall(bipolar, probes, mask).states, recall(binary, probes, mask).states)


@pytest.mark.parametrize("rule", RULES)
def test_limits_are_met_before_allocating(rng, rule):
    patterns = random_spins(rng, 600, 1000)
    tracemalloc.start()
    with pytest.raises(core.TooLarge, match="use the rule dense"):
        learn(rule, patterns, max_bytes=10**6)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


@pytest.mark.parametrize("rule", ["hebb", "pseudo_inverse", "generalized_inverse", "ridge"])
def test_large_pictures_need_no_large_matrix(rng, rule):
    pictures = random_spins(rng, 10, 256 * 256)
    learnt, memory = learn(rule, pictures, max_bytes=2**21)
    assert sum(array.nbytes for array in learnt.arrays.values()) < 2**21
    assert memory.nbytes < 2**23
    assert np.array_equal(recall(memory, damaged(rng, pictures, 0.2)).states, to_bits(pictures))
    with pytest.raises(core.TooLarge):
        memory.weights(ROOM)


def test_the_stored_arrays_mean_what_their_format_says(rng):
    x = random_spins(rng, 5, 200)
    learnt, memory = learn("ridge", x)
    arrays = learnt.arrays
    assert {name: array.dtype.str for name, array in arrays.items()} == {
        **dict.fromkeys(["core", "diagonal", "bound", "thresholds"], "<f8"),
        "unstable": "<i8",
    }
    matrix = x.T @ arrays["core"] @ x - np.diag(arrays["diagonal"])
    np.testing.assert_allclose(matrix, memory.weights(ROOM).matrix, atol=1e-12)


def test_dense_weights_are_the_patterns(rng):
    patterns = random_spins(rng, 5, 70)
    learnt, memory = learn("dense", patterns)
    assert learnt.arrays == {}
    assert np.array_equal(memory.weights(ROOM).matrix, to_spins(memory.patterns.rows, 70))
    assert np.array_equal(memory.weights(ROOM).matrix, patterns)


@pytest.mark.parametrize(
    ("matrix", "symmetric"), [([[0, 2], [2, 0]], True), ([[0, 2], [1, 0]], False), ([[1, 2], [2, 0]], False)]
)
def test_given_weights_say_whether_they_must_settle(matrix, symmetric):
    assert core.from_weights(np.array(matrix, float), None).symmetric is symmetric
