"""What a call hands to the kernels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Indices
from ..compiler.jit import inline

StopFlag = NDArray[np.uint8]
"""One byte, which another thread sets to stop the work."""


class ProbeBatch(NamedTuple):
    """The probes of a call. Each kind of mask has one row for all probes, or one for each."""

    probes: Bits
    unknown: Bits
    clamped: Bits  # the neurons that may not change
    rankings: Indices  # of the stored patterns nearest to each probe


class RunSettings(NamedTuple):
    """How to run, the same for every probe of a batch."""

    update: int
    max_iterations: int
    tolerance: float
    gain: float
    seed: np.uint64
    has_mask: bool
    may_cycle: bool
    stop: StopFlag


@inline
def row_for(probe: int, rows: NDArray[Any]) -> int:
    """The number of a probe's own row, or of the only one."""
    return min(probe, len(rows) - 1)


def select_runs(batch: ProbeBatch, runs: slice | Indices) -> ProbeBatch:
    unknown, clamped = (mask if len(mask) == 1 else mask[runs] for mask in (batch.unknown, batch.clamped))
    return ProbeBatch(batch.probes[runs], unknown, clamped, batch.rankings[runs])
