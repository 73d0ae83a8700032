"""The modern Hopfield network: E = -(1/β) log Σ_μ exp(β x_μ·s).

Overlaps with one state differ by multiples of 2, and e^(-2β) is far below float64's precision, so
E = -(best overlap + log(how many patterns have it) / β) to the last bit. Only the *contenders*, at most one
bit farther from the state than the nearest pattern, can make a neuron change. They head a *shortlist* of
close patterns, with a *ceiling* on the overlaps of all the others, and the patterns are scanned again only
when one of those might have become a contender.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Indices
from ..compiler.elementary import log
from ..compiler.jit import compiled_methods, kernel
from ..compiler.simd import LANES, first_lanes, is_raised, least, lowest_bit, natural, popcount, where
from .batch import Batch, Flag
from .catalogue import Catalogue, tile_distances
from .layer import Layer
from .nearest import FAR, INDEX_MASK, KEY_SHIFT
from .words import bit, copy_row, count_bits, set_bit

Numbers = NDArray[np.int32]

BETA = 32.0

_MARGIN = 3  # the shortlist has the patterns at most this many bits farther than the nearest
_LENGTH, _CONTENDERS, _BEST, _CEILING = range(4)


@compiled_methods
class Dense(NamedTuple):
    catalogue: Catalogue
    shortlist: Numbers
    overlaps: Numbers  # of the shortlisted patterns
    tally: Indices  # the shortlist's length, the number of contenders, the best overlap, and the ceiling
    seen_on: Bits  # the state for which all that holds
    seen_silent: Bits

    def expect(self, layer: Layer, batch: Batch, run: int) -> None:
        ranking = batch.rankings[run]
        self.shortlist[0] = ranking[0] & INDEX_MASK
        self.tally[_LENGTH] = 1
        self.tally[_CEILING] = layer.width - count_bits(layer.silent) - 2 * (ranking[1] >> KEY_SHIFT)
        copy_row(layer.on, self.seen_on)
        copy_row(layer.silent, self.seen_silent)

    def read(self, source: Layer) -> None:
        _catch_up(self, source)

    def shift(self, source: Layer, neuron: int, change: float) -> None:
        _catch_up(self, source)

    def mark_signs(self, target: Layer, stop: Flag) -> bool:
        # A neuron on which all the contenders agree takes their value.
        copy_row(target.everyone, target.rising)
        copy_row(target.everyone, target.falling)
        for place in range(self.tally[_CONTENDERS]):
            row = self.catalogue.rows[self.shortlist[place]]
            for word in range(len(row)):
                target.rising[word] &= row[word]
                target.falling[word] &= ~row[word]
        if self.tally[_CONTENDERS] == 1:
            return True  # every flip towards a clear winner keeps its lead
        for neuron in range(target.width):
            settled = bit(target.rising, neuron) | bit(target.falling, neuron)
            if bit(target.free, neuron) > settled and not is_raised(stop):
                field = self.inflow(neuron, target.value(neuron))
                set_bit(target.rising, neuron, field > target.grid)
                set_bit(target.falling, neuron, field < -target.grid)
        return False

    def inflow(self, neuron: int, value: float) -> float:
        """Half the drop in energy from off to on. Where that holds the neuron, only its sign is exact."""
        best_on = best_off = -FAR
        count_on = count_off = 0
        for place in range(self.tally[_CONTENDERS]):
            spin = 2 * bit(self.catalogue.rows[natural(self.shortlist[place])], neuron) - 1
            others = self.overlaps[place] - spin * int(value)
            on, off = others + spin, others - spin
            count_on = count_on * (on <= best_on) + (on >= best_on)
            count_off = count_off * (off <= best_off) + (off >= best_off)
            best_on, best_off = max(best_on, on), max(best_off, off)
        crowding = 0.0 if count_on == count_off else log(float(count_on)) - log(float(count_off))
        return 0.5 * (best_on - best_off + crowding / BETA)

    def is_content(self, target: Layer, neuron: int) -> bool:
        return False

    def coupling_energy(self, target: Layer) -> float:
        best = int(self.tally[_BEST])
        return -best - log(float(self.bring_forward(self.tally[_CONTENDERS], best))) / BETA

    def measure_shortlist(self, layer: Layer, voters: int) -> None:
        best = -FAR
        for place in range(self.tally[_LENGTH]):
            row, distance = self.catalogue.rows[self.shortlist[place]], 0
            for word in range(len(row)):
                distance += popcount((row[word] ^ layer.on[word]) & ~layer.silent[word])
            self.overlaps[place] = voters - 2 * distance
            best = max(best, voters - 2 * distance)
        self.tally[_BEST] = best

    def bring_forward(self, length: int, least_overlap: int) -> int:
        """Move those of the first `length` patterns that have such an overlap to the front; count them."""
        count = 0
        for place in range(length):
            index, overlap = self.shortlist[place], self.overlaps[place]
            self.shortlist[place], self.overlaps[place] = self.shortlist[count], self.overlaps[count]
            self.shortlist[count], self.overlaps[count] = index, overlap
            count += overlap >= least_overlap
        return count


@kernel
def _scan(catalogue: Catalogue, state: Bits, silent: Bits, nearest: int, found: Numbers) -> tuple[int, int]:
    """List the distinct patterns close to the nearest so far; return how many, and its distance."""
    length = 0
    for tile in range((catalogue.size + LANES - 1) // LANES):
        distances = tile_distances(catalogue.tiles, tile, state, silent)
        close = (distances < nearest + _MARGIN + 1) & first_lanes(catalogue.size - tile * LANES)
        if close:
            nearest = min(nearest, least(where(close, distances, FAR)))
        while close:
            found[length] = index = tile * LANES + lowest_bit(close)
            length += catalogue.earliest[index] == index
            close &= close - 1
    return length, nearest


@kernel
def _catch_up(dense: Dense, layer: Layer) -> None:
    """Bring the shortlist and the ceiling up to the layer's state."""
    tally = dense.tally
    for word in range(len(layer.on)):
        decided = dense.seen_silent[word] & ~layer.silent[word]
        flipped = (dense.seen_on[word] ^ layer.on[word]) & ~decided
        tally[_CEILING] += 2 * popcount(flipped) + popcount(decided)
        dense.seen_on[word], dense.seen_silent[word] = layer.on[word], layer.silent[word]
    voters = layer.width - count_bits(layer.silent)
    dense.measure_shortlist(layer, voters)
    if tally[_CEILING] >= tally[_BEST] - 2:
        nearest = (voters - tally[_BEST]) // 2
        tally[_LENGTH], nearest = _scan(dense.catalogue, layer.on, layer.silent, nearest, dense.shortlist)
        tally[_CEILING] = voters - 2 * (nearest + _MARGIN + 1)
        dense.measure_shortlist(layer, voters)
    kept = dense.bring_forward(tally[_LENGTH], tally[_BEST] - 2 * _MARGIN)
    if kept < tally[_LENGTH]:
        tally[_LENGTH], tally[_CEILING] = kept, max(tally[_CEILING], tally[_BEST] - 2 * (_MARGIN + 1))
    tally[_CONTENDERS] = dense.bring_forward(kept, tally[_BEST] - 2)


def make_dense(catalogue: Catalogue) -> Dense:
    shortlist, overlaps = np.empty((2, catalogue.size), np.int32)
    seen_on, seen_silent = np.zeros((2, catalogue.rows.shape[1]), np.uint64)
    return Dense(catalogue, shortlist, overlaps, np.zeros(4, np.int64), seen_on, seen_silent)
