"""Searching the stored patterns by Hamming distance."""

import numpy as np

from .bits import Bits, Indices
from .compiler.jit import kernel_array
from .engine.nearest import FAR, Neighbours, survey
from .patterns import PatternSet
from .stop import Stop


def find_neighbours(
    patterns: PatternSet, probes: Bits, top: int, stop: Stop, unknown: Bits | None = None, within: int = FAR
) -> tuple[Neighbours, Indices]:
    """The `top` patterns nearest to each probe, and the rankings, of two at least, that they come from.

    Only patterns closer than `within` are listed; places left over have that distance.
    """
    count, top = len(probes), min(top, len(patterns))
    if unknown is None:
        unknown = np.zeros((1, probes.shape[1]), np.uint64)
    rankings = np.empty((count, max(top, 2)), np.int64)
    found = Neighbours(
        np.empty((count, top), np.int32),
        np.empty((count, top), np.uint32),
        np.empty(count, np.uint8),
        np.empty(count),
    )
    probes = kernel_array(probes, np.uint64)
    survey(patterns.catalogue, patterns.width, probes, unknown, int(within), rankings, found, stop.flag)
    stop.check()
    return found, rankings


def near_distance(width: int) -> int:
    """Patterns closer than this, N/8 bits, are near-duplicates."""
    return (width + 7) // 8
