"""One side of a real-valued network under its similarity: how far states are from its patterns."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..bits import Floats, Indices, blocks, real_values
from ..compiler.arrays import kernel_array
from ..compiler.simd import VECTOR_SIZE, tile_count
from ..patterns import PatternSet
from ..stop import Stop
from .int8_filter import MAX_WIDTH, Int8Patterns
from .losses import (
    COSINE,
    DOT,
    EUCLIDEAN,
    Averages,
    Comparison,
    Rankings,
    average_patterns,
    measure_losses,
    rank_exactly,
)

Known = NDArray[np.bool_] | None
"""One mask for all states, or one for each. None if every neuron is known."""

SIMILARITIES = {"euclidean": EUCLIDEAN, "scaled": EUCLIDEAN, "cosine": COSINE, "dot": DOT}

_MIN_FILTERED_PATTERNS = 64


class Space:
    def __init__(self, patterns: PatternSet, similarity: str) -> None:
        self.patterns, self.is_scaled = patterns, similarity == "scaled"
        self.attraction = SIMILARITIES[similarity]  # the loss that moves a state
        self.nearness = COSINE if self.attraction == COSINE else EUCLIDEAN  # the one that is reported

    def values(self, positions: Indices) -> Floats:
        return real_values(self.patterns.rows[positions], self.patterns.width)

    def distances(self, losses: Floats) -> Floats:
        return losses if self.nearness == COSINE else np.sqrt(losses)

    def rank(
        self, states: Floats, known: Known, places: int, stop: Stop, kind: int | None = None
    ) -> Rankings:
        """The `places` nearest patterns to each state, by `nearness` or by another `kind` of loss."""
        patterns, comparison = self.patterns, self._comparison(states, known, kind)
        shape = len(states), min(places, len(patterns))
        rankings = Rankings(np.full(shape, np.inf), np.zeros(shape, np.int64))
        # The filter's bound is for plain distances, with every neuron counting the same.
        is_plain = known is None and not self.is_scaled and comparison.kind != DOT
        if (
            is_plain
            and len(patterns) >= _MIN_FILTERED_PATTERNS
            and patterns.width <= MAX_WIDTH
            and len(states)
        ):
            self._int8_patterns.rank(patterns, comparison, rankings, stop)
        else:
            rank_exactly(comparison, rankings, stop.flag)
        stop.check()
        return rankings

    def losses(self, states: Floats, known: Known, positions: Indices, kind: int | None = None) -> Floats:
        """From each state to the patterns of its row of `positions`, or of the only row."""
        losses = np.empty((len(states), positions.shape[1]))
        measure_losses(self._comparison(states, known, kind), np.ascontiguousarray(positions), losses)
        return losses

    def average(self, states: Floats, known: Known, sharpness: float, stop: Stop) -> Averages:
        comparison, count = self._comparison(states, known, self.attraction), len(states)
        targets = np.zeros_like(comparison.states)
        averages = Averages(targets, np.empty(count, np.int64), np.empty(count), np.empty(count), np.zeros(1))
        average_patterns(comparison, sharpness, np.empty(self.patterns.size), averages, stop.flag)
        stop.check()
        return averages._replace(targets=targets[:, : self.patterns.width])

    @cached_property
    def largest_square(self) -> float:
        """The squared length of the longest pattern."""
        live = self.patterns.positions_of(np.arange(len(self.patterns)))
        return float(self.losses(np.zeros((1, self.patterns.width)), None, live[None], EUCLIDEAN).max())

    @cached_property
    def means(self) -> Floats:
        return np.asarray(sum(block.sum(axis=0) for block in self._live_blocks()) / len(self.patterns))

    @cached_property
    def variances(self) -> Floats:
        squares = sum(np.square(block - self.means).sum(axis=0) for block in self._live_blocks())
        return np.asarray(squares / len(self.patterns))

    @cached_property
    def _weights(self) -> Floats:
        """What each neuron's squared difference is multiplied by. One that never varies is left unscaled."""
        ones = np.ones(self.patterns.width)
        return self._padded(
            (1 / np.where(self.variances > 0, self.variances, 1) if self.is_scaled else ones)[None]
        )

    @cached_property
    def _int8_patterns(self) -> Int8Patterns:
        shared, key = self.patterns.buffer.derived, f"int8 patterns {self.nearness}"
        if key not in shared:
            shared.setdefault(key, Int8Patterns(self.patterns, self.nearness))
        quantised: Int8Patterns = shared[key]
        return quantised

    def _live_blocks(self) -> Iterator[Floats]:
        for block in blocks(len(self.patterns), self.patterns.width):
            yield self.values(self.patterns.positions_of(np.arange(block.start, block.stop)))

    def _comparison(self, states: Floats, known: Known, kind: int | None) -> Comparison:
        index = self.patterns.index
        weights = self._weights if known is None else self._weights * self._padded(known)
        kind = self.nearness if kind is None else kind
        return Comparison(
            kind, self.patterns.width, index, index.rows.view(np.float32), self._padded(states), weights
        )

    def _padded(self, rows: Floats | NDArray[np.bool_]) -> Floats:
        if self.patterns.width % VECTOR_SIZE == 0:
            return kernel_array(rows, np.float64)
        padded = np.zeros((len(rows), VECTOR_SIZE * tile_count(self.patterns.width)))
        padded[:, : self.patterns.width] = rows
        return padded


def rows_of(known: Known, rows: Indices) -> Known:
    """The masks of some of the states."""
    return known if known is None or len(known) == 1 else known[rows]
