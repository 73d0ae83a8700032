"""What the rules hold, refuse and store."""

import numpy as np
import pytest
from scipy.linalg import hadamard

import hopfield_core as core
from hopfield_core.rules.logistic import PENALTY
from tests import reference

from .networks import damaged, learn, random_spins, recall, to_spins, weights_of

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
    matrix = weights_of(*learn("storkey", patterns)).matrix
    np.testing.assert_allclose(matrix, reference.storkey(patterns), atol=1e-10)


@pytest.mark.parametrize(("count", "width"), [(20, 12), (1, 2), (6, 12), (15, 70), (270, 540)])
@pytest.mark.parametrize("families", [1, 4])
def test_logistic_reaches_the_minimum_of_its_loss(rng, count, width, families):
    parents = np.vstack([np.ones(width), random_spins(rng, families - 1, width)])
    x = damaged(rng, parents[np.arange(count) % families], 0.3 / families)
    x = np.unique(x, axis=0)
    weights = weights_of(*learn("logistic", x))
    mean = x.mean(axis=0)
    offsets = weights.matrix @ mean - weights.thresholds

    def loss(matrix, offsets):
        margins = 2 * x * ((x - mean) @ matrix + offsets)
        return np.logaddexp(0, -margins).sum() + PENALTY / 2 * ((matrix**2).sum() + (offsets**2).sum())

    slopes = -2 * x * np.exp(-np.logaddexp(0, 2 * x * ((x - mean) @ weights.matrix + offsets)))
    pull = (x - mean).T @ slopes
    gradient = reference.without_diagonal(pull + pull.T) / 2 + PENALTY * weights.matrix
    assert np.linalg.norm(gradient) <= 1e-5 * np.linalg.norm(x.T @ x)
    assert np.linalg.norm(slopes.sum(axis=0) + PENALTY * offsets) <= 1e-5 * np.linalg.norm(x.T @ x)
    for _ in range(600 // (width + 10)):
        nudge = rng.normal(0, 1e-2, (width, width))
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
    assert core.MODELS[rule].takes_pairs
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


def test_the_stored_arrays_mean_what_their_format_says(rng):
    x = random_spins(rng, 5, 200)
    learnt, memory = learn("ridge", x)
    arrays = learnt.arrays
    assert {name: array.dtype.str for name, array in arrays.items()} == dict.fromkeys(
        ["core", "diagonal", "bound", "thresholds"], "<f8"
    )
    matrix = x.T @ arrays["core"] @ x - np.diag(arrays["diagonal"])
    np.testing.assert_allclose(matrix, weights_of(learnt, memory).matrix, atol=1e-12)


def test_dense_weights_are_the_patterns(rng):
    patterns = random_spins(rng, 5, 70)
    learnt, memory = learn("dense", patterns)
    assert learnt.arrays == {}
    assert np.array_equal(weights_of(learnt, memory).matrix, to_spins(memory.patterns.rows, 70))
    assert np.array_equal(weights_of(learnt, memory).matrix, patterns)


@pytest.mark.parametrize(
    ("matrix", "symmetric"), [([[0, 2], [2, 0]], True), ([[0, 2], [1, 0]], False), ([[1, 2], [2, 0]], False)]
)
def test_given_weights_say_whether_they_must_settle(matrix, symmetric):
    assert core.from_weights(np.array(matrix, float), None).symmetric is symmetric
