"""Notices that a state has come back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits
from ..compiler.jit import compiled_methods
from ..compiler.simd import non_negative
from .layer import Layer
from .words import digest

_SALTS = tuple(np.random.SeedSequence(1982).generate_state(6, np.uint64))


@compiled_methods
class History(NamedTuple):
    """A 128-bit fingerprint of each state of a run, whatever the network's size, in a hash table.

    Clearing the table would take longer than a run, so that is never done. Instead, a slot counts as taken
    only if it holds an earlier iteration of this run, and that iteration's row in `visits` points back at it.
    """

    visits: Bits  # for each iteration: the two halves of the fingerprint, and its slot
    slots: NDArray[np.uint32]

    def revisit(self, layer: Layer, extra_state: Bits, iteration: int) -> int:
        """Note the state after this iteration. Return how many iterations ago it was seen, or 0."""
        low = digest(layer.on, _SALTS[0]) + digest(layer.unknown, _SALTS[1]) + digest(extra_state, _SALTS[2])
        high = digest(layer.on, _SALTS[3]) + digest(layer.unknown, _SALTS[4]) + digest(extra_state, _SALTS[5])
        last = np.uint64(len(self.slots) - 1)
        slot = low & last
        while self.slots[slot] < iteration and self.visits[self.slots[slot], 2] == slot:
            earlier = non_negative(self.slots[slot])
            if self.visits[earlier, 0] == low and self.visits[earlier, 1] == high:
                return iteration - earlier
            slot = (slot + np.uint64(1)) & last
        self.slots[slot] = iteration
        self.visits[iteration, 0], self.visits[iteration, 1], self.visits[iteration, 2] = low, high, slot
        return 0


def make_history(max_iterations: int) -> History:
    states = max_iterations + 1
    return History(np.empty((states, 3), np.uint64), np.empty(2 << states.bit_length(), np.uint32))
