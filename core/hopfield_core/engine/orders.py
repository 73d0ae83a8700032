"""The orders in which neurons are visited one at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Floats, Indices
from ..compiler.jit import aligned_zeros, compiled_methods, inline, kernel
from ..compiler.simd import LANES, load, natural, spread, store, where
from .words import GOLDEN, mix

Order = NDArray[np.int32]

UPDATES = ("sync", "sequential", "random", "strongest")
SYNC, SEQUENTIAL, RANDOM, STRONGEST = range(4)

_RUN = 256  # up to this many entries, comparing all with all beats merging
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
def _sort_run(strengths: Floats, neurons: Order, start: int, end: int, tallies: Indices) -> None:
    """Move a run from row 0 to row 1, each entry to the place after all those stronger than it."""
    for first in range(start, end, LANES):
        own, stronger = load(strengths, first), spread(0)
        for other in range(start, end):
            stronger = where(own < strengths[0, natural(other)], stronger + 1, stronger)
        store(tallies, first - start, stronger)
        store(tallies, _RUN + first - start, spread(0))
    for entry in range(end - start):
        rank = natural(tallies[0, entry])
        place = natural(start + rank + tallies[1, rank])
        tallies[1, rank] += 1  # the next entry that ties goes one further
        strengths[1, place], neurons[1, place] = strengths[0, start + entry], neurons[0, start + entry]


@kernel
def _sort(strengths: Floats, neurons: Order, count: int, tallies: Indices) -> int:
    """Sort row 0 by falling strength, ties in their given order. Returns whether that ends in row 0 or 1."""
    for start in range(0, count, _RUN):
        _sort_run(strengths, neurons, start, min(start + _RUN, count), tallies)
    row, length = 1, _RUN
    while length < count:
        for start in range(0, count, 2 * length):
            left, middle, end = start, min(start + length, count), min(start + 2 * length, count)
            right = middle
            for place in range(start, end):
                stronger = strengths[row, natural(right)] > strengths[row, natural(left)]
                overtakes = (right < end) & ((left == middle) | stronger)
                taken = natural(right if overtakes else left)
                strengths[1 - row, place] = strengths[row, taken]
                neurons[1 - row, place] = neurons[row, taken]
                left, right = left + 1 - overtakes, right + overtakes
        row, length = 1 - row, 2 * length
    return row


@compiled_methods
class Orders(NamedTuple):
    """A table of orders: two rows to sort in, the ascending one, and shuffles.

    Every probe sees the same shuffles, so those of the first few iterations are kept.
    """

    table: Order
    streams: Bits  # from which each shuffle was drawn
    strengths: Floats
    tallies: Indices

    def nominate(self, place: int, neuron: int, field: float, grid: float) -> None:
        """Enter a neuron for a `strongest` iteration."""
        self.strengths[0, natural(place)] = np.rint(abs(field) / grid) if grid else abs(field)
        self.table[0, natural(place)] = neuron

    def arrange(self, update: int, seed: np.uint64, iteration: int, count: int) -> int:
        """The row that holds an iteration's order; for `strongest`, of the `count` neurons nominated."""
        if update == STRONGEST:
            return _sort(self.strengths, self.table, count, self.tallies)
        if update != RANDOM:
            return _ASCENDING
        stream = mix(mix(seed) + np.uint64(iteration)) | np.uint64(1)
        row = min(_FIRST_SHUFFLE + iteration, _ROWS) - 1
        if self.streams[row] != stream:
            self.streams[row] = stream
            _shuffle(self.table[row], stream)
        return row


def make_orders(width: int) -> Orders:
    table = np.empty((_ROWS, width), np.int32)
    table[_ASCENDING] = np.arange(width)
    return Orders(
        table, np.zeros(_ROWS, np.uint64), np.zeros((2, width + LANES)), aligned_zeros(np.int64, 2, _RUN)
    )
