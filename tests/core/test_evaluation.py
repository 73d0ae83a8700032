import numpy as np
import pytest

import hopfield_core as core

from .networks import damaged, distinct, from_weights, learn, random_spins


def evaluate(memory, noise=(0.0, 0.1, 0.5), seed=0):
    return core.evaluate(memory, noise=noise, probes=200, seed=seed, stop=core.Stop())


def test_an_overloaded_rule_falls_behind_the_optimum_and_is_told_so():
    patterns = random_spins(np.random.default_rng(0), 60, 100)
    hebb, dense = (evaluate(learn(rule, patterns)[1]) for rule in ("hebb", "dense"))
    assert hebb.optimum == dense.optimum
    assert dense.recall[:2] == dense.optimum[:2] == [1, 1]
    assert max(*hebb.recall, dense.recall[2], dense.optimum[2]) < 0.05
    assert (hebb.suggestion, dense.suggestion) == ("dense", None)
    assert evaluate(learn("hebb", patterns[:3])[1]).suggestion is None


@pytest.mark.parametrize(("count", "spread"), [(40, 0.1), (900, 0.08)])
def test_near_duplicates_are_the_closest_pairs(count, spread):
    patterns = distinct(damaged(np.random.default_rng(1), np.ones((count, 100), int), spread))
    distances = (100 - patterns @ patterns.T) // 2
    pairs = sorted((distances[i, j], i, j) for i, j in np.argwhere(np.triu(distances < 100 / 8, 1)))
    assert len(pairs) > 10
    expected = [(i, j, distance) for distance, i, j in pairs[:100]]
    assert evaluate(learn("dense", patterns)[1], noise=[]).near_duplicates == expected


def test_pairs_are_judged_by_their_outputs():
    inputs = random_spins(np.random.default_rng(2), 4, 64)[[0, 1, 2, 3, 1]]
    found = evaluate(learn("dense", inputs, np.array([[1], [1], [1], [1], [-1]]))[1])
    assert found.conflicts == [(1, 4)]
    assert found.recall == found.optimum == pytest.approx([0.8] * 3, abs=0.1)


def test_given_weights_have_nothing_to_evaluate():
    with pytest.raises(core.Refused, match="no patterns"):
        evaluate(from_weights([[0]]))
