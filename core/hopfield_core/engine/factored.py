"""Weights of low rank, held as W = Yᵀ G X - diag(d) with the patterns X and Y as bits.

The fields are Yᵀc - d∘s, where c = G m are the *coefficients* of the overlaps m = X s. One neuron's field
is a float64 sum of ±c. To find the signs of all of them, c is rounded to an *anchor* a whose sums Yᵀa fit
16-bit lanes. As no field is farther than Σ|c - a| from that estimate, only the neurons within this *slack*
of zero need the float64 sum, and one anchor serves for as long as the state stays close to it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Floats, Indices, blocks, spins, unpack, word_count
from .catalogue import Catalogue, Tiles, tile_distances
from .full import summable
from .jit import aligned_zeros, compiled_methods, inline, kernel
from .lanes import (
    LANES,
    Lanes,
    convert,
    first_lanes,
    is_raised,
    load,
    load_flags,
    lowest_bit,
    magnitude,
    popcount,
    spread,
    store,
    store_flags,
    tile_count,
    total,
    where,
)
from .layer import Layer, padded
from .nearest import Flag
from .words import count_bits

Shorts = NDArray[np.int16]

_MAX_RESPONSE_BYTES = 2**28
_UNIT, _SLACK = 0, 1


@compiled_methods
class Factor(NamedTuple):
    """The patterns on one side of the weights."""

    size: int
    tiles: Tiles
    sums: Floats  # of each pattern's spins

    def present(self, tile: int) -> int:
        return first_lanes(self.size - tile * LANES)

    def tile_overlaps(self, tile: int, layer: Layer, voters: int) -> Lanes:
        distances = convert(tile_distances(self.tiles, tile, layer.on, layer.silent), np.float64)
        overlaps = (voters - distances * 2.0) * layer.swing + load(self.sums, tile * LANES) * layer.middle
        return where(self.present(tile), overlaps, 0.0)


@kernel
def _multiply(core: Floats, vector: Floats, product: Floats) -> None:
    tiles, size, _ = core.shape
    for tile in range(tiles):
        terms = spread(0.0)
        for pattern in range(size):
            terms = terms + load(core, (tile * size + pattern) * LANES) * vector[pattern]
        store(product, tile * LANES, terms)


@inline
def _add_flagged(sums: Lanes, tiles: Tiles, group: int, step: np.int16) -> Lanes:
    return where(load_flags(tiles, group), sums + step, sums)


@kernel
def _sum_steps(tiles: Tiles, size: int, steps: Shorts, sums: Shorts) -> None:
    """Yᵀ steps, a word of neurons at a time. Sums wrap around on the way, and come out right."""
    words = tiles.shape[1]
    everything = 0
    for pattern in range(size):
        everything += steps[pattern]
    for word in range(words):
        low = high = other_low = other_high = spread(np.int16(0))
        for tile in range((size + LANES - 1) // LANES):
            start = 2 * LANES * (tile * words + word)
            for pair in range((min(size - tile * LANES, LANES) + 1) >> 1):
                group, pattern = start + 4 * pair, np.uint64(tile * LANES + 2 * pair)
                step, other_step = steps[pattern], steps[pattern + np.uint64(1)]
                low = _add_flagged(low, tiles, group, step)
                high = _add_flagged(high, tiles, group + 1, step)
                other_low = _add_flagged(other_low, tiles, group + 2, other_step)
                other_high = _add_flagged(other_high, tiles, group + 3, other_step)
        store(sums, 64 * word, (low + other_low) * 2 - everything)
        store(sums, 64 * word + LANES, (high + other_high) * 2 - everything)


@compiled_methods
class Factored(NamedTuple):
    source: Factor
    target: Factor
    columns: NDArray[np.uint32]  # Yᵀ: for each target neuron, its bit of every pattern
    core: Floats  # Gᵀ in tiles of 32 columns; empty for the identity
    responses: Floats  # for each neuron, G times its column; empty if worked out on demand
    diagonal: Floats

    overlaps: Floats
    coefficients: Floats
    response: Floats
    steps: Shorts  # the anchor, in units
    step_sums: Shorts  # Yᵀ steps
    estimates: Floats  # of the fields
    gauge: Floats  # the anchor's unit, and the slack

    def expect(self, layer: Layer, ranking: Indices) -> None:
        pass

    def read(self, source: Layer) -> None:
        voters = source.width - count_bits(source.silent)
        same = -1
        for tile in range(self.columns.shape[1]):
            overlaps = self.source.tile_overlaps(tile, source, voters)
            same &= overlaps == load(self.overlaps, tile * LANES)
            store(self.overlaps, tile * LANES, overlaps)
        if same != first_lanes(LANES):
            self.apply_core(self.overlaps, self.coefficients)

    def read_values(self, values: Floats) -> None:
        for tile in range(self.columns.shape[1]):
            overlaps = spread(0.0)
            for neuron in range(len(values)):
                overlaps = overlaps + where(self.columns[neuron, tile], values[neuron], -values[neuron])
            store(self.overlaps, tile * LANES, where(self.source.present(tile), overlaps, 0.0))
        self.apply_core(self.overlaps, self.coefficients)

    def apply_core(self, vector: Floats, product: Floats) -> None:
        if len(self.core):
            _multiply(self.core, vector, product)
        else:
            for start in range(0, len(vector), LANES):
                store(product, start, load(vector, start))

    def column_spins(self, neuron: int, tile: int) -> Lanes:
        return where(self.target.present(tile), where(self.columns[neuron, tile], 1.0, -1.0), 0.0)

    def shift(self, source: Layer, neuron: int, change: float) -> None:
        tiles = self.columns.shape[1]
        if len(self.core) and not len(self.responses):
            for tile in range(tiles):
                store(self.overlaps, tile * LANES, self.column_spins(neuron, tile))
            _multiply(self.core, self.overlaps, self.response)
        drift = spread(0.0)
        for tile in range(tiles):
            start = tile * LANES
            if len(self.responses):
                response = load(self.responses, neuron * tiles * LANES + start)
            else:
                response = load(self.response, start) if len(self.core) else self.column_spins(neuron, tile)
            store(self.coefficients, start, load(self.coefficients, start) + response * change)
            drift = drift + self.tile_drift(start)
        self.gauge[_SLACK] = total(drift) + self.gauge[_UNIT] + 2 * source.grid
        self.overlaps[0] = np.nan  # they are out of date, and the next `read` must not think otherwise

    def tile_drift(self, start: int) -> Lanes:
        anchor = convert(load(self.steps, start), np.float64) * self.gauge[_UNIT]
        return magnitude(load(self.coefficients, start) - anchor)

    def drift_and_size(self) -> tuple[float, float]:
        """Σ|c - a| and Σ|c|"""
        drift = size = spread(0.0)
        for start in range(0, len(self.steps), LANES):
            drift = drift + self.tile_drift(start)
            size = size + magnitude(load(self.coefficients, start))
        return total(drift), total(size)

    def drop_anchor(self, size: float) -> float:
        """Round the coefficients to a new anchor, and return how far they are from it."""
        self.gauge[_UNIT] = unit = max(size, 1e-100) / 32760
        drift = spread(0.0)
        for start in range(0, len(self.steps), LANES):
            store(self.steps, start, convert(load(self.coefficients, start) * (1 / unit), np.int16))
            drift = drift + self.tile_drift(start)
        _sum_steps(self.target.tiles, self.target.size, self.steps, self.step_sums)
        return total(drift)  # type: ignore[no-any-return]

    def screen(self, target: Layer, drift: float) -> int:
        """Mark the signs that the estimates prove, and count the free neurons left in doubt."""
        unit = self.gauge[_UNIT]
        self.gauge[_SLACK] = slack = drift + unit + 2 * target.grid  # the unit covers float64 rounding
        doubtful = 0
        for group in range(len(self.estimates) // LANES):
            start = group * LANES
            sums = convert(load(self.step_sums, start), np.float64) * unit
            own = load(self.diagonal, start) * target.group_values(group)
            estimates = sums - own + load(target.bias, start)
            store(self.estimates, start, estimates)
            rising, falling = estimates > slack, estimates < -slack
            store_flags(target.rising, group, rising)
            store_flags(target.falling, group, falling)
            doubtful += popcount(load_flags(target.free, group) & ~(rising | falling))
        return doubtful

    def mark_signs(self, target: Layer, stop: Flag) -> bool:
        drift, size = self.drift_and_size()
        renew = 4 * drift > size
        while True:
            doubtful = self.screen(target, self.drop_anchor(size) if renew else drift)
            if renew or 8 * doubtful <= target.width:  # a new anchor costs as much as N/8 exact fields
                break
            renew = True
        for word in range(len(target.on) if doubtful else 0):
            doubts = target.free[word] & ~(target.rising[word] | target.falling[word])
            while doubts and not is_raised(stop):
                place = lowest_bit(doubts)
                neuron = 64 * word + place
                field = self.inflow(neuron, target.value(neuron)) + target.bias[neuron]
                target.rising[word] |= np.uint64(field > target.grid) << np.uint64(place)
                target.falling[word] |= np.uint64(field < -target.grid) << np.uint64(place)
                doubts &= doubts - np.uint64(1)
        return False

    def inflow(self, neuron: int, value: float) -> float:
        tiles = self.columns.shape[1]
        terms = spread(0.0)
        for tile in range(tiles):
            coefficients = load(self.coefficients, tile * LANES)
            on = load_flags(self.columns, neuron * tiles + tile)
            terms = where(on, terms + coefficients, terms - coefficients)
        return total(terms) - self.diagonal[neuron] * value  # type: ignore[no-any-return]

    def decisive_field(self, target: Layer, neuron: int) -> float:
        if abs(self.estimates[neuron]) > self.gauge[_SLACK]:
            return self.estimates[neuron]  # type: ignore[no-any-return]
        return self.inflow(neuron, target.value(neuron)) + target.bias[neuron]  # type: ignore[no-any-return]

    def coupling_energy(self, target: Layer) -> float:
        voters = target.width - count_bits(target.silent)
        terms = spread(0.0)
        for tile in range(self.columns.shape[1]):
            overlaps = self.target.tile_overlaps(tile, target, voters)
            terms = terms - overlaps * load(self.coefficients, tile * LANES)
        for group in range(len(self.diagonal) // LANES):
            values = target.group_values(group)
            terms = terms + load(self.diagonal, group * LANES) * values * values
        return 0.5 * total(terms)  # type: ignore[no-any-return]


def _make_factor(patterns: Catalogue, width: int) -> Factor:
    sums = np.zeros(tile_count(patterns.size) * LANES)
    for rows in blocks(patterns.size, width):
        sums[rows] = 2.0 * unpack(patterns.rows[rows], slice(0, width)).sum(axis=1, dtype=np.int32) - width
    return Factor(patterns.size, patterns.tiles, sums)


def _transpose(patterns: Catalogue, width: int) -> NDArray[np.uint32]:
    columns = np.zeros((width, 4 * tile_count(patterns.size)), np.uint8)
    for neurons in blocks(width, patterns.size):
        values = np.ascontiguousarray(unpack(patterns.rows[: patterns.size], neurons).T)
        columns[neurons, : (patterns.size + 7) // 8] = np.packbits(values, axis=1, bitorder="little")
    return columns.view(np.uint32)


def _tile_core(core: Floats) -> Floats:
    tiled = aligned_zeros(np.float64, tile_count(len(core)), len(core), LANES)
    for tile, start in enumerate(range(0, len(core), LANES)):
        rows = core[start : start + LANES]
        tiled[tile, :, : len(rows)] = rows.T
    return tiled


def _tabulate_responses(patterns: Catalogue, width: int, core: Floats) -> Floats:
    """G times each column of the patterns, unless that is cheap to work out or too large to keep."""
    lanes = tile_count(len(core)) * LANES
    if lanes <= LANES or 8 * width * lanes > _MAX_RESPONSE_BYTES:
        return np.zeros((0, 0))
    responses = aligned_zeros(np.float64, width, lanes)
    exact = summable(core).T  # so that BLAS gives the same bits whatever order it adds in
    for neurons in blocks(width, patterns.size):
        responses[neurons, : len(core)] = spins(patterns.rows[: patterns.size], neurons).T @ exact
    return responses


def prepare_factored(
    source: Catalogue,
    target: Catalogue,
    widths: tuple[int, int],
    core: Floats,
    diagonal: Floats,
    shifts: bool,
) -> Callable[[], Factored]:
    """Lay the factors out once; each call of the result adds scratch arrays for one thread.

    `widths` are the source's and the target's, and `shifts` says whether neurons will change one at a time.
    """
    shared = (
        _make_factor(source, widths[0]),
        _make_factor(target, widths[1]),
        _transpose(target, widths[1]),
        _tile_core(core),
        _tabulate_responses(source, widths[0], core) if shifts else np.zeros((0, 0)),
        padded(diagonal),
    )
    patterns, neurons = tile_count(source.size) * LANES, 64 * word_count(widths[1])
    return lambda: Factored(
        *shared,
        overlaps=aligned_zeros(np.float64, patterns),
        coefficients=aligned_zeros(np.float64, patterns),
        response=aligned_zeros(np.float64, patterns),
        steps=aligned_zeros(np.int16, patterns),
        step_sums=aligned_zeros(np.int16, neurons),
        estimates=aligned_zeros(np.float64, neurons),
        gauge=np.zeros(2),
    )
