"""Sweeps over sparse rows. A vector holds one variable in all 32 runs, so each row is read once for all.

While most variables flip in some run, each field is summed afresh when its turn comes. Once few do, it is
quicker to keep all the fields, and update them at each flip. The sums are exact, so both ways agree.
"""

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
ORDER_STRIDE = 13
LONG_ROW = 32
# Updating a row's fields costs about this many times as much as summing it, and as if it were so much longer.
UPDATE_FACTOR, UPDATE_OVERHEAD = 1.5, 16

NOTHING, MASKS, FIELDS = range(3)


class SparseCouplings(NamedTuple):
    order: NDArray[np.int64]
    """The objective's variable for each row here."""
    starts: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    weights: NDArray[Any]
    bases: NDArray[Any]
    only_weight: int
    """If all the weights are equal, as in a plain graph, they need not be read. Otherwise this is 0."""
    few_active: int
    """Keeping the fields pays once fewer variables than this flip in a sweep."""

    @classmethod
    def of(cls, objective: Objective, rounded: Rounded) -> "SparseCouplings":
        weights, row = rounded.weights, len(rounded.weights) / objective.size
        only_weight = int(weights[0]) if len(weights) and weights.min() == weights.max() else 0
        summing = row / 2 if only_weight else row
        few_active = int(objective.size * summing / (UPDATE_FACTOR * row + UPDATE_OVERHEAD))
        order, starts, columns = np.arange(objective.size), objective.starts, objective.columns
        if row < LONG_ROW:
            order, starts, columns, weights = _reordered(objective, weights)
        return cls(
            order, starts.view(np.uint64), columns, weights, rounded.bases[order], only_weight, few_active
        )

    def batch(self, states: NDArray[np.uint32], runs: int) -> "SparseBatch":
        """It makes all 32 runs, since fewer would take just as long."""
        return SparseBatch(self, states)


def _reordered(objective: Objective, weights: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """An order in which short rows are swept faster, and the starts, columns and weights in that order.

    Rows of one length follow each other, so that the CPU predicts where each ends. The stride parts a
    grid's neighbours, each of which would have to wait for the flip before it.
    """
    index, lengths = np.arange(objective.size), np.diff(objective.starts)
    order = np.lexsort((index % ORDER_STRIDE, lengths, index // ORDER_BLOCK))
    starts, new_index = np.concatenate([[0], lengths[order].cumsum()]), np.empty(len(order), np.uint32)
    new_index[order] = index
    columns, moved = np.empty_like(objective.columns), np.empty_like(weights)
    for first in range(0, len(order), ORDER_BLOCK):
        rows = order[first : first + ORDER_BLOCK]
        begin, end = starts[first], starts[first + len(rows)]
        shifts = objective.starts[rows] - starts[first : first + len(rows)]
        source = np.arange(begin, end) + np.repeat(shifts, lengths[rows])
        columns[begin:end], moved[begin:end] = new_index[objective.columns[source]], weights[source]
    return order, starts, columns, moved


class SparseRuns(NamedTuple):
    """Each has a vector for each variable."""

    masks: NDArray[Any]
    """All ones where the variable is on, and else zero."""
    fields: NDArray[Any]
    up_to_date: NDArray[np.int64]
    """One number: NOTHING, the MASKS, or the FIELDS too."""


class SparseBatch:
    """32 runs under way. `sweep` changes `states` in place, and says whether its last pass did."""

    def __init__(self, couplings: SparseCouplings, states: NDArray[np.uint32]) -> None:
        self.states = states
        self._couplings = couplings
        masks, fields = aligned_zeros(couplings.bases.dtype.type, 2, len(states), VECTOR_SIZE)
        self._runs = SparseRuns(masks, fields, np.zeros(1, np.int64))
        self._thresholds = new_thresholds(couplings.bases.dtype.type)

    def sweep(self, sweeps: Sweeps) -> bool:
        return _sweep_sparse(self._couplings, self.states, self._runs, self._thresholds, sweeps)


@inline
def _place(variable: Any) -> Any:
    return np.int64(variable) * VECTOR_SIZE


@inline
def _term(couplings: SparseCouplings, masks: NDArray[Any], k: Any, weighted: bool) -> Vector:
    mask = load(masks, _place(couplings.columns[k]))
    return mask & couplings.weights[k] if weighted else mask


@inline
def _row_sum(couplings: SparseCouplings, masks: NDArray[Any], i: Any, weighted: bool) -> Vector:
    # Unsigned indices spare each read the check for a negative one.
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    k, end = couplings.starts[i], couplings.starts[i + one]
    # With one sum, each addition would have to wait for the one before.
    a = b = c = d = broadcast(masks.dtype.type(0))
    while k + four <= end:
        a = a + _term(couplings, masks, k, weighted)
        b = b + _term(couplings, masks, k + one, weighted)
        c = c + _term(couplings, masks, k + two, weighted)
        d = d + _term(couplings, masks, k + three, weighted)
        k += four
    while k < end:
        a = a + _term(couplings, masks, k, weighted)
        k += one
    return (a + b) + (c + d)


@inline
def _field(couplings: SparseCouplings, masks: NDArray[Any], i: Any) -> Vector:
    if couplings.only_weight:
        return couplings.bases[i] - _row_sum(couplings, masks, i, False) * couplings.only_weight
    return couplings.bases[i] + _row_sum(couplings, masks, i, True)


@inline
def _spread(couplings: SparseCouplings, fields: NDArray[Any], i: Any, on: Vector, off: Vector) -> None:
    """Updates the neighbours' fields. `on` and `off` are masks of the runs in which i has turned that way."""
    for k in range(couplings.starts[i], couplings.starts[i + np.uint64(1)]):
        place, weight = _place(couplings.columns[k]), couplings.weights[k]
        store(fields, place, load(fields, place) + ((on & weight) - (off & weight)))


@inline
def _pass(
    couplings: SparseCouplings,
    runs: SparseRuns,
    thresholds: NDArray[Any],
    sweeps: Sweeps,
    random: Any,
    keeps_fields: bool,
) -> int:
    """Returns how many variables flipped in any run."""
    masks, active = runs.masks, 0
    for turn in range(len(masks)):
        if is_set(sweeps.stop):
            break
        i = np.uint64(turn)
        mask = load(masks, _place(i))
        field = load(runs.fields, _place(i)) if keeps_fields else _field(couplings, masks, i)
        cost = (field ^ mask) - mask
        threshold, random = next_thresholds(thresholds, random)
        flips = cost < threshold
        after = where(flips, mask ^ -1, mask)
        store(masks, _place(i), after)
        active += flips != 0
        if keeps_fields and flips:
            _spread(couplings, runs.fields, i, after & (mask ^ -1), mask & (after ^ -1))
        if len(sweeps.uphill):
            sweeps.uphill[couplings.order[i]] += popcount(flips & (cost > sweeps.error))
    return active


@entry
def _sweep_sparse(
    couplings: SparseCouplings,
    states: NDArray[np.uint32],
    runs: SparseRuns,
    thresholds: NDArray[Any],
    sweeps: Sweeps,
) -> bool:
    size, zeros = len(states), broadcast(runs.masks.dtype.type(0))
    if runs.up_to_date[0] == NOTHING:
        for i in range(size):
            store(runs.masks, _place(i), where(states[couplings.order[i]], zeros - 1, zeros))
        runs.up_to_date[0] = MASKS
    active = size
    for sweep in range(sweeps.first, sweeps.last):
        temperature = temperature_at(sweeps, sweep)
        random = fill_thresholds(thresholds, sweeps, sweep, temperature)
        if runs.up_to_date[0] == FIELDS:
            active = _pass(couplings, runs, thresholds, sweeps, random, True)
        else:
            active = _pass(couplings, runs, thresholds, sweeps, random, False)
        if is_set(sweeps.stop) or (temperature == 0 and not active):
            break
        if active > 1.25 * couplings.few_active:
            runs.up_to_date[0] = MASKS
        elif active < couplings.few_active and runs.up_to_date[0] != FIELDS:
            for i in range(size):
                store(runs.fields, _place(i), _field(couplings, runs.masks, np.uint64(i)))
            runs.up_to_date[0] = FIELDS
    for i in range(size):
        states[couplings.order[i]] = load(runs.masks, _place(i)) < 0
    return active > 0
