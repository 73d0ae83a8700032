"""A layer of two-valued neurons."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from ..bits import Bits, Floats, all_on, word_count
from .jit import aligned_zeros, compiled_methods
from .lanes import LANES, Lanes, load, load_flags, lowest_bit, popcount, spread, total, where
from .words import bit, set_bit

RESOLUTION = 1e-9


class Neurons(Enum):
    """What an undecided neuron counts as, and an off one."""

    BIPOLAR = "0 and -1"
    BINARY = "0 and 0"
    SHIFTED = "½ and 0: binary neurons whose thresholds make them act as bipolar ones"


@compiled_methods
class Layer(NamedTuple):
    """A neuron's value is middle + swing × spin, where its spin is +1 if on, 0 if silent and -1 otherwise."""

    width: int
    middle: float
    swing: float
    grid: float  # a field no larger than this is a tie
    bias: Floats  # I - θ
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
        """Decide a neuron, and return by how much its value changed."""
        before = self.value(neuron)
        set_bit(self.on, neuron, on)
        set_bit(self.undecided, neuron, False)
        return (1.0 if on else self.middle - self.swing) - before

    def wishes(self, word: int) -> np.uint64:
        """The neurons of one word that want to change."""
        on = self.on[word]
        wanting = self.rising[word] & ~on | self.falling[word] & (on | self.undecided[word])
        return wanting & self.free[word]  # type: ignore[no-any-return]

    def has_wishes(self) -> bool:
        wanting = np.uint64(0)
        for word in range(len(self.on)):
            wanting |= self.wishes(word)
        return wanting != 0  # type: ignore[no-any-return]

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
                return 64 * word + lowest_bit(self.undecided[word])  # type: ignore[no-any-return]
        return -1

    def drop_undecided(self) -> None:
        for word in range(len(self.on)):
            self.undecided[word] = 0

    def bias_energy(self) -> float:
        """Σ (θ_i - I_i) s_i"""
        terms = spread(0.0)
        for group in range(2 * len(self.on)):
            terms = terms - load(self.bias, group * LANES) * self.group_values(group)
        return total(terms)  # type: ignore[no-any-return]


def padded(values: Floats) -> Floats:
    """A number per neuron, with zeros up to a whole word of neurons."""
    result = aligned_zeros(np.float64, 64 * word_count(len(values)))
    result[: len(values)] = values
    return result


def make_layer(bias: Floats, bound: float, neurons: Neurons) -> Layer:
    """A layer fed by weights for which |Σ_j W_ij s_j| ≤ bound; 0 stands for exact, integer weights."""
    width = len(bias)
    free, on, undecided, nobody, rising, falling = np.zeros((6, word_count(width)), np.uint64)
    middle, swing = (0.0, 1.0) if neurons is Neurons.BIPOLAR else (0.5, 0.5)
    grid = RESOLUTION * (bound + float(np.abs(bias).max())) if bound else 0.0
    silent = nobody if neurons is Neurons.BINARY else undecided
    return Layer(
        width, middle, swing, grid, padded(bias), all_on(width), free, on, undecided, silent, rising, falling
    )
