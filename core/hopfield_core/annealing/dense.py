"""Sweeps over a full matrix. Each run keeps its fields up to date, so only a flip reads a row."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiler.arrays import aligned_zeros
from ..compiler.jit import entry, inline
from ..compiler.simd import (
    VECTOR_SIZE,
    Vector,
    broadcast,
    element,
    first_flags,
    is_set,
    load,
    lowest_bit,
    store,
    tile_count,
    where,
)
from .metropolis import Sweeps, fill_thresholds, new_thresholds, next_thresholds, temperature_at
from .objective import Objective
from .rounding import Rounded


class DenseCouplings(NamedTuple):
    """Rows are padded with zeros to whole tiles of 32 variables."""

    matrix: NDArray[Any]
    bases: NDArray[Any]

    @staticmethod
    def suits(objective: Objective, rounded: Rounded) -> bool:
        """Whether this form is the faster, when about one offer in seven is taken."""
        row_length = len(objective.weights) / objective.size
        return rounded.bases.itemsize in (2, 4) and row_length > 100 + objective.size / 5

    @classmethod
    def of(cls, objective: Objective, rounded: Rounded) -> "DenseCouplings":
        size, starts = objective.size, objective.starts
        matrix = aligned_zeros(rounded.bases.dtype.type, size, tile_count(size) * VECTOR_SIZE)
        for row, begin, end in zip(matrix, starts, starts[1:], strict=False):
            row[objective.columns[begin:end]] = rounded.weights[begin:end]
        return cls(matrix, rounded.bases)

    def batch(self, states: NDArray[np.uint32], runs: int) -> "DenseBatch":
        return DenseBatch(self, states, runs)


class DenseBatch:
    """Up to 32 runs under way. `sweep` changes `states` in place, and says whether its last pass did."""

    def __init__(self, couplings: DenseCouplings, states: NDArray[np.uint32], runs: int) -> None:
        self.states = states
        self._matrix = matrix = couplings.matrix
        self._thresholds = new_thresholds(matrix.dtype.type)
        self._fields = aligned_zeros(matrix.dtype.type, runs, matrix.shape[1])
        self._fields[:, : len(states)] = couplings.bases
        self._tiles = np.zeros((tile_count(len(states)), runs), np.int64)
        _turn_on(matrix, states, self._tiles, self._fields)

    def sweep(self, sweeps: Sweeps) -> bool:
        return _sweep_dense(self._matrix, self.states, self._tiles, self._fields, self._thresholds, sweeps)


@inline
def _signed(vector: Vector, negate: int) -> Vector:
    return (vector ^ -negate) + negate


@inline
def _add_row(matrix: NDArray[Any], i: int, fields: NDArray[Any], run: int, subtract: int) -> None:
    width = matrix.shape[1]
    for k in range(0, width, VECTOR_SIZE):
        change = _signed(load(matrix, i * width + k), subtract)
        store(fields, run * width + k, load(fields, run * width + k) + change)


@entry
def _turn_on(
    matrix: NDArray[Any], states: NDArray[np.uint32], tiles: NDArray[np.int64], fields: NDArray[Any]
) -> None:
    """`tiles[t, run]` has a bit for each variable of tile t. Both it and `fields` start with all off."""
    for tile in range(len(tiles)):
        for run in range(len(fields)):
            for i in range(tile * VECTOR_SIZE, min(len(states), (tile + 1) * VECTOR_SIZE)):
                if states[i] >> run & 1:
                    tiles[tile, run] |= 1 << i % VECTOR_SIZE
                    _add_row(matrix, i, fields, run, 0)


@entry
def _sweep_dense(
    matrix: NDArray[Any],
    states: NDArray[np.uint32],
    tiles: NDArray[np.int64],
    fields: NDArray[Any],
    thresholds: NDArray[Any],
    sweeps: Sweeps,
) -> bool:
    zeros = broadcast(matrix.dtype.type(0))
    flipped = True
    for sweep in range(sweeps.first, sweeps.last):
        temperature = temperature_at(sweeps, sweep)
        random = fill_thresholds(thresholds, sweeps, sweep, temperature)
        flipped = False
        # All the runs pass through a tile while its rows are in the cache.
        for tile in range(len(tiles)):
            if is_set(sweeps.stop):
                return False
            first = tile * VECTOR_SIZE
            for run in range(len(fields)):
                threshold, random = next_thresholds(thresholds, random)
                waiting, on = first_flags(len(states) - first), tiles[tile, run]
                # The tile's own fields are also kept here, so the next flip need not wait for a whole row.
                field = load(fields, run * matrix.shape[1] + first)
                while waiting:
                    cost = where(on, zeros - field, field)
                    flips = waiting & (cost < threshold)
                    if not flips:
                        break
                    place = lowest_bit(flips)
                    i, was_on = first + place, on >> place & 1
                    field = field + _signed(load(matrix, i * matrix.shape[1] + first), was_on)
                    _add_row(matrix, i, fields, run, was_on)
                    on ^= 1 << place
                    states[i] ^= 1 << run
                    waiting &= -2 << place
                    flipped = True
                    if len(sweeps.uphill):
                        sweeps.uphill[i] += element(cost, place) > sweeps.error
                tiles[tile, run] = on
        if temperature == 0 and not flipped:
            break
    return flipped
