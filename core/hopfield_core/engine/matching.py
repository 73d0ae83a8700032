"""After the runs: which pattern each has reached, and how the nearest patterns are listed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Indices
from ..compiler.jit import entry, inline, kernel
from ..compiler.simd import VECTOR_SIZE, is_set, lowest_bit
from .codes import MatchCode
from .inputs import ProbeBatch, StopFlag, row_for
from .nearest import FAR, INDEX_MASK, KEY_SHIFT
from .pattern_index import PatternIndex, tile_distances
from .settle import RunEnds
from .words import count_bits, hamming_distance


class NearestLists(NamedTuple):
    """A row for each probe."""

    indices: NDArray[np.int32]
    distances: NDArray[np.uint32]


@kernel
def _nearest_agreeing(
    stored: PatternIndex, state: Bits, unknown: Bits, clamped: Bits, ranking: Indices
) -> int:
    """The nearest pattern that agrees with the state on all its free neurons, or -1.

    Of equally near ones, the most frequent, and then the earliest.
    """
    for place in range(0 if stored.has_counts else len(ranking)):
        candidate = ranking[place] & INDEX_MASK
        if (
            ranking[place] >> KEY_SHIFT < FAR
            and hamming_distance(stored.rows[candidate], state, clamped) == 0
        ):
            return int(candidate)
    found, nearest, highest = -1, FAR, 0
    for tile in range(stored.tile_total()):
        agreeing = (tile_distances(stored.tiles, tile, state, clamped) == 0) & stored.occupied(tile)
        while agreeing:
            position = tile * VECTOR_SIZE + lowest_bit(agreeing)
            distance = hamming_distance(stored.rows[position], state, unknown)
            count = stored.counts[position]
            if distance < nearest or (distance == nearest and count > highest):
                found, nearest, highest = position, distance, count
            agreeing &= agreeing - 1
    return found


@inline
def _put_first(ranking: Indices, key: int) -> None:
    """Move a key to the front of the ranking. If it was not there, the last one drops out."""
    carried = key
    for place in range(len(ranking)):
        ranking[place], carried = carried, ranking[place]
        if carried == key:
            return


@entry
def match_all(
    stored: PatternIndex, batch: ProbeBatch, ends: RunEnds, lists: NearestLists, stop: StopFlag
) -> None:
    """Fill in `lists`, and complete the matches of the runs that had clamped neurons.

    A wrong value among the clamped neurons cannot be mended, so such a run has reached a pattern once its
    free neurons agree with it.
    """
    for run in range(len(batch.probes)):
        if is_set(stop):
            return
        probe, ranking = batch.probes[run], batch.rankings[run]
        unknown, clamped = (
            batch.unknown[row_for(run, batch.unknown)],
            batch.clamped[row_for(run, batch.clamped)],
        )
        if ends.indices[run] < 0 and count_bits(clamped):
            ends.indices[run] = _nearest_agreeing(stored, ends.states[run], unknown, clamped, ranking)
            if ends.indices[run] >= 0:
                ends.matches[run] = MatchCode.STORED
        distance, reached = ranking[0] >> KEY_SHIFT, ends.indices[run]
        # Of patterns that tie, the one reached comes first, so that it agrees with the result's label.
        is_tied = ranking[1] >> KEY_SHIFT == distance
        if is_tied and reached >= 0 and hamming_distance(stored.rows[reached], probe, unknown) == distance:
            _put_first(ranking, distance << KEY_SHIFT | reached)
        for place in range(lists.indices.shape[1]):
            lists.indices[run, place] = ranking[place] & INDEX_MASK
            lists.distances[run, place] = ranking[place] >> KEY_SHIFT
