"""What a call hands to the kernels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Indices
from ..compiler.jit import inline

Flag = NDArray[np.uint8]
"""One byte, which another thread sets to stop the work."""


class Batch(NamedTuple):
    """Probes, and what is known about them."""

    probes: Bits
    unknown: Bits  # one row for all probes, or one for each
    rankings: Indices  # of the stored patterns nearest to each


class Plan(NamedTuple):
    """How to run, the same for every probe of a batch."""

    update: int
    max_iterations: int
    tolerance: float
    gain: float
    seed: np.uint64
    clamp: bool  # whether there is a mask, whose known neurons may not change
    may_cycle: bool
    stop: Flag


@inline
def mask_of(probe: int, masks: Bits) -> int:
    """The row of a probe's own mask, or of the only one."""
    return min(probe, len(masks) - 1)
