"""Weights held as a full matrix.

The weights are rounded in their last bits so that every sum of them is exact, whatever its order. A run can
therefore start from the fields of the nearest stored pattern and add one row for each flip, and still get
the bits that computing them afresh would give. For the same reason BLAS gives the same sums on every CPU.
"""

# Elements of arrays and vectors have no static type.
# mypy: disable-error-code="no-any-return"

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..bits import Bits, Floats, blocks, neuron_values, word_count
from ..compiler.arrays import aligned_zeros
from ..compiler.jit import compiled_methods, inline
from ..compiler.simd import VECTOR_SIZE, broadcast, first_flags, load, lowest_bit, store, store_flags, total
from .inputs import ProbeBatch, StopFlag
from .layer import Layer
from .nearest import INDEX_MASK

_MIN_START_ROWS = 64  # more are kept only while they take less room than the matrix


@inline
def _add_rows(fields: Floats, outgoing: Floats, first: int, flags: int, factors: Floats) -> None:
    """Add those of the 32 rows from `first` on that are flagged. 64 fields stay in registers at a time."""
    for start in range(0, len(fields), 2 * VECTOR_SIZE):
        low, high, rows = load(fields, start), load(fields, start + VECTOR_SIZE), flags
        while rows:
            row = lowest_bit(rows)
            place = (first + row) * len(fields) + start
            low = low + load(outgoing, place) * factors[row]
            high = high + load(outgoing, place + VECTOR_SIZE) * factors[row]
            rows &= rows - 1
        store(fields, start, low)
        store(fields, start + VECTOR_SIZE, high)


@compiled_methods
class FullWeights(NamedTuple):
    outgoing: Floats  # Wᵀ: a row for each source neuron
    start_fields: Floats  # for each of the first few patterns x: x, then W x

    changes: Floats  # scratch: how 32 source neurons have changed
    state: Floats  # the source state s
    sums: Floats  # W s

    def prepare_run(self, layer: Layer, batch: ProbeBatch, run: int, is_stochastic: bool) -> None:
        nearest = batch.rankings[run, 0] & INDEX_MASK
        if nearest < len(self.start_fields):
            start_row, split = self.start_fields[nearest], len(self.state)
            for start in range(0, split, VECTOR_SIZE):
                store(self.state, start, load(start_row, start))
            for start in range(0, len(self.sums), VECTOR_SIZE):
                store(self.sums, start, load(start_row, split + start))

    def set_state(self, source: Layer) -> None:
        for start in range(0, source.width, VECTOR_SIZE):
            values, state = source.group_values(start // VECTOR_SIZE), load(self.state, start)
            changed = ~(values == state) & first_flags(source.width - start)
            if changed:
                store(self.state, start, values)
                store(self.changes, 0, values - state)
                _add_rows(self.sums, self.outgoing, start, changed, self.changes)

    def set_values(self, values: Floats) -> None:
        for neuron in range(len(self.sums)):
            self.sums[neuron] = 0.0
        for start in range(0, len(values), VECTOR_SIZE):
            _add_rows(self.sums, self.outgoing, start, first_flags(len(values) - start), values[start:])

    def update_neuron(self, source: Layer, neuron: int, change: float) -> None:
        self.state[neuron] += change
        for start in range(0, len(self.sums), VECTOR_SIZE):
            row = load(self.outgoing, neuron * len(self.sums) + start)
            store(self.sums, start, load(self.sums, start) + row * change)

    def mark_signs(self, target: Layer, stop: StopFlag) -> bool:
        for group in range(len(self.sums) // VECTOR_SIZE):
            fields = load(self.sums, group * VECTOR_SIZE) + load(target.bias, group * VECTOR_SIZE)
            store_flags(target.positive, group, fields > target.resolution)
            store_flags(target.negative, group, fields < -target.resolution)
        return False

    def weighted_sum(self, neuron: int, value: float) -> float:
        return self.sums[neuron]

    def is_stable(self, target: Layer, neuron: int) -> bool:
        field = self.sums[neuron] + target.bias[neuron]
        return field * (self.state[neuron] - target.middle) > 0

    def coupling_energy(self, target: Layer) -> float:
        terms = broadcast(0.0)
        for group in range(len(self.sums) // VECTOR_SIZE):
            terms = terms - load(self.sums, group * VECTOR_SIZE) * target.group_values(group)
        return 0.5 * total(terms)


def summable(matrix: Floats) -> Floats:
    """Round each row to 51 bits of its absolute sum, so that its products with ±1, ±2 and ±½ add exactly."""
    exponents = np.frexp(np.abs(matrix).sum(axis=1, keepdims=True))[1]
    unit = np.ldexp(1.0, np.maximum(exponents - 51, -1074))
    rounded: Floats = matrix / unit
    np.rint(rounded, out=rounded)
    rounded *= unit
    return rounded


def make_start_fields(outgoing: Floats, states: Bits, binary: bool) -> Floats:
    width, targets = outgoing.shape
    sources = 64 * word_count(width)
    start_fields = aligned_zeros(np.float64, len(states), sources + targets)
    for rows in blocks(len(states), width):
        start_fields[rows, :width] = values = neuron_values(states[rows], width, binary)
        start_fields[rows, sources:] = values @ outgoing
    return start_fields


def prepare_full(matrix: Floats, patterns: Bits, binary: bool) -> Callable[[], FullWeights]:
    """Lay the matrix out once; each call of the result adds scratch arrays for one thread."""
    width = matrix.shape[1]
    targets, sources = (64 * word_count(size) for size in matrix.shape)
    outgoing = aligned_zeros(np.float64, width, targets)
    for rows in blocks(*matrix.shape):
        outgoing[:, rows] = summable(matrix[rows]).T
    count = min(len(patterns), max(matrix.size // (sources + targets), _MIN_START_ROWS))
    start_fields = make_start_fields(outgoing, patterns[:count], binary)
    return lambda: FullWeights(
        outgoing,
        start_fields,
        aligned_zeros(np.float64, VECTOR_SIZE),
        aligned_zeros(np.float64, sources),
        aligned_zeros(np.float64, targets),
    )
