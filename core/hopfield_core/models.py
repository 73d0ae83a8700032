"""The three families of networks, each able to build the engine's form of itself."""

from typing import Protocol

import numpy as np

from .bits import Floats, spins
from .engine.dense import make_dense
from .engine.layer import RESOLUTION, Neurons, make_layer
from .engine.networks import Discrete, Graded, Network, Pairs
from .engine.orders import make_orders
from .errors import require_room
from .patterns import Patterns
from .runs import Weights
from .synapses import Arrays, Synapses

_NOTHING_HIDDEN = np.zeros(0, np.uint64)


class Model(Protocol):
    def network(self, reverse: bool, graded: bool, external_input: Floats | None) -> Network:
        """A network with scratch arrays of its own."""

    def weights(self, max_bytes: int) -> Weights: ...


def _require_room(floats: int, max_bytes: int) -> None:
    require_room(floats, max_bytes, "the weight matrix", "read the patterns instead, from which it follows")


class Recurrent:
    """One layer that feeds itself through a weight matrix."""

    def __init__(self, patterns: Patterns, arrays: Arrays, neurons: Neurons) -> None:
        self._synapses = Synapses.from_arrays(patterns, patterns, arrays)
        self._thresholds = arrays.get("thresholds", np.zeros(patterns.width))
        self._neurons = neurons
        self._form = self._synapses.prepare(shifts=True)

    def network(self, reverse: bool, graded: bool, external_input: Floats | None) -> Network:
        bias = (0.0 if external_input is None else external_input) - self._thresholds
        layer = make_layer(bias, self._synapses.bound, self._neurons)
        if not graded:
            return Discrete(layer, _NOTHING_HIDDEN, self._form(), make_orders(layer.width))
        activations = np.zeros(layer.width)
        return Graded(layer, activations.view(np.uint64), activations, self._form(), make_orders(layer.width))

    def weights(self, max_bytes: int) -> Weights:
        _require_room(len(self._thresholds) ** 2, max_bytes)
        return Weights(self._synapses.expand(), self._thresholds, None)


class Bidirectional:
    """An input and an output layer, each feeding the other through a weight matrix."""

    def __init__(self, inputs: Patterns, outputs: Patterns, arrays: Arrays, neurons: Neurons) -> None:
        self._forward = Synapses.from_arrays(inputs, outputs, arrays)
        self._backward = Synapses.from_arrays(outputs, inputs, arrays, "backward_")
        self._thresholds = arrays.get("thresholds", np.zeros(inputs.width + outputs.width))
        self._neurons = neurons
        self._forms = self._forward.prepare(shifts=False), self._backward.prepare(shifts=False)

    def network(self, reverse: bool, graded: bool, external_input: Floats | None) -> Network:
        split = self._forward.source.width
        inputs = make_layer(-self._thresholds[:split], self._backward.bound, self._neurons)
        outputs = make_layer(-self._thresholds[split:], self._forward.bound, self._neurons)
        forward, backward = (form() for form in self._forms)
        if reverse:
            return Pairs(outputs, inputs.on, inputs, backward, forward)
        return Pairs(inputs, outputs.on, outputs, forward, backward)

    def weights(self, max_bytes: int) -> Weights:
        _require_room(2 * self._forward.source.width * self._forward.target.width, max_bytes)
        return Weights(self._forward.expand(), self._thresholds, self._backward.expand())


class Modern:
    """The dense network, whose weights are the patterns themselves. For pairs it runs on the probed side."""

    def __init__(self, patterns: Patterns, outputs: Patterns | None) -> None:
        self._patterns, self._outputs = patterns, outputs

    def network(self, reverse: bool, graded: bool, external_input: Floats | None) -> Network:
        side = self._outputs if reverse and self._outputs is not None else self._patterns
        layer = make_layer(np.zeros(side.width), 0.0, Neurons.BIPOLAR)._replace(grid=RESOLUTION)
        return Discrete(layer, _NOTHING_HIDDEN, make_dense(side.catalogue), make_orders(side.width))

    def weights(self, max_bytes: int) -> Weights:
        width = self._patterns.width
        _require_room(len(self._patterns) * width, max_bytes)
        neurons = width + (0 if self._outputs is None else self._outputs.width)
        return Weights(spins(self._patterns.rows, slice(0, width)), np.zeros(neurons), None)
