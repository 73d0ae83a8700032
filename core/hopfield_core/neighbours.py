"""The stored patterns nearest to each probe, and what they say about it."""

import numpy as np

from .bits import Bits, Indices
from .compiler.arrays import kernel_array
from .engine.familiarity import Criteria, Verdicts, judge_all
from .engine.inputs import ProbeBatch
from .engine.matching import NearestLists, match_all
from .engine.nearest import FAR, KEY_SHIFT
from .engine.settle import RunEnds
from .patterns import PatternSet
from .search.ranking import scan
from .stop import Stop


def rank(
    patterns: PatternSet,
    probes: Bits,
    places: int,
    stop: Stop,
    unknown: Bits | None = None,
    within: int = FAR,
) -> Indices:
    """For each probe, a ranking of the `places` nearest patterns that are nearer than `within`.

    Kernels compare the first two places, so there are at least two. Those left over have distance `within`.
    """
    rankings = np.empty((len(probes), max(min(places, len(patterns)), 2)), np.int64)
    rankings.fill(int(within) << KEY_SHIFT)
    mask = patterns.no_mask if unknown is None else unknown
    scan(patterns, kernel_array(probes, np.uint64), mask, rankings, stop)
    return rankings


def judge(
    patterns: PatternSet, label_ids: Indices, batch: ProbeBatch, unobserved: Bits, criteria: Criteria
) -> Verdicts:
    """Each probe's familiarity. With no patterns there is no verdict."""
    probes, unknown, rankings = batch.probes, batch.unknown, batch.rankings
    verdicts = Verdicts(
        np.zeros(len(probes), np.uint8), np.zeros(len(probes)), np.zeros(len(probes), np.uint8)
    )
    if len(patterns):
        judge_all(patterns.index, label_ids, criteria, probes, unknown, unobserved, rankings, verdicts)
    return verdicts


def match(patterns: PatternSet, batch: ProbeBatch, ends: RunEnds, top: int, stop: Stop) -> NearestLists:
    """List the `top` nearest patterns, and complete the matches in `ends`."""
    shape = len(batch.probes), min(top, len(patterns))
    lists = NearestLists(np.empty(shape, np.int32), np.empty(shape, np.uint32))
    if len(patterns):
        match_all(patterns.index, batch, ends, lists, stop.flag)
        stop.check()
    else:
        ends.matches[:] = 0
    return lists
