"""What a recall says: its familiarity, label and match, and the options that steer them."""

import numpy as np
import pytest

import hopfield
from tests.samples import damaged, signs


def flipped(pattern, neurons):
    changed = pattern.copy()
    changed[neurons] *= -1
    return changed


def test_coin_flips_and_blank_pages_get_no_label(client, name, rng):
    pictures = signs(rng, 30, 16, 16)
    client.store(name, pictures)
    copies = client.recall_batch(name, damaged(rng, pictures))
    assert set(copies.familiarities) == {"familiar"}
    assert copies.labels.tolist() == list(map(str, range(30)))

    strangers = client.recall_batch(name, signs(rng, 500, 16, 16))
    assert sum(label is not None for label in strangers.labels) <= 25
    assert np.array_equal(strangers.familiarities == "unfamiliar", np.equal(strangers.labels, None))
    for page in (np.zeros((16, 16)), np.ones((16, 16))):
        result = client.recall(name, page)
        assert (result.familiarity, result.label, len(result.nearest)) == ("unfamiliar", None, 3)


def test_max_distance_replaces_the_verdict_and_evaluate_suggests_one(client, name, rng):
    codes = signs(rng, 400, 64)
    client.store(name, codes)
    probe = flipped(codes[7], slice(4))
    within, beyond = (client.recall(name, probe, max_distance=distance) for distance in (4, 3))
    assert (within.familiarity, within.label) == ("familiar", "7")
    assert (beyond.familiarity, beyond.label, beyond.match) == ("unfamiliar", None, "stored")
    assert client.recall(name, probe, max_distance=0).label is None

    evaluation = client.evaluate(name, noise=[0, 0.1])
    assert evaluation.erased_recall[0] == evaluation.erased_optimum[0] == 1
    assert evaluation.strangers_familiar <= evaluation.strangers_labelled < 0.5
    separations = (codes[:, None] != codes).sum(axis=2) + 99 * np.eye(400)
    assert (separations.min(axis=1) <= evaluation.max_distance + 1).mean() > 0
    assert (separations.min(axis=1) <= evaluation.max_distance).mean() <= 0.05


def test_one_pattern_is_too_few_to_try_as_a_stranger(client, name, rng):
    client.store(name, signs(rng, 1, 64))
    evaluation = client.evaluate(name, noise=[0.1], probes=10)
    assert (evaluation.strangers_familiar, evaluation.strangers_labelled, evaluation.max_distance) == (
        None,
    ) * 3


@pytest.mark.parametrize("rule", ["auto", "hebb"])
def test_a_wrong_known_bit_does_not_lose_the_label(client, name, rng, rule):
    patterns = signs(rng, 3, 256)
    client.store(name, patterns, labels=list("abc"), rule=rule)
    probes = np.array([flipped(patterns[1], row % 128) for row in range(1000)])
    batch = client.recall_batch(name, probes, known=np.arange(256) < 128)
    assert (set(batch.matches), set(batch.labels), set(batch.distances[:, 0])) == ({"stored"}, {"b"}, {1})
    assert np.array_equal(batch.states, probes)


def test_a_tie_lists_the_recalled_pattern_first_and_is_ambiguous_only_between_labels(client, name, rng):
    first = signs(rng, 128)
    patterns = [first, flipped(first, slice(4)), *signs(rng, 3, 128)]
    halfway = [flipped(first, list(pair)) for pair in ((0, 1), (2, 3), (0, 3), (1, 2))]
    client.store(name, patterns, labels=list("abcde"))
    batch = client.recall_batch(name, halfway, max_distance=2)
    assert batch.ambiguous.all()
    assert set(batch.labels) == {"a", "b"}
    assert np.array_equal(batch.labels, batch.nearest_labels[:, 0])

    client.store(f"{name}-classes", patterns[:1], labels=["a"])
    client.store(f"{name}-classes", patterns[1:], labels=list("acde"))
    assert not client.recall_batch(f"{name}-classes", halfway).ambiguous.any()


def test_given_weights_are_matched_against_their_reference_patterns(client, name, rng):
    pictures = signs(rng, 3, 10, 10)
    flat = pictures.reshape(3, -1)
    matrix = flat.T @ flat - 3 * np.eye(100)
    network = client.set_weights(name, matrix, patterns=pictures, labels=list("abc"))
    assert (network.rule, network.shape, network.pattern_count) == ("given", (10, 10), 3)
    result = client.recall(name, damaged(rng, pictures[2]))
    assert (result.match, result.familiarity, result.label) == ("stored", "familiar", "c")
    assert np.array_equal(client.patterns(name).patterns, pictures)
    assert client.evaluate(name, noise=[0.05], probes=20).recall == [1]
    for change in (lambda: client.forget(name, "a"), lambda: client.retrain(name, "hebb")):
        with pytest.raises(hopfield.Conflict, match="given weights"):
            change()

    assert client.set_weights(name, matrix).version == 2
    batch = client.recall_batch(name, flat)
    assert (batch[0].match, batch[0].familiarity, batch[0].label, batch[0].nearest) == (None, None, None, [])
    assert batch.matches.tolist() == batch.familiarities.tolist() == [None] * 3


def test_reference_patterns_may_take_many_messages(client, name, rng):
    patterns = signs(rng, 40_000, 400)
    client.set_weights(name, np.eye(400), patterns=patterns)
    assert client.recall(name, patterns[-1]).label == "39999"
    assert np.array_equal(client.get_weights(name).matrix, np.eye(400))


@pytest.mark.parametrize("rule", ["auto", "pseudo_inverse"])
def test_max_shift_finds_a_moved_picture(client, name, rng, rule):
    pictures = np.pad(signs(rng, 5, 12, 10), ((0, 0), (2, 2), (2, 2)), constant_values=-1)
    client.store(name, pictures, rule=rule)
    moved = np.roll(pictures, (1, -2), axis=(1, 2))
    batch = client.recall_batch(name, moved.reshape(5, -1), max_shift=2)
    assert batch.labels.tolist() == list("01234")
    assert batch.shifts.tolist() == [[-1, 2]] * 5
    result = client.recall(name, moved[3], max_shift=2)
    assert (result.shift, result.nearest[0].distance) == ((-1, 2), 0)
    assert np.array_equal(result.state, pictures[3])
    assert client.recall(name, moved[3]).shift is client.recall_batch(name, moved).shifts is None


def test_a_search_for_near_matches_leaves_other_probes_alone(client, name, rng):
    codes = rng.integers(2, size=(20, 64))
    client.store(name, codes[:19])
    batch = client.recall_batch(name, codes[18:], top=1, max_distance=8)
    found, stranger = batch
    assert (found.label, found.nearest[0].distance) == ("18", 0)
    assert (stranger.label, stranger.familiarity, stranger.nearest) == (None, "unfamiliar", [])
    assert np.array_equal(stranger.state, codes[19])
    assert (batch.nearest_labels.tolist(), batch.distances.tolist()) == ([["18"], [None]], [[0], [9]])
