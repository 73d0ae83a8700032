"""What recall is asked, and what it answers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .bits import Bits, Floats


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
    free_if_complete: bool = False  # a probe whose mask leaves nothing unknown is not clamped
    max_distance: int | None = None
    max_shift: int = 0
    shape: tuple[int, ...] = ()  # a probe's rows and columns, which `max_shift` needs
    max_cycle_states: int | None = None  # how many states of a cycle to report; all if None


@dataclass(frozen=True, slots=True)
class Runs:
    """The results for a batch of probes, by column."""

    states: Bits
    outputs: Bits | None  # for pairs, the side that was not probed
    outcomes: NDArray[np.uint8]  # OutcomeCode
    iterations: NDArray[np.uint32]
    energies: Floats
    periods: NDArray[np.uint32]  # 0 unless oscillating
    matches: NDArray[np.uint8]  # MatchCode, or 0 if there are no patterns
    indices: NDArray[np.int32]  # the stored pattern that the run reached, or -1
    named: NDArray[np.int32]  # the same, but -1 for an unfamiliar probe: the pattern that gives the label
    familiarities: NDArray[np.uint8]  # FamiliarityCode, or 0 if there are no patterns
    nearest: NDArray[np.int32]  # by distance to the probe; of ties, the one reached and then by index
    distances: NDArray[np.uint32]
    ambiguous: NDArray[np.uint8]
    above_noise: Floats
    shifts: NDArray[np.int32] | None  # how far down and to the right each probe was moved
    cycles: Bits  # for each oscillating run, up to `max_cycle_states` states, starting with its final one
    activations: Floats | None
    trace_states: Bits | None  # for each run, iterations + 1 states, starting with the probe
    trace_energies: Floats | None
