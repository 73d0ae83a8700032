"""The orders in which neurons are visited one at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Floats, Indices
from ..compiler.arrays import aligned_zeros
from ..compiler.jit import compiled_methods, inline, kernel
from ..compiler.simd import VECTOR_SIZE, broadcast, load, non_negative, store, where
from .words import GOLDEN, mix

Order = NDArray[np.int32]

UPDATES = ("sync", "sequential", "random", "strongest")
SYNC, RANDOM, STRONGEST = map(UPDATES.index, ("sync", "random", "strongest"))

_BLOCK = 256  # up to this many entries, comparing each with every other is faster than merging
_ASCENDING, _FIRST_SHUFFLE, _ROWS = 2, 3, 11


@kernel
def _shuffle(order: Order, stream: np.uint64) -> None:
    """Fisher and Yates's shuffle, inside out, on SplitMix64."""
    for neuron in range(len(order)):
        stream += GOLDEN
        place = (mix(stream) >> np.uint64(24)) * np.uint64(neuron + 1) >> np.uint64(40)
        order[neuron] = order[place]
        order[place] = neuron


@inline
def _sort_block(strengths: Floats, neurons: Order, start: int, end: int, counts: Indices) -> None:
    """Sort a block from row 0 into row 1: an entry's place is the number of entries stronger than it."""
    for first in range(start, end, VECTOR_SIZE):
        own, stronger = load(strengths, first), broadcast(0)
        for other in range(start, end):
            stronger = where(own < strengths[0, non_negative(other)], stronger + 1, stronger)
        store(counts, first - start, stronger)
        store(counts, _BLOCK + first - start, broadcast(0))
    for entry in range(end - start):
        rank = non_negative(counts[0, entry])
        place = non_negative(start + rank + counts[1, rank])
        counts[1, rank] += 1  # the next entry that ties goes one further
        strengths[1, place], neurons[1, place] = strengths[0, start + entry], neurons[0, start + entry]


@kernel
def _sort(strengths: Floats, neurons: Order, count: int, counts: Indices) -> int:
    """Sort row 0 by falling strength, ties in their given order. Returns whether that ends in row 0 or 1."""
    for start in range(0, count, _BLOCK):
        _sort_block(strengths, neurons, start, min(start + _BLOCK, count), counts)
    row, length = 1, _BLOCK
    while length < count:
        for start in range(0, count, 2 * length):
            left, middle, end = start, min(start + length, count), min(start + 2 * length, count)
            right = middle
            for place in range(start, end):
                stronger = strengths[row, non_negative(right)] > strengths[row, non_negative(left)]
                overtakes = (right < end) & ((left == middle) | stronger)
                taken = non_negative(right if overtakes else left)
                strengths[1 - row, place] = strengths[row, taken]
                neurons[1 - row, place] = neurons[row, taken]
                left, right = left + 1 - overtakes, right + overtakes
        row, length = 1 - row, 2 * length
    return row


@compiled_methods
class VisitOrders(NamedTuple):
    """A table of orders: two rows to sort in, the ascending one, and shuffles.

    Every probe of a batch gets the same shuffles, so those of the first few iterations are kept.
    """

    table: Order
    streams: Bits  # the random stream from which each kept shuffle was drawn
    strengths: Floats
    counts: Indices

    def add_candidate(self, place: int, neuron: int, field: float, resolution: float) -> None:
        """Enter a neuron for a `strongest` iteration."""
        self.strengths[0, non_negative(place)] = (
            np.rint(abs(field) / resolution) if resolution else abs(field)
        )
        self.table[0, non_negative(place)] = neuron

    def arrange(self, update: int, seed: np.uint64, iteration: int, count: int) -> int:
        """The row that holds an iteration's order; for `strongest`, of the `count` candidates."""
        if update == STRONGEST:
            return _sort(self.strengths, self.table, count, self.counts)
        if update != RANDOM:
            return _ASCENDING
        stream = mix(mix(seed) + np.uint64(iteration)) | np.uint64(1)
        row = min(_FIRST_SHUFFLE + iteration, _ROWS) - 1
        if self.streams[row] != stream:
            self.streams[row] = stream
            _shuffle(self.table[row], stream)
        return row


def make_orders(width: int) -> VisitOrders:
    table = np.empty((_ROWS, width), np.int32)
    table[_ASCENDING] = np.arange(width)
    return VisitOrders(
        table,
        np.zeros(_ROWS, np.uint64),
        np.zeros((2, width + VECTOR_SIZE)),
        aligned_zeros(np.int64, 2, _BLOCK),
    )
