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
    is_set,
    load,
    lowest_bit,
    tile_count,
)
from ..engine.inputs import StopFlag
from ..patterns import PatternSet
from ..stop import Stop
from .losses import COSINE, Comparison, Rankings, consider

MAX_WIDTH = 2**17
"""Beyond this, a sum of products could overflow 32 bits."""

_PATTERN_STEPS, _PROBE_STEPS = 127, 63  # `add_byte_products` takes probes of 7 bits
_OFFSET = 128  # added to the patterns' steps, which it takes unsigned
_ROUNDING = 1e-9  # a generous bound on the relative error of float64 sums
_GROUP = 64
_MAX_CANDIDATES = 4096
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


def _quantise(values: Floats, most: int) -> tuple[NDArray[np.int8], Floats]:
    units = np.maximum(np.abs(values).max(axis=1), 1e-300) / most
    whole = np.rint(values / units[:, None])
    steps = np.zeros((len(values), (values.shape[1] + 3) // 4 * 4), np.int8)
    steps[:, : values.shape[1]] = whole
    residuals = values - whole * units[:, None]
    squares, residual = (
        np.einsum("ij,ij->i", values, values),
        np.sqrt(np.einsum("ij,ij->i", residuals, residuals)),
    )
    return steps, np.array(
        [units, squares * (1 - _ROUNDING), np.sqrt(squares) + residual, residual, whole.sum(axis=1)]
    )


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
        steps, sizes = _quantise(
            self._compared(comparison.states[:, : patterns.width]) - self._centre, _PROBE_STEPS
        )
        shape = min(_GROUP, len(steps)), _MAX_CANDIDATES
        candidates = Candidates(np.empty(shape), np.empty(shape, np.int64), np.zeros(_GROUP, np.int64))
        probes = Quantised(steps.view(np.int32), sizes)
        _rank_filtered(comparison, self._quantised, probes, candidates, rankings, stop.flag)

    def _compared(self, values: Floats) -> Floats:
        """1 - cos is half the squared distance between unit vectors."""
        if self._kind != COSINE:
            return values
        lengths: Floats = np.sqrt(np.einsum("ij,ij->i", values, values))
        return values / np.maximum(lengths, 1e-300)[:, None]

    def _cover(self, patterns: PatternSet, stop: Stop) -> None:
        """Quantise the rows that were added since the last call."""
        with self._lock:
            first = self._filled
            for block in blocks(patterns.size - first, patterns.width):
                stop.check()
                rows = np.arange(first + block.start, first + block.stop)
                values = self._compared(real_values(patterns.rows[rows], patterns.width)) - self._centre
                steps, self._quantised.sizes[:, rows] = _quantise(values, _PATTERN_STEPS)
                unsigned = steps.view(np.uint8) + np.uint8(_OFFSET)
                self._quantised.steps[rows // VECTOR_SIZE, :, rows % VECTOR_SIZE] = unsigned.view(np.int32)
                self._filled = first + block.stop


@inline
def _limit(comparison: Comparison, rankings: Rankings, row: int) -> float:
    """The highest floor with which a pattern could still enter the ranking."""
    worst = float(rankings.losses[row, -1])
    return 2 * worst + _ROUNDING if comparison.kind == COSINE else worst


@kernel
def _refine(comparison: Comparison, candidates: Candidates, rankings: Rankings, row: int) -> None:
    """Compare a probe's candidates exactly, lowest floor first, until the rest cannot matter."""
    floors, positions = candidates.floors[row % _GROUP], candidates.positions[row % _GROUP]
    length, candidates.lengths[row % _GROUP] = candidates.lengths[row % _GROUP], 0
    while length:
        limit, kept, lowest = _limit(comparison, rankings, row), 0, 0
        for place in range(length):
            floors[kept], positions[kept] = floors[place], positions[place]
            lowest = kept if floors[kept] < floors[lowest] else lowest
            kept += floors[kept] <= limit
        if kept:
            consider(comparison, rankings, row, positions[lowest])
            floors[lowest], positions[lowest] = floors[kept - 1], positions[kept - 1]
        length = max(kept - 1, 0)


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
    near = ~(floors > _limit(comparison, rankings, row)) & comparison.stored.occupied(tile)
    slot = row % _GROUP
    while near:
        place, length = lowest_bit(near), candidates.lengths[slot]
        candidates.floors[slot, length], candidates.positions[slot, length] = (
            element(floors, place),
            start + place,
        )
        candidates.lengths[slot] = length + 1
        near &= near - 1
    if candidates.lengths[slot] > _MAX_CANDIDATES - VECTOR_SIZE:
        _refine(comparison, candidates, rankings, row)


@entry
def _rank_filtered(
    comparison: Comparison,
    patterns: Quantised,
    probes: Quantised,
    candidates: Candidates,
    rankings: Rankings,
    stop: StopFlag,
) -> None:
    count, fours = probes.steps.shape
    for group in range(0, count, _GROUP):
        end = min(group + _GROUP, count)
        for tile in range(comparison.stored.tile_total()):
            if is_set(stop):
                return
            # Four probes share each load of the patterns, and keep the multipliers busy.
            for row in range(group, end - 3, 4):
                a = b = c = d = broadcast(np.int32(0))
                first, second = probes.steps[row], probes.steps[row + 1]
                third, fourth = probes.steps[row + 2], probes.steps[row + 3]
                for four in range(fours):
                    steps = load(patterns.steps, (tile * fours + four) * VECTOR_SIZE)
                    a, b = add_byte_products(a, steps, first[four]), add_byte_products(b, steps, second[four])
                    c, d = add_byte_products(c, steps, third[four]), add_byte_products(d, steps, fourth[four])
                for offset, products in enumerate((a, b, c, d)):
                    _collect(comparison, patterns, probes, candidates, rankings, tile, row + offset, products)
            for row in range(end - (end - group) % 4, end):
                products, own = broadcast(np.int32(0)), probes.steps[row]
                for four in range(fours):
                    steps = load(patterns.steps, (tile * fours + four) * VECTOR_SIZE)
                    products = add_byte_products(products, steps, own[four])
                _collect(comparison, patterns, probes, candidates, rankings, tile, row, products)
        for row in range(group, end):
            _refine(comparison, candidates, rankings, row)
