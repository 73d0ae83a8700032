"""Improves one run with the better parts of others.

On a thin graph, such as a grid, two good states differ in many separate patches, and each state has the
better side of some. Single flips would take ages to turn a whole patch over, but here it is one step.
"""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from ..compiler.jit import entry
from ..compiler.simd import VECTOR_SIZE
from .objective import Objective

SWEEPS_PER_DONOR = 8
"""About what it costs to graft from one run."""
_VISITED = 2


def donor_count(objective: Objective, sweeps: float) -> int:
    """How many runs of that length are worth grafting from.

    The longer the rows, the more often all the variables in which two states differ are one patch.
    """
    row = max(1, len(objective.weights) / objective.size)
    return int(min(VECTOR_SIZE - 1, SWEEPS_PER_DONOR * sweeps / row**2))


def graft(
    objective: Objective,
    states: NDArray[np.uint32],
    run: int,
    donors: Iterable[int],
    go_on: Callable[[], bool],
) -> None:
    """Changes that run of a batch's `states` in place, for as long as `go_on` allows."""
    sides, queue = np.empty(len(states), np.uint8), np.empty(len(states), np.uint32)
    for donor in donors:
        if not go_on():
            return
        _flip_patches(objective, states, run, donor, sides, queue)


@entry
def _flip_patches(
    objective: Objective,
    states: NDArray[np.uint32],
    run: int,
    donor: int,
    sides: NDArray[np.uint8],
    queue: NDArray[np.uint32],
) -> None:
    """A patch is a connected set of variables in which the two runs all differ, or all agree.

    Those that agree count too, since they are where the run differs from the donor's mirror image.
    """
    starts, columns, off = objective.starts, objective.columns, objective.off
    for i in range(len(states)):
        sides[i] = (states[i] >> run ^ states[i] >> donor) & 1
    for seed in range(len(states)):
        side = sides[seed]
        if side & _VISITED:
            continue
        sides[seed] |= _VISITED
        queue[0], count, done, cost = seed, 1, 0, 0.0
        while done < count:
            i = queue[np.uint64(done)]
            done += 1
            field = objective.biases[i]
            for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                j = columns[k]
                # A neighbour that flips too counts with the mean of its two values.
                on = 0.5 if sides[j] & 1 == side else np.float64(states[j] >> run & 1)
                field += objective.weights[k] * (off + (1.0 - off) * on)
                if sides[j] == side:
                    sides[j] |= _VISITED
                    queue[np.uint64(count)] = j
                    count += 1
            cost += -field if states[i] >> run & 1 else field
        if cost < 0:
            for place in range(count):
                states[queue[place]] ^= 1 << run
