"""Hetero-associative memory."""

import numpy as np
import pytest

import hopfield
from tests.samples import damaged, signs


@pytest.mark.parametrize("rule", ["auto", "hebb", "pseudo_inverse", "generalized_inverse", "dense"])
def test_pairs_recall_in_both_directions(client, name, rng, rule):
    inputs, outputs = signs(rng, 3, 10, 13), signs(rng, 3, 70)
    report = client.store(name, inputs, outputs=outputs, labels=list("abc"), rule=rule)
    assert (report.unstable, report.network.output_shape) == ([], (70,))

    forward = client.recall_batch(name, damaged(rng, inputs))
    assert np.array_equal(forward.states, inputs)
    assert np.array_equal(forward.outputs, outputs)
    backward = client.recall(name, damaged(rng, outputs[1]), reverse=True)
    assert np.array_equal(backward.state, outputs[1])
    assert np.array_equal(backward.output, inputs[1])
    assert backward.label == "b"
    assert np.array_equal(client.patterns(name).outputs, outputs)


def test_both_layers_have_weights_and_thresholds(client, name, rng):
    inputs, outputs = signs(rng, 2, 9), signs(rng, 2, 5)
    thresholds = rng.normal(size=9), rng.normal(size=5)
    client.store(name, inputs, outputs=outputs, rule="hebb", thresholds=thresholds)
    weights = client.get_weights(name)
    assert np.array_equal(weights.matrix, outputs.T @ inputs)
    assert np.array_equal(weights.backward, inputs.T @ outputs)
    assert all(map(np.array_equal, weights.thresholds, thresholds))
    x, y = signs(rng, 9), signs(rng, 5)
    wanted = -y @ weights.matrix @ x + thresholds[0] @ x + thresholds[1] @ y
    assert client.energy(name, x, output=y) == pytest.approx(wanted)


def test_an_input_added_again_with_another_output_is_reported(client, name, rng):
    inputs = signs(rng, 3, 40)
    client.store(name, inputs, outputs=[[1, 0], [1, 0], [0, 1]], labels=["flu", "flu", "cold"])
    report = client.store(name, inputs[:1], outputs=[[0, 1]], labels=["second opinion"])
    assert (report.unstable, report.network.pattern_count) == (["second opinion"], 4)
    assert client.store(name, inputs[[0, 0]], outputs=[[0, 1], [1, 0]]) == report
    assert client.recall(name, inputs[0] > 0).output.tolist() == [True, False]
    assert client.evaluate(name).conflicts == [hopfield.Couple("flu", "second opinion", 0)]
    assert client.forget(name, "second opinion").unstable == []
