"""Stochastic neurons, a seed for each probe, gain schedules and real starting values."""

import itertools

import numpy as np
import pandas
import pytest

import hopfield

FRUSTRATED = np.array([[0, 1, -1, 0.5], [1, 0, 2, 0], [-1, 2, 0, -1], [0.5, 0, -1, 0]])


def test_states_follow_the_boltzmann_distribution(client, name):
    client.set_weights(name, FRUSTRATED, thresholds=[0.5, 0, -1, 0])
    probes = np.ones((20_000, 4), bool)
    batch = client.recall_batch(name, probes, temperature=3, max_iterations=20, seed=range(len(probes)))
    assert set(batch.outcomes) == {"unstable"}
    chances = np.exp(-client.energy_batch(name, list(itertools.product([0, 1], repeat=4))) / 3)
    shares = np.bincount(batch.states @ [8, 4, 2, 1], minlength=16) / len(probes)
    assert shares == pytest.approx(chances / chances.sum(), abs=0.01)


@pytest.mark.parametrize("temperature", [0.4, 0.6, 0.8, 1.4])
def test_a_light_hebb_network_follows_mean_field_theory(service, name, rng, temperature):
    client, patterns = service.client(), rng.choice([-1, 1], (2, 1500))
    client.store(name, patterns, rule="hebb")
    probes, overlap = np.repeat(patterns[:1], 30, axis=0), 1
    options = {"temperature": 1500 * temperature, "seed": range(30), "max_iterations": 30}
    for _ in range(1000):
        overlap = np.tanh(overlap / temperature)
    assert (client.recall_batch(name, probes, **options).states * probes).mean() == pytest.approx(
        overlap, abs=0.04
    )


def test_a_list_of_temperatures_cools_and_then_settles(client, name):
    client.set_weights(name, FRUSTRATED)
    result = client.recall(name, [1, 1, 1, 1], temperature=np.linspace(5, 0.1, 150), trace=True)
    assert (result.outcome, len(result.trace.states)) == ("stable", result.iterations + 1)
    assert result.iterations > 150


def test_each_probe_has_its_own_seed_however_the_batch_is_cut(client, name, rng):
    client.store(name, rng.random((30, 100)) < 0.5, rule="hebb")
    probes, seeds = (
        np.repeat(rng.random((1, 100)) < 0.5, 5000, axis=0),
        rng.integers(2**64, size=5000, dtype=np.uint64),
    )
    batch = client.recall_batch(name, probes, update="random", seed=seeds)
    assert len(np.unique(batch.states, axis=0)) > 50
    assert np.array_equal(
        client.submit(name, probes, update="random", seed=seeds).result().states, batch.states
    )
    for row, seed in (0, seeds[0]), (4999, [seeds[4999]]):
        assert np.array_equal(
            client.recall(name, probes[row], update="random", seed=seed).state, batch.states[row]
        )


def test_graded_neurons_start_from_real_values_and_follow_a_list_of_gains(client, name):
    client.set_weights(name, FRUSTRATED, names=hopfield.Names(list("abcd")))
    start, options = np.array([0.3, -0.2, 0, 0.9]), {"gain": [0.5, 2], "update": "sync", "max_iterations": 3}
    expected = start
    for gain in 0.5, 2, 2:
        expected = np.tanh(gain * FRUSTRATED @ expected)
    assert client.recall(name, start, **options).activations == pytest.approx(expected)
    # Beside real values, a probe of bits still means what it does alone, and columns may be in any order.
    batch = client.recall_batch(
        name, pandas.DataFrame([start[::-1], [1, 0, 0, 1]], columns=list("dcba")), **options
    )
    assert batch[0].activations[::-1] == pytest.approx(expected)
    assert batch[1].activations[::-1] == pytest.approx(
        client.recall(name, [1, 0, 0, 1], **options).activations
    )


def test_binary_neurons_start_between_zero_and_one(service, name):
    client = service.client()
    client.set_weights(name, FRUSTRATED, neurons="binary")
    start = np.array([0.3, 0.6, 0, 1])
    result = client.recall(name, start, gain=1, update="sync", max_iterations=1, trace=True)
    assert result.activations == pytest.approx(1 / (1 + np.exp(-FRUSTRATED @ start)))
    assert result.trace.states[0].tolist() == [0, 1, 0, 1]
    with pytest.raises(hopfield.InvalidArgument, match=r"-0\.6 at neuron 1.*from 0 to 1"):
        client.recall(name, [0.3, -0.6, 0, 1], gain=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperature": -1}, "0 or more"),
        ({"temperature": float("nan")}, "finite"),
        ({"temperature": [1, float("inf")]}, "finite"),
        ({"temperature": []}, "empty"),
        ({"temperature": [1] * 10_001}, "past the limit"),
        ({"temperature": 1, "gain": 1}, "drop one"),
        ({"gain": [0, 1]}, "above 0"),
        ({"seed": [1, 2]}, "2 seeds for 1 probes"),
        ({"seed": [-1]}, "not negative"),
        ({"seed": [0.5]}, "whole number"),
    ],
)
def test_bad_schedules_and_seeds_are_refused(service, name, options, message):
    service.client().set_weights(name, FRUSTRATED)
    with pytest.raises(hopfield.HopfieldError, match=message):
        service.client().recall(name, [1, 0, 1, 0], **options)
