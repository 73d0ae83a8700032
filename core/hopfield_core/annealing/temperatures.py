"""Finds the temperatures at which a problem freezes, by cooling one batch quickly and watching it.

The weights alone do not tell: a penalty's many terms mostly cancel, so it freezes far below their size.
What is watched is *mobility*: how often variables flip uphill, relative to how much they differ between the
runs. While it is high the runs forget their past at once, and when it is near zero they are stuck. A schedule
lowers the square root of mobility evenly, which for a spin glass lowers the temperature evenly.
With few distinct weights, uphill flips grow rare long before free ones have done their work. So a schedule
is also never warmer than the one that suits a spin glass with rows of the same length.

Variables whose rows differ widely in length freeze at different temperatures. So they are watched in groups,
and each group gets a share of the schedule.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..compiler.simd import VECTOR_SIZE
from .rounding import RowSizes

# The square roots of the mobilities, and the shares of a row's length, at which a schedule starts and ends.
HOT_ROOT, COLD_ROOT = 0.45, 0.04
HOT_SHARE, COLD_SHARE = 0.9, 0.11
SCHEDULE_POINTS = 9
# The trial reads about this many weights at each temperature, within these bounds on its sweeps.
TRIAL_WEIGHTS = 200_000
TRIAL_SWEEPS = 2, 32
# With more weights than this, the trial takes longer strides, and does not wait for the last few variables.
MANY_WEIGHTS = 2_000_000
LAST_FEW = 0.05

Floats = NDArray[np.float64]
TrialSweeps = Callable[[float, int], tuple[NDArray[np.int64], NDArray[np.uint32]]]
"""Makes some more sweeps at one temperature. Returns each variable's uphill flips, and the states."""


def find_temperatures(trial: TrialSweeps, sizes: RowSizes, weights: int, coldest: float) -> list[float]:
    """`sizes` are in units of temperature. Below `coldest`, nothing can flip uphill."""
    coupled = np.flatnonzero(sizes.lengths)
    if not len(coupled):
        return [0.0, 0.0]
    lengths = sizes.lengths[coupled]
    longest = float(lengths.max())
    # In each group, lengths lie within a factor of four.
    _, groups = np.unique(-np.frexp(lengths / longest * 0.99)[1] // 2, return_inverse=True)
    counts = np.bincount(groups)
    typical, sums = (np.bincount(groups, each) / counts for each in (lengths, sizes.sums[coupled]))
    sweeps = int(np.clip(TRIAL_WEIGHTS // weights, *TRIAL_SWEEPS))
    sweeps, cooling, few = (1, 0.5, LAST_FEW * len(coupled)) if weights > MANY_WEIGHTS else (sweeps, 0.75, 0)

    temperatures, roots = [2 * float(sizes.sums.max())], [np.ones(len(counts))]
    while (last := temperatures[-1]) > coldest and (
        roots[-1].max() > COLD_ROOT or last > COLD_SHARE * typical.min()
    ):
        # Only weights that pull together, as a magnet's do, freeze far above the length of their rows.
        temperatures.append(last * (0.4 if last > 4 * longest else cooling))
        if counts[roots[-1] > COLD_ROOT].sum() <= few:
            roots.append(np.minimum(roots[-1], COLD_ROOT))
            continue
        uphill, states = trial(temperatures[-1], sweeps)
        on = np.unpackbits(states[coupled].view(np.uint8)).reshape(-1, VECTOR_SIZE).sum(1, dtype=np.int64)
        variances = np.bincount(groups, 4 * on * (VECTOR_SIZE - on)) / VECTOR_SIZE**2
        flips = np.bincount(groups, uphill[coupled]) / (sweeps * VECTOR_SIZE)
        roots.append(np.minimum(roots[-1], np.sqrt(flips / np.maximum(variances, 1 / VECTOR_SIZE))))
    return _schedule(np.column_stack([temperatures, roots]), typical, sums, np.sqrt(counts))


def _schedule(table: Floats, lengths: Floats, sums: Floats, shares: Floats) -> list[float]:
    """The temperatures between which the groups, taken together, make equal progress from hot to cold.

    Each row of `table` holds a temperature of the trial, and then the root of each group's mobility.
    """
    # Straight lines between the rows show where in between each group starts and ends.
    between = np.diff(table, axis=0)[:, None] * (np.arange(16) / 16)[:, None]
    fine = np.vstack([(table[:-1, None] + between).reshape(-1, table.shape[1]), table[-1]])
    temperatures, roots = fine[:, :1], fine[:, 1:]
    seen = (HOT_ROOT - roots) / (HOT_ROOT - COLD_ROOT)
    # A group that was seen to freeze above its rows' length is taken for a glass with longer rows.
    half_frozen = temperatures[(seen >= 0.5).argmax(axis=0), 0] * (seen[-1] >= 0.5)
    scales = np.clip(half_frozen, lengths, sums)
    expected = (HOT_SHARE - temperatures / scales) / (HOT_SHARE - COLD_SHARE)
    progress = (np.clip(np.minimum(seen, expected), 0, 1) * shares).cumsum(axis=1)[:, -1]
    marks = np.clip(np.arange(SCHEDULE_POINTS) / (SCHEDULE_POINTS - 1), 1e-3, 0.999) * progress[-1]
    places = np.searchsorted(progress, marks) if progress[-1] else [-1, -1]
    return [float(f"{temperature:.3g}") for temperature in temperatures[places, 0]]
