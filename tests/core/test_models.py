"""What each row of the table of models says is true of the weights that its rule learns."""

import tracemalloc

import numpy as np
import pytest

import hopfield_core as core
from hopfield_core.weight_matrix import WeightMatrix

from .networks import damaged, learn, random_spins, recall, to_bits, to_patterns, weights_of

MATRIX_RULES = [rule for rule, model in core.MODELS.items() if model.learn_weights]


@pytest.mark.parametrize("rule", MATRIX_RULES)
@pytest.mark.parametrize("width", [40, 150])
def test_symmetry_and_rank(rng, rule, width):
    learnt, memory = learn(rule, random_spins(rng, 6, width))
    matrix = weights_of(learnt, memory).matrix
    assert learnt.symmetric == (np.array_equal(matrix, matrix.T) and not matrix.diagonal().any())
    assert ("matrix" not in learnt.arrays) == (memory.model.low_rank and width > 128)


@pytest.mark.parametrize("rule", [rule for rule in MATRIX_RULES if core.MODELS[rule].takes_pairs])
def test_symmetry_of_pairs(rng, rule):
    learnt, memory = learn(rule, random_spins(rng, 5, 30), random_spins(rng, 5, 20))
    weights = weights_of(learnt, memory)
    assert learnt.symmetric == np.allclose(weights.matrix, weights.backward.T)


def test_a_new_rule_is_not_taken_to_be_symmetric(monkeypatch):
    def chase(training):
        return WeightMatrix.of_matrix(training.source, np.array([[0.0, 1], [-1, 0]])), np.zeros(2)

    monkeypatch.setitem(core.MODELS, "chase", core.Model(chase))
    learnt, memory = learn("chase", np.ones((1, 2)))
    assert not learnt.symmetric
    assert recall(memory, [1, 1], update="sequential").outcomes[0] == core.OutcomeCode.OSCILLATING


@pytest.mark.parametrize("count", [1, 8, 100])
def test_auto_is_always_dense(rng, count):
    learnt, _ = learn("auto", random_spins(rng, count, 64))
    assert (learnt.rule, learnt.arrays) == ("dense", {})


@pytest.mark.parametrize("rule", [rule for rule in MATRIX_RULES if core.MODELS[rule].binary_as_bipolar])
def test_binary_neurons_recall_as_bipolar_ones(rng, rule):
    patterns = random_spins(rng, 9, 50)
    probes, known = damaged(rng, patterns, 0.3), rng.random(50) < 0.5
    bipolar, binary = (learn(rule, patterns, binary=binary)[1] for binary in (False, True))
    for mask in None, known:
        assert np.array_equal(recall(bipolar, probes, mask).states, recall(binary, probes, mask).states)


@pytest.mark.parametrize("rule", MATRIX_RULES)
def test_limits_are_met_before_allocating(rng, rule):
    patterns = random_spins(rng, 600, 1000)
    tracemalloc.start()
    with pytest.raises(core.TooLarge, match="use the rule dense"):
        learn(rule, patterns, max_bytes=10**6)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


@pytest.mark.parametrize("rule", MATRIX_RULES)
def test_a_rule_asks_for_the_room_that_it_needs(rng, rule):
    patterns, asked = to_patterns(random_spins(rng, 250, 400)), []
    options = {"binary": False, "thresholds": None, "max_bytes": 2**30, "stop": core.Stop()}
    learnt = core.learn(rule, patterns, None, admit=asked.append, **options)
    assert sum(asked) >= learnt.arrays["matrix"].nbytes


@pytest.mark.parametrize("rule", [rule for rule in MATRIX_RULES if core.MODELS[rule].low_rank])
def test_large_pictures_need_no_large_matrix(rng, rule):
    pictures = random_spins(rng, 10, 256 * 256)
    learnt, memory = learn(rule, pictures, max_bytes=2**21)
    assert sum(array.nbytes for array in learnt.arrays.values()) < 2**21
    assert memory.nbytes < 2**23
    assert np.array_equal(recall(memory, damaged(rng, pictures, 0.2)).states, to_bits(pictures))
    assert next(core.weight_blocks(memory.patterns, None, learnt.arrays)).nbytes <= 2**22
