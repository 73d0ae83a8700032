"""The function to minimise, as sparse rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiler.arrays import kernel_array
from ..compiler.jit import entry


class Objective(NamedTuple):
    """offset + Σᵢ biasᵢ xᵢ + Σᵢ<ⱼ weightᵢⱼ xᵢ xⱼ, where each x is `off` or 1.

    Row i is `columns` and `weights` from starts[i] to starts[i + 1]. Each coupling is in both of its rows.
    """

    starts: NDArray[np.int64]
    columns: NDArray[np.uint32]
    weights: NDArray[np.float64]
    biases: NDArray[np.float64]
    offset: float
    off: float
    """0 or -1."""

    @property
    def size(self) -> int:
        return len(self.biases)


def from_terms(
    size: int,
    first: NDArray[np.uint32],
    second: NDArray[np.uint32],
    weights: NDArray[np.float64],
    *,
    offset: float,
    binary: bool,
) -> Objective:
    """offset + Σ weight · x[first] · x[second]. Repeats add up, and a term with first = second is a bias."""
    first, second = kernel_array(first, np.uint32), kernel_array(second, np.uint32)
    rows = Objective(
        starts=np.zeros(size + 1, np.int64),
        columns=np.empty(2 * len(weights), np.uint32),
        weights=np.empty(2 * len(weights)),
        biases=np.zeros(size),
        offset=float(offset),
        off=0.0 if binary else -1.0,
    )
    places = np.empty(size, np.int64)
    _sort_into_rows(first, second, kernel_array(weights, np.float64), rows, places)
    entries = _add_repeats(rows, places)
    return rows._replace(columns=rows.columns[:entries], weights=rows.weights[:entries])


@entry
def _sort_into_rows(
    first: NDArray[np.uint32],
    second: NDArray[np.uint32],
    weights: NDArray[np.float64],
    rows: Objective,
    places: NDArray[np.int64],
) -> None:
    for term in range(len(weights)):
        if first[term] != second[term]:
            rows.starts[first[term] + 1] += 1
            rows.starts[second[term] + 1] += 1
    for i in range(len(places)):
        places[i] = rows.starts[i]
        rows.starts[i + 1] += rows.starts[i]
    for term in range(len(weights)):
        i, j = first[term], second[term]
        if i == j:
            rows.biases[i] += weights[term]
            continue
        rows.columns[places[i]], rows.weights[places[i]] = j, weights[term]
        rows.columns[places[j]], rows.weights[places[j]] = i, weights[term]
        places[i] += 1
        places[j] += 1


@entry
def _add_repeats(rows: Objective, places: NDArray[np.int64]) -> int:
    """Merges the entries of each row that share a column, drops zeros, and returns how many are left.

    Both rows of a coupling add its repeats in the same order, so their sums are equal to the last bit.
    """
    starts, columns, weights = rows.starts, rows.columns, rows.weights
    for i in range(len(places)):
        places[i] = -1
    kept = 0
    for i in range(len(places)):
        begin, end = starts[i], starts[i + 1]
        for k in range(begin, end):
            if places[columns[k]] < begin:
                places[columns[k]] = k
            else:
                weights[places[columns[k]]] += weights[k]
                weights[k] = 0.0
        starts[i] = kept
        for k in range(begin, end):
            if weights[k] != 0.0:
                columns[kept], weights[kept] = columns[k], weights[k]
                kept += 1
    starts[len(places)] = kept
    return kept
