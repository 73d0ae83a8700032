"""Moves each probe of a picture network to the offset at which it is nearest to a stored pattern."""

import itertools
from typing import NamedTuple

import numpy as np

from .bits import Bits, all_on, pack
from .engine.nearest import FAR, KEY_SHIFT
from .engine.shift import Shifts, shift_pictures
from .patterns import PatternSet
from .search.ranking import scan
from .stop import Stop


class Aligned(NamedTuple):
    probes: Bits
    unknown: Bits
    outside: Bits  # the pixels that came in from outside the picture, and are off
    shifts: Shifts


def offset_count(max_shift: int) -> int:
    return (2 * max_shift + 1) ** 2


def offsets_within(max_shift: int) -> Shifts:
    """Every offset of up to `max_shift` pixels each way, the shortest first."""
    steps = range(-int(max_shift), int(max_shift) + 1)
    return np.array(sorted(itertools.product(steps, steps), key=lambda at: at[0] ** 2 + at[1] ** 2), np.int32)


def align(
    patterns: PatternSet, probes: Bits, unknown: Bits, shape: tuple[int, ...], max_shift: int, stop: Stop
) -> Aligned:
    """Try every offset within `max_shift` pixels each way. Of equally near ones, the shortest wins."""
    rows, columns = map(int, shape)
    sources = np.arange(columns) - np.arange(-int(max_shift), int(max_shift) + 1)[:, None]
    inside = pack(np.tile((sources >= 0) & (sources < columns), rows))

    def moved(pictures: Bits, shifts: Shifts) -> Bits:
        result = np.empty((len(shifts if len(pictures) == 1 else pictures), probes.shape[1]), np.uint64)
        shift_pictures(pictures, shifts, columns, inside, result)
        return result

    offsets = offsets_within(max_shift)
    best = np.full((len(probes), 1), FAR << KEY_SHIFT)
    chosen = np.zeros(len(probes), np.intp)
    for number, offset in enumerate(offsets[:, None]):
        before = best[:, 0] >> KEY_SHIFT
        scan(patterns, moved(probes, offset), moved(unknown, offset), best, stop)
        chosen[best[:, 0] >> KEY_SHIFT < before] = number
    shifts, whole = offsets[chosen], all_on(patterns.width)[None]
    return Aligned(moved(probes, shifts), moved(unknown, shifts), whole & ~moved(whole, shifts), shifts)
