"""Runs real-valued states, s ← Σ softmax(β·sim(x, s)) x, until none of their values moves any more.

The energy falls with every step, so no run can oscillate.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Floats, Indices
from ..runs import Options
from ..stop import Stop
from .losses import COSINE, DOT, EUCLIDEAN
from .space import Known, Space, rows_of

_TOLERANCE = 1e-6
_MIN_SHARE = 0.99  # of the softmax, with which one pattern counts as reached
_CACHED_VALUES = 2**14  # temporary arrays of this size never leave the cache

# sim = offset - factor × loss
_FACTORS = {EUCLIDEAN: 0.5, COSINE: 1.0, DOT: 1.0}
_OFFSETS = {EUCLIDEAN: 0.0, COSINE: 1.0, DOT: 0.0}


class Pull(NamedTuple):
    """Where one update would take each state, and the state's present energy."""

    targets: Floats
    patterns: Indices  # the position of the pattern that the target is, or -1 for an average
    energies: Floats


class RealEnds(NamedTuple):
    states: Floats
    reached: Indices
    is_stable: NDArray[np.bool_]
    iterations: NDArray[np.uint32]
    energies: Floats
    trace_states: Floats | None
    trace_energies: Floats | None


def pull(
    space: Space, states: Floats, known: Known, beta: float | None, stop: Stop, nearest: Indices | None = None
) -> Pull:
    """With no `beta` each state goes to its most similar pattern, which a caller may know as `nearest`."""
    kind, entropy = space.attraction, 0.0
    if beta is not None:
        found = space.average(states, known, beta * _FACTORS[kind], stop)
        targets, losses, entropy = found.targets, found.soft_losses, float(found.log_patterns[0]) / beta
        patterns = np.where(found.shares >= _MIN_SHARE, found.favourites, -1)
    else:
        patterns = space.rank(states, known, 1, stop, kind).positions[:, 0] if nearest is None else nearest
        targets, losses = space.values(patterns), space.losses(states, known, patterns[:, None], kind)[:, 0]
    energies = _FACTORS[kind] * losses - _OFFSETS[kind]
    if kind == DOT:
        # A running sum adds in the same order on every CPU.
        energies += 0.5 * np.square(states).cumsum(axis=1)[:, -1] + 0.5 * space.largest_square + entropy
    return Pull(targets, patterns, energies + 0.0)


def _largest_moves(before: Floats, after: Floats) -> Floats:
    moves, step = np.empty(len(before)), max(1, _CACHED_VALUES // before.shape[1])
    for start in range(0, len(before), step):
        rows = slice(start, start + step)
        moves[rows] = np.abs(after[rows] - before[rows]).max(axis=1)
    return moves


def settle(
    space: Space, probes: Floats, known: Known, clamped: Known, nearest: Indices, options: Options, stop: Stop
) -> RealEnds:
    """The first update compares the known neurons alone, and later ones the whole state.

    The cosine is the exception. It leaves a probe's length free, so the known values and the filled ones may
    be on different scales, and every update compares the known neurons alone.
    """
    count, beta = len(probes), options.beta
    tolerance = _TOLERANCE if options.tolerance is None else options.tolerance
    compares_known_alone = space.attraction == COSINE and known is not None
    # A step to the nearest pattern leaves it the nearest, unless lengths count.
    stays_nearest = space.attraction != DOT
    states, reached = np.empty_like(probes), np.full(count, -1)
    iterations, is_stable = np.zeros(count, np.uint32), np.zeros(count, bool)
    active, before = np.arange(count), probes
    has_gaps = np.broadcast_to(known is not None and ~known.all(axis=1), count)
    step = pull(space, probes, known, beta, stop, nearest if stays_nearest else None)
    energies, steps = step.energies.copy(), [(active, probes, step.energies)]
    for iteration in range(1, int(options.max_iterations) + 1):
        held = rows_of(clamped, active)
        after = step.targets if held is None else np.where(held, before, step.targets)
        moves = _largest_moves(before, after)
        done = moves <= tolerance
        if iteration == 1:
            done &= ~has_gaps
        reached[active] = step.patterns
        iterations[active], is_stable[active] = iteration, done
        # States that have not moved at all are pulled as they were before.
        if iteration == 1 or moves.any():
            favourites = nearest[active] if stays_nearest else None
            if compares_known_alone:
                step = pull(space, after, rows_of(known, active), beta, stop, favourites)
                step = step._replace(energies=pull(space, after, None, beta, stop).energies)
            else:
                step = pull(space, after, None, beta, stop, favourites)
        energies[active] = step.energies
        if iteration == 1:
            # A part of a state has no energy to compare with the whole's, so it gets that of its completion.
            steps[0][2][has_gaps] = step.energies[has_gaps]
        if options.trace:
            steps.append((active, after, step.energies))
        before = after
        if done.all():
            break
        if done.any():
            states[active[done]] = after[done]
            active, before, step = active[~done], after[~done], Pull._make(column[~done] for column in step)
    states[active] = before
    if not options.trace:
        return RealEnds(states, reached, is_stable, iterations, energies, None, None)
    runs, trace_states, trace_energies = map(np.concatenate, zip(*steps, strict=True))
    by_run = runs.argsort(kind="stable")
    return RealEnds(
        states, reached, is_stable, iterations, energies, trace_states[by_run], trace_energies[by_run]
    )
