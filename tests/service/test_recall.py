"""Recall and energy through the whole chain."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import hopfield
from tests.samples import ENDLESS, damaged, restless, signs

BATCH_ARRAYS = {
    "labels": "label",
    "familiarities": "familiarity",
    "outcomes": "outcome",
    "matches": "match",
    "iterations": "iterations",
    "energies": "energy",
    "ambiguous": "ambiguous",
    "above_noise": "above_noise",
}


def assert_same_result(one, other):
    for field, value in vars(one).items():
        if field == "trace" and value:
            assert_same_result(value, other.trace)
        else:
            assert np.array_equal(value, getattr(other, field)), field


def test_a_damaged_picture_comes_back(client, name, rng):
    pictures = signs(rng, 4, 12, 12)
    client.store(name, pictures, labels=list("ABCD"))
    probe = damaged(rng, pictures[2])
    before = probe.copy()
    result = client.recall(name, probe)

    assert (result.outcome, result.match, result.label, result.iterations) == ("stable", "stored", "C", 2)
    assert np.array_equal(result.state, pictures[2])
    assert result.energy == pytest.approx(client.energy(name, pictures[2]))
    distances = (pictures != probe).sum(axis=(1, 2))
    order = np.argsort(distances, kind="stable")[:3]
    assert result.nearest == [hopfield.Neighbour("ABCD"[index], distances[index], index) for index in order]
    assert result.above_noise > 0.99
    assert not result.ambiguous
    assert (result.period, result.cycle, result.output, result.trace, result.activations) == (None,) * 5
    assert np.array_equal(probe, before)
    assert "label='C'" in repr(result)


@pytest.mark.parametrize(
    "spell",
    [
        lambda on: on,
        lambda on: on.astype(np.uint8),
        lambda on: on.astype(np.float32),
        lambda on: np.where(on, 1, -1).astype(np.int8),
        lambda on: np.asfortranarray(np.where(on, 1.0, -1.0)),
        lambda on: np.where(on, 1, -1).astype(">i2").reshape(*on.shape[:-2], -1),
        lambda on: on.astype(int).tolist(),
    ],
)
def test_a_result_is_spelt_like_its_probe(client, name, rng, spell):
    pictures = signs(rng, 3, 9, 11)
    client.store(name, pictures)
    probes = damaged(rng, pictures) > 0
    for got, wanted in [
        (client.recall(name, spell(probes[1])).state, np.asarray(spell(pictures[1] > 0))),
        (client.recall_batch(name, spell(probes)).states, np.asarray(spell(pictures > 0))),
    ]:
        assert np.array_equal(got, wanted)
        assert got.dtype == wanted.dtype


def test_an_all_on_probe_is_answered_as_the_network_was_stored(client, name):
    client.store(name, [[1, 1, 1, 0]])
    client.store(f"{name}-signed", [[1, 1, 1, -1]], neurons="binary")
    client.store(f"{name}-boolean", [[True, True, True, False]])
    assert client.recall(name, [1, 1, 1, 1]).state.tolist() == [1, 1, 1, 0]
    assert client.recall(f"{name}-signed", [1, 1, 1, 1]).state.tolist() == [1, 1, 1, -1]
    assert client.patterns(f"{name}-boolean").patterns.dtype == bool
    client.set_weights(f"{name}-given", [[-1]], thresholds=[1], neurons="binary")
    assert client.recall(f"{name}-given", [1]).state.tolist() == [0]


@pytest.mark.parametrize(
    "options",
    [
        {"update": "sync", "trace": True},
        {"update": hopfield.Update.RANDOM, "seed": 2**64 - 1, "max_iterations": 2},
        {"update": "sequential", "gain": 0.05, "top": 9},
        {"tolerance": 2, "external_input": np.linspace(-9, 9, 30), "top": 0},
    ],
)
def test_a_probe_gives_the_same_result_alone_in_a_batch_and_in_a_job(client, name, rng, options):
    client.store(name, signs(rng, 9, 30), rule="hebb")
    probes = signs(rng, 3000, 30)
    batch = client.recall_batch(name, probes, **options)
    job = client.submit(name, probes, **options).result()
    assert len(batch) == len(job) == 3000
    for index in [*range(0, 3000, 173), -1]:
        alone = client.recall(name, probes[index], **options)
        assert_same_result(alone, batch[index])
        assert_same_result(alone, job[index])
        assert np.array_equal(batch.states[index], alone.state)
        for array, field in BATCH_ARRAYS.items():
            assert getattr(batch, array)[index] == getattr(alone, field), array
        assert batch.periods[index] == (alone.period or 0)
        nearest = (batch.nearest_labels[index], batch.distances[index], batch.nearest_indices[index])
        assert list(map(hopfield.Neighbour, *nearest)) == alone.nearest


def test_results_turn_into_json_and_a_flat_table(client, name, rng):
    pictures = signs(rng, 3, 8, 8)
    client.store(name, pictures, labels=list("abc"))
    batch = client.recall_batch(name, [pictures[1], -np.ones((8, 8))], top=2, max_shift=1, trace=True)
    result = json.loads(json.dumps(batch[0].to_dict()))
    assert result == batch[0].to_dict()
    assert result.keys() == vars(batch[0]).keys()
    assert (result["state"], result["shift"], result["cycle"]) == (pictures[1].tolist(), [0, 0], None)
    assert result["nearest"][0] == {"label": "b", "distance": 0, "index": 1}
    assert result["trace"]["energies"][-1] == result["energy"]

    table = pd.DataFrame(json.loads(json.dumps(batch.to_dict())))
    assert table["familiarity"].tolist() == ["familiar", "unfamiliar"]
    assert table["label"].isna().tolist() == [False, True]
    assert table.loc[0, ["nearest_label_1", "distance_1", "shift_down"]].tolist() == ["b", 0, 0]
    assert table["distance_2"].tolist() == batch.distances[:, 1].tolist()


def test_a_large_batch_comes_back_in_order(client, name, rng):
    patterns = signs(rng, 50, 1024)
    client.store(name, patterns)
    wanted = rng.integers(50, size=100_000)
    probes = patterns[wanted]
    probes[:, :100] *= -1
    batch = client.recall_batch(name, probes)
    assert np.array_equal(batch.states, patterns[wanted])
    assert batch.labels.tolist() == list(map(str, wanted))
    assert (batch.outcomes == "stable").all()
    assert client.energy_batch(name, batch.states[:20_000]) == pytest.approx(batch.energies[:20_000])


@pytest.mark.parametrize("strangers", [0.1, 0.9])
def test_a_batch_that_shares_its_states_reads_like_single_results(client, name, rng, strangers):
    patterns = signs(rng, 400, 3001)
    client.store(name, patterns[:390], rule="hebb")
    client.store(name, patterns[390:])
    client.forget(name, range(20, 380))
    probes = patterns[rng.integers(-20, 20, 900)]
    is_stranger = rng.random(len(probes)) < strangers
    probes[is_stranger] = signs(rng, is_stranger.sum(), 3001)
    batch = client.recall_batch(name, probes, max_iterations=1)
    assert np.array_equal(batch.states, [result.state for result in batch])
    for row in range(0, len(probes), 20):
        assert_same_result(batch[row], client.recall(name, probes[row], max_iterations=1))


def test_hundreds_of_calls_at_once_are_all_answered(client, name, rng):
    patterns = signs(rng, 5, 64)
    client.store(name, patterns)
    with ThreadPoolExecutor(300) as threads:
        labels = threads.map(
            lambda index: client.recall(name, patterns[index % 5], trace=True).label, range(600)
        )
        assert list(labels) == list("01234") * 120


def test_an_empty_batch_has_empty_results(client, name, rng):
    client.store(name, signs(rng, 2, 4, 4))
    nothing = np.empty((0, 4, 4))
    assert client.recall_batch(name, nothing).states.shape == (0, 4, 4)
    assert client.recall_batch(name, nothing, trace=True).labels.shape == (0,)
    assert client.recall_batch(name, nothing).to_dict()["label"] == []
    assert len(client.submit(name, nothing).result()) == 0
    assert client.energy_batch(name, nothing).shape == (0,)


@pytest.mark.parametrize("rule", ["auto", "dense", "hebb"])
def test_unknown_neurons_are_filled_in_whatever_they_held(client, name, rng, rule):
    pictures = signs(rng, 3, 16, 16)
    client.store(name, pictures, rule=rule)
    top = np.arange(256).reshape(16, 16) < 128
    result = client.recall(name, np.where(top, pictures[1], np.nan), known=top)
    assert np.array_equal(result.state, pictures[1])
    assert result.nearest[0].distance == 0

    many = pictures[np.arange(40_000) % 3]
    masks = rng.random(many.shape) < 0.6
    assert np.array_equal(client.recall_batch(name, many * masks, known=masks).states, many)
    assert np.array_equal(client.recall_batch(name, many * top, known=top.ravel()).states, many)


@pytest.mark.parametrize("rule", ["auto", "hebb"])
def test_nan_and_zero_among_signs_are_unknown_in_each_probe_by_itself(client, name, rng, rule):
    patterns = signs(rng, 3, 200)
    client.store(name, patterns, rule=rule)
    half = np.arange(200) < 100
    noisy = damaged(rng, patterns)
    probes = np.array([np.where(half, patterns[0], np.nan), patterns[1] * half, noisy[2], noisy[0] > 0])
    batch = client.recall_batch(name, probes)
    # The last two have no gaps, so nothing clamps their wrong bits.
    assert np.array_equal(batch.states, patterns[[0, 1, 2, 0]])
    assert batch.distances[:2, 0].tolist() == [0, 0]
    for probe, together in zip(probes, batch, strict=True):
        alone = client.recall(name, probe)
        assert np.array_equal(alone.state > 0, together.state > 0)
        assert alone.to_dict() | {"state": None} == together.to_dict() | {"state": None}

    assert np.array_equal(client.recall(name, noisy[2], known=np.ones(200, bool)).state, noisy[2])
    both = client.recall(name, np.where(half, noisy[1], np.nan), known=np.arange(200) >= 50)
    assert np.array_equal(both.state, np.concatenate([patterns[1, :50], noisy[1, 50:100], patterns[1, 100:]]))


def test_a_trace_runs_from_the_probe_to_the_result(client, name, rng):
    client.store(name, signs(rng, 12, 8, 8), rule="hebb")
    probe = signs(rng, 8, 8)
    result = client.recall(name, probe, trace=True, update="sequential")
    trace = result.trace
    assert trace.states.shape == (result.iterations + 1, 8, 8)
    assert np.array_equal(trace.states[[0, -1]], [probe, result.state])
    assert np.array_equal(trace.energies, client.energy_batch(name, trace.states))
    assert (np.diff(trace.energies) <= 0).all()


def test_a_long_cycle_gives_its_period_and_first_states(client, name):
    client.set_weights(name, np.roll(np.eye(70), 1, axis=0))
    batch = client.recall_batch(name, [np.eye(70)[0], np.ones(70), np.arange(70) % 2], update="sync")
    assert [result.period for result in batch] == [70, None, 2]
    assert len(np.unique(batch[0].cycle, axis=0)) == 64
    assert sorted(batch[2].cycle[:, 0]) == [0, 1]


def test_graded_neurons_settle_where_their_equation_holds(client, name, rng):
    patterns = signs(rng, 2, 6, 6)
    client.store(name, patterns, rule="hebb")
    result = client.recall(name, damaged(rng, patterns[0]), gain=0.05, tolerance=1e-12, max_iterations=1000)
    values = result.activations.ravel()
    assert values == pytest.approx(np.tanh(0.05 * client.get_weights(name).matrix @ values), abs=1e-9)
    assert np.array_equal(np.sign(result.activations), result.state)


def test_energy_follows_its_formula(client, name, rng):
    matrix, thresholds, external = rng.normal(size=(9, 9)), rng.normal(size=9), rng.normal(size=9)
    client.set_weights(name, matrix, thresholds=thresholds, neurons="binary")
    states = rng.integers(0, 2, (20, 9))
    wanted = -0.5 * ((states @ matrix) * states).sum(axis=1) + states @ (thresholds - external)
    assert client.energy_batch(name, states, external_input=external) == pytest.approx(wanted)
    assert client.energy(name, states[0], external_input=external) == pytest.approx(wanted[0])


def test_evaluate_finds_an_overloaded_rule_and_near_duplicates(client, name, rng):
    patterns = signs(rng, 30, 64)
    patterns[29] = patterns[3]
    patterns[29, :2] *= -1
    client.store(name, patterns, rule="hebb")
    overloaded = client.evaluate(name, noise=[0, 0.1], probes=100)
    assert overloaded.noise == [0, 0.1]
    assert overloaded.recall[1] < 0.2 < 0.9 < overloaded.optimum[1]
    assert overloaded.near_duplicates == [hopfield.Couple("3", "29", 2)]

    client.retrain(name, overloaded.suggestion)
    mended = client.evaluate(name)
    assert (mended.recall[0], mended.suggestion) == (1, None)


def test_an_evaluation_does_not_depend_on_the_workers_that_share_it(client, name, rng):
    client.store(name, signs(rng, 60, 16, 16), rule="hebb")
    first, second = (client.evaluate(name, noise=[0.2], probes=4000, seed=3) for _ in range(2))
    assert first == second
    assert first.recall[0] < 0.5 < first.optimum[0]


def test_a_deadline_is_a_typed_error(client, name):
    probe = restless(client, name)
    with pytest.raises(hopfield.DeadlineExceeded, match="longer timeout"):
        client.recall(name, probe, timeout=0.1, **ENDLESS)
