"""The three kinds of network. Each lays its weights out once, and makes the kernels' view of them."""

from typing import Protocol

import numpy as np

from .engine.dense import make_dense
from .engine.dynamics import DiscreteDynamics, Dynamics, GradedDynamics, PairDynamics
from .engine.layer import RESOLUTION, NeuronCoding, make_layer
from .engine.orders import make_orders
from .models import Model
from .patterns import PatternSet
from .weight_matrix import Arrays, WeightMatrix

_NO_EXTRA_STATE = np.zeros(0, np.uint64)


class AnyNetwork(Protocol):
    energy_always_falls: bool  # with each change of a single neuron, so that no state can come back
    remembers_fixed_points: bool  # worth it where the iteration that confirms one is costly

    def dynamics(self, reverse: bool, graded: bool) -> Dynamics:
        """The kernels' view of the network, with scratch arrays of its own."""


def open_network(
    model: Model, patterns: PatternSet, outputs: PatternSet | None, binary: bool, arrays: Arrays
) -> AnyNetwork:
    if not model.has_fields:
        return DenseNetwork(patterns, outputs)
    coding = NeuronCoding.BIPOLAR
    if binary:
        coding = NeuronCoding.BINARY_AS_BIPOLAR if model.binary_as_bipolar else NeuronCoding.BINARY
    if outputs is None:
        return RecurrentNetwork(patterns, arrays, coding, symmetric=model.symmetric)
    return PairNetwork(patterns, outputs, arrays, coding)


class RecurrentNetwork:
    """One layer that feeds itself through a weight matrix."""

    remembers_fixed_points = True

    def __init__(
        self, patterns: PatternSet, arrays: Arrays, coding: NeuronCoding, *, symmetric: bool
    ) -> None:
        self.energy_always_falls = symmetric
        self._matrix = WeightMatrix.from_arrays(patterns, None, arrays)
        self._thresholds = arrays.get("thresholds", np.zeros(patterns.width))
        self._coding = coding
        self._make_weights = self._matrix.prepare(
            binary=coding is not NeuronCoding.BIPOLAR, feeds_itself=True
        )

    def dynamics(self, reverse: bool, graded: bool) -> Dynamics:
        layer = make_layer(self._thresholds, self._matrix.bound, self._coding)
        weights, orders = self._make_weights(), make_orders(layer.width)
        if not graded:
            return DiscreteDynamics(layer, _NO_EXTRA_STATE, weights, orders)
        activations, targets = np.zeros((2, layer.width))
        return GradedDynamics(layer, activations.view(np.uint64), activations, targets, weights, orders)


class PairNetwork:
    """An input and an output layer, each feeding the other through a weight matrix."""

    energy_always_falls = remembers_fixed_points = False

    def __init__(self, inputs: PatternSet, outputs: PatternSet, arrays: Arrays, coding: NeuronCoding) -> None:
        self._forward = WeightMatrix.from_arrays(inputs, outputs, arrays)
        self._backward = WeightMatrix.from_arrays(inputs, outputs, arrays, backward=True)
        self._thresholds = arrays.get("thresholds", np.zeros(inputs.width + outputs.width))
        self._coding = coding
        binary = coding is not NeuronCoding.BIPOLAR
        self._make_weights = [
            matrix.prepare(binary=binary, feeds_itself=False) for matrix in (self._forward, self._backward)
        ]

    def dynamics(self, reverse: bool, graded: bool) -> Dynamics:
        split = self._forward.source.width
        inputs = make_layer(self._thresholds[:split], self._backward.bound, self._coding)
        outputs = make_layer(self._thresholds[split:], self._forward.bound, self._coding)
        forward, backward = (make() for make in self._make_weights)
        if reverse:
            return PairDynamics(outputs, inputs.on, inputs, backward, forward)
        return PairDynamics(inputs, outputs.on, outputs, forward, backward)


class DenseNetwork:
    """The network whose weights are the patterns themselves. For pairs it runs on the probed side alone."""

    energy_always_falls, remembers_fixed_points = True, False

    def __init__(self, patterns: PatternSet, outputs: PatternSet | None) -> None:
        self._patterns, self._outputs = patterns, outputs

    def dynamics(self, reverse: bool, graded: bool) -> Dynamics:
        side = self._outputs if reverse and self._outputs is not None else self._patterns
        layer = make_layer(np.zeros(side.width), 0.0, NeuronCoding.BIPOLAR)._replace(resolution=RESOLUTION)
        return DiscreteDynamics(layer, _NO_EXTRA_STATE, make_dense(side.index), make_orders(side.width))
