"""Networks of real-valued patterns, through the clients."""

import asyncio
import json

import numpy as np
import pandas as pd
import pytest

import hopfield
from tests.reference_real import RealNetwork


@pytest.fixture(scope="module")
def user(service):
    """One client, for what cannot differ between the clients or the kinds of Redis."""
    return service.client()


def values(rng, *shape):
    return rng.normal(size=shape).astype(np.float32)


def test_a_noisy_probe_comes_back_exactly(client, name, rng):
    patterns = values(rng, 80, 5, 7)
    network = client.store(name, patterns[:70], neurons="real").network
    assert (network.neurons, network.similarity, network.rule_in_force) == ("real", "euclidean", "dense")
    client.store(name, patterns[70:], metadata=[{"late": True}] * 10)
    assert np.array_equal(client.patterns(name).patterns, patterns)
    assert np.array_equal(client.get_weights(name).matrix, patterns.reshape(80, 35))

    probes = patterns + 0.1 * rng.normal(size=patterns.shape)
    result = client.recall(name, probes[75])
    assert (result.outcome, result.match, result.familiarity) == ("stable", "stored", "familiar")
    assert (result.label, result.metadata, result.above_noise) == ("75", {"late": True}, None)
    assert result.nearest[0].distance == pytest.approx(np.linalg.norm(probes[75] - patterns[75]), rel=1e-5)
    assert result.state.dtype == np.float32
    assert np.array_equal(result.state, patterns[75])
    many = np.tile(probes, (4, 1, 1))
    for batch in (client.recall_batch(name, many), client.submit(name, many).result()):
        assert np.array_equal(batch.states, np.tile(patterns, (4, 1, 1)))
        assert batch.states.flags.writeable
        assert batch[315].to_dict() == result.to_dict()
        assert np.isnan(batch.above_noise).all()
        json.dumps(batch.to_dict(), allow_nan=False)


@pytest.mark.parametrize("beta", [None, 0.3])
@pytest.mark.parametrize("similarity", list(hopfield.Similarity))
def test_runs_equal_the_reference(user, name, rng, similarity, beta):
    patterns, probes = values(rng, 70, 9), values(rng, 6, 9)
    user.store(name, patterns, neurons="real")
    assert user.retrain(name, similarity=similarity).network.similarity == similarity
    reference = RealNetwork(patterns.astype(float), similarity)
    energies = user.energy_batch(name, probes, beta=beta)
    probes[0, :3] = np.nan
    batch = user.recall_batch(name, probes, beta=beta, trace=True, top=5)
    for row, probe in enumerate(probes.astype(float)):
        known = ~np.isnan(probe) if row == 0 else None
        states, trace_energies, stable = reference.recall(np.nan_to_num(probe), beta, known)
        distances = reference.distances(np.nan_to_num(probe), known)
        result = batch[row]
        assert (result.outcome == "stable") == stable
        assert result.trace.states == pytest.approx(np.array(states), abs=1e-5)
        assert result.trace.energies == pytest.approx(trace_energies)
        assert batch.nearest_indices[row].tolist() == distances.argsort(kind="stable")[:5].tolist()
        assert batch.distances[row] == pytest.approx(np.sort(distances)[:5])
        assert user.recall(name, probe, beta=beta, trace=True, top=5).to_dict() == result.to_dict()
    assert energies[1:].tolist() == [result.trace.energies[0] for result in batch[1:]]
    assert user.energy(name, probes[1], beta=beta) == energies[1]


def test_the_papers_energy_never_rises_and_a_low_beta_averages(user, name, rng):
    patterns = values(rng, 12, 40)
    user.store(name, patterns, neurons="real", similarity="dot")
    probe = patterns[3] + 0.5 * values(rng, 40)
    sharp, soft = (user.recall(name, probe, beta=beta, trace=True) for beta in (4, 0.001))
    assert (sharp.match, sharp.label, soft.match, soft.label) == ("stored", "3", "spurious", None)
    assert soft.state == pytest.approx(patterns.mean(axis=0), abs=0.01)
    for result in (sharp, soft):
        assert np.diff(result.trace.energies).max() < 1e-9


def test_runs_that_end_near_one_pattern_keep_their_own_states(user, name, rng):
    user.store(name, [[0, 0.0], [4, 0]], neurons="real")
    probes = 0.1 * values(rng, 300, 2)
    batch = user.recall_batch(name, probes, beta=1, max_iterations=1)
    assert set(batch.matches) == {"stored"}
    assert np.array_equal(batch.states[-1], user.recall(name, probes[-1], beta=1, max_iterations=1).state)
    probes[:, 1] = np.nan
    assert np.array_equal(user.recall_batch(name, probes).states[:, 0], probes[:, 0])


@pytest.mark.parametrize(
    "probes",
    [
        [[True, False, True]],
        [[1, 1, 1]],
        [[1, -1, 1]],
        [[1, 0, -1]],
        [[0, 0, -1]],
        [[1, 0, 1], [-1, 1, 1]],
        [[1, 0, np.nan]],
        [[0, 0, np.nan], [1, 0, -1], [-1, np.nan, 1]],
    ],
    ids=str,
)
@pytest.mark.parametrize("known", [None, [True, True, False]])
def test_values_that_look_like_bits_are_still_values(user, name, rng, probes, known):
    user.store(name, values(rng, 5, 3), neurons="real")
    # One more probe, which is no bits, makes them all travel as real values.
    as_values = user.recall_batch(name, [*probes, [0.5] * 3], known=known, trace=True)[:-1]
    as_bits = user.recall_batch(name, probes, known=known, trace=True)
    assert [each.to_dict() for each in as_bits] == [each.to_dict() for each in as_values]


def test_bits_are_stored_as_the_numbers_that_they_spell(user, name):
    user.store(name, [[0.5, -0.0]], neurons="real")
    for patterns in ([[1, -1]], [[True, False]], [[0.5, 0.0]], [[0, -1]]):
        user.store(name, patterns)
    stored = user.patterns(name).patterns
    assert stored.tobytes() == np.array([[0.5, 0], [1, -1], [1, 0], [0, -1]], np.float32).tobytes()
    assert user.energy_batch(name, [[1, -1], [-1, -1]]).tolist() == [0, 0.5]


def test_known_neurons_are_clamped_and_the_others_may_hold_anything(user, name, rng):
    patterns, known = values(rng, 9, 20), np.arange(20) < 12
    user.store(name, patterns, neurons="real")
    probe = np.where(known, patterns[4] + np.float32(0.01), np.inf)
    result = user.recall(name, probe, known=known)
    assert (result.label, result.match) == ("4", "stored")
    assert np.array_equal(result.state, np.where(known, probe, patterns[4]))


def test_pairs_recall_both_ways(user, name, rng):
    patterns, outputs = values(rng, 6, 9), values(rng, 6, 1, 3)
    user.store(name, patterns, outputs=outputs, neurons="real")
    user.forget(name, "0")
    assert np.array_equal(user.recall_batch(name, patterns[1:] + 0.01).outputs, outputs[1:])
    assert np.array_equal(user.recall(name, outputs[2] + 0.01, reverse=True).output, patterns[2])
    assert np.array_equal(user.patterns(name).outputs, outputs[1:])


@pytest.mark.parametrize("shape", [(12, 12), (12, 12, 3)])
def test_a_shifted_picture_is_moved_back(user, name, rng, shape):
    pictures = values(rng, 4, *shape)
    user.store(name, pictures, neurons="real")
    result = user.recall(name, np.roll(pictures[2], (1, -2), (0, 1)), max_shift=3)
    assert (result.shift, result.nearest[0].label) == ((-1, 2), "2")


def test_a_frame_is_scaled_and_matched_by_its_columns(user, name):
    frame = pd.DataFrame({"grams": [1000, 1100, 5000], "metres": [0.1, 0.9, 0.5]})
    assert user.store(name, frame[:2], neurons="real").network.similarity == "scaled"
    user.store(name, frame[2:][["metres", "grams"]])
    batch = user.recall_batch(name, pd.DataFrame({"metres": [0.85, 0.5], "grams": [1000, np.nan]}))
    assert np.array_equal(batch.states, np.float32([[0.9, 1100], [0.5, 5000]]))
    unnamed = pd.DataFrame(frame.to_numpy())
    assert user.store(f"{name}-unnamed", unnamed, neurons="real").network.similarity == "scaled"
    user.retrain(name, similarity="euclidean")
    assert user.store(name, frame + 1, neurons="real").network.similarity == "euclidean"


def test_evaluate_measures_real_distances(user, name, rng):
    patterns = values(rng, 30, 50)
    patterns[29] = patterns[7] + np.float32(0.01)
    user.store(name, patterns, neurons="real")
    user.forget(name, "0")
    evaluation = user.evaluate(name, noise=[0, 1], probes=50)
    assert evaluation.recall[0] == 1 > evaluation.recall[1]
    distance = pytest.approx(0.01 * 50**0.5, rel=1e-4)
    assert evaluation.near_duplicates == [hopfield.Couple("7", "29", distance)]
    assert evaluation.max_distance == distance
    verdicts = [user.recall(name, patterns[1] + 0.1, max_distance=each).familiarity for each in (0.7, 0.71)]
    assert verdicts == ["unfamiliar", "familiar"]


@pytest.fixture(scope="module")
def both_kinds(user):
    user.store("kind/real", [[0.5, 2, 3]], neurons="real")
    user.store("kind/bits", [[1, 0, 1]])
    user.store("kind/pairs", [[1, 0]], outputs=[[1]], rule="hebb")
    return user


LONG = np.zeros((100_000, 3), np.float32)
LONG[-1, 1] = 0.25


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda c: c.store("kind/new", [[1, 0.5]]), r'patterns\[0, 1\] is 0.5.*neurons="real"'),
        (lambda c: c.store("kind/new", LONG), r'patterns\[99999, 1\] is 0.25.*neurons="real"'),
        (lambda c: c.store("kind/new", [[1]], outputs=[[7]]), r"outputs\[0, 0\] is 7"),
        (lambda c: c.store("kind/bits", [[1, 0, -1]]), 'stands for off.*neurons="real"'),
        (lambda c: c.recall_batch("kind/bits", LONG), r"probes\[99999, 1\] is 0.25"),
        (lambda c: c.submit("kind/bits", LONG), r"probes\[99999, 1\] is 0.25"),
        (lambda c: c.energy("kind/bits", [1, 2, 0]), r"state\[1\] is 2"),
        (lambda c: c.store("kind/real", [[1, 2, np.nan]]), r"patterns\[0, 2\] is nan"),
        (lambda c: c.store("kind/new", [[1, 1e39]], neurons="real"), r"\[0, 1\] is 1e\+39.*float32"),
        (lambda c: c.recall("kind/real", [1, -np.inf, 2]), r"probe\[1\] is -inf"),
        (lambda c: c.energy("kind/real", [1, np.nan, 2]), "only a probe"),
        (lambda c: c.store("kind/new", [[2]], neurons="real", rule="hebb"), "on or off"),
        (lambda c: c.retrain("kind/real", "ridge"), "on or off"),
        (lambda c: c.store("kind/new", [[2]], neurons="real", thresholds=1), "no thresholds"),
        (lambda c: c.store("kind/real", [[1, 2, 3]], similarity="dot"), "similarity is 'euclidean'"),
        (lambda c: c.store("kind/bits", [[1, 2, 3]], neurons="real"), "neurons are bipolar"),
        (lambda c: c.store("kind/new", [[1]], similarity="dot"), "for real-valued"),
        (lambda c: c.retrain("kind/bits", similarity="dot"), "for real-valued"),
        (lambda c: c.recall("kind/bits", [1, 0, 1], beta=1), "for real-valued"),
        (lambda c: c.energy("kind/bits", [1, 0, 1], beta=1), "for real-valued"),
        (lambda c: c.recall("kind/bits", [1, 0, 1], max_distance=0.5), "counts neurons"),
        (lambda c: c.set_weights("kind/new", [[0]], neurons="real"), "no weight matrix"),
        (lambda c: c.solve("kind/real"), "real-valued.*on or off"),
        (lambda c: c.energy("kind/real", [1, 2, 3], output=[0.5]), "only pairs with weights"),
        (lambda c: c.energy_batch("kind/real", [[1, 2, 3]], outputs=[[0.5]]), "only pairs with weights"),
        (lambda c: c.energy("kind/pairs", [1, 0], output=[0.5]), r"output\[0\] is 0.5"),
        (lambda c: c.energy_batch("kind/pairs", [[1, 0]], outputs=[[0.5]]), r"outputs\[0, 0\] is 0.5"),
        (lambda c: c.recall("kind/real", [1, 2, 3], beta=0), "beta is 0"),
        (lambda c: c.recall("kind/real", [1, 2, 3], beta=np.inf), "leave it out"),
        (lambda c: c.recall("kind/real", [1, 2, 3], max_distance=np.nan), "not negative"),
        (lambda c: c.recall("kind/real", [1, 2, 3], tolerance=-1), "tolerance is -1"),
        (lambda c: c.recall("kind/real", [1, 2, 3], max_shift=1), "moves pictures"),
        (lambda c: c.recall("kind/real", [1, 2, 3], update="random"), "update means nothing"),
        (lambda c: c.recall("kind/real", [1, 0.5, 0], gain=1), "gain means nothing"),
        (lambda c: c.recall("kind/real", [1, 2, 3], temperature=1), "temperature means nothing"),
        (lambda c: c.energy("kind/real", [1, 2, 3], external_input=[1] * 3), "external_input means nothing"),
    ],
)
def test_what_does_not_suit_the_kind_of_network_is_refused(both_kinds, call, cause):
    with pytest.raises(hopfield.InvalidArgument, match=cause):
        call(both_kinds)


def test_joined_recalls_each_get_their_own_result_or_refusal(both_kinds, service):
    async def ask(name):
        async with hopfield.AsyncClient(service.target) as client:
            recalls = [client.recall(name, [0.5, 2, last]) for last in (4.0, 5.0)]
            recalls += [client.recall(name, [0, 0, last]) for last in (6, 7)]
            return await asyncio.gather(*recalls, return_exceptions=True)

    assert [result.nearest[0].distance for result in asyncio.run(ask("kind/real"))[:2]] == [1, 2]
    assert [str(error)[:13] for error in asyncio.run(ask("kind/bits"))[2:]] == [
        "probe[2] is 6",
        "probe[2] is 7",
    ]
