"""Weights of low rank, held as W = Yᵀ G X - diag(d) with the patterns X and Y as bits. G is the *core*.

The fields are Yᵀc - d∘s, where c = G m are the *coefficients* of the overlaps m = X s. An `Int16Filter`
finds the signs of nearly all fields cheaply. Only the rest are computed, as float64 sums of ±c.
"""

# Elements of arrays and vectors have no static type.
# mypy: disable-error-code="no-any-return"

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Floats
from ..compiler.jit import compiled_methods, entry, kernel
from ..compiler.simd import (
    VECTOR_SIZE,
    Vector,
    broadcast,
    convert,
    is_set,
    load,
    load_flags,
    lowest_bit,
    non_negative,
    signed,
    store,
    total,
)
from .inputs import ProbeBatch, StopFlag
from .int16_filter import Int16Filter
from .layer import Layer
from .pattern_index import Tiles, tile_distances
from .words import bit, copy_row, count_bits, hamming_distance

PROBES_AT_ONCE = 4
_NEURONS_PER_FLIP = 48  # following one flip costs as much as counting this many neurons afresh


@compiled_methods
class Factor(NamedTuple):
    """The patterns on one side of the weights."""

    tiles: Tiles
    sums: Floats  # of each pattern's spins
    presence: Floats  # 1 for each pattern, and 0 for the places left over in the last tile

    def tile_overlaps(self, tile: int, on: Bits, layer: Layer, counted: int) -> Vector:
        distances = convert(tile_distances(self.tiles, tile, on, layer.ignored), np.float64)
        sums, presence = load(self.sums, tile * VECTOR_SIZE), load(self.presence, tile * VECTOR_SIZE)
        return ((counted - distances * 2.0) * layer.swing + sums * layer.middle) * presence


@kernel
def _multiply(core: Floats, vector: Floats, product: Floats) -> None:
    tiles, size, _ = core.shape
    for tile in range(tiles):
        terms = broadcast(0.0)
        for pattern in range(size):
            terms = terms + load(core, (tile * size + pattern) * VECTOR_SIZE) * vector[pattern]
        store(product, tile * VECTOR_SIZE, terms)


@kernel
def _multiply_four(core: Floats, vectors: Floats, products: Floats) -> None:
    """The same bits as `_multiply` gives for each row, in one pass over the core."""
    tiles, size, _ = core.shape
    for tile in range(tiles):
        a = b = c = d = broadcast(0.0)
        for pattern in range(size):
            row = load(core, (tile * size + pattern) * VECTOR_SIZE)
            a, b = a + row * vectors[0, pattern], b + row * vectors[1, pattern]
            c, d = c + row * vectors[2, pattern], d + row * vectors[3, pattern]
        store(products[0], tile * VECTOR_SIZE, a)
        store(products[1], tile * VECTOR_SIZE, b)
        store(products[2], tile * VECTOR_SIZE, c)
        store(products[3], tile * VECTOR_SIZE, d)


@compiled_methods
class FactoredWeights(NamedTuple):
    source: Factor
    target: Factor
    columns: NDArray[np.uint32]  # Yᵀ: for each target neuron, its bit of every pattern
    core: Floats  # Gᵀ in tiles of 32 columns; empty for the identity
    responses: Floats  # G times each neuron's column; empty if worked out on demand
    response_bound: float  # on the absolute sum of any response
    diagonal: Floats
    feeds_itself: bool  # the source is the target, as it is everywhere but in pairs

    seen: Bits  # the state whose overlaps and coefficients these are
    is_seen: NDArray[np.bool_]  # one flag: whether they are those of any whole state
    int16_filter: Int16Filter
    overlaps: Floats
    coefficients: Floats
    response: Floats
    precomputed: Floats  # overlaps, then coefficients, for the next few probes
    is_precomputed: NDArray[np.bool_]  # one flag

    def prepare_run(self, layer: Layer, batch: ProbeBatch, run: int, is_stochastic: bool) -> None:
        """Multiplies four probes by the core at once, since reading it from memory is the slow part."""
        tiles, slot = len(self.core), run % PROBES_AT_ONCE
        # Counting goes by the layer's mask, so the first of the four must have none.
        is_whole = count_bits(layer.unknown) == 0
        if slot == 0:
            self.is_precomputed[0] = is_whole and tiles > 0 and run + PROBES_AT_ONCE <= len(batch.probes)
        if not (is_whole and self.is_precomputed[0]):
            return
        if slot == 0:
            for probe in range(PROBES_AT_ONCE):
                for tile in range(tiles):
                    overlaps = self.source.tile_overlaps(tile, batch.probes[run + probe], layer, layer.width)
                    store(self.precomputed[0, probe], tile * VECTOR_SIZE, overlaps)
            _multiply_four(self.core, self.precomputed[0], self.precomputed[1])
        for start in range(0, tiles * VECTOR_SIZE, VECTOR_SIZE):
            store(self.overlaps, start, load(self.precomputed[0, slot], start))
            store(self.coefficients, start, load(self.precomputed[1, slot], start))
        copy_row(batch.probes[run], self.seen)
        self.is_seen[0] = True

    def set_state(self, source: Layer) -> None:
        ignored, flips = count_bits(source.ignored), source.width
        if self.is_seen[0] and not ignored:
            flips = hamming_distance(self.seen, source.on, source.ignored)
        if flips == 0:
            return
        if self.feeds_itself and _NEURONS_PER_FLIP * flips < source.width:
            self.follow_flips(source)
        else:
            for tile in range(self.columns.shape[1]):
                overlaps = self.source.tile_overlaps(tile, source.on, source, source.width - ignored)
                store(self.overlaps, tile * VECTOR_SIZE, overlaps)
        copy_row(source.on, self.seen)
        self.is_seen[0] = not ignored
        self.apply_core()

    def follow_flips(self, source: Layer) -> None:
        """Overlaps are whole numbers, so adding up their changes gives the bits that counting would."""
        for word in range(len(self.seen)):
            flipped = self.seen[word] ^ source.on[word]
            while flipped:
                neuron = 64 * word + lowest_bit(flipped)
                change = (4 * bit(source.on, neuron) - 2) * source.swing
                for tile in range(self.columns.shape[1]):
                    overlaps = load(self.overlaps, tile * VECTOR_SIZE)
                    store(
                        self.overlaps, tile * VECTOR_SIZE, overlaps + self.column_spins(neuron, tile) * change
                    )
                flipped &= flipped - np.uint64(1)

    def set_values(self, values: Floats) -> None:
        for tile in range(self.columns.shape[1]):
            overlaps = broadcast(0.0)
            for neuron in range(len(values)):
                overlaps = overlaps + signed(self.columns[neuron, tile], broadcast(values[neuron]))
            store(
                self.overlaps, tile * VECTOR_SIZE, overlaps * load(self.source.presence, tile * VECTOR_SIZE)
            )
        self.is_seen[0] = False
        self.apply_core()

    def apply_core(self) -> None:
        if len(self.core):
            _multiply(self.core, self.overlaps, self.coefficients)
        else:
            for start in range(0, len(self.overlaps), VECTOR_SIZE):
                store(self.coefficients, start, load(self.overlaps, start))

    def column_spins(self, neuron: int, tile: int) -> Vector:
        on = load_flags(self.columns, neuron * self.columns.shape[1] + tile)
        return signed(on, load(self.target.presence, tile * VECTOR_SIZE))

    def update_neuron(self, source: Layer, neuron: int, change: float) -> None:
        tiles = self.columns.shape[1]
        if len(self.core) and not len(self.responses):
            for tile in range(tiles):
                store(self.overlaps, tile * VECTOR_SIZE, self.column_spins(neuron, tile))
            _multiply(self.core, self.overlaps, self.response)
        for tile in range(tiles):
            start = tile * VECTOR_SIZE
            if len(self.responses):
                response = load(self.responses, neuron * tiles * VECTOR_SIZE + start)
            else:
                response = load(self.response, start) if len(self.core) else self.column_spins(neuron, tile)
            store(self.coefficients, start, load(self.coefficients, start) + response * change)
        self.int16_filter.note_change(abs(change) * self.response_bound)
        self.is_seen[0] = False

    def mark_signs(self, target: Layer, stop: StopFlag) -> bool:
        if not self.int16_filter.mark(self.coefficients, target):
            return False
        for word in range(len(target.on)):
            unproven = target.free[word] & ~(target.positive[word] | target.negative[word])
            while unproven and not is_set(stop):
                place = lowest_bit(unproven)
                neuron = non_negative(64 * word + place)
                field = self.weighted_sum(neuron, target.value(neuron)) + target.bias[neuron]
                target.positive[word] |= np.uint64(field > target.resolution) << np.uint64(place)
                target.negative[word] |= np.uint64(field < -target.resolution) << np.uint64(place)
                unproven &= unproven - np.uint64(1)
        return False

    def weighted_sum(self, neuron: int, value: float) -> float:
        tiles = self.columns.shape[1]
        terms = broadcast(0.0)
        for tile in range(tiles):
            coefficients = load(self.coefficients, tile * VECTOR_SIZE)
            on = load_flags(self.columns, neuron * tiles + tile)
            terms = terms + signed(on, coefficients)
        return total(terms) - self.diagonal[neuron] * value

    def is_stable(self, target: Layer, neuron: int) -> bool:
        return self.int16_filter.proves_stable(self.coefficients, self.columns, target, neuron)

    def coupling_energy(self, target: Layer) -> float:
        counted = target.width - count_bits(target.ignored)
        terms = broadcast(0.0)
        for tile in range(self.columns.shape[1]):
            if self.feeds_itself and self.is_seen[0]:
                overlaps = load(self.overlaps, tile * VECTOR_SIZE)
            else:
                overlaps = self.target.tile_overlaps(tile, target.on, target, counted)
            terms = terms - overlaps * load(self.coefficients, tile * VECTOR_SIZE)
        for group in range(len(self.diagonal) // VECTOR_SIZE):
            values = target.group_values(group)
            terms = terms + load(self.diagonal, group * VECTOR_SIZE) * values * values
        return 0.5 * total(terms)


@entry
def mark_all(
    weights: FactoredWeights,
    source: Layer,
    target: Layer,
    states: ProbeBatch,
    targets: Bits,
    signs: Bits,
    stop: StopFlag,
) -> None:
    """For each source state and target state, find the neurons with a positive and a negative field."""
    copy_row(target.all_neurons, target.free)
    for row in range(len(targets)):
        if is_set(stop):
            return
        copy_row(states.probes[row], source.on)
        copy_row(targets[row], target.on)
        weights.prepare_run(source, states, row, False)
        weights.set_state(source)
        weights.mark_signs(target, stop)
        copy_row(target.positive, signs[0, row])
        copy_row(target.negative, signs[1, row])
