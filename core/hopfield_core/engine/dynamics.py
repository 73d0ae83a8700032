"""One iteration, and the energy, of each kind of network."""

from typing import NamedTuple, Protocol

import numpy as np

from ..bits import Bits, Floats
from ..compiler.elementary import log, tanh
from ..compiler.jit import compiled_methods, inline, kernel
from ..compiler.simd import is_set, non_negative
from .inputs import Iteration, ProbeBatch, RunSettings, StopFlag, row_for
from .layer import Layer
from .orders import STRONGEST, SYNC, VisitOrders
from .updates import sample_in_turn, sample_signs, sweep
from .weights import KernelWeights, MatrixWeights
from .words import bit, copy_row, set_bit


class Dynamics(Protocol):
    @property
    def layer(self) -> Layer:
        """The neurons that take the probe."""

    @property
    def extra_state(self) -> Bits:
        """The part of the state that the layer lacks, as raw words: the other layer, or graded values."""

    def begin(self, settings: RunSettings, batch: ProbeBatch, run: int) -> None:
        """Get ready to run from the probe that the layer now holds."""

    def advance(self, settings: RunSettings, iteration: Iteration) -> float:
        """Run one iteration, and return the amount of change that `tolerance` is compared with."""

    def energy(self, iteration: Iteration) -> float: ...


@compiled_methods
class DiscreteDynamics(NamedTuple):
    """Two-valued neurons that feed each other."""

    layer: Layer
    extra_state: Bits
    weights: KernelWeights
    orders: VisitOrders

    def begin(self, settings: RunSettings, batch: ProbeBatch, run: int) -> None:
        self.weights.prepare_run(self.layer, batch, run, settings.temperatures[0] > 0)

    def advance(self, settings: RunSettings, iteration: Iteration) -> float:
        self.weights.set_state(self.layer)
        if iteration.temperature:
            if settings.update == SYNC:
                sample_signs(self.layer, self.weights, iteration, 0, settings.stop)
                self.layer.apply_pending_flips()
            else:
                sample_in_turn(self.layer, self.weights, self.orders, settings, iteration)
            return np.inf
        signs_are_final = self.weights.mark_signs(self.layer, settings.stop)
        any_order_will_do = signs_are_final and not len(settings.flips.neurons)
        if settings.update == SYNC or any_order_will_do or not self.layer.has_pending_flips():
            return self.layer.apply_pending_flips()
        return sweep(self.layer, self.weights, self.orders, settings, iteration, signs_are_final)

    def energy(self, iteration: Iteration) -> float:
        self.weights.set_state(self.layer)
        return self.weights.coupling_energy(self.layer) + self.layer.bias_energy()


@compiled_methods
class PairDynamics(NamedTuple):
    """Two layers, each feeding only the other."""

    layer: Layer
    extra_state: Bits  # the same array as `other.on`
    other: Layer
    outward: KernelWeights
    inward: KernelWeights

    def begin(self, settings: RunSettings, batch: ProbeBatch, run: int) -> None:
        copy_row(self.other.all_neurons, self.other.free)
        self.outward.prepare_run(self.layer, batch, run, settings.temperatures[0] > 0)

    def advance(self, settings: RunSettings, iteration: Iteration) -> float:
        _mark_fields(self.outward, self.layer, self.other, iteration, self.layer.width, settings.stop)
        changed = self.other.apply_pending_flips()
        _mark_fields(self.inward, self.other, self.layer, iteration, 0, settings.stop)
        return changed + self.layer.apply_pending_flips()

    def energy(self, iteration: Iteration) -> float:
        outward = _one_way_energy(self.outward, self.layer, self.other)
        return outward + _one_way_energy(self.inward, self.other, self.layer)


@kernel
def _mark_fields(
    weights: KernelWeights,
    source: Layer,
    target: Layer,
    iteration: Iteration,
    first_draw: int,
    stop: StopFlag,
) -> None:
    weights.set_state(source)
    if iteration.temperature:
        sample_signs(target, weights, iteration, first_draw, stop)
    else:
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

    def begin(self, settings: RunSettings, batch: ProbeBatch, run: int) -> None:
        given = batch.start_values[row_for(run, batch.start_values)]
        for neuron in range(self.layer.width):
            is_given = len(given) > 0 and not bit(self.layer.unknown, neuron)
            self.activations[neuron] = given[neuron] if is_given else self.layer.value(neuron)
        self.layer.turn_off_unknown()

    def graded_field(self, neuron: int) -> float:
        bias: float = self.layer.bias[neuron]
        return self.weights.weighted_sum(neuron, self.activations[neuron]) + bias

    def advance(self, settings: RunSettings, iteration: Iteration) -> float:
        self.weights.set_values(self.activations)
        if settings.update == SYNC:
            return self.move_all(iteration)
        return self.move_in_turn(settings, iteration)

    def move_all(self, iteration: Iteration) -> float:
        width, largest = self.layer.width, 0.0
        for neuron in range(width):
            self.targets[neuron] = self.graded_field(neuron)
        for neuron in range(width):  # a loop of its own, which LLVM can vectorise
            self.targets[neuron] = _response(self.layer, iteration.gain, self.targets[neuron])
        for neuron in range(width):
            if bit(self.layer.free, neuron):
                largest = max(largest, abs(self.move(neuron, self.targets[neuron])))
        return largest

    def move_in_turn(self, settings: RunSettings, iteration: Iteration) -> float:
        layer, largest = self.layer, 0.0
        if settings.update == STRONGEST:
            for neuron in range(layer.width):
                self.orders.add_candidate(neuron, neuron, self.graded_field(neuron), layer.resolution)
        row = self.orders.arrange(settings.update, iteration.seed, iteration.number, layer.width)
        order = self.orders.table[row]
        for place in range(layer.width):
            neuron = non_negative(order[place])
            if bit(layer.free, neuron) and not is_set(settings.stop):
                change = self.move(neuron, _response(layer, iteration.gain, self.graded_field(neuron)))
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

    def energy(self, iteration: Iteration) -> float:
        """Hopfield's (1984): the usual terms, and for each neuron ∫₀ˢ of the inverse response."""
        layer = self.layer
        self.weights.set_values(self.activations)
        energy = 0.0
        for neuron in range(layer.width):
            value = self.activations[neuron]
            integral = _x_log_x(value - (layer.middle - layer.swing)) + _x_log_x(1.0 - value)
            energy += integral / (2.0 * layer.swing * iteration.gain)
            energy -= value * (0.5 * self.weights.weighted_sum(neuron, value) + layer.bias[neuron])
        return energy
