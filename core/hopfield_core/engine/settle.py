"""The loop that runs a network until it is stable, oscillating or out of iterations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Floats, Indices
from ..compiler.jit import entry, inline, kernel
from ..compiler.simd import is_raised
from .batch import Batch, Plan, mask_of
from .catalogue import Catalogue
from .history import History
from .layer import Layer
from .networks import Network
from .words import copy_row

STABLE, OSCILLATING, UNSTABLE = 1, 2, 3
STORED, INVERSE, SPURIOUS = 1, 2, 3


class Ends(NamedTuple):
    """How each run ended."""

    states: Bits
    hidden: Bits  # also gives the hidden state from which each run starts
    outcomes: NDArray[np.uint8]
    iterations: NDArray[np.uint32]
    energies: Floats
    periods: NDArray[np.uint32]
    matches: NDArray[np.uint8]
    indices: NDArray[np.int32]


class Tape(NamedTuple):
    """Room for some consecutive states of each run. With no windows, nothing is recorded."""

    windows: Indices  # for each run: the first iteration to record, how many, and the row at which they go
    states: Bits
    energies: Floats


@kernel
def _energy(network: Network, plan: Plan) -> float:
    return network.energy(plan) + 0.0  # never -0.0


@inline
def _record(tape: Tape, run: int, iteration: int, network: Network, plan: Plan) -> None:
    if len(tape.windows):
        offset = iteration - tape.windows[run, 0]
        if 0 <= offset < tape.windows[run, 1]:
            copy_row(network.layer.on, tape.states[tape.windows[run, 2] + offset])
            tape.energies[tape.windows[run, 2] + offset] = _energy(network, plan)


@inline
def _is_resting(resting: Floats, stored: int) -> bool:
    return 0 <= stored < len(resting) and not np.isnan(resting[stored])


@inline
def _settle(
    network: Network,
    plan: Plan,
    catalogue: Catalogue,
    resting: Floats,
    history: History,
    tape: Tape,
    run: int,
) -> tuple[int, int, int, int]:
    """Run from the present state. Returns the outcome, iterations, period, and the pattern reached or -1."""
    layer = network.layer
    iteration, settled = 0, False
    while True:
        stored = catalogue.locate(layer.on)[1]
        if settled:
            return STABLE, iteration, 0, stored
        if iteration < plan.max_iterations and _is_resting(resting, stored) and layer.first_undecided() < 0:
            return STABLE, iteration + 1, 0, stored
        period = history.revisit(layer, network.hidden, iteration) if plan.may_cycle else 0
        if period:
            return OSCILLATING, iteration, period, stored
        if iteration == plan.max_iterations or is_raised(plan.stop):
            return UNSTABLE, iteration, 0, stored
        _record(tape, run, iteration, network, plan)
        iteration += 1
        change = network.advance(plan, iteration)
        undecided = layer.first_undecided()
        settled = undecided < 0 and change <= plan.tolerance
        if undecided >= 0 and change == 0:
            layer.turn(undecided, False)


@inline
def _is_inverse(catalogue: Catalogue, layer: Layer) -> bool:
    inverse = layer.rising  # free between runs
    for word in range(len(inverse)):
        inverse[word] = layer.on[word] ^ layer.everyone[word]
    return catalogue.locate(inverse)[1] >= 0


@entry
def settle_all(
    network: Network,
    catalogue: Catalogue,
    resting: Floats,
    history: History,
    plan: Plan,
    batch: Batch,
    ends: Ends,
    tape: Tape,
) -> int:
    """Run every probe, and count the runs that oscillate.

    `resting` holds the energy of each stored pattern that a run has found to be a fixed point, and NaN for
    the others. Later runs that reach such a pattern skip the iteration that confirms it. It may be empty.
    """
    layer = network.layer
    oscillating = 0
    for run in range(len(batch.probes)):
        layer.assign(batch.probes[run], batch.unknown[mask_of(run, batch.unknown)], plan.clamp)
        copy_row(ends.hidden[run], network.hidden)
        network.begin(batch, run)
        outcome, iterations, period, stored = _settle(network, plan, catalogue, resting, history, tape, run)
        layer.drop_undecided()
        _record(tape, run, iterations, network, plan)
        energy = resting[stored] if _is_resting(resting, stored) else _energy(network, plan)
        if is_raised(plan.stop):
            break
        if outcome == STABLE and 0 <= stored < len(resting) and plan.tolerance < 1 and not plan.clamp:
            resting[stored] = energy
        copy_row(layer.on, ends.states[run])
        copy_row(network.hidden, ends.hidden[run])
        ends.outcomes[run], ends.iterations[run], ends.periods[run] = outcome, iterations, period
        ends.energies[run], ends.indices[run] = energy, stored
        ends.matches[run] = STORED if stored >= 0 else INVERSE if _is_inverse(catalogue, layer) else SPURIOUS
        oscillating += outcome == OSCILLATING
    return oscillating
