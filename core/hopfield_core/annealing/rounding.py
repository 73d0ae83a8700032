"""The weights as the narrowest integers that serve. Sweeps use these, and only the final descent does not."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiler.jit import entry
from .objective import Objective

# Rounding may turn one weight in this many into zero.
LOST_ONE_IN = 100
# It must leave the largest weight of all rows, but one in this many, at least so many steps.
COARSE_ONE_IN = 1000
FEWEST_STEPS = 32
SAMPLED_WEIGHTS = 4096


class Rounded(NamedTuple):
    """Turning variable i on costs `step` · (bases[i] + the weights in its row whose variables are on).

    Partial sums may overflow and wrap around, since the whole sum is sure to fit.
    """

    weights: NDArray[Any]
    bases: NDArray[Any]
    step: float
    error: int
    """The size of a cost, in steps, that may be nothing but rounding."""


class RowSizes(NamedTuple):
    """For each row, the sum, the largest and the Euclidean length of its weights' magnitudes."""

    sums: NDArray[np.float64]
    largest: NDArray[np.float64]
    lengths: NDArray[np.float64]


def row_sizes(objective: Objective) -> RowSizes:
    sizes = RowSizes(*np.zeros((3, objective.size)))
    _measure_rows(objective, sizes)
    return sizes


def rounded(objective: Objective, sizes: RowSizes) -> Rounded:
    # A bias that outweighs its row decides its variable alone, and need not use up the integers' range.
    biases = np.clip(objective.biases, -2 * sizes.sums, 2 * sizes.sums)
    largest_field = float((sizes.sums + np.abs(biases)).max()) or 1.0
    finest = largest_field / 2**31
    divisor = _common_divisor(biases, _common_divisor(objective.weights, 0.0, finest), finest) or 1.0
    longest_row = int(np.diff(objective.starts).max())
    coarsest = _coarsest_unit(objective, sizes)
    for dtype in np.int8, np.int16, np.int32, np.int64:
        # The largest threshold must still lie above every cost, and is a float32 before it is an integer.
        room = largest_threshold(dtype) - 1
        if divisor > finest and largest_field <= room * divisor:
            unit, error = divisor, 0
            break
        unit, error = largest_field / max(1, room - longest_row), math.isqrt(longest_row) + 1
        if unit <= coarsest:
            break
    spread = 1 - objective.off
    weights, bases = np.empty(len(objective.weights), dtype), np.empty(objective.size, dtype)
    for start in range(0, objective.size, rows := max(1, 2**20 // (longest_row + 1))):
        starts = objective.starts[start : start + rows + 1]
        whole = np.rint(objective.weights[starts[0] : starts[-1]] / unit).astype(np.int64)
        weights[starts[0] : starts[-1]] = whole * int(spread)
        row_sums = np.diff(np.concatenate([[0], whole.cumsum()])[starts - starts[0]])
        own = np.rint(biases[start : start + rows] / unit).astype(np.int64)
        bases[start : start + rows] = own + int(objective.off) * row_sums
    return Rounded(weights, bases, unit * spread, error)


def largest_threshold(dtype: Any) -> int:
    most = int(np.iinfo(dtype).max)
    return most - (most >> 20)


def _coarsest_unit(objective: Objective, sizes: RowSizes) -> float:
    if not len(objective.weights):
        return math.inf
    sample = np.sort(np.abs(objective.weights[:: len(objective.weights) // SAMPLED_WEIGHTS | 1]))
    rows = np.sort(sizes.largest[sizes.largest > 0])
    return float(min(2 * sample[len(sample) // LOST_ONE_IN], rows[len(rows) // COARSE_ONE_IN] / FEWEST_STEPS))


@entry
def _measure_rows(objective: Objective, sizes: RowSizes) -> None:
    for i in range(len(objective.biases)):
        total = largest = squares = 0.0
        for k in range(objective.starts[i], objective.starts[i + 1]):
            weight = abs(objective.weights[k])
            total, largest, squares = total + weight, max(largest, weight), squares + weight * weight
        sizes.sums[i], sizes.largest[i] = total, largest
        sizes.lengths[i] = max(largest, math.sqrt(squares))


@entry
def _common_divisor(numbers: NDArray[np.float64], divisor: float, finest: float) -> float:
    """Euclid's algorithm, which is exact on floats too. It gives up once the divisor is `finest` or less."""
    for k in range(len(numbers)):
        number = abs(numbers[k])
        if number == divisor:
            continue
        if 0 < divisor <= finest:
            break
        while divisor and number != np.floor(number / divisor) * divisor:
            number, divisor = divisor, np.fmod(number, divisor)
        divisor = divisor or number
    return divisor
