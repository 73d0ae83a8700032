"""The ways in which one iteration changes a layer of two-valued neurons."""

import numpy as np

from ..compiler.elementary import log
from ..compiler.jit import inline, kernel
from ..compiler.simd import is_set, lowest_bit, non_negative
from .inputs import FlipLog, Iteration, RunSettings, StopFlag
from .layer import Layer
from .orders import RANDOM, STRONGEST, VisitOrders
from .weights import KernelWeights
from .words import GOLDEN, bit, mix, set_bit


@inline
def _field(layer: Layer, weights: KernelWeights, neuron: int) -> float:
    bias: float = layer.bias[neuron]
    return weights.weighted_sum(neuron, layer.value(neuron)) + bias


@kernel
def _log_flip(flips: FlipLog, layer: Layer, weights: KernelWeights, neuron: int) -> None:
    place = flips.length[0]
    flips.neurons[place] = neuron
    flips.energies[place] = weights.coupling_energy(layer) + layer.bias_energy() + 0.0
    flips.length[0] += 1


@inline
def _change(layer: Layer, weights: KernelWeights, neuron: int, on: bool, flips: FlipLog) -> None:
    value, was_on = layer.value(neuron), bit(layer.on, neuron)
    weights.update_neuron(layer, neuron, layer.set_neuron(neuron, on) - value)
    # An unknown neuron already shows as off, so turning it off is no flip.
    if flips.length[0] < len(flips.neurons) and was_on != on:
        _log_flip(flips, layer, weights, neuron)


@inline
def _list_pending_flips(layer: Layer, weights: KernelWeights, orders: VisitOrders, stop: StopFlag) -> int:
    count = 0
    for word in range(len(layer.on)):
        pending = layer.pending_flips(word)
        while pending and not is_set(stop):
            neuron = non_negative(64 * word + lowest_bit(pending))
            orders.add_candidate(count, neuron, _field(layer, weights, neuron), layer.resolution)
            count += 1
            pending &= pending - np.uint64(1)
    return count


@kernel
def sweep(
    layer: Layer,
    weights: KernelWeights,
    orders: VisitOrders,
    settings: RunSettings,
    iteration: Iteration,
    signs_are_final: bool,
) -> int:
    """Update the neurons one at a time, and count those that change.

    With `signs_are_final`, the signs that the weights have marked stand in for the fields.
    """
    count = layer.width
    if settings.update == STRONGEST:
        count = _list_pending_flips(layer, weights, orders, settings.stop)
    order = orders.table[orders.arrange(settings.update, iteration.seed, iteration.number, count)]
    # Under `strongest`, nearly every neuron in the order will flip, so a test for the opposite is wasted.
    changed, may_skip = 0, settings.update != STRONGEST and layer.first_unknown() < 0
    for place in range(count):
        neuron = non_negative(order[place])
        if may_skip and weights.is_stable(layer, neuron):
            continue
        if settings.has_mask and not bit(layer.free, neuron):
            continue
        if is_set(settings.stop):
            break
        if signs_are_final:
            field = float(bit(layer.positive, neuron) - bit(layer.negative, neuron))
        else:
            field = _field(layer, weights, neuron)
        if layer.opposes(neuron, field):
            _change(layer, weights, neuron, field > 0, settings.flips)
            changed += 1
    return changed


@inline
def _draws_on(layer: Layer, weights: KernelWeights, neuron: int, iteration: Iteration, draw: int) -> bool:
    """True with probability 1 / (1 + exp(-ΔE / T)), where ΔE is the energy that being on saves.

    The random number depends on the seed, the iteration and `draw` alone, not on the order of the visits.
    """
    stream = mix(mix(~iteration.seed) + np.uint64(iteration.number))
    chance = (float(mix(stream + np.uint64(draw + 1) * GOLDEN) >> np.uint64(12)) + 0.5) * 2.0**-52
    return 2 * layer.swing * _field(layer, weights, neuron) > iteration.temperature * log(
        chance / (1 - chance)
    )


@kernel
def sample_in_turn(
    layer: Layer, weights: KernelWeights, orders: VisitOrders, settings: RunSettings, iteration: Iteration
) -> None:
    """Draw the free neurons one at a time."""
    # An order that depends on the state, as `strongest` does, would not give the Boltzmann distribution.
    update = RANDOM if settings.update == STRONGEST else settings.update
    order = orders.table[orders.arrange(update, iteration.seed, iteration.number, layer.width)]
    for place in range(layer.width):
        neuron = non_negative(order[place])
        if bit(layer.free, neuron) and not is_set(settings.stop):
            on = _draws_on(layer, weights, neuron, iteration, neuron)
            if on != bit(layer.on, neuron) or bit(layer.unknown, neuron):
                _change(layer, weights, neuron, on, settings.flips)


@kernel
def sample_signs(
    layer: Layer, weights: KernelWeights, iteration: Iteration, first_draw: int, stop: StopFlag
) -> None:
    """Draw all the neurons from the present state, and mark the results as the signs of their fields."""
    for neuron in range(layer.width):
        if is_set(stop):
            return
        on = _draws_on(layer, weights, neuron, iteration, first_draw + neuron)
        set_bit(layer.positive, neuron, on)
        set_bit(layer.negative, neuron, not on)
