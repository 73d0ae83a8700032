"""One iteration, and the energy, of each kind of network."""

from typing import NamedTuple, Protocol

import numpy as np

from ..bits import Bits, Floats
from ..compiler.elementary import log, tanh
from ..compiler.jit import compiled_methods, inline, kernel
from ..compiler.simd import is_set, lowest_bit, non_negative
from .inputs import ProbeBatch, RunSettings, StopFlag
from .layer import Layer
from .orders import STRONGEST, SYNC, VisitOrders
from .weights import KernelWeights, MatrixWeights
from .words import bit, copy_row, set_bit


class Dynamics(Protocol):
    @property
    def layer(self) -> Layer:
        """The neurons that take the probe."""

    @property
    def extra_state(self) -> Bits:
        """The part of the state that the layer lacks, as raw words: the other layer, or graded values."""

    def begin(self, batch: ProbeBatch, run: int) -> None:
        """Get ready to run from the probe that the layer now holds."""

    def advance(self, settings: RunSettings, iteration: int) -> float:
        """Run one iteration, and return the amount of change that `tolerance` is compared with."""

    def energy(self, settings: RunSettings) -> float: ...


@compiled_methods
class DiscreteDynamics(NamedTuple):
    """Two-valued neurons that feed each other."""

    layer: Layer
    extra_state: Bits
    weights: KernelWeights
    orders: VisitOrders

    def begin(self, batch: ProbeBatch, run: int) -> None:
        self.weights.prepare_run(self.layer, batch, run)

    def advance(self, settings: RunSettings, iteration: int) -> float:
        self.weights.set_state(self.layer)
        any_order_will_do = self.weights.mark_signs(self.layer, settings.stop)
        if settings.update == SYNC or any_order_will_do or not self.layer.has_pending_flips():
            return self.layer.apply_pending_flips()
        return _sweep(self.layer, self.weights, self.orders, settings, iteration)

    def energy(self, settings: RunSettings) -> float:
        self.weights.set_state(self.layer)
        return self.weights.coupling_energy(self.layer) + self.layer.bias_energy()


@inline
def _list_pending_flips(layer: Layer, weights: KernelWeights, orders: VisitOrders, stop: StopFlag) -> int:
    count = 0
    for word in range(len(layer.on)):
        pending = layer.pending_flips(word)
        while pending and not is_set(stop):
            neuron = non_negative(64 * word + lowest_bit(pending))
            field = weights.weighted_sum(neuron, layer.value(neuron)) + layer.bias[neuron]
            orders.add_candidate(count, neuron, field, layer.resolution)
            count += 1
            pending &= pending - np.uint64(1)
    return count


@kernel
def _sweep(
    layer: Layer, weights: KernelWeights, orders: VisitOrders, settings: RunSettings, iteration: int
) -> int:
    """Update the neurons one at a time, and count those that change."""
    count = (
        _list_pending_flips(layer, weights, orders, settings.stop)
        if settings.update == STRONGEST
        else layer.width
    )
    order = orders.table[orders.arrange(settings.update, settings.seed, iteration, count)]
    changed, all_known = 0, layer.first_unknown() < 0
    for place in range(count):
        neuron = non_negative(order[place])
        if (all_known and weights.is_stable(layer, neuron)) or (
            settings.has_mask and not bit(layer.free, neuron)
        ):
            continue
        if is_set(settings.stop):
            break
        value = layer.value(neuron)
        field = weights.weighted_sum(neuron, value) + layer.bias[neuron]
        if layer.opposes(neuron, field):
            weights.update_neuron(layer, neuron, layer.set_neuron(neuron, field > 0) - value)
            changed += 1
    return changed


@compiled_methods
class PairDynamics(NamedTuple):
    """Two layers, each feeding only the other."""

    layer: Layer
    extra_state: Bits  # the same array as `other.on`
    other: Layer
    outward: KernelWeights
    inward: KernelWeights

    def begin(self, batch: ProbeBatch, run: int) -> None:
        copy_row(self.other.all_neurons, self.other.free)
        self.outward.prepare_run(self.layer, batch, run)

    def advance(self, settings: RunSettings, iteration: int) -> float:
        _mark_fields(self.outward, self.layer, self.other, settings.stop)
        changed = self.other.apply_pending_flips()
        _mark_fields(self.inward, self.other, self.layer, settings.stop)
        return changed + self.layer.apply_pending_flips()

    def energy(self, settings: RunSettings) -> float:
        outward = _one_way_energy(self.outward, self.layer, self.other)
        return outward + _one_way_energy(self.inward, self.other, self.layer)


@kernel
def _mark_fields(weights: KernelWeights, source: Layer, target: Layer, stop: StopFlag) -> None:
    weights.set_state(source)
    weights.mark_signs(target, stop)


@kernel
def _one_way_energy(weights: KernelWeights, source: Layer, target: Layer) -> float:
    weights.set_state(source)
    return weights.coupling_energy(target) + target.bias_energy()


@inline
def _response(layer: Layer, gain: float, field: float) -> float:
    """tanh(g h); on binary neurons ½ + ½ tanh(g h / 2), which is the logistic function."""
    return layer.middle + layer.swing * tanh(layer.swing * gain * field)


@inline
def _x_log_x(x: float) -> float:
    return x * log(max(x, 1e-300))


@compiled_methods
class GradedDynamics(NamedTuple):
    """Graded neurons, which take real values. The layer holds only their signs."""

    layer: Layer
    extra_state: Bits  # the same memory as `activations`
    activations: Floats
    targets: Floats  # where a synchronous iteration takes them
    weights: MatrixWeights
    orders: VisitOrders

    def begin(self, batch: ProbeBatch, run: int) -> None:
        for neuron in range(self.layer.width):
            self.activations[neuron] = self.layer.value(neuron)
        self.layer.turn_off_unknown()

    def graded_field(self, neuron: int) -> float:
        bias: float = self.layer.bias[neuron]
        return self.weights.weighted_sum(neuron, self.activations[neuron]) + bias

    def advance(self, settings: RunSettings, iteration: int) -> float:
        self.weights.set_values(self.activations)
        return self.move_all(settings) if settings.update == SYNC else self.move_in_turn(settings, iteration)

    def move_all(self, settings: RunSettings) -> float:
        width, largest = self.layer.width, 0.0
        for neuron in range(width):
            self.targets[neuron] = self.graded_field(neuron)
        for neuron in range(width):  # a loop of its own, which LLVM can vectorise
            self.targets[neuron] = _response(self.layer, settings.gain, self.targets[neuron])
        for neuron in range(width):
            if bit(self.layer.free, neuron):
                largest = max(largest, abs(self.move(neuron, self.targets[neuron])))
        return largest

    def move_in_turn(self, settings: RunSettings, iteration: int) -> float:
        layer, largest = self.layer, 0.0
        if settings.update == STRONGEST:
            for neuron in range(layer.width):
                self.orders.add_candidate(neuron, neuron, self.graded_field(neuron), layer.resolution)
        order = self.orders.table[self.orders.arrange(settings.update, settings.seed, iteration, layer.width)]
        for place in range(layer.width):
            neuron = non_negative(order[place])
            if bit(layer.free, neuron) and not is_set(settings.stop):
                change = self.move(neuron, _response(layer, settings.gain, self.graded_field(neuron)))
                if change != 0:
                    self.weights.update_neuron(layer, neuron, change)
                largest = max(largest, abs(change))
        return largest

    def move(self, neuron: int, value: float) -> float:
        """Give a neuron a new value, and return the change."""
        change: float = value - self.activations[neuron]
        self.activations[neuron] = value
        set_bit(self.layer.on, neuron, value > self.layer.middle)
        return change

    def energy(self, settings: RunSettings) -> float:
        """Hopfield's (1984): the usual terms, and for each neuron ∫₀ˢ of the inverse response."""
        layer = self.layer
        self.weights.set_values(self.activations)
        energy = 0.0
        for neuron in range(layer.width):
            value = self.activations[neuron]
            integral = _x_log_x(value - (layer.middle - layer.swing)) + _x_log_x(1.0 - value)
            energy += integral / (2.0 * layer.swing * settings.gain)
            energy -= value * (0.5 * self.weights.weighted_sum(neuron, value) + layer.bias[neuron])
        return energy
