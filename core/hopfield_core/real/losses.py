"""The kernels that compare states with real-valued patterns exactly.

A *loss* is a similarity turned round, so that the nearest pattern has the smallest. With a weight w for each
neuron, which is 0 for the unknown ones:

    EUCLIDEAN   Σ w (x - s)²
    COSINE      1 - Σ w x s / √(Σ w x² · Σ w s²), or 1 if either vector is zero
    DOT         -Σ w x s
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Floats, Indices
from ..compiler.elementary import expm1, log
from ..compiler.jit import compiled_methods, entry, inline, kernel
from ..compiler.simd import (
    VECTOR_SIZE,
    Vector,
    broadcast,
    convert,
    first_flags,
    is_set,
    load,
    store,
    total,
    where,
)
from ..engine.inputs import StopFlag, row_for
from ..engine.pattern_index import PatternIndex, best_of_equals

EUCLIDEAN, COSINE, DOT = range(3)

_BLOCK_VALUES = 2**16  # 256 KB of patterns stay in the second-level cache while the probes pass


@compiled_methods
class Comparison(NamedTuple):
    """Patterns, and the states to compare with them. States and weights are padded to whole vectors."""

    kind: int
    width: int
    stored: PatternIndex
    values: NDArray[np.float32]  # the same memory as `stored.rows`
    states: Floats
    weights: Floats  # one row for all states, or one for each

    def pattern_values(self, position: int, start: int) -> Vector:
        values = convert(load(self.values, position * self.values.shape[1] + start), np.float64)
        return where(first_flags(self.width - start), values, 0.0)


class Rankings(NamedTuple):
    """For each state, the nearest patterns in order. A place that is still empty has an infinite loss."""

    losses: Floats
    positions: Indices


@kernel
def loss(comparison: Comparison, row: int, position: int) -> float:
    state, weights = comparison.states[row], comparison.weights[row_for(row, comparison.weights)]
    terms = pattern_squares = state_squares = broadcast(0.0)
    for start in range(0, comparison.width, VECTOR_SIZE):
        x, s, w = comparison.pattern_values(position, start), load(state, start), load(weights, start)
        if comparison.kind == EUCLIDEAN:
            terms = terms + (x - s) * (x - s) * w
        else:
            terms = terms - x * s * w
            pattern_squares, state_squares = pattern_squares + x * x * w, state_squares + s * s * w
    if comparison.kind != COSINE:
        return float(total(terms))
    lengths = math.sqrt(total(pattern_squares) * total(state_squares))
    return max(1 + float(total(terms)) / lengths, 0.0) if lengths else 1.0


@inline
def consider(comparison: Comparison, rankings: Rankings, row: int, position: int) -> None:
    """Enter a pattern into a ranking if it belongs there. Ties go to the more frequent, then the earlier."""
    losses, positions, counts = rankings.losses[row], rankings.positions[row], comparison.stored.counts
    new = loss(comparison, row, position)
    place = len(losses)
    while place > 0 and new <= losses[place - 1]:
        held = positions[place - 1]
        if new == losses[place - 1] and (counts[held], position) > (counts[position], held):
            break
        if place < len(losses):
            losses[place], positions[place] = losses[place - 1], held
        place -= 1
    if place < len(losses):
        losses[place], positions[place] = new, position


@entry
def rank_exactly(comparison: Comparison, rankings: Rankings, stop: StopFlag) -> None:
    stored, block = comparison.stored, max(1, _BLOCK_VALUES // comparison.width)
    for start in range(0, stored.size, block):
        for row in range(len(comparison.states)):
            if is_set(stop):
                return
            for position in range(start, min(start + block, stored.size)):
                if stored.is_live(position):
                    consider(comparison, rankings, row, position)


@entry
def measure_losses(comparison: Comparison, positions: Indices, losses: Floats) -> None:
    """Each state's losses to the patterns of its row of `positions`, or of the only row."""
    for row in range(len(losses)):
        for place in range(losses.shape[1]):
            losses[row, place] = loss(comparison, row, positions[row_for(row, positions), place])


class Averages(NamedTuple):
    """What one softmax update gives for each state."""

    targets: Floats
    favourites: Indices  # the pattern with the largest share
    shares: Floats  # that share
    soft_losses: Floats  # -log Σ exp(-sharpness × loss) / sharpness
    log_patterns: Floats  # one number: the log of how many distinct patterns there are


@inline
def _inverse_length(comparison: Comparison, position: int) -> float:
    squares = broadcast(0.0)
    for start in range(0, comparison.width, VECTOR_SIZE):
        x = comparison.pattern_values(position, start)
        squares = squares + x * x
    return 1 / (math.sqrt(total(squares)) or 1.0)


@entry
def average_patterns(
    comparison: Comparison, sharpness: float, losses: Floats, averages: Averages, stop: StopFlag
) -> None:
    """Average the distinct patterns by softmax(-sharpness × loss). `losses` is scratch for each row."""
    stored = comparison.stored
    for row in range(len(comparison.states)):
        favourite, patterns = 0, 0
        for position in range(stored.size):
            if is_set(stop):
                return
            takes_part = stored.is_live(position) and stored.is_first_of_its_kind(position)
            losses[position] = loss(comparison, row, position) if takes_part else np.inf
            favourite = position if losses[position] < losses[favourite] else favourite
            patterns += takes_part
        target, all_shares, all_factors = averages.targets[row], 0.0, 0.0
        for position in range(stored.size):
            share = 1 + expm1(sharpness * (losses[favourite] - losses[position]))
            if share > 0:
                # Under the cosine, a long pattern must not turn the average further than a short one.
                factor = share * _inverse_length(comparison, position) if comparison.kind == COSINE else share
                all_shares, all_factors = all_shares + share, all_factors + factor
                for start in range(0, comparison.width, VECTOR_SIZE):
                    store(
                        target,
                        start,
                        load(target, start) + comparison.pattern_values(position, start) * factor,
                    )
        for neuron in range(comparison.width):
            target[neuron] /= all_factors
        averages.favourites[row] = best_of_equals(stored, stored.earliest[favourite])
        averages.shares[row] = 1 / all_shares
        averages.soft_losses[row] = losses[favourite] - log(all_shares) / sharpness
        averages.log_patterns[0] = log(float(patterns))
