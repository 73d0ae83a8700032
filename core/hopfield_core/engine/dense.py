"""The modern Hopfield network: E = -(1/β) log Σ_μ exp(β x_μ·s).

Overlaps with one state differ by multiples of 2, and e^(-2β) is far below float64's precision, so
E = -(best overlap + log(how many patterns have it) / β) to the last bit. Only patterns within a flip or two
of the best can matter. They are kept on a *shortlist*, with a *ceiling* on the overlaps of all the others,
and the patterns are scanned again only when that ceiling comes close.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Indices
from .catalogue import Catalogue, tile_distances
from .elementary import log
from .jit import compiled_methods, kernel
from .lanes import LANES, first_lanes, is_raised, least, lowest_bit, popcount, where
from .layer import Layer
from .nearest import FAR, INDEX_MASK, KEY_SHIFT, Flag
from .words import bit, copy_row, count_bits, set_bit

BETA = 32.0

_REACH = 4  # a flip takes 2 from the best overlap and adds 2 to another
_MARGIN = 3  # a scan keeps the patterns that are at most this many bits farther than the nearest
_LENGTH, _BEST, _CEILING = 0, 1, 2


@kernel
def _scan(
    catalogue: Catalogue,
    state: Bits,
    silent: Bits,
    shortlist: NDArray[np.int32],
    distances: NDArray[np.int32],
) -> tuple[int, int]:
    """List the distinct patterns within the margin of the nearest; return how many, and its distance."""
    length, nearest = 0, FAR
    for tile in range((catalogue.size + LANES - 1) // LANES):
        found = tile_distances(catalogue.tiles, tile, state, silent)
        close = (found < nearest + _MARGIN + 1) & first_lanes(catalogue.size - tile * LANES)
        while close:
            index = tile * LANES + lowest_bit(close)
            if catalogue.earliest[index] == index:
                distance = least(where(close & -close, found, FAR))
                shortlist[length], distances[length] = index, distance
                length, nearest = length + 1, min(nearest, distance)
            close &= (close - 1) & (found < nearest + _MARGIN + 1)
    kept = 0
    for place in range(length):
        shortlist[kept] = shortlist[place]
        kept += distances[place] <= nearest + _MARGIN
    return kept, nearest


@compiled_methods
class Dense(NamedTuple):
    catalogue: Catalogue
    shortlist: NDArray[np.int32]
    overlaps: NDArray[np.int32]  # of the shortlisted patterns
    tally: Indices  # the shortlist's length, the best overlap, and the ceiling
    seen_on: Bits  # the state for which the ceiling holds
    seen_silent: Bits

    def expect(self, layer: Layer, ranking: Indices) -> None:
        self.shortlist[0] = ranking[0] & INDEX_MASK
        self.tally[_LENGTH] = 1
        self.tally[_CEILING] = layer.width - count_bits(layer.silent) - 2 * (ranking[1] >> KEY_SHIFT)
        copy_row(layer.on, self.seen_on)
        copy_row(layer.silent, self.seen_silent)

    def read(self, source: Layer) -> None:
        _catch_up(self, source)

    def shift(self, source: Layer, neuron: int, change: float) -> None:
        _catch_up(self, source)

    def measure_shortlist(self, layer: Layer, voters: int) -> None:
        best = -FAR
        for place in range(self.tally[_LENGTH]):
            row, distance = self.catalogue.rows[self.shortlist[place]], 0
            for word in range(len(row)):
                distance += popcount((row[word] ^ layer.on[word]) & ~layer.silent[word])
            self.overlaps[place] = voters - 2 * distance
            best = max(best, voters - 2 * distance)
        self.tally[_BEST] = best

    def count_from(self, overlap: int) -> int:
        """How many patterns have at least this overlap."""
        count = 0
        for place in range(self.tally[_LENGTH]):
            count += self.overlaps[place] >= overlap
        return count

    def mark_signs(self, target: Layer, stop: Flag) -> bool:
        # A neuron on which all the patterns within one flip of the best agree takes their value.
        for word in range(len(target.on)):
            target.rising[word] = target.falling[word] = target.everyone[word]
        for place in range(self.tally[_LENGTH]):
            if self.overlaps[place] >= self.tally[_BEST] - 2:
                row = self.catalogue.rows[self.shortlist[place]]
                for word in range(len(row)):
                    target.rising[word] &= row[word]
                    target.falling[word] &= ~row[word]
        if self.count_from(self.tally[_BEST] - 2) == 1:
            return True  # every flip towards a clear winner keeps its lead
        for neuron in range(target.width):
            if not (bit(target.rising, neuron) | bit(target.falling, neuron) or is_raised(stop)):
                field = self.decisive_field(target, neuron)
                set_bit(target.rising, neuron, field > target.grid)
                set_bit(target.falling, neuron, field < -target.grid)
        return False

    def inflow(self, neuron: int, value: float) -> float:
        return _field(
            self.catalogue.rows, self.shortlist[: self.tally[_LENGTH]], self.overlaps, neuron, value
        )

    def decisive_field(self, target: Layer, neuron: int) -> float:
        return self.inflow(neuron, target.value(neuron))

    def coupling_energy(self, target: Layer) -> float:
        return -self.tally[_BEST] - log(float(self.count_from(self.tally[_BEST]))) / BETA  # type: ignore[no-any-return]


@kernel
def _catch_up(dense: Dense, layer: Layer) -> None:
    """Bring the overlaps and the ceiling up to the layer's state."""
    for word in range(len(layer.on)):
        decided = dense.seen_silent[word] & ~layer.silent[word]
        flipped = (dense.seen_on[word] ^ layer.on[word]) & ~decided
        dense.tally[_CEILING] += 2 * popcount(flipped) + popcount(decided)
        dense.seen_on[word], dense.seen_silent[word] = layer.on[word], layer.silent[word]
    voters = layer.width - count_bits(layer.silent)
    dense.measure_shortlist(layer, voters)
    if dense.tally[_BEST] - dense.tally[_CEILING] <= _REACH:
        length, nearest = _scan(dense.catalogue, layer.on, layer.silent, dense.shortlist, dense.overlaps)
        dense.tally[_LENGTH] = length
        dense.tally[_CEILING] = voters - 2 * (nearest + _MARGIN + 1)
        dense.measure_shortlist(layer, voters)


@kernel
def _field(
    rows: Bits, shortlist: NDArray[np.int32], overlaps: NDArray[np.int32], neuron: int, value: float
) -> float:
    """Half the drop in energy from the neuron off to the neuron on."""
    best_on = best_off = -FAR
    count_on = count_off = 0
    for place in range(len(shortlist)):
        spin = 2 * bit(rows[shortlist[place]], neuron) - 1
        others = overlaps[place] - spin * int(value)
        on, off = others + spin, others - spin
        count_on = 1 if on > best_on else count_on + (on == best_on)
        count_off = 1 if off > best_off else count_off + (off == best_off)
        best_on, best_off = max(best_on, on), max(best_off, off)
    crowding = 0.0 if count_on == count_off else log(float(count_on)) - log(float(count_off))
    return 0.5 * (best_on - best_off + crowding / BETA)


def make_dense(catalogue: Catalogue) -> Dense:
    shortlist, overlaps = np.empty((2, catalogue.size), np.int32)
    seen_on, seen_silent = np.zeros((2, catalogue.rows.shape[1]), np.uint64)
    return Dense(catalogue, shortlist, overlaps, np.zeros(3, np.int64), seen_on, seen_silent)
