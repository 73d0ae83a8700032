"""Lays patterns and a core out as `FactoredWeights`."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..bits import Floats, blocks, spins, unpack, word_count
from ..compiler.arrays import aligned_zeros
from ..compiler.simd import VECTOR_SIZE, tile_count
from .factored import PROBES_AT_ONCE, Factor, FactoredWeights
from .full import summable
from .int16_filter import make_filter, tile_digits
from .layer import padded, padded_float32
from .pattern_index import PatternIndex

_MAX_RESPONSE_BYTES = 2**29


def _make_factor(patterns: PatternIndex, width: int) -> Factor:
    sums, presence = aligned_zeros(np.float64, 2, tile_count(patterns.size) * VECTOR_SIZE)
    presence[: patterns.size] = 1
    for rows in blocks(patterns.size, width):
        sums[rows] = 2.0 * unpack(patterns.rows[rows], slice(0, width)).sum(axis=1, dtype=np.int32) - width
    return Factor(patterns.tiles, sums, presence)


def _transpose(patterns: PatternIndex, width: int) -> NDArray[np.uint32]:
    columns = np.zeros((width, 4 * tile_count(patterns.size)), np.uint8)
    for neurons in blocks(width, patterns.size):
        values = np.ascontiguousarray(unpack(patterns.rows[: patterns.size], neurons).T)
        columns[neurons, : (patterns.size + 7) // 8] = np.packbits(values, axis=1, bitorder="little")
    return columns.view(np.uint32)


def _tile_core(core: Floats) -> Floats:
    tiled = aligned_zeros(np.float64, tile_count(len(core)), len(core), VECTOR_SIZE)
    for tile, start in enumerate(range(0, len(core), VECTOR_SIZE)):
        rows = core[start : start + VECTOR_SIZE]
        tiled[tile, :, : len(rows)] = rows.T
    return tiled


def _tabulate_responses(
    patterns: PatternIndex, width: int, core: Floats, feeds_itself: bool
) -> tuple[Floats, float]:
    """G times each column of the patterns, if that is worth keeping and not too large, and their bound."""
    padded_size = tile_count(len(core)) * VECTOR_SIZE
    if not feeds_itself or padded_size <= VECTOR_SIZE or 8 * width * padded_size > _MAX_RESPONSE_BYTES:
        return np.zeros((0, 0)), float(np.abs(core).sum() if len(core) else patterns.size)
    responses, bound = aligned_zeros(np.float64, width, padded_size), 0.0
    exact = summable(core).T  # so that BLAS gives the same bits whatever order it adds in
    for neurons in blocks(width, patterns.size):
        responses[neurons, : len(core)] = spins(patterns.rows[: patterns.size], neurons).T @ exact
        bound = max(bound, float(np.abs(responses[neurons]).sum(axis=1).max()))
    return responses, bound


def prepare_factored(
    source: PatternIndex,
    target: PatternIndex,
    widths: tuple[int, int],
    core: Floats,
    diagonal: Floats,
    feeds_itself: bool,
) -> Callable[[], FactoredWeights]:
    """Lay the factors out once; each call of the result adds scratch arrays for one thread.

    `widths` are the source's and the target's. Only a layer that `feeds_itself` needs the responses.
    """
    columns = _transpose(target, widths[1])
    digits, diagonal_float32 = tile_digits(columns, target.size), padded_float32(diagonal)
    shared = (
        _make_factor(source, widths[0]),
        _make_factor(target, widths[1]),
        columns,
        _tile_core(core),
        *_tabulate_responses(source, widths[0], core, feeds_itself),
        padded(diagonal),
        feeds_itself,
    )
    padded_size = tile_count(source.size) * VECTOR_SIZE
    return lambda: FactoredWeights(
        *shared,
        seen=np.zeros(word_count(widths[0]), np.uint64),
        is_seen=np.zeros(1, np.bool_),
        int16_filter=make_filter(digits, diagonal_float32),
        overlaps=aligned_zeros(np.float64, padded_size),
        coefficients=aligned_zeros(np.float64, padded_size),
        response=aligned_zeros(np.float64, padded_size),
        precomputed=aligned_zeros(np.float64, 2, PROBES_AT_ONCE, padded_size),
        is_precomputed=np.zeros(1, np.bool_),
    )
