"""The three families of networks, each able to build the engine's form of itself."""

from typing import Protocol

import numpy as np

from .bits import spins
from .engine.dense import make_dense
from .engine.layer import RESOLUTION, Neurons, make_layer
from .engine.networks import Discrete, Graded, Network, Pairs
from .engine.orders import make_orders
from .errors import require_room
from .patterns import PatternSet
from .runs import Weights
from .synapses import Arrays, Synapses

_NOTHING_HIDDEN = np.zeros(0, np.uint64)


class Model(Protocol):
    descends: bool  # whether each change of a single neuron lowers the energy, so that no state comes back
    costly_to_confirm: bool  # whether it pays to remember which stored patterns are fixed points

    def network(self, reverse: bool, graded: bool) -> Network:
        """A network with scratch arrays of its own."""

    def weights(self, max_bytes: int) -> Weights: ...


def _require_room(floats: int, max_bytes: int) -> None:
    require_room(floats, max_bytes, "the weight matrix", "read the patterns instead, from which it follows")


class Recurrent:
    """One layer that feeds itself through a weight matrix."""

    costly_to_confirm = True

    def __init__(self, patterns: PatternSet, arrays: Arrays, neurons: Neurons, *, descends: bool) -> None:
        self.descends = descends
        self._synapses = Synapses.from_arrays(patterns, patterns, arrays)
        self._thresholds = arrays.get("thresholds", np.zeros(patterns.width))
        self._neurons = neurons
        self._form = self._synapses.prepare(binary=neurons is not Neurons.BIPOLAR, shifts=True)

    def network(self, reverse: bool, graded: bool) -> Network:
        layer = make_layer(self._thresholds, self._synapses.bound, self._neurons)
        if not graded:
            return Discrete(layer, _NOTHING_HIDDEN, self._form(), make_orders(layer.width))
        activations, targets = np.zeros((2, layer.width))
        hidden = activations.view(np.uint64)
        return Graded(layer, hidden, activations, targets, self._form(), make_orders(layer.width))

    def weights(self, max_bytes: int) -> Weights:
        _require_room(len(self._thresholds) ** 2, max_bytes)
        return Weights(self._synapses.expand(), self._thresholds, None)


class Bidirectional:
    """An input and an output layer, each feeding the other through a weight matrix."""

    descends = costly_to_confirm = False

    def __init__(self, inputs: PatternSet, outputs: PatternSet, arrays: Arrays, neurons: Neurons) -> None:
        self._forward = Synapses.from_arrays(inputs, outputs, arrays)
        self._backward = Synapses.from_arrays(outputs, inputs, arrays, "backward_")
        self._thresholds = arrays.get("thresholds", np.zeros(inputs.width + outputs.width))
        self._neurons = neurons
        binary = neurons is not Neurons.BIPOLAR
        self._forms = [way.prepare(binary=binary, shifts=False) for way in (self._forward, self._backward)]

    def network(self, reverse: bool, graded: bool) -> Network:
        split = self._forward.source.width
        inputs = make_layer(self._thresholds[:split], self._backward.bound, self._neurons)
        outputs = make_layer(self._thresholds[split:], self._forward.bound, self._neurons)
        forward, backward = (form() for form in self._forms)
        if reverse:
            return Pairs(outputs, inputs.on, inputs, backward, forward)
        return Pairs(inputs, outputs.on, outputs, forward, backward)

    def weights(self, max_bytes: int) -> Weights:
        _require_room(2 * self._forward.source.width * self._forward.target.width, max_bytes)
        return Weights(self._forward.expand(), self._thresholds, self._backward.expand())


class Modern:
    """The dense network, whose weights are the patterns themselves. For pairs it runs on the probed side."""

    descends, costly_to_confirm = True, False

    def __init__(self, patterns: PatternSet, outputs: PatternSet | None) -> None:
        self._patterns, self._outputs = patterns, outputs

    def network(self, reverse: bool, graded: bool) -> Network:
        side = self._outputs if reverse and self._outputs is not None else self._patterns
        layer = make_layer(np.zeros(side.width), 0.0, Neurons.BIPOLAR)._replace(grid=RESOLUTION)
        return Discrete(layer, _NOTHING_HIDDEN, make_dense(side.catalogue), make_orders(side.width))

    def weights(self, max_bytes: int) -> Weights:
        width = self._patterns.width
        _require_room(len(self._patterns) * width, max_bytes)
        neurons = width + (0 if self._outputs is None else self._outputs.width)
        return Weights(spins(self._patterns.rows, slice(0, width)), np.zeros(neurons), None)
