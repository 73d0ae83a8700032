"""Finds near matches without a scan, by multi-index hashing (Norouzi, Punjani and Fleet, 2012).

The first neurons of each pattern are cut into m substrings, and each substring has a table of the patterns
by its value. *Step* k looks in table k mod m for the values that differ from the probe's in k // m bits. A
pattern that steps 0 to k have all missed differs in more than that many bits in each of the substrings,
which adds up to more than k. So after step k, every pattern within distance k has been seen.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Indices
from ..compiler.jit import entry, inline
from ..compiler.simd import VECTOR_SIZE, is_set, non_negative
from ..engine.inputs import StopFlag
from ..engine.nearest import KEY_SHIFT, insert_key, rank_tiles
from ..engine.pattern_index import PatternIndex, Positions
from ..engine.words import hamming_distance
from ..patterns import PatternSet
from ..stop import Stop

_WORDS_PER_VISIT = 300  # a scan reads about this many words in the time of one random read from memory
_MAX_FLIPS = 3


class SubstringTables(NamedTuple):
    """Tables of the first `size` patterns. They never change, so any number of versions can share them."""

    size: int
    bits: int  # in a substring
    starts: Positions  # for each table and value: where its patterns start in `positions`
    positions: Positions
    flips: Positions  # the ways to flip up to `_MAX_FLIPS` bits of a substring, the fewest first
    flip_starts: Indices  # where those of each number of bits start


def _layout(width: int, size: int) -> tuple[int, int]:
    """How many substrings there are, and the bits in each: enough for about one pattern for each value."""
    bits = min(size.bit_length(), width)
    return width // bits, bits


def visit_budget(width: int, size: int) -> int:
    """How many random reads take as long as a scan."""
    return size * math.ceil(width / 64) // _WORDS_PER_VISIT


def beats_scan(width: int, size: int, distance: int) -> bool:
    """Whether even a search that goes all the way to this distance should take less time than a scan."""
    tables, bits = _layout(width, max(size, 1))
    # A match at that very distance takes one step more, to look for a close second.
    if (distance + 1) // tables > _MAX_FLIPS:
        return False
    values = sum(math.comb(bits, step // tables) for step in range(distance + 1))
    return 2 * values <= visit_budget(width, size)


def table_bytes(width: int, size: int) -> int:
    tables, bits = _layout(width, max(size, 1))
    return 4 * tables * ((1 << bits) + size)


@inline
def _substring(row: Bits, table: int, bits: int) -> int:
    word, place = non_negative(table * bits >> 6), table * bits & 63
    value = row[word] >> np.uint64(place)
    if place + bits > 64:
        value |= row[word + 1] << np.uint64(64 - place)
    return non_negative(np.int64(value) & (1 << bits) - 1)


@entry
def _fill(rows: Bits, tables: SubstringTables) -> None:
    """A counting sort for each table."""
    for table in range(len(tables.starts)):
        starts = tables.starts[table]
        for position in range(tables.size):
            starts[_substring(rows[position], table, tables.bits)] += 1
        for value in range(1, len(starts)):
            starts[value] += starts[value - 1]
        for position in range(tables.size):
            value = _substring(rows[position], table, tables.bits)
            starts[value] -= 1
            tables.positions[table, non_negative(starts[value])] = position


@functools.cache
def _flips(bits: int) -> tuple[Positions, Indices]:
    powers, counts = [1 << place for place in range(bits)], range(_MAX_FLIPS + 1)
    flips = [sum(chosen) for count in counts for chosen in itertools.combinations(powers, count)]
    return np.array(flips, np.int32), np.cumsum([0, *(math.comb(bits, count) for count in counts)])


def make_tables(rows: Bits, width: int, size: int) -> SubstringTables:
    count, bits = _layout(width, size)
    starts, positions = np.zeros((count, 2**bits + 1), np.int32), np.empty((count, size), np.int32)
    tables = SubstringTables(size, bits, starts, positions, *_flips(bits))
    _fill(rows, tables)
    return tables


@inline
def _list_candidates(tables: SubstringTables, probe: Bits, step: int, room: Indices, found: Positions) -> int:
    """List the patterns that a step finds, and return how many, or -1 if they do not fit `found`.

    The first loop has no branches, so the processor waits for all its reads from memory at once.
    """
    flip_count, table = divmod(step, len(tables.starts))
    flips = tables.flips[tables.flip_starts[flip_count] : tables.flip_starts[flip_count + 1]]
    own, filled, total = _substring(probe, table, tables.bits), 0, 0
    for flip in flips:
        value = non_negative(own ^ flip)
        start, end = tables.starts[table, value], tables.starts[table, value + 1]
        room[filled, 0], room[filled, 1] = start, end
        filled += end > start
        total += end - start
    if total > len(found):
        return -1
    length = 0
    for each in range(filled):
        for place in range(room[each, 0], room[each, 1]):
            found[length] = tables.positions[table, non_negative(place)]
            length += 1
    return length


@entry
def _search(
    stored: PatternIndex,
    tables: SubstringTables,
    probes: Bits,
    no_mask: Bits,
    max_distance: int,
    rankings: Indices,
    unanswered: NDArray[np.bool_],
    room: Indices,
    found: Positions,
    stop: StopFlag,
) -> None:
    for row in range(len(probes)):
        if is_set(stop):
            return
        probe, ranking, step, left = probes[row], rankings[row], 0, len(found)
        unanswered[row] = False
        rank_tiles(stored, tables.size // VECTOR_SIZE, stored.tile_total(), probe, no_mask[0], ranking)
        while step <= max_distance or (step == max_distance + 1 and ranking[0] >> KEY_SHIFT == max_distance):
            length = _list_candidates(tables, probe, step, room, found[:left])
            if length < 0:
                unanswered[row] = True
                break
            for position in found[:length]:
                if position < stored.size:
                    key = hamming_distance(stored.rows[position], probe, no_mask[0]) << KEY_SHIFT | position
                    if key < ranking[1] and key != ranking[0] and stored.is_live(position):
                        insert_key(ranking, key)
            left -= length
            step += 1
            if step > (ranking[0] >> KEY_SHIFT) + 1:
                ranking[1] = min(ranking[1], step << KEY_SHIFT)
                break


def search(
    patterns: PatternSet,
    tables: SubstringTables,
    probes: Bits,
    max_distance: int,
    rankings: Indices,
    unanswered: NDArray[np.bool_],
    stop: Stop,
    most_candidates: int,
) -> None:
    """Fill in `rankings`. A probe with too many candidates is left `unanswered`."""
    room = np.empty((len(tables.flips) + 1, 2), np.int64)
    found = np.empty(most_candidates, np.int32)
    _search(
        patterns.index,
        tables,
        probes,
        patterns.no_mask,
        max_distance,
        rankings,
        unanswered,
        room,
        found,
        stop.flag,
    )
    stop.check()
