"""Weights of low rank, held as W = Yᵀ G X - diag(d) with the patterns X and Y as bits.

The fields are Yᵀc - d∘s, where c = G m are the *coefficients* of the overlaps m = X s. A `Screen` settles the
signs of nearly all of them, and the others are float64 sums of ±c.
"""

# Elements of arrays and lanes have no static type.
# mypy: disable-error-code="no-any-return"

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Floats, blocks, spins, unpack
from ..compiler.jit import aligned_zeros, compiled_methods, entry, kernel
from ..compiler.simd import (
    LANES,
    Lanes,
    convert,
    first_lanes,
    is_raised,
    load,
    load_flags,
    lowest_bit,
    natural,
    spread,
    store,
    tile_count,
    total,
    where,
)
from .batch import Batch, Flag
from .catalogue import Catalogue, Tiles, tile_distances
from .full import summable
from .layer import Layer, padded, rough
from .screen import Screen, make_screen, tile_digits
from .words import copy_row, count_bits

_MAX_RESPONSE_BYTES = 2**29
_AHEAD = 4


@compiled_methods
class Factor(NamedTuple):
    """The patterns on one side of the weights."""

    size: int
    tiles: Tiles
    sums: Floats  # of each pattern's spins

    def present(self, tile: int) -> int:
        return first_lanes(self.size - tile * LANES)

    def tile_overlaps(self, tile: int, on: Bits, layer: Layer, voters: int) -> Lanes:
        distances = convert(tile_distances(self.tiles, tile, on, layer.silent), np.float64)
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


@kernel
def _multiply_four(core: Floats, vectors: Floats, products: Floats) -> None:
    """The same bits as `_multiply` gives for each row, in one pass over the core."""
    tiles, size, _ = core.shape
    for tile in range(tiles):
        a = b = c = d = spread(0.0)
        for pattern in range(size):
            row = load(core, (tile * size + pattern) * LANES)
            a, b = a + row * vectors[0, pattern], b + row * vectors[1, pattern]
            c, d = c + row * vectors[2, pattern], d + row * vectors[3, pattern]
        store(products[0], tile * LANES, a)
        store(products[1], tile * LANES, b)
        store(products[2], tile * LANES, c)
        store(products[3], tile * LANES, d)


@compiled_methods
class Factored(NamedTuple):
    source: Factor
    target: Factor
    columns: NDArray[np.uint32]  # Yᵀ: for each target neuron, its bit of every pattern
    core: Floats  # Gᵀ in tiles of 32 columns; empty for the identity
    responses: Floats  # for each neuron, G times its column; empty if worked out on demand
    reach: float  # a bound on the absolute sum of any response
    diagonal: Floats

    screen: Screen
    overlaps: Floats
    coefficients: Floats
    response: Floats
    ahead: Floats  # overlaps, then coefficients, for the next few probes

    def expect(self, layer: Layer, batch: Batch, run: int) -> None:
        """Fetching the core takes longer than multiplying by it, so it serves four probes at a time."""
        tiles, turn = len(self.core), run % _AHEAD
        if not tiles or run - turn + _AHEAD > len(batch.probes) or count_bits(layer.undecided):
            return
        if turn == 0:
            for probe in range(_AHEAD):
                for tile in range(tiles):
                    overlaps = self.source.tile_overlaps(tile, batch.probes[run + probe], layer, layer.width)
                    store(self.ahead[0, probe], tile * LANES, overlaps)
            _multiply_four(self.core, self.ahead[0], self.ahead[1])
        for start in range(0, tiles * LANES, LANES):
            store(self.overlaps, start, load(self.ahead[0, turn], start))
            store(self.coefficients, start, load(self.ahead[1, turn], start))

    def read(self, source: Layer) -> None:
        voters = source.width - count_bits(source.silent)
        same = first_lanes(LANES)
        for tile in range(self.columns.shape[1]):
            overlaps = self.source.tile_overlaps(tile, source.on, source, voters)
            same &= overlaps == load(self.overlaps, tile * LANES)
            store(self.overlaps, tile * LANES, overlaps)
        if same != first_lanes(LANES):
            self.apply_core()

    def read_values(self, values: Floats) -> None:
        for tile in range(self.columns.shape[1]):
            overlaps = spread(0.0)
            for neuron in range(len(values)):
                overlaps = overlaps + where(self.columns[neuron, tile], values[neuron], -values[neuron])
            store(self.overlaps, tile * LANES, where(self.source.present(tile), overlaps, 0.0))
        self.apply_core()

    def apply_core(self) -> None:
        if len(self.core):
            _multiply(self.core, self.overlaps, self.coefficients)
        else:
            for start in range(0, len(self.overlaps), LANES):
                store(self.coefficients, start, load(self.overlaps, start))

    def column_spins(self, neuron: int, tile: int) -> Lanes:
        on = load_flags(self.columns, neuron * self.columns.shape[1] + tile)
        return where(self.target.present(tile), where(on, 1.0, -1.0), 0.0)

    def shift(self, source: Layer, neuron: int, change: float) -> None:
        tiles = self.columns.shape[1]
        if len(self.core) and not len(self.responses):
            for tile in range(tiles):
                store(self.overlaps, tile * LANES, self.column_spins(neuron, tile))
            _multiply(self.core, self.overlaps, self.response)
        for tile in range(tiles):
            start = tile * LANES
            if len(self.responses):
                response = load(self.responses, neuron * tiles * LANES + start)
            else:
                response = load(self.response, start) if len(self.core) else self.column_spins(neuron, tile)
            store(self.coefficients, start, load(self.coefficients, start) + response * change)
        self.screen.slack[0] += 1.001 * abs(change) * self.reach  # with room for rounding
        self.overlaps[0] = np.nan  # they are out of date, and the next `read` must not think otherwise

    def mark_signs(self, target: Layer, stop: Flag) -> bool:
        if not self.screen.mark(self.coefficients, target):
            return False
        for word in range(len(target.on)):
            doubts = target.free[word] & ~(target.rising[word] | target.falling[word])
            while doubts and not is_raised(stop):
                place = lowest_bit(doubts)
                neuron = natural(64 * word + place)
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
        return total(terms) - self.diagonal[neuron] * value

    def is_content(self, target: Layer, neuron: int) -> bool:
        return self.screen.margins[neuron] > self.screen.slack[0]

    def coupling_energy(self, target: Layer) -> float:
        voters = target.width - count_bits(target.silent)
        terms = spread(0.0)
        for tile in range(self.columns.shape[1]):
            overlaps = self.target.tile_overlaps(tile, target.on, target, voters)
            terms = terms - overlaps * load(self.coefficients, tile * LANES)
        for group in range(len(self.diagonal) // LANES):
            values = target.group_values(group)
            terms = terms + load(self.diagonal, group * LANES) * values * values
        return 0.5 * total(terms)


@entry
def mark_all(
    weights: Factored, source: Layer, target: Layer, states: Batch, targets: Bits, signs: Bits, stop: Flag
) -> None:
    """For each source state and target state, find the neurons with a positive and a negative field."""
    copy_row(target.everyone, target.free)
    for row in range(len(targets)):
        if is_raised(stop):
            return
        copy_row(states.probes[row], source.on)
        copy_row(targets[row], target.on)
        weights.expect(source, states, row)
        weights.read(source)
        weights.mark_signs(target, stop)
        copy_row(target.rising, signs[0, row])
        copy_row(target.falling, signs[1, row])


def _make_factor(patterns: Catalogue, width: int) -> Factor:
    sums = aligned_zeros(np.float64, tile_count(patterns.size) * LANES)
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


def _tabulate_responses(patterns: Catalogue, width: int, core: Floats, shifts: bool) -> tuple[Floats, float]:
    """G times each column of the patterns, if that is worth keeping and not too large, and their reach."""
    lanes = tile_count(len(core)) * LANES
    if not shifts or lanes <= LANES or 8 * width * lanes > _MAX_RESPONSE_BYTES:
        return np.zeros((0, 0)), float(np.abs(core).sum() if len(core) else patterns.size)
    responses, reach = aligned_zeros(np.float64, width, lanes), 0.0
    exact = summable(core).T  # so that BLAS gives the same bits whatever order it adds in
    for neurons in blocks(width, patterns.size):
        responses[neurons, : len(core)] = spins(patterns.rows[: patterns.size], neurons).T @ exact
        reach = max(reach, float(np.abs(responses[neurons]).sum(axis=1).max()))
    return responses, reach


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
    columns = _transpose(target, widths[1])
    digits, rough_diagonal = tile_digits(columns, target.size), rough(diagonal)
    shared = (
        _make_factor(source, widths[0]),
        _make_factor(target, widths[1]),
        columns,
        _tile_core(core),
        *_tabulate_responses(source, widths[0], core, shifts),
        padded(diagonal),
    )
    lanes = tile_count(source.size) * LANES
    return lambda: Factored(
        *shared,
        screen=make_screen(digits, rough_diagonal),
        overlaps=aligned_zeros(np.float64, lanes),
        coefficients=aligned_zeros(np.float64, lanes),
        response=aligned_zeros(np.float64, lanes),
        ahead=aligned_zeros(np.float64, 2, _AHEAD, lanes),
    )
