"""The orders in which neurons are visited one at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Floats
from .jit import compiled_methods, kernel
from .lanes import LANES, first_lanes, load, popcount
from .words import GOLDEN, mix

Order = NDArray[np.int32]

UPDATES = ("sync", "sequential", "random", "strongest")
SYNC, SEQUENTIAL, RANDOM, STRONGEST = range(4)

_ASCENDING, _FIRST_SHUFFLE, _ROWS = 2, 3, 11


@kernel
def _shuffle(order: Order, stream: np.uint64) -> None:
    """Fisher and Yates's shuffle, inside out, on SplitMix64."""
    for neuron in range(len(order)):
        stream += GOLDEN
        place = (mix(stream) >> np.uint64(24)) * np.uint64(neuron + 1) >> np.uint64(40)
        order[neuron] = order[place]
        order[place] = neuron


@kernel
def _sort(strengths: Floats, neurons: Order, count: int) -> int:
    """Sort row 0 by falling strength, ties in their given order. Returns whether that ends in row 0 or 1."""
    for start in range(0, count, LANES):  # runs of 32, by counting what goes before each entry
        run, present = load(strengths, start), first_lanes(count - start)
        for lane in range(min(LANES, count - start)):
            strength = strengths[0, start + lane]
            place = start + popcount((run > strength) & present | (run == strength) & first_lanes(lane))
            strengths[1, place], neurons[1, place] = strength, neurons[0, start + lane]
    row, length = 1, LANES
    while length < count:
        for start in range(0, count, 2 * length):
            left, middle, end = start, min(start + length, count), min(start + 2 * length, count)
            right = middle
            for place in range(start, end):
                overtakes = (right < end) & (
                    (left == middle) | (strengths[row, right] > strengths[row, left])
                )
                taken = right if overtakes else left
                strengths[1 - row, place], neurons[1 - row, place] = (
                    strengths[row, taken],
                    neurons[row, taken],
                )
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

    def nominate(self, place: int, neuron: int, field: float, grid: float) -> None:
        """Enter a neuron for a `strongest` iteration."""
        self.strengths[0, place] = np.rint(abs(field) / grid) if grid else abs(field)
        self.table[0, place] = neuron

    def arrange(self, update: int, seed: np.uint64, iteration: int, count: int) -> int:
        """The row that holds an iteration's order; for `strongest`, of the `count` neurons nominated."""
        if update == STRONGEST:
            return _sort(self.strengths, self.table, count)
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
    return Orders(table, np.zeros(_ROWS, np.uint64), np.zeros((2, width + LANES)))
