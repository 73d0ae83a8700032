"""Storing, adding, forgetting and retraining."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hopfield
from tests.samples import damaged, signs

RULES = [rule for rule in hopfield.Rule if rule != "given"]


def assert_same_network(client, one, other, rng):
    first, second = client.patterns(one), client.patterns(other)
    assert first.labels == second.labels
    assert np.array_equal(first.patterns, second.patterns)
    assert np.array_equal(client.get_weights(one).matrix, client.get_weights(other).matrix)
    probes = damaged(rng, first.patterns, 0.3)
    first, second = client.recall_batch(one, probes), client.recall_batch(other, probes)
    assert np.array_equal(first.states, second.states)
    assert np.array_equal(first.energies, second.energies)


def test_store_describes_the_network(client, name, rng):
    report = client.store(name, signs(rng, 3, 8, 8))
    assert report.unstable == []
    assert report.network == client.describe(name)
    assert vars(report.network) == {
        "name": name,
        "rule": "auto",
        "rule_in_force": "dense",
        "neurons": "bipolar",
        "shape": (8, 8),
        "output_shape": None,
        "pattern_count": 3,
        "version": 1,
        "symmetric": True,
        "cropped": False,
        "similarity": None,
    }


def test_auto_is_dense_at_any_load(client, name, rng):
    patterns = signs(rng, 20, 64)
    assert client.store(name, patterns[:2]).network.rule_in_force == "dense"
    assert client.store(name, patterns[2:]).network.rule_in_force == "dense"
    assert np.array_equal(client.get_weights(name).matrix, patterns)


@pytest.mark.parametrize("rule", RULES)
def test_upkeep_equals_storing_afresh(client, name, rng, rule):
    patterns, labels = signs(rng, 7, 70), list("abcdefg")
    client.store(name, patterns[:3], labels=labels[:3], rule=rule)
    for index in range(3, 7):
        client.store(name, patterns[index : index + 1], labels=[labels[index]])
    client.store(f"{name}-whole", patterns, labels=labels, rule=rule)
    assert_same_network(client, name, f"{name}-whole", rng)

    client.forget(name, ["b", "e"])
    client.store(f"{name}-rest", patterns[[0, 2, 3, 5, 6]], labels=list("acdfg"), rule="hebb")
    client.retrain(f"{name}-rest", rule)
    assert_same_network(client, name, f"{name}-rest", rng)


def test_a_pattern_that_is_stored_already_changes_nothing(client, name):
    crowded = [[1, 1, 1, 1, 1, 1, 0, 0], [1, 1, 1, 1, 1, 0, 1, 0], [1, 1, 1, 1, 1, 0, 0, 1]]
    first = client.store(name, [*crowded, crowded[0]], labels=list("abca"), rule="hebb")
    assert (first.network.pattern_count, first.unstable) == (3, ["a", "b", "c"])
    assert client.store(name, crowded[1:]) == first
    assert client.store(name, crowded[1:], labels=["b", "c"]) == first


def test_default_labels_are_never_reused(client, name, rng):
    client.store(name, signs(rng, 3, 64))
    client.forget(name, ["0", "1", 2])
    assert client.recall(name, signs(rng, 64)).familiarity == "unfamiliar"
    assert client.patterns(name).patterns.shape == (0, 64)
    client.store(name, signs(rng, 1, 64))
    client.store(name, signs(rng, 1, 64), labels=np.array([7]))
    client.store(name, signs(rng, 1, 64))
    assert client.patterns(name).labels == ["3", "7", "8"]


def test_forget_takes_a_whole_class_or_nothing(client, name, rng):
    client.store(name, signs(rng, 3, 64), labels=["cat", "dog", "cat"])
    with pytest.raises(hopfield.NotFound, match="'cow'"):
        client.forget(name, ["cat", "cow"])
    assert client.describe(name).pattern_count == 3
    client.forget(name, ["cat"])
    assert client.patterns(name).labels == ["dog"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rule": "ridge"}, "rule is 'hebb'"),
        ({"neurons": "binary"}, "neurons are bipolar"),
        ({"thresholds": np.ones(16)}, "other thresholds"),
        ({"outputs": [[1, 0]]}, "holds no pairs"),
    ],
)
def test_options_that_contradict_the_network_are_refused(client, name, rng, options, cause):
    client.store(name, signs(rng, 1, 16), rule="hebb")
    with pytest.raises(hopfield.InvalidArgument, match=cause):
        client.store(name, signs(rng, 1, 16), **options)
    assert client.describe(name).version == 1


def test_given_thresholds_stay_through_changes(client, name, rng):
    thresholds = rng.normal(size=24)
    client.store(name, signs(rng, 2, 24), rule="hebb", thresholds=thresholds)
    client.store(name, signs(rng, 1, 24), thresholds=thresholds)
    client.forget(name, "0")
    assert np.array_equal(client.get_weights(name).thresholds, thresholds)
    assert np.array_equal(client.patterns(name).thresholds, thresholds)
    with pytest.raises(hopfield.InvalidArgument, match="takes no thresholds"):
        client.retrain(name, "dense")


def test_one_number_is_the_threshold_of_every_neuron(client, name, rng):
    client.store(name, signs(rng, 2, 3, 4), rule="hebb", thresholds=0.5)
    client.store(name, signs(rng, 1, 3, 4), thresholds=0.5)
    assert client.get_weights(name).thresholds.tolist() == [0.5] * 12
    client.store(f"{name}-pairs", [[1, 0, 1]], outputs=[[1, 0]], rule="hebb", thresholds=(1, [2, 3]))
    assert [each.tolist() for each in client.get_weights(f"{name}-pairs").thresholds] == [[1, 1, 1], [2, 3]]
    client.store(f"{name}-both", [[1, 0, 1]], outputs=[[1, 0]], rule="hebb", thresholds=4)
    assert [each.tolist() for each in client.get_weights(f"{name}-both").thresholds] == [[4, 4, 4], [4, 4]]
    client.set_weights(f"{name}-given", np.eye(2), thresholds=-1)
    assert client.get_weights(f"{name}-given").thresholds.tolist() == [-1, -1]


def test_factored_weights_come_back_whole_and_symmetric(client, name, rng):
    patterns = signs(rng, 5, 1100)
    client.store(name, patterns, rule="hebb")
    assert np.array_equal(client.get_weights(name).matrix, patterns.T @ patterns - 5 * np.eye(1100))
    client.retrain(name, "pseudo_inverse")
    matrix = client.get_weights(name).matrix
    assert np.array_equal(matrix, matrix.T)
    projection = np.linalg.pinv(patterns) @ patterns
    assert np.allclose(matrix, projection - np.diag(projection.diagonal()), rtol=0, atol=1e-12)


def test_names_stay_with_the_network(client, name):
    names = hopfield.Names(["fever", "cough"], ["flu"])
    client.store(name, [[1, 0]], outputs=[[1]], names=names)
    client.store(name, [[0, 1]], outputs=[[0]], names=names)
    client.forget(name, "0")
    assert client.names(name) == client.patterns(name).names == names
    with pytest.raises(hopfield.InvalidArgument, match="another order"):
        client.store(name, [[1, 1]], outputs=[[1]], names=hopfield.Names(["cough", "fever"], ["flu"]))
    with pytest.raises(hopfield.InvalidArgument, match="1 names for 2 neurons"):
        client.store(f"{name}-new", [[1, 1]], names=hopfield.Names(["fever"]))


def test_a_network_remembers_that_its_pictures_are_cropped(client, name, rng):
    assert client.store(name, signs(rng, 2, 6, 6), cropped=True).network.cropped
    assert client.store(name, signs(rng, 1, 6, 6)).network.cropped
    assert client.forget(name, "0").network.cropped
    with pytest.raises(hopfield.InvalidArgument, match="pictures are cropped"):
        client.store(name, signs(rng, 1, 6, 6), cropped=False)

    client.store(f"{name}-whole", signs(rng, 1, 6, 6))
    with pytest.raises(hopfield.InvalidArgument, match="pictures are not cropped"):
        client.store(f"{name}-whole", signs(rng, 1, 6, 6), cropped=True)
    with pytest.raises(hopfield.InvalidArgument, match="only pictures can be cropped"):
        client.store(f"{name}-flat", signs(rng, 1, 36), cropped=True)


def test_a_network_can_be_required_to_be_new(client, name):
    client.set_weights(name, np.eye(2), exist_ok=False)
    with pytest.raises(hopfield.Conflict, match="already a network"):
        client.set_weights(name, np.eye(3), exist_ok=False)
    with pytest.raises(hopfield.Conflict, match="already a network"):
        client.store(name, [[1, 0]], exist_ok=False)


def test_given_weights_come_back_exactly(client, name, rng):
    matrix, thresholds = rng.normal(size=(800, 800)), rng.normal(size=800)
    network = client.set_weights(name, np.asfortranarray(matrix), thresholds=thresholds)
    assert (network.rule, network.symmetric, network.pattern_count) == ("given", False, 0)
    weights = client.get_weights(name)
    assert np.array_equal(weights.matrix, matrix)
    assert np.array_equal(weights.thresholds, thresholds)
    assert client.set_weights(name, [[0, 2], [2, 0]]).symmetric
    assert client.energy(name, [1, 1]) == -2


def test_weights_and_patterns_never_wipe_each_other_out(client, name):
    client.store(name, [[1, 0]])
    with pytest.raises(hopfield.Conflict, match="holds patterns"):
        client.set_weights(name, np.eye(2))
    client.set_weights(f"{name}-given", np.eye(2))
    with pytest.raises(hopfield.Conflict, match="given weights"):
        client.store(f"{name}-given", [[1, 0]])


def test_large_pictures_are_kept_as_factors(client, name, rng):
    pictures = signs(rng, 10, 256, 256)
    assert client.store(name, pictures, rule="ridge").unstable == []
    assert np.array_equal(client.recall(name, damaged(rng, pictures[4])).state, pictures[4])
    with pytest.raises(hopfield.LimitExceeded):
        client.get_weights(name)


def test_a_store_of_many_messages_is_one_version(client, name, rng):
    patterns = rng.integers(0, 2, (50_000, 1000), np.uint8)
    assert client.store(name, patterns).network.version == 1
    stored = client.patterns(name)
    assert np.array_equal(stored.patterns, patterns)
    assert stored.labels == list(map(str, range(50_000)))
    assert client.recall(name, patterns[-1]).label == "49999"


def test_concurrent_stores_all_take_effect(client, name, rng):
    patterns = signs(rng, 24, 64)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda index: client.store(name, patterns[[index]], labels=[index]), range(24)))
    assert sorted(map(int, client.patterns(name).labels)) == list(range(24))


def test_a_name_made_again_never_meets_the_old_network(client, name, rng):
    for label in "abc":
        pattern = signs(rng, 64)
        client.store(name, [pattern], labels=[label])
        assert {client.recall(name, pattern).label for _ in range(4)} == {label}
        client.delete(name)
        for call in (client.describe, client.delete, client.patterns, lambda name: client.recall(name, [1])):
            with pytest.raises(hopfield.NotFound, match=name):
                call(name)


def test_names_and_labels_are_only_text(client, name, rng):
    odd = ["", "a}b", "a", "*", "../x", "{a}", "%2A", "}:head", "é", "e\u0301", "a\nb", "\0", " "]
    names = [prefix + name for prefix in odd] + [name + suffix for suffix in odd[1:]]
    for each in names:
        client.store(each, signs(rng, 1, 32), labels=[each])
    client.delete("*" + name)
    names.remove("*" + name)
    assert [network.name for network in client.list_networks() if name in network.name] == sorted(names)
    assert [client.patterns(each).labels[0] for each in names] == names
