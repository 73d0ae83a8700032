"""The end of every run: down to a local minimum of the true weights, whose value is then computed afresh."""

import numpy as np
from numpy.typing import NDArray

from ..compiler.jit import entry, inline
from ..compiler.simd import broadcast, is_set, store, where
from .objective import Objective


@inline
def rounding_error(objective: Objective, row_sums: NDArray[np.float64], i: int) -> float:
    """Of a row's sum. A gain no larger than this may be none, and taking it could go round in circles."""
    terms = objective.starts[i + 1] - objective.starts[i]
    return terms * 2.0**-53 * (row_sums[i] + abs(objective.biases[i]))  # type: ignore[no-any-return]


@entry
def descend(
    objective: Objective,
    row_sums: NDArray[np.float64],
    states: NDArray[np.uint32],
    values: NDArray[np.float64],
    stop: NDArray[np.uint8],
) -> None:
    """Changes a batch's `states` in place, and writes their `values`. Whole weights give exact values."""
    starts, columns, weights, off = objective.starts, objective.columns, objective.weights, objective.off
    flipped = 1
    while flipped:
        flipped = 0
        doubled = broadcast(0.0)
        for i in range(len(states)):
            if is_set(stop):
                return
            bias = objective.biases[i]
            field = broadcast(bias)
            for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                field = field + where(states[columns[k]], weights[k], weights[k] * off)
            flips = where(states[i], field, 0.0 - field) > rounding_error(objective, row_sums, i)
            states[i] ^= flips
            flipped |= flips
            doubled = doubled + (field + bias) * where(states[i], 1.0, off)
        store(values, 0, doubled * 0.5 + objective.offset)


@entry
def descend_first(
    objective: Objective,
    row_sums: NDArray[np.float64],
    states: NDArray[np.uint32],
    fields: NDArray[np.float64],
    stop: NDArray[np.uint8],
) -> None:
    """Takes only the first run down, and copies it over the others. `fields` is room to work in.

    Since only a flip reads a row, this is much the quickest way to one local minimum of a large problem.
    """
    starts, columns, weights, off = objective.starts, objective.columns, objective.weights, objective.off
    for i in range(len(states)):
        states[i] = 0xFFFFFFFF * (states[i] & 1)
    for i in range(len(states)):
        field = objective.biases[i]
        for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            field += weights[k] * (off + (1.0 - off) * (states[columns[k]] & 1))
        fields[i] = field
    flipped = True
    while flipped and not is_set(stop):
        flipped = False
        for i in range(len(states)):
            change = off - 1.0 if states[i] else 1.0 - off
            # These fields gather errors with every flip, so the smallest gains are left to `descend`.
            if -change * fields[i] > 1024 * rounding_error(objective, row_sums, i):
                states[i] ^= 0xFFFFFFFF
                flipped = True
                for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                    fields[columns[k]] += change * weights[k]
