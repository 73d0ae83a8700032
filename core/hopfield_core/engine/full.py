"""Weights held as a full matrix.

The weights are rounded in their last bits so that every sum of them is exact. Fields can then follow the
state flip by flip, starting from those of the nearest stored pattern, and still depend on nothing but the
present state. For the same reason BLAS gives the same bits for them on every CPU.
"""

# Elements of arrays and lanes have no static type.
# mypy: disable-error-code="no-any-return"

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..bits import Bits, Floats, blocks, neuron_values, word_count
from ..compiler.jit import aligned_zeros, compiled_methods, inline
from ..compiler.simd import LANES, first_lanes, load, lowest_bit, spread, store, store_flags, total
from .batch import Batch, Flag
from .layer import Layer
from .nearest import INDEX_MASK

_LEAST_LANDMARKS = 64  # beyond these, they take no more room than the matrix


@inline
def _add_rows(fields: Floats, outgoing: Floats, first: int, flags: int, factors: Floats) -> None:
    """Add the flagged ones of 32 rows, with a word of fields in registers at a time."""
    for start in range(0, len(fields), 2 * LANES):
        low, high, rows = load(fields, start), load(fields, start + LANES), flags
        while rows:
            row = lowest_bit(rows)
            place = (first + row) * len(fields) + start
            low = low + load(outgoing, place) * factors[row]
            high = high + load(outgoing, place + LANES) * factors[row]
            rows &= rows - 1
        store(fields, start, low)
        store(fields, start + LANES, high)


@compiled_methods
class Full(NamedTuple):
    outgoing: Floats  # Wᵀ: a row for each source neuron
    landmarks: Floats  # for each of the first few patterns x: x, then W x

    changes: Floats  # of 32 source neurons
    held: Floats  # the source state s
    inflows: Floats  # W s

    def expect(self, layer: Layer, batch: Batch, run: int) -> None:
        nearest = batch.rankings[run, 0] & INDEX_MASK
        if nearest < len(self.landmarks):
            landmark, split = self.landmarks[nearest], len(self.held)
            for start in range(0, split, LANES):
                store(self.held, start, load(landmark, start))
            for start in range(0, len(self.inflows), LANES):
                store(self.inflows, start, load(landmark, split + start))

    def read(self, source: Layer) -> None:
        for start in range(0, source.width, LANES):
            values, held = source.group_values(start // LANES), load(self.held, start)
            changed = ~(values == held) & first_lanes(source.width - start)
            if changed:
                store(self.held, start, values)
                store(self.changes, 0, values - held)
                _add_rows(self.inflows, self.outgoing, start, changed, self.changes)

    def read_values(self, values: Floats) -> None:
        for neuron in range(len(self.inflows)):
            self.inflows[neuron] = 0.0
        for start in range(0, len(values), LANES):
            _add_rows(self.inflows, self.outgoing, start, first_lanes(len(values) - start), values[start:])

    def shift(self, source: Layer, neuron: int, change: float) -> None:
        self.held[neuron] += change
        for start in range(0, len(self.inflows), LANES):
            row = load(self.outgoing, neuron * len(self.inflows) + start)
            store(self.inflows, start, load(self.inflows, start) + row * change)

    def mark_signs(self, target: Layer, stop: Flag) -> bool:
        for group in range(len(self.inflows) // LANES):
            fields = load(self.inflows, group * LANES) + load(target.bias, group * LANES)
            store_flags(target.rising, group, fields > target.grid)
            store_flags(target.falling, group, fields < -target.grid)
        return False

    def inflow(self, neuron: int, value: float) -> float:
        return self.inflows[neuron]

    def is_content(self, target: Layer, neuron: int) -> bool:
        field = self.inflows[neuron] + target.bias[neuron]
        return field * (self.held[neuron] - target.middle) > 0

    def coupling_energy(self, target: Layer) -> float:
        terms = spread(0.0)
        for group in range(len(self.inflows) // LANES):
            terms = terms - load(self.inflows, group * LANES) * target.group_values(group)
        return 0.5 * total(terms)


def summable(matrix: Floats) -> Floats:
    """Round each row to 51 bits of its absolute sum, so that its products with ±1, ±2 and ±½ add exactly."""
    exponents = np.frexp(np.abs(matrix).sum(axis=1, keepdims=True))[1]
    unit = np.ldexp(1.0, np.maximum(exponents - 51, -1074))
    rounded: Floats = matrix / unit
    np.rint(rounded, out=rounded)
    rounded *= unit
    return rounded


def make_landmarks(outgoing: Floats, states: Bits, binary: bool) -> Floats:
    width, targets = outgoing.shape
    sources = 64 * word_count(width)
    landmarks = aligned_zeros(np.float64, len(states), sources + targets)
    for rows in blocks(len(states), width):
        landmarks[rows, :width] = values = neuron_values(states[rows], width, binary)
        landmarks[rows, sources:] = values @ outgoing
    return landmarks


def prepare_full(matrix: Floats, patterns: Bits, binary: bool) -> Callable[[], Full]:
    """Lay the matrix out once; each call of the result adds scratch arrays for one thread."""
    width = matrix.shape[1]
    targets, sources = (64 * word_count(size) for size in matrix.shape)
    outgoing = aligned_zeros(np.float64, width, targets)
    for rows in blocks(*matrix.shape):
        outgoing[:, rows] = summable(matrix[rows]).T
    count = min(len(patterns), max(matrix.size // (sources + targets), _LEAST_LANDMARKS))
    landmarks = make_landmarks(outgoing, patterns[:count], binary)
    return lambda: Full(
        outgoing,
        landmarks,
        aligned_zeros(np.float64, LANES),
        aligned_zeros(np.float64, sources),
        aligned_zeros(np.float64, targets),
    )
