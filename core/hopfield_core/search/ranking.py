"""Picks the fastest way to rank a set of patterns, and keeps what the faster ways need."""

import numpy as np

from ..bits import Bits, Indices
from ..compiler.emitting import cpu_has
from ..engine.nearest import KEY_SHIFT, rank_patterns
from ..patterns import PatternSet
from ..stop import Stop
from . import substrings
from .bit_slices import BLOCK, BitSlices

_MANY = 4 * BLOCK
_NEWEST_SHARE = 1 / 64  # of the patterns may be newer than the substring tables, and are scanned


def _is_sliced(patterns: PatternSet) -> bool:
    """A popcount of whole vectors makes the plain scan as fast as bit slices, except on short patterns."""
    if cpu_has("avx512vpopcntdq"):
        return patterns.size >= 4 * _MANY and patterns.width <= 256
    return patterns.size >= _MANY


def _is_hashed(patterns: PatternSet, max_distance: int) -> bool:
    return patterns.size >= _MANY and substrings.beats_scan(patterns.width, patterns.size, max_distance)


def extra_bytes(patterns: PatternSet) -> int:
    """The most memory that ranking these patterns takes, beside their own."""
    tables = substrings.table_bytes(patterns.width, patterns.size) if _is_hashed(patterns, 0) else 0
    return tables + (patterns.rows.nbytes if _is_sliced(patterns) else 0)


def scan(patterns: PatternSet, probes: Bits, unknown: Bits, rankings: Indices, stop: Stop) -> None:
    """Enter into each probe's ranking the patterns that are nearer than the ranking's last entry."""
    if _is_sliced(patterns):
        shared = patterns.buffer.derived
        if "bit slices" not in shared:
            shared.setdefault("bit slices", BitSlices(patterns))
        shared["bit slices"].rank(patterns, probes, unknown, rankings, stop)
    else:
        rank_patterns(patterns.index, probes, unknown, rankings, stop.flag)
    stop.check()


def rank_within(patterns: PatternSet, probes: Bits, max_distance: int, stop: Stop) -> Indices:
    """Rankings of two places, which are sure only if the first is within `max_distance`.

    The second is then either the next pattern or, if that is two or more farther, the least that it can be.
    """
    rankings = np.full((len(probes), 2), max_distance + 2 << KEY_SHIFT)
    scanned, unanswered = rankings.copy(), np.ones(len(probes), bool)
    if _is_hashed(patterns, max_distance):
        # Where many patterns share substrings, a scan is faster than measuring them all.
        most = substrings.visit_budget(patterns.width, patterns.size) // 2
        substrings.search(patterns, _tables(patterns), probes, max_distance, rankings, unanswered, stop, most)
    if len(rows := np.flatnonzero(unanswered)):
        scan(patterns, probes[rows], patterns.no_mask, scanned[: len(rows)], stop)
        rankings[rows] = scanned[: len(rows)]
    return rankings


def _tables(patterns: PatternSet) -> substrings.SubstringTables:
    shared = patterns.buffer.derived
    tables: substrings.SubstringTables | None = shared.get("substring tables")
    if tables is None or patterns.size - tables.size > _NEWEST_SHARE * patterns.size:
        tables = substrings.make_tables(patterns.index.rows, patterns.width, patterns.size)
        shared["substring tables"] = tables
    return tables
