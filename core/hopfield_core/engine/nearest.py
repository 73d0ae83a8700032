"""The stored patterns nearest to each probe, and how telling their distances are.

A *ranking* is a sorted row of keys, distance × 2³² + index, so that ties fall to the earlier pattern.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Floats, Indices
from ..compiler.jit import entry, inline, kernel
from ..compiler.simd import LANES, first_lanes, is_raised, least, load, local_integers, where
from .batch import Flag, mask_of
from .catalogue import Catalogue, tile_distances
from .words import count_bits

KEY_SHIFT = 32
INDEX_MASK = 2**KEY_SHIFT - 1
FAR = 2**30
"""A distance beyond any pattern's."""

_LANE_NUMBERS = np.arange(LANES)
_BLOCK_WORDS = 3072  # 24 KB of patterns stay in the first-level cache while a group of probes passes
_GROUP = 64


class Neighbours(NamedTuple):
    """What `survey` reports, a row per probe."""

    nearest: NDArray[np.int32]
    distances: NDArray[np.uint32]
    ambiguous: NDArray[np.uint8]
    above_noise: Floats


@inline
def _rank_tiles(
    catalogue: Catalogue, start: int, end: int, probe: Bits, unknown: Bits, ranking: Indices
) -> None:
    last = len(ranking) - 1
    for tile in range(start, end):
        distances = tile_distances(catalogue.tiles, tile, probe, unknown)
        closer = distances < (ranking[last] >> KEY_SHIFT)
        if closer == 0:
            continue
        closer &= first_lanes(catalogue.size - tile * LANES)
        keys = distances * 2**KEY_SHIFT + load(_LANE_NUMBERS, 0) + tile * LANES
        while closer:
            key = least(where(closer, keys, FAR << KEY_SHIFT))
            place = last
            while place > 0 and ranking[place - 1] > key:
                ranking[place] = ranking[place - 1]
                place -= 1
            ranking[place] = key
            closer &= (keys > key) & (keys < ranking[last])


@kernel
def _rank(
    catalogue: Catalogue, probes: Bits, unknown: Bits, within: int, rankings: Indices, stop: Flag
) -> None:
    for probe in range(len(rankings)):
        for place in range(rankings.shape[1]):
            rankings[probe, place] = within << KEY_SHIFT
    tiles = (catalogue.size + LANES - 1) // LANES
    block = max(1, _BLOCK_WORDS // (LANES * probes.shape[1]))
    for group in range(0, len(probes), _GROUP):
        for start in range(0, tiles, block):
            if is_raised(stop):
                return
            end = min(start + block, tiles)
            for probe in range(group, min(group + _GROUP, len(probes))):
                mask = unknown[mask_of(probe, unknown)]
                _rank_tiles(catalogue, start, end, probes[probe], mask, rankings[probe])


@kernel
def above_noise(distance: int, neurons: int, patterns: int) -> float:
    """(1 - BinomialCDF(distance; neurons, ½))^patterns: the chance that coin flips come less close."""
    if 2 * distance < neurons and (neurons - 2 * distance) ** 2 > 120 * neurons:
        return 1.0  # by Hoeffding's inequality the CDF is below e⁻⁶⁰
    # Binomial coefficients relative to the middle one, outwards, each with its mirror image.
    farther = everything = 0.0
    term, k = 1.0, neurons // 2
    while k >= 0 and term > 1e-30:
        mirror = term if 2 * k < neurons else 0.0
        everything += term + mirror
        farther += term * (k > distance) + mirror * (neurons - k > distance)
        term *= k / (neurons - k + 1)
        k -= 1
    chance, square = 1.0, farther / everything
    while patterns:
        if patterns & 1:
            chance *= square
        square *= square
        patterns >>= 1
    return chance


@entry
def survey(
    catalogue: Catalogue,
    width: int,
    probes: Bits,
    unknown: Bits,
    within: int,
    rankings: Indices,
    found: Neighbours,
    stop: Flag,
) -> None:
    """Rank the patterns closer than `within` to each probe. Places left over get that distance."""
    _rank(catalogue, probes, unknown, within, rankings, stop)
    # Probes of one batch mostly share a few distances, so one that had this distance may have the answer.
    recent = local_integers(0)
    for probe in range(len(probes)):
        ranking = rankings[probe]
        for place in range(found.nearest.shape[1]):
            found.nearest[probe, place] = ranking[place] & INDEX_MASK
            found.distances[probe, place] = ranking[place] >> KEY_SHIFT
        distance = ranking[0] >> KEY_SHIFT
        found.ambiguous[probe] = distance < within and distance == ranking[1] >> KEY_SHIFT
        twin = recent[distance % LANES]
        if distance >= within:
            found.above_noise[probe] = 0.0
        elif len(unknown) == 1 and twin < probe and rankings[twin, 0] >> KEY_SHIFT == distance:
            found.above_noise[probe] = found.above_noise[twin]
        else:
            known = width - count_bits(unknown[mask_of(probe, unknown)])
            found.above_noise[probe] = above_noise(distance, known, catalogue.size)
            recent[distance % LANES] = probe
