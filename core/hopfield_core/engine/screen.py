"""The signs of the fields of factored weights, in 16-bit arithmetic wherever that proves them.

The fields are Yᵀc plus a term of each neuron's own. The coefficients c are cut down to whole *steps* of a
unit so small that their sums just fit 16 bits, and those sums are looked up four patterns at a time. No field
is farther from its estimate than the *slack*: all that was cut off, and all that c has changed since.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Floats, word_count
from ..compiler.jit import aligned_zeros, compiled_methods
from ..compiler.simd import (
    LANES,
    Lanes,
    convert,
    load,
    load_flags,
    look_up,
    magnitude,
    spread,
    store,
    store_flags,
    total,
    where,
)
from .layer import Layer, Singles

Shorts = NDArray[np.int16]

_LANES_WITH_BIT = (0xAAAAAAAA, 0xCCCCCCCC, 0xF0F0F0F0, 0xFF00FF00)


@compiled_methods
class Screen(NamedTuple):
    digits: Shorts  # (groups of neurons, sixteens of patterns, 32): each neuron's bits in those patterns
    diagonal: Singles
    rounding: float  # a bound on float32's error in the diagonal's term

    steps: Shorts
    tables: Shorts  # for each four patterns, the 16 sums ± step ± step ± step ± step
    margins: Singles  # each estimate times its neuron's spin, as of `mark`
    slack: Floats  # one number

    def cut_steps(self, coefficients: Floats) -> tuple[float, float]:
        """Returns the unit, and the sum of what was cut off."""
        sizes = cuts = spread(0.0)
        for start in range(0, len(coefficients), LANES):
            sizes = sizes + magnitude(load(coefficients, start))
        size = max(total(sizes), 1e-20)
        unit, scale = size * (1 / 32760), 32760 / size
        for start in range(0, len(coefficients), LANES):
            steps = convert(load(coefficients, start) * scale, np.int16)
            store(self.steps, start, steps)
            cuts = cuts + magnitude(load(coefficients, start) - convert(steps, np.float64) * unit)
        return unit, total(cuts)

    def fill_tables(self) -> None:
        for table in range(len(self.tables)):
            sums = spread(np.int16(0))
            for place in range(4):
                step = self.steps[4 * table + place]
                sums = where(_LANES_WITH_BIT[place], sums + step, sums - step)
            store(self.tables, table * LANES, sums)

    def sum_steps(self, group: int) -> Lanes:
        """Yᵀ steps for 32 neurons."""
        sixteens = self.digits.shape[1]
        sums = spread(np.int16(0))
        for sixteen in range(sixteens):
            digits, start = load(self.digits, (group * sixteens + sixteen) * LANES), 4 * sixteen * LANES
            low = look_up(load(self.tables, start), digits)
            low = low + look_up(load(self.tables, start + LANES), digits >> 4)
            high = look_up(load(self.tables, start + 2 * LANES), digits >> 8)
            high = high + look_up(load(self.tables, start + 3 * LANES), digits >> 12)
            sums = sums + (low + high)
        return sums

    def mark(self, coefficients: Floats, layer: Layer) -> bool:
        """Fill in the signs that the estimates prove, and say whether any free neuron is left in doubt."""
        unit, cut = self.cut_steps(coefficients)
        self.fill_tables()
        self.slack[0] = slack = cut + unit + self.rounding + 2 * layer.grid  # a unit covers other rounding
        blank, off = np.float32(layer.middle), np.float32(layer.middle - layer.swing)
        doubts = 0
        for group in range(len(self.digits)):
            start = group * LANES
            on = load_flags(layer.on, group)
            values = where(on, 1.0, where(load_flags(layer.silent, group), blank, off))
            own = load(layer.rough_bias, start) - load(self.diagonal, start) * values
            estimates = convert(self.sum_steps(group), np.float32) * unit + own
            rising, falling = estimates > slack, estimates < -slack
            store_flags(layer.rising, group, rising)
            store_flags(layer.falling, group, falling)
            doubts |= load_flags(layer.free, group) & ~(rising | falling)
            store(self.margins, start, where(on, estimates, 0.0 - estimates))
        return doubts != 0


def tile_digits(columns: NDArray[np.uint32], patterns: int) -> Shorts:
    """`Screen.digits`, from a row of bits for each neuron."""
    width, sixteens = len(columns), (patterns + 15) // 16
    rows = np.zeros((64 * word_count(width), sixteens), np.int16)
    rows[:width] = columns.view(np.int16)[:, :sixteens]
    digits = aligned_zeros(np.int16, len(rows) // LANES, sixteens, LANES)
    digits[:] = rows.reshape(-1, LANES, sixteens).transpose(0, 2, 1)
    return digits


def make_screen(digits: Shorts, diagonal: Singles) -> Screen:
    groups, sixteens, _ = digits.shape
    return Screen(
        digits,
        diagonal,
        rounding=1e-6 * float(np.abs(diagonal).max()),
        steps=aligned_zeros(np.int16, 16 * sixteens + LANES),
        tables=aligned_zeros(np.int16, 4 * sixteens, LANES),
        margins=aligned_zeros(np.float32, groups * LANES),
        slack=np.zeros(1),
    )
