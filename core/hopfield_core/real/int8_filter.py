"""Rules out most patterns in 8-bit arithmetic, which reads a quarter of the memory and is much faster.

Both sides are centred, and rounded to whole steps: x = x̂ + r and s = ŝ + t. By the Cauchy-Schwarz
inequality, x·s is at most x̂·ŝ + ‖r‖‖s‖ + ‖x̂‖‖t‖, which gives a floor under ‖x - s‖². Only the patterns whose
floor is low enough to matter are compared exactly, so the result is that of comparing them all.
"""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Floats, Indices, blocks, real_values
from ..compiler.arrays import aligned_zeros
from ..compiler.jit import entry, inline, kernel
from ..compiler.simd import (
    VECTOR_SIZE,
    Vector,
    add_byte_products,
    broadcast,
    convert,
    element,
    first_flags,
    is_set,
    load,
    lowest_bit,
    prefetch,
    tile_count,
)
from ..engine.inputs import StopFlag
from ..patterns import PatternSet
from ..stop import Stop
from .losses import COSINE, Comparison, Rankings, consider

MAX_WIDTH = 2**17
"""Beyond this, a sum of products could overflow 32 bits."""

_MOST_STEPS = 127
_OFFSET = 128  # added to the patterns' steps, which `add_byte_products` takes unsigned
_ROUNDING = 1e-9  # a generous bound on the relative error of float64 sums
_GROUP = 128  # probes that share one pass over the patterns, and still fit the cache
_FEWEST_OF_EIGHT = 4  # fewer probes are faster one by one
_MAX_CANDIDATES = 256
_LINE = 16  # numbers of 32 bits in a cache line
_UNIT, _SQUARE, _LENGTH, _RESIDUAL, _STEP_SUM = range(5)


class Quantised(NamedTuple):
    """Vectors in whole steps. Each int32 holds the steps of four neurons."""

    steps: NDArray[np.int32]  # for patterns (tiles, fours, 32), and for probes (probes, fours)
    sizes: Floats  # a row each for the unit, ‖x‖², the larger of ‖x‖ and ‖x̂‖, ‖r‖, and the sum of the steps


class Candidates(NamedTuple):
    """For each probe of a group, the patterns that still have to be compared exactly."""

    floors: Floats
    positions: Indices
    lengths: Indices


def _make_candidates(probes: int) -> Candidates:
    shape = probes, _MAX_CANDIDATES
    return Candidates(np.empty(shape), np.empty(shape, np.int64), np.zeros(probes, np.int64))


def _largest(rows: Floats) -> Floats:
    return np.asarray(np.maximum(rows.max(axis=1, initial=1e-300), -rows.min(axis=1, initial=0)))


def _squares(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def _quantise(values: Floats, *, in_pairs: bool) -> tuple[NDArray[np.int8], Floats]:
    """With `in_pairs`, the sum of each two neighbours fits a byte too, as `add_byte_products` needs."""
    largest = _largest(values)
    if in_pairs:
        largest = np.maximum(largest, _largest(values[:, :-1:2] + values[:, 1::2]))
    units = largest / _MOST_STEPS
    whole = values * (1 / units[:, None])
    np.rint(whole, out=whole)
    steps = np.zeros((len(values), (values.shape[1] + 3) // 4 * 4), np.int8)
    steps[:, : values.shape[1]] = whole
    step_sums, squares = whole.sum(axis=1), _squares(values)
    whole *= units[:, None]
    residual = np.sqrt(_squares(np.subtract(values, whole, out=whole)))
    sizes = units, squares * (1 - _ROUNDING), np.sqrt(squares) + residual, residual, step_sums
    return steps, np.array(sizes)


class Int8Patterns:
    """The quantised rows of one pattern buffer. Like the buffer, it only grows, and versions share it."""

    def __init__(self, patterns: PatternSet, kind: int) -> None:
        self._kind, self._lock, self._filled = kind, threading.Lock(), 0
        tiles = tile_count(patterns.buffer.capacity)
        steps = aligned_zeros(np.int32, tiles, (patterns.width + 3) // 4, VECTOR_SIZE)
        self._quantised = Quantised(steps, np.zeros((_STEP_SUM + 1, tiles * VECTOR_SIZE)))
        # Any centre gives the right result. One among the patterns makes the steps finer.
        first = real_values(patterns.rows[next(blocks(patterns.size, patterns.width))], patterns.width)
        self._centre = self._compared(first).mean(axis=0).astype(np.float32)

    def rank(self, patterns: PatternSet, comparison: Comparison, rankings: Rankings, stop: Stop) -> None:
        self._cover(patterns, stop)
        for start in range(0, len(comparison.states), _GROUP):
            group = slice(start, start + _GROUP)
            states = comparison.states[group]
            _rank_filtered(
                comparison._replace(states=states),
                self._quantised,
                self._probes(states[:, : patterns.width]),
                _make_candidates(len(states)),
                Rankings._make(column[group] for column in rankings),
                stop.flag,
            )

    def _probes(self, states: Floats) -> Quantised:
        """Rows of zeros fill the steps up to a multiple of eight."""
        steps, sizes = _quantise(self._compared(states) - self._centre, in_pairs=True)
        filling = np.zeros((-len(steps) % 8, steps.shape[1]), np.int8)
        return Quantised(np.concatenate([steps, filling]).view(np.int32), sizes)

    def _compared(self, values: Floats) -> Floats:
        """1 - cos is half the squared distance between unit vectors."""
        if self._kind != COSINE:
            return values
        return values / np.maximum(np.sqrt(_squares(values)), 1e-300)[:, None]

    def _cover(self, patterns: PatternSet, stop: Stop) -> None:
        """Quantise the rows that were added since the last call."""
        with self._lock:
            first = self._filled
            for block in blocks(patterns.size - first, patterns.width):
                stop.check()
                rows = np.arange(first + block.start, first + block.stop)
                values = self._compared(real_values(patterns.rows[rows], patterns.width)) - self._centre
                steps, self._quantised.sizes[:, rows] = _quantise(values, in_pairs=False)
                unsigned = steps.view(np.uint8) + np.uint8(_OFFSET)
                self._quantised.steps[rows // VECTOR_SIZE, :, rows % VECTOR_SIZE] = unsigned.view(np.int32)
                self._filled = first + block.stop


@inline
def _limit(comparison: Comparison, rankings: Rankings, row: int) -> float:
    """The highest floor with which a pattern could still enter the ranking."""
    worst = float(rankings.losses[row, -1])
    return 2 * worst + _ROUNDING if comparison.kind == COSINE else worst


@kernel
def _refine(comparison: Comparison, candidates: Candidates, rankings: Rankings, row: int, left: int) -> None:
    """Compare a probe's candidates exactly, lowest floor first, until at most `left` could still matter."""
    floors, positions = candidates.floors[row], candidates.positions[row]
    length = candidates.lengths[row]
    while length > left:
        limit, kept, lowest, lowest_floor = _limit(comparison, rankings, row), 0, 0, np.inf
        for place in range(length):
            floor = floors[place]
            floors[kept], positions[kept] = floor, positions[place]
            lowest, lowest_floor = kept if floor < lowest_floor else lowest, min(floor, lowest_floor)
            kept += floor <= limit
        length = kept
        if length > left:
            # Waiting for memory is the slow part, so the whole pattern is asked for at once.
            for start in range(0, comparison.width, _LINE):
                prefetch(comparison.values, positions[lowest] * comparison.values.shape[1] + start)
            consider(comparison, rankings, row, positions[lowest])
            length -= 1
            floors[lowest], positions[lowest] = floors[length], positions[length]
    candidates.lengths[row] = length


@inline
def _collect(
    comparison: Comparison,
    patterns: Quantised,
    probes: Quantised,
    candidates: Candidates,
    rankings: Rankings,
    tile: int,
    row: int,
    products: Vector,
) -> None:
    """From the products of a probe's steps with those of a tile, note the patterns that could be near."""
    start, stride, own = tile * VECTOR_SIZE, patterns.sizes.shape[1], probes.sizes
    whole = convert(products, np.float64) - _OFFSET * own[_STEP_SUM, row]
    most = whole * load(patterns.sizes, _UNIT * stride + start) * own[_UNIT, row]
    most = most + load(patterns.sizes, _RESIDUAL * stride + start) * own[_LENGTH, row]
    most = most + load(patterns.sizes, _LENGTH * stride + start) * own[_RESIDUAL, row]
    floors = load(patterns.sizes, _SQUARE * stride + start) + own[_SQUARE, row] - most * 2.0
    far = floors > _limit(comparison, rankings, row)
    if far == first_flags(VECTOR_SIZE):
        return
    near = ~far & comparison.stored.occupied(tile)
    while near:
        place, length = lowest_bit(near), candidates.lengths[row]
        candidates.floors[row, length] = element(floors, place)
        candidates.positions[row, length] = start + place
        candidates.lengths[row] = length + 1
        near &= near - 1
    if candidates.lengths[row] > _MAX_CANDIDATES - VECTOR_SIZE:
        # Nearer patterns may yet come and rule the rest out, so this only makes room.
        _refine(comparison, candidates, rankings, row, _MAX_CANDIDATES // 4)


@inline
def _products(patterns: Quantised, tile: int, probe: NDArray[np.int32]) -> Vector:
    """Of one probe's steps with those of a tile."""
    sums = broadcast(np.int32(0))
    for four in range(len(probe)):
        steps = load(patterns.steps, (tile * len(probe) + four) * VECTOR_SIZE)
        sums = add_byte_products(sums, steps, probe[four])
    return sums


@inline
def _eight_products(
    patterns: Quantised, tile: int, probes: NDArray[np.int32], turn: int
) -> tuple[Vector, ...]:
    """The same for eight probes, which share each load and keep the multipliers busy.

    Meanwhile each `turn` at a tile fetches another eighth of the next one.
    """
    fours = probes.shape[1]
    ahead = ((tile + 1) * VECTOR_SIZE + turn % 8 * 4) * fours
    a = b = c = d = e = f = g = h = broadcast(np.int32(0))
    for four in range(fours):
        prefetch(patterns.steps, ahead + 4 * four)
        steps = load(patterns.steps, (tile * fours + four) * VECTOR_SIZE)
        a, b = add_byte_products(a, steps, probes[0, four]), add_byte_products(b, steps, probes[1, four])
        c, d = add_byte_products(c, steps, probes[2, four]), add_byte_products(d, steps, probes[3, four])
        e, f = add_byte_products(e, steps, probes[4, four]), add_byte_products(f, steps, probes[5, four])
        g, h = add_byte_products(g, steps, probes[6, four]), add_byte_products(h, steps, probes[7, four])
    return a, b, c, d, e, f, g, h


@entry
def _rank_filtered(
    comparison: Comparison,
    patterns: Quantised,
    probes: Quantised,
    candidates: Candidates,
    rankings: Rankings,
    stop: StopFlag,
) -> None:
    count = len(comparison.states)
    for tile in range(comparison.stored.tile_total()):
        if is_set(stop):
            return
        for first in range(0, count, 8):
            if count - first < _FEWEST_OF_EIGHT:
                for row in range(first, count):
                    products = _products(patterns, tile, probes.steps[row])
                    _collect(comparison, patterns, probes, candidates, rankings, tile, row, products)
            else:
                eight = _eight_products(patterns, tile, probes.steps[first : first + 8], first // 8)
                for row, products in enumerate(eight, first):
                    if row < count:
                        _collect(comparison, patterns, probes, candidates, rankings, tile, row, products)
    for row in range(count):
        _refine(comparison, candidates, rankings, row, 0)
