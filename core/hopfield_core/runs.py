"""What recall is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .bits import Bits, Floats


@dataclass(frozen=True, slots=True)
class Options:
    update: str = "strongest"
    max_iterations: int = 100
    seed: int | NDArray[np.uint64] = 0  # one for all probes, or one for each
    known: Bits | None = None  # one row for all probes, or one for each
    external_input: Floats | None = None
    tolerance: float | None = None  # a count of neurons; with `gain`, the largest move (default 1e-6)
    # A list of gains or temperatures is for the first iterations. Then the last gain holds, or no noise.
    gain: float | Sequence[float] | None = None
    temperature: float | Sequence[float] | None = None
    start_values: Floats | None = None  # with `gain`: a row for each probe, whose bits are their signs
    beta: float | None = None  # for real-valued patterns; None is the limit β → ∞
    reverse: bool = False
    top: int = 3
    trace: bool = False
    trace_flips: bool = False  # with `trace`, each flip too
    free_if_complete: bool = False  # a probe whose mask leaves nothing unknown is not clamped
    max_distance: float | None = None
    max_shift: int = 0
    shape: tuple[int, ...] = ()  # a probe's rows and columns, which `max_shift` needs
    max_cycle_states: int | None = None  # how many states of a cycle to report; all if None


# Not frozen: that would set each field by a call, which takes longer than a small run does.
@dataclass(slots=True)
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
    nearest: NDArray[np.int32]  # by distance to the probe; of ties, the one reached comes first
    distances: NDArray[np.uint32] | Floats  # floats for real-valued patterns
    ambiguous: NDArray[np.uint8]
    above_noise: Floats
    shifts: NDArray[np.int32] | None  # how far down and to the right each probe was moved
    cycles: Bits  # for each oscillating run, up to `max_cycle_states` states, starting with its final one
    activations: Floats | None = None
    trace_states: Bits | None = None  # for each run, iterations + 1 states, starting with the probe
    trace_energies: Floats | None = None
    # The neurons in which each traced state differs from the last, in the order in which they flipped.
    flips: NDArray[np.uint32] | None = None
    flip_counts: NDArray[np.uint32] | None = None  # how many led to each traced state
    flip_energies: Floats | None = None  # after each flip; where all flip at once, after the iteration
