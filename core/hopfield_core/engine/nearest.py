"""Scans of the stored patterns for those nearest to a probe, by Hamming distance over its known neurons.

A *ranking* is a sorted row of keys, distance × 2³² + position, so that ties fall to the earlier pattern.
"""

from ..bits import Bits, Indices
from ..compiler.jit import entry, inline, kernel
from ..compiler.simd import VECTOR_SIZE, element, is_set, lowest_bit
from .inputs import StopFlag, row_for
from .pattern_index import PatternIndex, tile_distances

KEY_SHIFT = 32
INDEX_MASK = 2**KEY_SHIFT - 1
FAR = 2**30
"""A distance beyond any pattern's."""

_BLOCK_WORDS = 3072  # 24 KB of patterns stay in the first-level cache while a group of probes passes
_GROUP = 64


@inline
def insert_key(ranking: Indices, key: int) -> None:
    """Put a key in its place, and drop the last. It has no branches, since they would be mispredicted."""
    for place in range(len(ranking)):
        ranking[place], key = min(ranking[place], key), max(ranking[place], key)


@inline
def rank_tiles(
    stored: PatternIndex, start: int, end: int, probe: Bits, unknown: Bits, ranking: Indices
) -> None:
    last = len(ranking) - 1
    for tile in range(start, end):
        distances = tile_distances(stored.tiles, tile, probe, unknown)
        closer = distances < (ranking[last] >> KEY_SHIFT)
        if closer == 0:
            continue
        closer &= stored.occupied(tile)
        while closer:
            position = lowest_bit(closer)
            insert_key(ranking, element(distances, position) << KEY_SHIFT | tile * VECTOR_SIZE + position)
            closer &= closer - 1


@entry
def rank_patterns(
    stored: PatternIndex, probes: Bits, unknown: Bits, rankings: Indices, stop: StopFlag
) -> None:
    """Enter into each probe's ranking the patterns that are nearer than the ranking's last entry."""
    tiles = stored.tile_total()
    block = max(1, _BLOCK_WORDS // (VECTOR_SIZE * probes.shape[1]))
    for group in range(0, len(probes), _GROUP):
        for start in range(0, tiles, block):
            if is_set(stop):
                return
            end = min(start + block, tiles)
            for probe in range(group, min(group + _GROUP, len(probes))):
                rank_tiles(
                    stored, start, end, probes[probe], unknown[row_for(probe, unknown)], rankings[probe]
                )


@kernel
def distance_to_other_label(
    stored: PatternIndex, label_ids: Indices, label_id: int, probe: Bits, unknown: Bits, within: int
) -> int:
    """The distance to the nearest pattern with another label, or `within` if none is nearer than that."""
    for tile in range(stored.tile_total()):
        distances = tile_distances(stored.tiles, tile, probe, unknown)
        closer = (distances < within) & stored.occupied(tile)
        while closer:
            position = lowest_bit(closer)
            if label_ids[tile * VECTOR_SIZE + position] != label_id:
                within = min(within, element(distances, position))
            closer &= closer - 1
    return within


@inline
def is_ambiguous(
    stored: PatternIndex, label_ids: Indices, probe: Bits, unknown: Bits, ranking: Indices
) -> bool:
    """Whether patterns of different labels tie as the nearest."""
    distance, label_id = ranking[0] >> KEY_SHIFT, label_ids[ranking[0] & INDEX_MASK]
    for place in range(1, len(ranking)):
        if ranking[place] >> KEY_SHIFT > distance:
            return False
        if label_ids[ranking[place] & INDEX_MASK] != label_id:
            return True
    # The whole ranking ties under one label, and the tie may go on beyond it.
    return bool(
        distance_to_other_label(stored, label_ids, label_id, probe, unknown, distance + 1) == distance
    )


@entry
def measure_separation(
    stored: PatternIndex, label_ids: Indices, chosen: Indices, no_mask: Bits, found: Indices, stop: StopFlag
) -> None:
    """Each chosen pattern's distance to its nearest of another label, or FAR."""
    for place in range(len(chosen)):
        if is_set(stop):
            return
        own = chosen[place]
        found[place] = distance_to_other_label(
            stored, label_ids, label_ids[own], stored.rows[own], no_mask[0], FAR
        )
