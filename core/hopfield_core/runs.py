"""What recall is asked, and what it answers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .bits import Bits, Floats

CYCLE_LIMIT = 64
"""How many states of a cycle are reported."""


@dataclass(frozen=True, slots=True)
class Options:
    update: str = "strongest"
    max_iterations: int = 100
    seed: int = 0
    known: Bits | None = None  # one row for all probes, or one for each
    external_input: Floats | None = None
    tolerance: float | None = None  # a count of neurons; with `gain`, the largest move (default 1e-6)
    gain: float | None = None
    reverse: bool = False
    top: int = 3
    trace: bool = False


@dataclass(frozen=True, slots=True)
class Runs:
    """The results for a batch of probes, by column."""

    states: Bits
    outputs: Bits | None  # for pairs, the side that was not probed
    outcomes: NDArray[np.uint8]  # 1 stable, 2 oscillating, 3 unstable
    iterations: NDArray[np.uint32]
    energies: Floats
    periods: NDArray[np.uint32]  # 0 unless oscillating
    matches: NDArray[np.uint8]  # 1 stored, 2 inverse, 3 spurious
    indices: NDArray[np.int32]  # the earliest stored pattern that equals the state, or -1
    nearest: NDArray[np.int32]  # by distance to the probe, ties by index
    distances: NDArray[np.uint32]
    ambiguous: NDArray[np.uint8]
    above_noise: Floats
    cycles: Bits  # for each oscillating run, min(period, CYCLE_LIMIT) states, starting with its final one
    activations: Floats | None
    trace_states: Bits | None  # for each run, iterations + 1 states, starting with the probe
    trace_energies: Floats | None


@dataclass(frozen=True, slots=True)
class Weights:
    matrix: Floats  # W; Wx for pairs; the patterns as ±1 for dense
    thresholds: Floats  # θ; for pairs θx, then θy
    backward: Floats | None  # Wy
