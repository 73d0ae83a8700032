"""Traces of single flips."""

import numpy as np
import pandas as pd
import pytest

import hopfield
from hopfield.v1 import hopfield_pb2 as pb
from tests.samples import signs


def replayed(trace):
    """The state after each flip."""
    state, states = trace.states[0].copy(), []
    for neuron in trace.flips:
        state.flat[neuron] *= -1
        states.append(state.copy())
    return np.array(states)


@pytest.mark.parametrize("update", ["strongest", "random"])
def test_flips_lead_from_the_probe_to_the_result_as_the_energy_falls(client, name, rng, update):
    patterns = signs(rng, 4, 144).reshape(4, 12, 12)
    client.store(name, patterns, rule="hebb")
    probes = np.where(rng.random(patterns.shape) < 0.2, -patterns, patterns)
    probes[1] = patterns[1]
    first, at_rest, *others = client.submit(name, probes, update=update, trace="flips").result()
    assert (at_rest.trace.flips.tolist(), at_rest.trace.flip_counts.tolist()) == ([], [0, 0])
    for result in (first, *others):
        trace, states = result.trace, replayed(result.trace)
        assert np.array_equal(states[trace.flip_counts.cumsum()[1:] - 1], trace.states[1:])
        assert trace.flip_energies.tolist() == client.energy_batch(name, states).tolist()
        assert (np.diff(trace.flip_energies) < 0).all()
    assert client.recall(name, probes[3], update=update, trace="flips").to_dict() == others[-1].to_dict()
    assert client.recall(name, patterns[0], trace="flips").trace.flips.tolist() == []
    assert client.recall(name, probes[0], trace=True).trace.flips is None


def test_flips_are_numbered_by_the_callers_columns(client, name):
    client.store(name, pd.DataFrame([[1, 1, 1, -1, -1]], columns=list("abcde")))
    probe = pd.DataFrame([[1, 1, -1, 1, 1]], columns=list("bcdea"))
    assert client.recall_batch(name, probe, trace="flips")[0].trace.flips.tolist() == [3]


def test_the_trace_limit_counts_the_flips_that_are_made(service, name, rng):
    client, [pattern] = service.client(), signs(rng, 1, 2**16)
    client.store(name, [pattern], rule="hebb")
    probe = np.where(np.arange(2**16) < 5, -pattern, pattern)
    assert client.recall(name, probe, trace="flips").trace.flips.tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(hopfield.LimitExceeded, match="bytes of trace"):
        client.recall(name, probe, trace="flips", update="sync", temperature=1e9)


def test_flips_as_number_lists_and_their_misuse(service, stub, name):
    client = service.client()
    client.store(name, [[1, 1, 1, -1]], rule="hebb")
    request = pb.RecallRequest(name=name, options=pb.RecallOptions(trace=True, trace_flips=True))
    request.probes.rows.add(values=[1, 1, -1, -1])
    [result] = stub.Recall(request).results
    assert (result.flips, result.flip_energies, result.flip_counts) == ([2], [-6], [0, 1, 0])
    with pytest.raises(hopfield.InvalidArgument, match='"flips"'):
        client.recall(name, [1, 1, 1, 1], trace="all")
    client.store(f"{name}-real", [[0.5, 2]], neurons="real")
    assert client.recall(f"{name}-real", [0.4, 2], trace="flips").trace.flips is None
