"""One iteration, and the energy, of each kind of network."""

from typing import NamedTuple, Protocol

import numpy as np

from ..bits import Bits, Floats
from ..compiler.elementary import log, tanh
from ..compiler.jit import compiled_methods, inline, kernel
from ..compiler.simd import is_raised, lowest_bit, natural
from .batch import Batch, Flag, Plan
from .forms import Form, LinearForm
from .layer import Layer
from .orders import STRONGEST, SYNC, Orders
from .words import bit, copy_row, set_bit


class Network(Protocol):
    @property
    def layer(self) -> Layer:
        """The neurons that take the probe."""

    @property
    def hidden(self) -> Bits:
        """The rest of the state, if there is more, as raw words."""

    def begin(self, batch: Batch, run: int) -> None:
        """Get ready to run from the probe that the layer now holds."""

    def advance(self, plan: Plan, iteration: int) -> float:
        """Run one iteration, and return the amount of change that `tolerance` is compared with."""

    def energy(self, plan: Plan) -> float: ...


@compiled_methods
class Discrete(NamedTuple):
    """Two-valued neurons that feed each other."""

    layer: Layer
    hidden: Bits
    weights: Form
    orders: Orders

    def begin(self, batch: Batch, run: int) -> None:
        self.weights.expect(self.layer, batch, run)

    def advance(self, plan: Plan, iteration: int) -> float:
        self.weights.read(self.layer)
        order_is_moot = self.weights.mark_signs(self.layer, plan.stop)
        if plan.update == SYNC or order_is_moot or not self.layer.has_wishes():
            return self.layer.grant_wishes()
        return _sweep(self.layer, self.weights, self.orders, plan, iteration)

    def energy(self, plan: Plan) -> float:
        self.weights.read(self.layer)
        return self.weights.coupling_energy(self.layer) + self.layer.bias_energy()


@inline
def _nominate_wishes(layer: Layer, weights: Form, orders: Orders, stop: Flag) -> int:
    count = 0
    for word in range(len(layer.on)):
        wanting = layer.wishes(word)
        while wanting and not is_raised(stop):
            neuron = natural(64 * word + lowest_bit(wanting))
            field = weights.inflow(neuron, layer.value(neuron)) + layer.bias[neuron]
            orders.nominate(count, neuron, field, layer.grid)
            count += 1
            wanting &= wanting - np.uint64(1)
    return count


@kernel
def _sweep(layer: Layer, weights: Form, orders: Orders, plan: Plan, iteration: int) -> int:
    """Update the neurons one at a time, and count those that change."""
    count = _nominate_wishes(layer, weights, orders, plan.stop) if plan.update == STRONGEST else layer.width
    order = orders.table[orders.arrange(plan.update, plan.seed, iteration, count)]
    changed, decided = 0, layer.first_undecided() < 0
    for place in range(count):
        neuron = natural(order[place])
        if (decided and weights.is_content(layer, neuron)) or (plan.clamp and not bit(layer.free, neuron)):
            continue
        if is_raised(plan.stop):
            break
        value = layer.value(neuron)
        field = weights.inflow(neuron, value) + layer.bias[neuron]
        if layer.opposes(neuron, field):
            weights.shift(layer, neuron, layer.turn(neuron, field > 0) - value)
            changed += 1
    return changed


@compiled_methods
class Pairs(NamedTuple):
    """Two layers, each feeding only the other."""

    layer: Layer
    hidden: Bits  # the same array as `other.on`
    other: Layer
    outward: Form
    inward: Form

    def begin(self, batch: Batch, run: int) -> None:
        copy_row(self.other.everyone, self.other.free)
        self.outward.expect(self.layer, batch, run)

    def advance(self, plan: Plan, iteration: int) -> float:
        _feed(self.outward, self.layer, self.other, plan.stop)
        changed = self.other.grant_wishes()
        _feed(self.inward, self.other, self.layer, plan.stop)
        return changed + self.layer.grant_wishes()

    def energy(self, plan: Plan) -> float:
        outward = _one_way_energy(self.outward, self.layer, self.other)
        return outward + _one_way_energy(self.inward, self.other, self.layer)


@kernel
def _feed(weights: Form, source: Layer, target: Layer, stop: Flag) -> None:
    weights.read(source)
    weights.mark_signs(target, stop)


@kernel
def _one_way_energy(weights: Form, source: Layer, target: Layer) -> float:
    weights.read(source)
    return weights.coupling_energy(target) + target.bias_energy()


@inline
def _response(layer: Layer, gain: float, field: float) -> float:
    """tanh(g h); on binary neurons ½ + ½ tanh(g h / 2), which is the logistic function."""
    return layer.middle + layer.swing * tanh(layer.swing * gain * field)


@inline
def _x_log_x(x: float) -> float:
    return x * log(max(x, 1e-300))


@compiled_methods
class Graded(NamedTuple):
    """Real-valued neurons. The layer holds their signs."""

    layer: Layer
    hidden: Bits  # the same memory as `activations`
    activations: Floats
    targets: Floats  # where a synchronous iteration takes them
    weights: LinearForm
    orders: Orders

    def begin(self, batch: Batch, run: int) -> None:
        for neuron in range(self.layer.width):
            self.activations[neuron] = self.layer.value(neuron)
        self.layer.drop_undecided()

    def graded_field(self, neuron: int) -> float:
        bias: float = self.layer.bias[neuron]
        return self.weights.inflow(neuron, self.activations[neuron]) + bias

    def advance(self, plan: Plan, iteration: int) -> float:
        self.weights.read_values(self.activations)
        return self.move_all(plan) if plan.update == SYNC else self.move_in_turn(plan, iteration)

    def move_all(self, plan: Plan) -> float:
        width, largest = self.layer.width, 0.0
        for neuron in range(width):
            self.targets[neuron] = self.graded_field(neuron)
        for neuron in range(width):  # a loop of its own, which LLVM can vectorise
            self.targets[neuron] = _response(self.layer, plan.gain, self.targets[neuron])
        for neuron in range(width):
            if bit(self.layer.free, neuron):
                largest = max(largest, abs(self.move(neuron, self.targets[neuron])))
        return largest

    def move_in_turn(self, plan: Plan, iteration: int) -> float:
        layer, largest = self.layer, 0.0
        if plan.update == STRONGEST:
            for neuron in range(layer.width):
                self.orders.nominate(neuron, neuron, self.graded_field(neuron), layer.grid)
        order = self.orders.table[self.orders.arrange(plan.update, plan.seed, iteration, layer.width)]
        for place in range(layer.width):
            neuron = natural(order[place])
            if bit(layer.free, neuron) and not is_raised(plan.stop):
                change = self.move(neuron, _response(layer, plan.gain, self.graded_field(neuron)))
                if change != 0:
                    self.weights.shift(layer, neuron, change)
                largest = max(largest, abs(change))
        return largest

    def move(self, neuron: int, value: float) -> float:
        """Give a neuron a new value, and return the change."""
        change: float = value - self.activations[neuron]
        self.activations[neuron] = value
        set_bit(self.layer.on, neuron, value > self.layer.middle)
        return change

    def energy(self, plan: Plan) -> float:
        """Hopfield's (1984): the usual terms, and for each neuron ∫₀ˢ of the inverse response."""
        layer = self.layer
        self.weights.read_values(self.activations)
        energy = 0.0
        for neuron in range(layer.width):
            value = self.activations[neuron]
            integral = _x_log_x(value - (layer.middle - layer.swing)) + _x_log_x(1.0 - value)
            energy += integral / (2.0 * layer.swing * plan.gain)
            energy -= value * (0.5 * self.weights.inflow(neuron, value) + layer.bias[neuron])
        return energy
