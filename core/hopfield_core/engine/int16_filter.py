"""Finds the signs of most fields of factored weights in 16-bit arithmetic, which is much faster.

The fields are Yᵀc plus a term of each neuron's own. The coefficients c are rounded towards zero to whole
*steps* of a unit so small that their sums just fit 16 bits, and those sums are looked up four patterns at a
time. An estimate is wrong by at most the *error bound*: all that rounding took off c, plus all that c has
changed since. So an estimate that is larger than the bound has the true field's sign.

One neuron at a time, a few flips make that bound useless. Then c is rounded again after each flip, and
`proves_stable` adds up the steps of the one neuron whose turn it is.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Floats, word_count
from ..compiler.arrays import aligned_zeros
from ..compiler.jit import compiled_methods, inline
from ..compiler.simd import (
    VECTOR_SIZE,
    Vector,
    as_table,
    broadcast,
    convert,
    load,
    load_flags,
    look_up,
    magnitude,
    signed,
    store,
    store_flags,
    total,
    where,
)
from .layer import Floats32, Layer
from .words import bit

Ints16 = NDArray[np.int16]

_ELEMENTS_WITH_BIT = (0xAAAAAAAA, 0xCCCCCCCC, 0xF0F0F0F0, 0xFF00FF00)
_MOST_STEPS = 32760
_SCALE, _ROOM = range(2)


@inline
def _absolute_sum(coefficients: Floats) -> float:
    sizes = broadcast(0.0)
    for start in range(0, len(coefficients), VECTOR_SIZE):
        sizes = sizes + magnitude(load(coefficients, start))
    return float(max(total(sizes), 1e-20))


@compiled_methods
class Int16Filter(NamedTuple):
    digits: Ints16  # (groups of neurons, sixteens of patterns, 32): each neuron's bits in those patterns
    diagonal: Floats32
    rounding: float  # a bound on float32's error in the diagonal's term

    steps: Ints16
    tables: Ints16  # for each four patterns, the 16 sums ± step ± step ± step ± step
    margins: Floats32  # each estimate times its neuron's spin, as of `mark`
    error_bound: Floats  # one number, in an array so that kernels can change it
    scaling: Floats  # for `proves_stable`: steps for each 1.0, and how far c may move before they overflow
    are_steps_stale: NDArray[np.bool_]  # one flag

    def round_to_steps(self, coefficients: Floats) -> tuple[float, float]:
        """Fill in `steps`. Returns the unit, and the sum of what the rounding took off."""
        size, cuts = _absolute_sum(coefficients), broadcast(0.0)
        unit, scale = size * (1 / _MOST_STEPS), _MOST_STEPS / size
        for start in range(0, len(coefficients), VECTOR_SIZE):
            steps = convert(load(coefficients, start) * scale, np.int16)
            store(self.steps, start, steps)
            cuts = cuts + magnitude(load(coefficients, start) - convert(steps, np.float64) * unit)
        return unit, total(cuts)

    def note_change(self, largest: float) -> None:
        """The coefficients have changed, by at most this much in all."""
        # The extra 0.1% covers rounding.
        self.error_bound[0] += 1.001 * largest
        self.scaling[_ROOM] -= 1.001 * largest
        self.are_steps_stale[0] = True

    def refresh_steps(self, coefficients: Floats) -> None:
        """The unit leaves room for the coefficients to grow, so that most calls can keep it."""
        if self.scaling[_ROOM] < 0:
            size = _absolute_sum(coefficients)
            self.scaling[_ROOM], self.scaling[_SCALE] = size, _MOST_STEPS / (2 * size)
        for start in range(0, len(coefficients), VECTOR_SIZE):
            store(self.steps, start, convert(load(coefficients, start) * self.scaling[_SCALE], np.int16))
        self.are_steps_stale[0] = False

    def proves_stable(
        self, coefficients: Floats, columns: NDArray[np.uint32], layer: Layer, neuron: int
    ) -> bool:
        """Whether a neuron's field surely agrees with its state. `columns` has its bits in the patterns."""
        if self.margins[neuron] > self.error_bound[0]:
            return True
        if self.are_steps_stale[0]:
            self.refresh_steps(coefficients)
        tiles, sums = columns.shape[1], broadcast(np.int16(0))
        for tile in range(tiles):
            steps = load(self.steps, tile * VECTOR_SIZE)
            sums = sums + signed(load_flags(columns, neuron * tiles + tile), steps)
        spin = 2 * bit(layer.on, neuron) - 1
        own = layer.bias[neuron] - self.diagonal[neuron] * layer.value(neuron)
        # Rounding took less than one step off each coefficient.
        least_steps = spin * total(sums) - len(coefficients) - 1
        return bool(least_steps > (self.rounding + 2 * layer.resolution - spin * own) * self.scaling[_SCALE])

    def fill_tables(self) -> None:
        for table in range(len(self.tables)):
            sums = broadcast(np.int16(0))
            for place in range(4):
                step = self.steps[4 * table + place]
                sums = where(_ELEMENTS_WITH_BIT[place], sums + step, sums - step)
            store(self.tables, table * VECTOR_SIZE, as_table(sums))

    def sum_steps(self, group: int) -> Vector:
        """Yᵀ steps for 32 neurons."""
        sixteens = self.digits.shape[1]
        sums = broadcast(np.int16(0))
        for sixteen in range(sixteens):
            digits = load(self.digits, (group * sixteens + sixteen) * VECTOR_SIZE)
            start = 4 * sixteen * VECTOR_SIZE
            low = look_up(load(self.tables, start), digits, 0)
            low = low + look_up(load(self.tables, start + VECTOR_SIZE), digits, 1)
            high = look_up(load(self.tables, start + 2 * VECTOR_SIZE), digits, 2)
            high = high + look_up(load(self.tables, start + 3 * VECTOR_SIZE), digits, 3)
            sums = sums + (low + high)
        return sums

    def mark(self, coefficients: Floats, layer: Layer) -> bool:
        """Fill in the signs that the estimates prove, and say whether any free neuron's is unproven."""
        unit, cut = self.round_to_steps(coefficients)
        self.scaling[_ROOM], self.are_steps_stale[0] = -1.0, True
        self.fill_tables()
        # The extra unit covers the rounding of float32.
        self.error_bound[0] = error_bound = cut + unit + self.rounding + 2 * layer.resolution
        blank, off = np.float32(layer.middle), np.float32(layer.middle - layer.swing)
        unproven = 0
        for group in range(len(self.digits)):
            start = group * VECTOR_SIZE
            on = load_flags(layer.on, group)
            values = where(on, 1.0, where(load_flags(layer.ignored, group), blank, off))
            own = load(layer.bias_float32, start) - load(self.diagonal, start) * values
            estimates = convert(self.sum_steps(group), np.float32) * unit + own
            positive, negative = estimates > error_bound, estimates < -error_bound
            store_flags(layer.positive, group, positive)
            store_flags(layer.negative, group, negative)
            unproven |= load_flags(layer.free, group) & ~(positive | negative)
            store(self.margins, start, where(on, estimates, 0.0 - estimates))
        return unproven != 0


def tile_digits(columns: NDArray[np.uint32], patterns: int) -> Ints16:
    """`Int16Filter.digits`, from a row of bits for each neuron."""
    width, sixteens = len(columns), (patterns + 15) // 16
    rows = np.zeros((64 * word_count(width), sixteens), np.int16)
    rows[:width] = columns.view(np.int16)[:, :sixteens]
    digits = aligned_zeros(np.int16, len(rows) // VECTOR_SIZE, sixteens, VECTOR_SIZE)
    digits[:] = rows.reshape(-1, VECTOR_SIZE, sixteens).transpose(0, 2, 1)
    return digits


def make_filter(digits: Ints16, diagonal: Floats32) -> Int16Filter:
    groups, sixteens, _ = digits.shape
    return Int16Filter(
        digits,
        diagonal,
        rounding=1e-6 * float(np.abs(diagonal).max()),
        steps=aligned_zeros(np.int16, 16 * sixteens + VECTOR_SIZE),
        tables=aligned_zeros(np.int16, 4 * sixteens, VECTOR_SIZE),
        margins=aligned_zeros(np.float32, groups * VECTOR_SIZE),
        error_bound=np.zeros(1),
        scaling=np.zeros(2),
        are_steps_stale=np.ones(1, np.bool_),
    )
