import numpy as np
import pytest

import hopfield_core as core
from hopfield_damage import erased, flipped

from .networks import damaged, distinct, evaluate, from_weights, learn, random_spins, recall


def test_an_overloaded_rule_falls_behind_the_optimum_and_is_told_so():
    patterns = random_spins(np.random.default_rng(0), 60, 100)
    hebb, dense = (evaluate(learn(rule, patterns)[1]) for rule in ("hebb", "dense"))
    assert (hebb.optimum, hebb.erased_optimum) == (dense.optimum, dense.erased_optimum)
    assert dense.recall[:2] == dense.optimum[:2] == dense.erased_recall[:2] == [1, 1]
    assert max(*hebb.recall, *hebb.erased_recall, dense.recall[2], dense.optimum[2]) < 0.05
    assert (hebb.suggestion, dense.suggestion) == ("dense", None)
    assert evaluate(learn("hebb", patterns[:3])[1]).suggestion is None


def test_the_scores_do_not_depend_on_the_slices(rng):
    memory = learn("hebb", distinct(damaged(rng, np.ones((300, 40), int), 0.15)))[1]
    assert len([*core.plan_evaluation(40, 300, 3, 200, 1.0)]) > 3 * len(
        [*core.plan_evaluation(40, 300, 3, 200, 1e-6)]
    )
    assert evaluate(memory, seconds_per_probe=1.0) == evaluate(memory)


def test_a_stranger_is_a_pattern_left_out(rng):
    patterns = distinct(
        damaged(rng, np.repeat(random_spins(rng, 30, 120), 2, axis=0), rng.uniform(0, 0.3, (60, 1)))
    )
    labels = np.arange(len(patterns)) // 3
    found = evaluate(learn("dense", patterns, labels=labels)[1], noise=[])
    verdicts = np.concatenate(
        [
            recall(
                learn("dense", np.delete(patterns, i, 0), labels=np.delete(labels, i))[1], pattern
            ).familiarities
            for i, pattern in enumerate(patterns)
        ]
    )
    assert 0 < found.strangers_familiar == (verdicts == 1).mean() < 1
    assert found.strangers_labelled == (verdicts < 3).mean()
    separations = np.where(labels == labels[:, None], 999, (120 - patterns @ patterns.T) // 2).min(axis=1)
    assert (separations <= found.max_distance).mean() <= 0.05 < (separations <= found.max_distance + 1).mean()


def test_one_pattern_has_no_strangers_and_one_label_no_distance(rng):
    lone = evaluate(learn("dense", random_spins(rng, 1, 64))[1])
    assert (lone.strangers_familiar, lone.strangers_labelled, lone.max_distance) == (None, None, None)
    assert evaluate(learn("dense", random_spins(rng, 3, 64), labels=np.zeros(3, int))[1]).max_distance is None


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


def test_given_weights_are_evaluated_on_their_reference_patterns(rng):
    patterns = random_spins(rng, 3, 100)
    good, bad = (evaluate(from_weights(sign * patterns.T @ patterns, patterns=patterns)) for sign in (1, -1))
    assert (good.recall[:2], bad.recall[:2], bad.suggestion) == ([1, 1], [0, 0], None)


@pytest.mark.parametrize(("shape", "block"), [((100,), (25,)), ((8, 20), (4, 10)), ((1, 40), (1, 10))])
def test_damage_has_the_size_asked_for(rng, shape, block):
    pages = np.ones((50, *shape), bool)
    assert {int((~each).sum()) for each in flipped(pages, 0.25, rng)} == {pages[0].size // 4}
    holes = [np.argwhere(~each) for each in erased(pages, 0.25, rng)]
    assert {(len(hole), *(np.ptp(hole, axis=0) + 1)) for hole in holes} == {(np.prod(block), *block)}
    assert len({tuple(hole[0]) for hole in holes}) > 10


def test_an_erased_block_goes_through_all_the_channels(rng):
    kept = erased(np.ones((20, 8, 8, 3), bool), 0.25, rng)
    assert (kept == kept[..., :1]).all()
    assert kept.mean() == 0.75
