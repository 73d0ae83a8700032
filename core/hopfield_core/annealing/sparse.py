"""Sweeps over sparse rows. A vector holds one variable in all 32 runs, so each row is read once for all."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiler.arrays import aligned_zeros
from ..compiler.jit import entry, inline
from ..compiler.simd import VECTOR_SIZE, Vector, broadcast, is_set, load, popcount, store, where
from .metropolis import Sweeps, fill_thresholds, new_thresholds, next_thresholds, temperature_at
from .objective import Objective
from .rounding import Rounded

# Variables are reordered only within blocks of this many, so that neighbours stay in the cache.
ORDER_BLOCK = 4096
ORDER_STRIDE = 8


class SparseCouplings(NamedTuple):
    order: NDArray[np.uint32]
    starts: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    weights: NDArray[Any]
    bases: NDArray[Any]

    @classmethod
    def of(cls, objective: Objective, rounded: Rounded) -> "SparseCouplings":
        # Rows of one length follow each other, so that the CPU predicts where each ends. The stride parts
        # a grid's neighbours, each of which would have to wait for the flip before it.
        index = np.arange(objective.size)
        order = np.lexsort((index % ORDER_STRIDE, np.diff(objective.starts), index // ORDER_BLOCK))
        starts = objective.starts.view(np.uint64)
        return cls(order.astype(np.uint32), starts, objective.columns, rounded.weights, rounded.bases)

    def batch(self, states: NDArray[np.uint32]) -> "SparseBatch":
        return SparseBatch(self, states)


class SparseBatch:
    """32 runs under way. `sweep` changes `states` in place, and says whether its last pass did."""

    def __init__(self, couplings: SparseCouplings, states: NDArray[np.uint32]) -> None:
        self.states = states
        self._couplings = couplings
        self._masks = aligned_zeros(couplings.bases.dtype.type, len(states), VECTOR_SIZE)
        self._thresholds = new_thresholds(couplings.bases.dtype.type)

    def sweep(self, sweeps: Sweeps) -> bool:
        return _sweep_sparse(self._couplings, self.states, self._masks, self._thresholds, sweeps)


@inline
def _term(couplings: SparseCouplings, masks: NDArray[Any], k: Any) -> Vector:
    return load(masks, np.int64(couplings.columns[k]) * VECTOR_SIZE) & couplings.weights[k]


@inline
def _field(couplings: SparseCouplings, masks: NDArray[Any], i: Any) -> Vector:
    # Unsigned indices spare each read the check for a negative one.
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    k, end = couplings.starts[i], couplings.starts[i + one]
    field = broadcast(couplings.bases[i])
    while k + four <= end:
        field = field + (
            (_term(couplings, masks, k) + _term(couplings, masks, k + one))
            + (_term(couplings, masks, k + two) + _term(couplings, masks, k + three))
        )
        k += four
    while k < end:
        field = field + _term(couplings, masks, k)
        k += one
    return field


@entry
def _sweep_sparse(
    couplings: SparseCouplings,
    states: NDArray[np.uint32],
    masks: NDArray[Any],
    thresholds: NDArray[Any],
    sweeps: Sweeps,
) -> bool:
    """`masks` is room for the states as vectors: all ones where the variable is on, and else zero."""
    zeros = broadcast(masks.dtype.type(0))
    for i in range(len(states)):
        store(masks, i * VECTOR_SIZE, where(states[i], zeros - 1, zeros))
    flipped = 1
    for sweep in range(sweeps.first, sweeps.last):
        temperature = temperature_at(sweeps, sweep)
        random = fill_thresholds(thresholds, sweeps, sweep, temperature)
        flipped = 0
        for turn in range(len(states)):
            if is_set(sweeps.stop):
                return False
            variable = np.uint64(couplings.order[turn])
            mask = load(masks, np.int64(variable) * VECTOR_SIZE)
            cost = (_field(couplings, masks, variable) ^ mask) - mask
            threshold, random = next_thresholds(thresholds, random)
            flips = cost < threshold
            store(masks, np.int64(variable) * VECTOR_SIZE, where(flips, mask ^ -1, mask))
            flipped |= flips
            if len(sweeps.uphill):
                sweeps.uphill[variable] += popcount(flips & (cost > sweeps.error))
        if temperature == 0 and not flipped:
            break
    for i in range(len(states)):
        states[i] = load(masks, i * VECTOR_SIZE) < 0
    return flipped != 0
