"""The loop that runs a network until it is stable, oscillating or out of iterations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Floats, Indices
from ..compiler.jit import entry, inline, kernel
from ..compiler.simd import is_set
from .codes import MatchCode, OutcomeCode
from .dynamics import Dynamics
from .history import History
from .inputs import ProbeBatch, RunSettings, row_for
from .layer import Layer
from .pattern_index import PatternIndex
from .words import copy_row


class RunEnds(NamedTuple):
    """How each run ended."""

    states: Bits
    extra_state: Bits  # each run also starts from its row of this
    outcomes: NDArray[np.uint8]
    iterations: NDArray[np.uint32]
    energies: Floats
    periods: NDArray[np.uint32]
    matches: NDArray[np.uint8]
    indices: NDArray[np.int32]  # of the pattern reached, or -1


class TraceBuffer(NamedTuple):
    """Room for some consecutive states of each run. With no windows, nothing is recorded."""

    windows: Indices  # for each run: the first iteration to record, how many, and the row at which they go
    states: Bits
    energies: Floats


@kernel
def _energy(dynamics: Dynamics, settings: RunSettings, iteration: int) -> float:
    # Adding zero turns -0.0 into 0.0.
    return dynamics.energy(settings.iteration_at(iteration, np.uint64(0))) + 0.0


@inline
def _record(trace: TraceBuffer, run: int, iteration: int, dynamics: Dynamics, settings: RunSettings) -> None:
    if len(trace.windows):
        offset = iteration - trace.windows[run, 0]
        if 0 <= offset < trace.windows[run, 1]:
            copy_row(dynamics.layer.on, trace.states[trace.windows[run, 2] + offset])
            trace.energies[trace.windows[run, 2] + offset] = _energy(dynamics, settings, iteration)


@inline
def _is_known_fixed_point(fixed_point_energies: Floats, reached: int) -> bool:
    return 0 <= reached < len(fixed_point_energies) and not np.isnan(fixed_point_energies[reached])


@inline
def _settle(
    dynamics: Dynamics,
    settings: RunSettings,
    stored: PatternIndex,
    fixed_point_energies: Floats,
    history: History,
    trace: TraceBuffer,
    run: int,
    seed: np.uint64,
) -> tuple[OutcomeCode, int, int, int]:
    """Run from the present state. Returns the outcome, iterations, period, and the pattern reached or -1."""
    layer = dynamics.layer
    iteration, settled = 0, False
    while True:
        reached = stored.find(layer.on)
        if settled:
            return OutcomeCode.STABLE, iteration, 0, reached
        if iteration >= settings.scheduled:
            may_confirm = iteration < settings.max_iterations
            if (
                may_confirm
                and _is_known_fixed_point(fixed_point_energies, reached)
                and layer.first_unknown() < 0
            ):
                return OutcomeCode.STABLE, iteration + 1, 0, reached
            if settings.may_cycle:
                period = history.revisit(layer, dynamics.extra_state, iteration - settings.scheduled)
                if period:
                    return OutcomeCode.OSCILLATING, iteration, period, reached
        if iteration == settings.max_iterations or is_set(settings.stop):
            return OutcomeCode.UNSTABLE, iteration, 0, reached
        _record(trace, run, iteration, dynamics, settings)
        iteration += 1
        change = dynamics.advance(settings, settings.iteration_at(iteration, seed))
        unknown = layer.first_unknown()
        settled = iteration > settings.scheduled and unknown < 0 and change <= settings.tolerance
        if unknown >= 0 and change == 0:
            # Ties hold every unknown neuron, so one is turned off to let the run go on.
            layer.set_neuron(unknown, False)


@inline
def _other_match(stored: PatternIndex, layer: Layer) -> MatchCode:
    """The match of a state that is no stored pattern."""
    inverse = layer.positive  # no run needs this array now, so it serves as scratch
    for word in range(len(inverse)):
        inverse[word] = layer.on[word] ^ layer.all_neurons[word]
    return MatchCode.INVERSE if stored.find(inverse) >= 0 else MatchCode.SPURIOUS


@entry
def settle_all(
    dynamics: Dynamics,
    stored: PatternIndex,
    fixed_point_energies: Floats,
    history: History,
    settings: RunSettings,
    batch: ProbeBatch,
    ends: RunEnds,
    trace: TraceBuffer,
) -> int:
    """Run every probe, and count the runs that oscillate.

    `fixed_point_energies` holds the energy of each stored pattern that a run has found to be a fixed point,
    and NaN for the others. Later runs that reach such a pattern skip the iteration that confirms it. It
    may be empty.
    """
    layer = dynamics.layer
    proves_fixed_points = settings.tolerance < 1 and not settings.has_mask
    oscillating = 0
    for run in range(len(batch.probes)):
        layer.assign(
            batch.probes[run],
            batch.unknown[row_for(run, batch.unknown)],
            batch.clamped[row_for(run, batch.clamped)],
        )
        copy_row(ends.extra_state[run], dynamics.extra_state)
        dynamics.begin(settings, batch, run)
        seed = batch.seeds[row_for(run, batch.seeds)]
        outcome, iterations, period, reached = _settle(
            dynamics, settings, stored, fixed_point_energies, history, trace, run, seed
        )
        layer.turn_off_unknown()
        _record(trace, run, iterations, dynamics, settings)
        if _is_known_fixed_point(fixed_point_energies, reached):
            energy = fixed_point_energies[reached]
        else:
            energy = _energy(dynamics, settings, iterations)
        if is_set(settings.stop):
            break
        if proves_fixed_points and outcome == OutcomeCode.STABLE and 0 <= reached < len(fixed_point_energies):
            fixed_point_energies[reached] = energy
        copy_row(layer.on, ends.states[run])
        copy_row(dynamics.extra_state, ends.extra_state[run])
        ends.outcomes[run], ends.iterations[run], ends.periods[run] = outcome, iterations, period
        ends.energies[run], ends.indices[run] = energy, reached
        ends.matches[run] = MatchCode.STORED if reached >= 0 else _other_match(stored, layer)
        oscillating += outcome == OutcomeCode.OSCILLATING
    return oscillating
