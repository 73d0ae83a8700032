"""A layer of two-valued neurons."""

# Elements of arrays and lanes have no static type.
# mypy: disable-error-code="no-any-return"

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Floats, all_on, word_count
from ..compiler.jit import aligned_zeros, compiled_methods
from ..compiler.simd import LANES, Lanes, load, load_flags, lowest_bit, popcount, spread, total, where
from .words import bit, set_bit

Singles = NDArray[np.float32]

RESOLUTION = 1e-9


class Neurons(Enum):
    BIPOLAR = auto()  # off is -1, and undecided is 0
    BINARY = auto()  # off is 0, and so is undecided
    SHIFTED = auto()  # binary, with thresholds that make them act as bipolar ones; so undecided is ½


@compiled_methods
class Layer(NamedTuple):
    """A neuron's value is middle + swing × spin, where its spin is +1 if on, 0 if silent and -1 otherwise."""

    width: int
    middle: float
    swing: float
    bound: float  # on |Σ_j W_ij s_j|; 0 stands for integer weights, which are exact
    grid: float  # a field no larger than this is a tie
    bias: Floats  # I - θ
    rough_bias: Singles
    everyone: Bits
    free: Bits  # not clamped
    on: Bits
    undecided: Bits
    silent: Bits  # the same array as `undecided`, or zeros where being off is already no vote
    rising: Bits  # whose field is positive; the weights fill this in
    falling: Bits

    def assign(self, state: Bits, unknown: Bits, clamp: bool) -> None:
        for word in range(len(self.on)):
            self.on[word] = state[word] & ~unknown[word]
            self.undecided[word] = unknown[word]
            self.free[word] = unknown[word] if clamp else self.everyone[word]

    def value(self, neuron: int) -> float:
        return self.middle + self.swing * (2 * bit(self.on, neuron) + bit(self.silent, neuron) - 1)

    def group_values(self, group: int) -> Lanes:
        rest = where(load_flags(self.silent, group), self.middle, self.middle - self.swing)
        return where(load_flags(self.on, group), 1.0, rest)

    def opposes(self, neuron: int, field: float) -> bool:
        """Whether this field would change the neuron."""
        spin = 2 * bit(self.on, neuron) - 1
        return (abs(field) if bit(self.undecided, neuron) else -spin * field) > self.grid

    def turn(self, neuron: int, on: bool) -> float:
        """Decide a neuron, and return its new value."""
        set_bit(self.on, neuron, on)
        set_bit(self.undecided, neuron, False)
        return 1.0 if on else self.middle - self.swing

    def wishes(self, word: int) -> np.uint64:
        """The neurons of one word that want to change."""
        on = self.on[word]
        wanting = self.rising[word] & ~on | self.falling[word] & (on | self.undecided[word])
        return wanting & self.free[word]

    def has_wishes(self) -> bool:
        wanting = np.uint64(0)
        for word in range(len(self.on)):
            wanting |= self.wishes(word)
        return wanting != 0

    def grant_wishes(self) -> int:
        """Change all the neurons that want to at once, and count them."""
        changed = 0
        for word in range(len(self.on)):
            wanting = self.wishes(word)
            self.on[word] = self.on[word] & ~wanting | self.rising[word] & wanting
            self.undecided[word] &= ~wanting
            changed += popcount(wanting)
        return changed

    def first_undecided(self) -> int:
        for word in range(len(self.on)):
            if self.undecided[word]:
                return 64 * word + lowest_bit(self.undecided[word])
        return -1

    def drop_undecided(self) -> None:
        for word in range(len(self.on)):
            self.undecided[word] = 0

    def bias_energy(self) -> float:
        """Σ (θ_i - I_i) s_i"""
        terms = spread(0.0)
        for group in range(2 * len(self.on)):
            terms = terms - load(self.bias, group * LANES) * self.group_values(group)
        return total(terms)


def padded(values: Floats) -> Floats:
    """A number per neuron, with zeros up to a whole word of neurons."""
    result = aligned_zeros(np.float64, 64 * word_count(len(values)))
    result[: len(values)] = values
    return result


def rough(values: Floats) -> Singles:
    """Like `padded`, in float32. Numbers too large for that need only keep their signs."""
    result = aligned_zeros(np.float32, 64 * word_count(len(values)))
    result[: len(values)] = np.clip(values, -1e30, 1e30)
    return result


def _grid(bound: float, bias: Floats) -> float:
    return RESOLUTION * (bound + float(np.abs(bias).max())) if bound else 0.0


def make_layer(thresholds: Floats, bound: float, neurons: Neurons) -> Layer:
    width, bias = len(thresholds), -thresholds
    free, on, undecided, nobody, rising, falling = np.zeros((6, word_count(width)), np.uint64)
    middle, swing = (0.0, 1.0) if neurons is Neurons.BIPOLAR else (0.5, 0.5)
    silent = nobody if neurons is Neurons.BINARY else undecided
    masks = all_on(width), free, on, undecided, silent, rising, falling
    return Layer(width, middle, swing, bound, _grid(bound, bias), padded(bias), rough(bias), *masks)


def with_input(layer: Layer, external_input: Floats) -> Layer:
    """The same neurons, under a constant external input."""
    bias = layer.bias[: layer.width] + external_input
    return layer._replace(grid=_grid(layer.bound, bias), bias=padded(bias), rough_bias=rough(bias))
