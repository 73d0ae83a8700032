"""The dense network: E = -(1/β) log Σ_μ exp(β x_μ·s).

Overlaps with one state differ by multiples of 2, and e^(-2β) is far below float64's precision, so
E = -(best overlap + log(how many patterns have it) / β) to the last bit.

It follows that only the *contenders*, the patterns at most one bit farther from the state than the nearest,
can make a neuron change. To find them without a scan after every flip, a run keeps a *shortlist* of close
patterns, contenders first, and a *ceiling* on the overlaps of all the others. It scans again only when the
ceiling is high enough that one of those might be a contender.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Indices
from ..compiler.elementary import log
from ..compiler.jit import compiled_methods, kernel
from ..compiler.simd import (
    VECTOR_SIZE,
    is_set,
    lowest_bit,
    minimum,
    non_negative,
    popcount,
    where,
)
from .inputs import ProbeBatch, StopFlag
from .layer import Layer
from .nearest import FAR, INDEX_MASK, KEY_SHIFT
from .pattern_index import PatternIndex, best_of_equals, tile_distances
from .words import bit, copy_row, count_bits, hamming_distance, set_bit

Numbers = NDArray[np.int32]

BETA = 32.0

_MARGIN = 3  # the shortlist has the patterns at most this many bits farther than the nearest
# The shortlist's length, the number of contenders, the best overlap, the ceiling, and how far below the best
# a contender's overlap may be.
_LENGTH, _CONTENDERS, _BEST, _CEILING, _REACH = range(5)


@compiled_methods
class DenseWeights(NamedTuple):
    stored: PatternIndex
    shortlist: Numbers
    overlaps: Numbers  # of the shortlisted patterns
    counters: Indices  # see the five names above
    seen_on: Bits  # the state to which the shortlist and the counters refer
    seen_ignored: Bits

    def prepare_run(self, layer: Layer, batch: ProbeBatch, run: int, is_stochastic: bool) -> None:
        ranking = batch.rankings[run]
        # Patterns two bits farther change the size of some fields, though never their sign.
        self.counters[_REACH] = 4 if is_stochastic else 2
        # The shortlist starts as the front of the ranking, and the entry after that gives the ceiling.
        self.shortlist[0] = ranking[0] & INDEX_MASK
        length = place = 1
        while place < len(ranking) - 1 and ranking[place] >> KEY_SHIFT <= (ranking[0] >> KEY_SHIFT) + _MARGIN:
            self.shortlist[length] = ranking[place] & INDEX_MASK
            length += self.stored.is_first_of_its_kind(ranking[place] & INDEX_MASK)
            place += 1
        self.counters[_LENGTH] = length
        self.counters[_CEILING] = layer.width - count_bits(layer.ignored) - 2 * (ranking[place] >> KEY_SHIFT)
        copy_row(layer.on, self.seen_on)
        copy_row(layer.ignored, self.seen_ignored)

    def set_state(self, source: Layer) -> None:
        _refresh(self, source)

    def update_neuron(self, source: Layer, neuron: int, change: float) -> None:
        # A sweep may change every neuron, so this must not take time in proportion to their number.
        step, best = int(change), -FAR
        for place in range(self.counters[_LENGTH]):
            self.overlaps[place] += step * self.listed_spin(place, neuron)
            best = max(best, self.overlaps[place])
        self.counters[_BEST] = best
        self.counters[_CEILING] += abs(step)
        word = non_negative(neuron >> 6)
        self.seen_on[word], self.seen_ignored[word] = source.on[word], source.ignored[word]
        _find_contenders(self, source)

    def mark_signs(self, target: Layer, stop: StopFlag) -> bool:
        first, end = 0, self.counters[_CONTENDERS]
        winner = _most_frequent_of_tie(self) if end > 1 and self.stored.has_counts else -1
        if winner >= 0:
            first, end = winner, winner + 1
        # A neuron on which all the contenders agree takes their value.
        copy_row(target.all_neurons, target.positive)
        copy_row(target.all_neurons, target.negative)
        for place in range(first, end):
            row = self.stored.rows[self.shortlist[place]]
            for word in range(len(row)):
                target.positive[word] &= row[word]
                target.negative[word] &= ~row[word]
        if end - first == 1:
            return True  # each flip towards the only contender keeps it the nearest
        for neuron in range(target.width):
            agreed = bit(target.positive, neuron) | bit(target.negative, neuron)
            if bit(target.free, neuron) > agreed and not is_set(stop):
                field = self.weighted_sum(neuron, target.value(neuron))
                set_bit(target.positive, neuron, field > target.resolution)
                set_bit(target.negative, neuron, field < -target.resolution)
        return False

    def weighted_sum(self, neuron: int, value: float) -> float:
        """Half the drop in energy from off to on. Unless the run is stochastic, only the sign is exact
        for a neuron that will not flip."""
        best_on = best_off = -FAR
        count_on = count_off = 0
        for place in range(self.counters[_CONTENDERS]):
            spin = self.listed_spin(place, neuron)
            others = self.overlaps[place] - spin * int(value)
            on, off = others + spin, others - spin
            count_on = count_on * (on <= best_on) + (on >= best_on)
            count_off = count_off * (off <= best_off) + (off >= best_off)
            best_on, best_off = max(best_on, on), max(best_off, off)
        crowding = 0.0 if count_on == count_off else log(float(count_on)) - log(float(count_off))
        return 0.5 * (best_on - best_off + crowding / BETA)

    def is_stable(self, target: Layer, neuron: int) -> bool:
        return False

    def coupling_energy(self, target: Layer) -> float:
        best = int(self.counters[_BEST])
        return -best - log(float(self.move_to_front(self.counters[_CONTENDERS], best))) / BETA

    def listed_spin(self, place: int, neuron: int) -> int:
        return 2 * bit(self.stored.rows[non_negative(self.shortlist[place])], neuron) - 1

    def measure_shortlist(self, layer: Layer) -> None:
        counted, best = layer.width - count_bits(layer.ignored), -FAR
        for place in range(self.counters[_LENGTH]):
            row = self.stored.rows[self.shortlist[place]]
            self.overlaps[place] = overlap = counted - 2 * hamming_distance(row, layer.on, layer.ignored)
            best = max(best, overlap)
        self.counters[_BEST] = best

    def move_to_front(self, length: int, least_overlap: int) -> int:
        """Move those of the first `length` patterns that have such an overlap to the front; count them."""
        count = 0
        for place in range(length):
            index, overlap = self.shortlist[place], self.overlaps[place]
            self.shortlist[place], self.overlaps[place] = self.shortlist[count], self.overlaps[count]
            self.shortlist[count], self.overlaps[count] = index, overlap
            count += overlap >= least_overlap
        return count


@kernel
def _most_frequent_of_tie(dense: DenseWeights) -> int:
    """The place of the most frequent of the nearest patterns, or -1 if their counts are all the same."""
    winner, winning_row, highest, lowest = -1, 0, 0, 2**32
    for place in range(dense.counters[_CONTENDERS]):
        if dense.overlaps[place] == dense.counters[_BEST]:
            row = best_of_equals(dense.stored, dense.stored.earliest[dense.shortlist[place]])
            count = int(dense.stored.counts[row])
            if count > highest or (count == highest and row < winning_row):
                winner, winning_row, highest = place, row, count
            lowest = min(lowest, count)
    return winner if lowest < highest else -1


@kernel
def _scan(stored: PatternIndex, state: Bits, ignored: Bits, nearest: int, found: Numbers) -> tuple[int, int]:
    """List the distinct patterns close to the nearest so far; return how many, and its distance."""
    length = 0
    for tile in range(stored.tile_total()):
        distances = tile_distances(stored.tiles, tile, state, ignored)
        close = (distances < nearest + _MARGIN + 1) & stored.occupied(tile)
        if close:
            nearest = min(nearest, minimum(where(close, distances, FAR)))
        while close:
            found[length] = index = tile * VECTOR_SIZE + lowest_bit(close)
            length += stored.is_first_of_its_kind(index)
            close &= close - 1
    return length, nearest


@kernel
def _refresh(dense: DenseWeights, layer: Layer) -> None:
    """Bring the shortlist and the ceiling up to the layer's state."""
    counters = dense.counters
    for word in range(len(layer.on)):
        decided = dense.seen_ignored[word] & ~layer.ignored[word]
        flipped = (dense.seen_on[word] ^ layer.on[word]) & ~decided
        counters[_CEILING] += 2 * popcount(flipped) + popcount(decided)
        dense.seen_on[word], dense.seen_ignored[word] = layer.on[word], layer.ignored[word]
    dense.measure_shortlist(layer)
    _find_contenders(dense, layer)


@kernel
def _find_contenders(dense: DenseWeights, layer: Layer) -> None:
    """Scan again if the ceiling demands it, drop the patterns that have fallen behind, and sort the rest."""
    counters = dense.counters
    if counters[_CEILING] >= counters[_BEST] - counters[_REACH]:
        counted = layer.width - count_bits(layer.ignored)
        nearest = (counted - counters[_BEST]) // 2
        counters[_LENGTH], nearest = _scan(dense.stored, layer.on, layer.ignored, nearest, dense.shortlist)
        counters[_CEILING] = counted - 2 * (nearest + _MARGIN + 1)
        dense.measure_shortlist(layer)
    kept = dense.move_to_front(counters[_LENGTH], counters[_BEST] - 2 * _MARGIN)
    if kept < counters[_LENGTH]:
        counters[_LENGTH] = kept
        counters[_CEILING] = max(counters[_CEILING], counters[_BEST] - 2 * (_MARGIN + 1))
    counters[_CONTENDERS] = dense.move_to_front(kept, counters[_BEST] - counters[_REACH])


def make_dense(stored: PatternIndex) -> DenseWeights:
    shortlist, overlaps = np.empty((2, stored.size), np.int32)
    seen_on, seen_ignored = np.zeros((2, stored.rows.shape[1]), np.uint64)
    return DenseWeights(stored, shortlist, overlaps, np.zeros(5, np.int64), seen_on, seen_ignored)
