"""A layer of two-valued neurons."""

# Elements of arrays and vectors have no static type.
# mypy: disable-error-code="no-any-return"

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Floats, all_on, word_count
from ..compiler.arrays import aligned_zeros
from ..compiler.jit import compiled_methods
from ..compiler.simd import (
    VECTOR_SIZE,
    Vector,
    broadcast,
    load,
    load_flags,
    lowest_bit,
    popcount,
    total,
    where,
)
from .words import bit, set_bit

Floats32 = NDArray[np.float32]

RESOLUTION = 1e-9


class NeuronCoding(Enum):
    BIPOLAR = auto()  # off is -1, and unknown is 0
    BINARY = auto()  # off is 0, and so is unknown
    BINARY_AS_BIPOLAR = auto()  # off is 0 and unknown is ½, under thresholds that make up for the offset


@compiled_methods
class Layer(NamedTuple):
    """A neuron's value is middle + swing × spin, where its spin is +1 if on, 0 if ignored, or else -1."""

    width: int
    middle: float
    swing: float
    bound: float  # on |Σ_j W_ij s_j|; 0 stands for integer weights, which are exact
    resolution: float  # a field no larger than this is a tie
    bias: Floats  # I - θ
    bias_float32: Floats32
    all_neurons: Bits
    free: Bits  # not clamped
    on: Bits
    unknown: Bits  # not given by the probe, and not yet turned on or off
    ignored: Bits  # the same array as `unknown`, or zeros where an off neuron adds nothing anyway
    positive: Bits  # the neurons whose field is positive, as the weights have marked them
    negative: Bits

    def assign(self, state: Bits, unknown: Bits, clamped: Bits) -> None:
        for word in range(len(self.on)):
            self.on[word] = state[word] & ~unknown[word]
            self.unknown[word] = unknown[word]
            self.free[word] = self.all_neurons[word] & ~clamped[word]

    def value(self, neuron: int) -> float:
        return self.middle + self.swing * (2 * bit(self.on, neuron) + bit(self.ignored, neuron) - 1)

    def group_values(self, group: int) -> Vector:
        rest = where(load_flags(self.ignored, group), self.middle, self.middle - self.swing)
        return where(load_flags(self.on, group), 1.0, rest)

    def opposes(self, neuron: int, field: float) -> bool:
        """Whether this field would change the neuron."""
        spin = 2 * bit(self.on, neuron) - 1
        return (abs(field) if bit(self.unknown, neuron) else -spin * field) > self.resolution

    def set_neuron(self, neuron: int, on: bool) -> float:
        """Turn a neuron on or off, and return its new value."""
        set_bit(self.on, neuron, on)
        set_bit(self.unknown, neuron, False)
        return 1.0 if on else self.middle - self.swing

    def pending_flips(self, word: int) -> np.uint64:
        """The neurons of one word that their fields would change."""
        on = self.on[word]
        pending = self.positive[word] & ~on | self.negative[word] & (on | self.unknown[word])
        return pending & self.free[word]

    def has_pending_flips(self) -> bool:
        pending = np.uint64(0)
        for word in range(len(self.on)):
            pending |= self.pending_flips(word)
        return pending != 0

    def apply_pending_flips(self) -> int:
        """Make all the pending flips at once, and count them."""
        changed = 0
        for word in range(len(self.on)):
            pending = self.pending_flips(word)
            self.on[word] = self.on[word] & ~pending | self.positive[word] & pending
            self.unknown[word] &= ~pending
            changed += popcount(pending)
        return changed

    def first_unknown(self) -> int:
        for word in range(len(self.on)):
            if self.unknown[word]:
                return 64 * word + lowest_bit(self.unknown[word])
        return -1

    def turn_off_unknown(self) -> None:
        for word in range(len(self.on)):
            self.unknown[word] = 0

    def bias_energy(self) -> float:
        """Σ (θ_i - I_i) s_i"""
        terms = broadcast(0.0)
        for group in range(2 * len(self.on)):
            terms = terms - load(self.bias, group * VECTOR_SIZE) * self.group_values(group)
        return total(terms)


def padded(values: Floats) -> Floats:
    """A number per neuron, with zeros up to a whole word of neurons."""
    result = aligned_zeros(np.float64, 64 * word_count(len(values)))
    result[: len(values)] = values
    return result


def padded_float32(values: Floats) -> Floats32:
    """Like `padded`, in float32. Numbers too large for that need only keep their signs."""
    result = aligned_zeros(np.float32, 64 * word_count(len(values)))
    result[: len(values)] = np.clip(values, -1e30, 1e30)
    return result


def _resolution(bound: float, bias: Floats) -> float:
    return RESOLUTION * (bound + float(np.abs(bias).max())) if bound else 0.0


def make_layer(thresholds: Floats, bound: float, neurons: NeuronCoding) -> Layer:
    width, bias = len(thresholds), -thresholds
    free, on, unknown, nobody, positive, negative = np.zeros((6, word_count(width)), np.uint64)
    middle, swing = (0.0, 1.0) if neurons is NeuronCoding.BIPOLAR else (0.5, 0.5)
    ignored = nobody if neurons is NeuronCoding.BINARY else unknown
    masks = all_on(width), free, on, unknown, ignored, positive, negative
    return Layer(
        width, middle, swing, bound, _resolution(bound, bias), padded(bias), padded_float32(bias), *masks
    )


def with_input(layer: Layer, external_input: Floats) -> Layer:
    """The same neurons, under a constant external input."""
    bias = layer.bias[: layer.width] + external_input
    return layer._replace(
        resolution=_resolution(layer.bound, bias), bias=padded(bias), bias_float32=padded_float32(bias)
    )
