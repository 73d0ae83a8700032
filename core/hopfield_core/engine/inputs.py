"""What a call hands to the kernels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Floats, Indices
from ..compiler.jit import compiled_methods, inline

StopFlag = NDArray[np.uint8]
"""One byte, which another thread sets to stop the work."""


class ProbeBatch(NamedTuple):
    """The probes of a call. Each array has one row for all probes, or one for each."""

    probes: Bits
    unknown: Bits
    clamped: Bits  # the neurons that may not change
    rankings: Indices  # of the stored patterns nearest to each probe
    seeds: NDArray[np.uint64] = np.zeros(1, np.uint64)
    start_values: Floats = np.zeros((1, 0))  # of graded neurons; with no columns, those of the probe's bits


class FlipLog(NamedTuple):
    """Room for the flips that are made one at a time. With no room, nothing is recorded."""

    neurons: NDArray[np.uint32]
    energies: Floats  # after each flip
    length: Indices  # one number, in an array so that kernels can change it


class Iteration(NamedTuple):
    """What differs from one iteration to the next."""

    number: int  # from 1, and 0 for the probe itself
    seed: np.uint64
    gain: float
    temperature: float


@compiled_methods
class RunSettings(NamedTuple):
    """How to run, the same for every probe of a batch."""

    update: int
    max_iterations: int
    tolerance: float
    gains: Floats  # for each of the first iterations, and the last for all that follow
    temperatures: Floats  # likewise
    scheduled: int  # how many iterations must pass before one may end the run
    has_mask: bool
    may_cycle: bool
    flips: FlipLog
    stop: StopFlag

    def iteration_at(self, number: int, seed: np.uint64) -> Iteration:
        place = max(number - 1, 0)
        gain = self.gains[row_for(place, self.gains)]
        temperature = self.temperatures[row_for(place, self.temperatures)]
        return Iteration(number, seed, gain, temperature)


@inline
def row_for(number: int, rows: NDArray[Any]) -> int:
    """The row of that number, or else the last: so a single row serves all probes."""
    return min(number, len(rows) - 1)


def select_runs(batch: ProbeBatch, runs: slice | Indices) -> ProbeBatch:
    return ProbeBatch._make(rows if len(rows) < len(batch.probes) else rows[runs] for rows in batch)
