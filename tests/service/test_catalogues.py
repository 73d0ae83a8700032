"""Networks that change a row at a time: replacing, counts, metadata, look-ups and the empty network."""

import json

import numpy as np
import pytest

import hopfield
from hopfield.wire import limits
from tests.samples import damaged, signs


@pytest.fixture(scope="module")
def user(service):
    """One client, for what cannot differ between the clients or the kinds of Redis."""
    return service.client()


def test_replace_forgets_and_stores_in_one_version(client, name, rng):
    old, new = signs(rng, 12, 64), signs(rng, 2, 64)
    labels = ["twice", "twice", *"abcdefghij"]
    client.store(name, old, labels=labels, metadata=[{"old": True}] * 12)
    report = client.store(name, new, labels=["twice", "k"], metadata=[{"old": False}, None], replace=True)
    assert (report.network.version, report.network.pattern_count) == (2, 12)
    stored = client.patterns(name)
    assert stored.labels == [*labels[2:], "twice", "k"]
    assert np.array_equal(stored.patterns, [*old[2:], *new])
    result = client.recall(name, damaged(rng, new[0]))
    assert (result.label, result.metadata, result.nearest[0].index) == ("twice", {"old": False}, 10)
    assert client.recall(name, old[0]).nearest[0].distance > 0
    assert client.patterns(name, labels=["k", "a", "absent"]).metadata == [{"old": True}, None]
    assert client.forget(name, ["k", "absent"], missing_ok=True).network.pattern_count == 11
    assert client.patterns(name, start=9, count=5).labels == ["j", "twice"]


def test_forgetting_nothing_makes_no_version(user, name, rng):
    first = user.store(name, signs(rng, 2, 8))
    assert user.forget(name, "absent", missing_ok=True) == user.forget(name, [], missing_ok=True) == first


@pytest.mark.parametrize("rule", ["dense", "pseudo_inverse"])
def test_one_pattern_may_have_several_labels(user, name, rng, rule):
    patterns = signs(rng, 5, 512)
    user.store(name, patterns[[0, 1, 0, 2, 3, 4]], labels=list("abcdef"), rule=rule)
    assert user.store(name, patterns[:1], labels=["g"]).unstable == []
    result = user.recall(name, patterns[0])
    assert result.ambiguous
    assert [(each.label, each.distance) for each in result.nearest] == [("a", 0), ("c", 0), ("g", 0)]
    user.forget(name, "a")
    if rule != "dense":
        user.store(f"{name}-distinct", patterns[[1, 0, 2, 3, 4]], rule=rule)
        assert np.array_equal(user.get_weights(name).matrix, user.get_weights(f"{name}-distinct").matrix)
    user.forget(name, "g")
    result = user.recall(name, patterns[0])
    assert (result.label, result.ambiguous) == ("c", False)


def test_the_more_frequent_row_wins_a_tie(user, name, rng):
    patterns, labels = signs(rng, 1, 64).repeat(100, axis=0), ["rare"] + ["usual"] * 99
    first = user.store(name, patterns, labels=labels)
    assert user.patterns(name).counts.tolist() == [1, 99]
    assert user.recall(name, patterns[0]).label == "usual"
    assert user.store(name, patterns, labels=labels) == first
    assert user.store(name, patterns[:5]) == first

    user.store(name, patterns[:2], labels=["rare", "rare"], counts=[60, 40])
    stored = user.patterns(name)
    assert (stored.labels, stored.counts.tolist()) == (["usual", "rare"], [99, 100])
    assert user.recall(name, patterns[0]).label == "rare"


def test_pairs_are_the_same_only_if_their_outputs_are(user, name, rng):
    patterns, outputs = signs(rng, 1, 32).repeat(3, axis=0), np.eye(2, dtype=bool)[[0, 1, 1]]
    report = user.store(name, patterns, outputs=outputs)
    assert (report.unstable, user.patterns(name).counts.tolist()) == (["0"], [1, 2])
    assert user.recall(name, patterns[0]).output.tolist() == [-1, 1]
    assert user.store(name, patterns, outputs=outputs) == report
    assert [user.patterns(name, start=start, count=1).unstable for start in (0, 1)] == [["0"], []]


def test_storing_a_row_again_updates_its_metadata_and_loses_nothing(user, name, rng):
    patterns = signs(rng, 2, 64)
    first = user.store(name, patterns, metadata=[{"n": 1}, {"n": 2}], counts=[3, 1])
    assert user.store(name, patterns) == user.store(name, patterns, metadata=[{"n": 1}, None]) == first
    user.store(name, patterns[:1], metadata=[{"n": 3}])
    user.store(name, patterns[[1, 1]])
    stored = user.patterns(name)
    assert (stored.labels, stored.counts.tolist()) == (["0", "1"], [3, 2])
    assert stored.metadata == [{"n": 3}, {"n": 2}]


def test_metadata_reaches_every_kind_of_result(client, name, rng):
    patterns = signs(rng, 4, 256)
    metadata = [{"name": "één\n", "sizes": [1, 2.5, None]}, None, {}, {"n": np.int64(7)}]
    client.store(name, patterns, metadata=metadata)
    client.retrain(name, "hebb")
    probes = np.vstack([patterns, signs(rng, 1, 256)])
    job = client.submit(name, probes, max_distance=9)
    client.store(name, patterns[:1], labels=["0"], replace=True)
    batch = job.result()
    assert batch.metadata.tolist() == batch.to_dict()["metadata"] == [*metadata, None]
    assert [result.metadata for result in batch] == [*metadata, None]
    assert json.loads(json.dumps(batch[0].to_dict()))["metadata"] == metadata[0]
    assert client.recall(name, patterns[0]).metadata is None


def test_the_largest_metadata_comes_back_from_several_segments(user, name, rng):
    patterns = signs(rng, 600, 64)
    metadata = [{"": f"{index:>{limits.METADATA_BYTES.most - 7}}"} for index in range(600)]
    user.store(name, patterns, metadata=metadata)
    user.forget(name, [5, 300])
    kept = np.delete(np.arange(600), [5, 300])
    wanted = [metadata[index] for index in kept]
    assert user.recall_batch(name, patterns[kept]).metadata.tolist() == wanted
    assert user.recall_batch(name, patterns[kept[::-50]]).metadata.tolist() == wanted[::-50]
    assert user.patterns(name).metadata == wanted
    assert user.patterns(name, start=290).metadata == wanted[290:]
    assert user.patterns(name, start=250, count=300).metadata == wanted[250:550]
    assert user.patterns(name, labels=range(600), start=250, count=300).metadata == wanted[250:550]


def test_an_empty_selection_keeps_the_shape(user, name, rng):
    user.store(name, signs(rng, 3, 2, 4), outputs=signs(rng, 3, 5))
    for selection in ({"labels": []}, {"labels": "absent"}, {"count": 0}, {"start": 2**63, "count": 2**63}):
        stored = user.patterns(name, **selection)
        assert (stored.patterns.shape, stored.outputs.shape, stored.labels) == ((0, 2, 4), (0, 5), [])
        assert (stored.counts.tolist(), stored.metadata, stored.network.pattern_count) == ([], [], 3)


@pytest.mark.parametrize("options", [{}, {"rule": "ridge"}, {"neurons": "real"}])
def test_an_empty_network_knows_nothing_until_it_is_filled(user, name, rng, options):
    pictures = signs(rng, 2, 8, 8)
    first = user.store(name, pictures[:0], labels=[], metadata=[], replace=True, **options)
    assert (first.network.shape, first.network.pattern_count) == ((8, 8), 0)
    assert user.store(name, pictures[:0]) == first
    result = user.recall(name, pictures[0], max_distance=3, max_shift=1, trace=True)
    assert (result.familiarity, result.label, result.nearest) == ("unfamiliar", None, [])
    assert np.array_equal(result.state, pictures[0])
    assert user.recall_batch(name, pictures).to_dict()["familiarity"] == ["unfamiliar"] * 2
    for call in (user.evaluate, user.get_weights):
        with pytest.raises(hopfield.InvalidArgument, match="is empty"):
            call(name)
    user.store(name, pictures)
    assert user.recall(name, pictures[1]).label == "1"


def nested(depth):
    return {"": nested(depth - 1)} if depth else 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"replace": True}, "give labels"),
        ({"metadata": {"a": 1}}, "must be a list"),
        ({"metadata": [{}]}, "1 objects in metadata for 2"),
        ({"metadata": [{}, "text"]}, r"metadata\[1\] is 'text'"),
        ({"metadata": [{}, {"a": float("nan")}]}, r"metadata\[1\] is not JSON"),
        ({"metadata": [{"a": {1}}, {}]}, "holds a set"),
        ({"metadata": [{"a": "\ud800"}, {}]}, "not JSON"),
        ({"metadata": [{"a": "é" * 8200}, {}]}, "limit of 16,384"),
        ({"metadata": [nested(65), {}]}, "levels of nesting"),
        ({"counts": [1, 0]}, "whole numbers from 1"),
        ({"counts": [1, 1.5]}, "whole numbers from 1"),
        ({"counts": [2**31, 2**31]}, "repeats of a pattern"),
    ],
)
def test_bad_rows_store_nothing(user, name, options, cause):
    with pytest.raises((hopfield.InvalidArgument, hopfield.LimitExceeded), match=cause):
        user.store(name, [[1, 0], [1, 0]], **options)
    with pytest.raises(hopfield.NotFound):
        user.describe(name)
