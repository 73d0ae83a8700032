"""What decides a flip. Metropolis's rule flips when the cost is below T times an exponential variate.

Drawing a variate for each offer would take far longer than the rest of a sweep. So each sweep scales a
stretch of one long table of variates into a short table of integer thresholds, and each vector of 32 offers
reads that at a random place. The places depend only on the batch's key and the sweep's number.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiler.arrays import aligned_zeros
from ..compiler.jit import inline
from ..compiler.simd import VECTOR_SIZE, Vector, convert, load, store, where

VARIATES = 2**16
THRESHOLD_BITS = 10
THRESHOLDS = 2**THRESHOLD_BITS + VECTOR_SIZE
# Were free flips always made, the walls between domains in a chain would move in step and never meet.
REFUSED_FREE_FLIPS = 1 / 32


class Sweeps(NamedTuple):
    """Sweeps `first` to `last` - 1 of a run of `total`."""

    temperatures: NDArray[np.float64]
    """At even intervals along the run, in steps of the rounded weights. At 0, only gains are taken."""
    key: int
    first: int
    last: int
    total: int
    uphill: NDArray[np.int64]
    """Unless it is empty, this counts each variable's flips that cost more than `error`."""
    error: int
    variates: NDArray[np.float32]
    largest_threshold: float
    stop: NDArray[np.uint8]


@cache
def exponential_variates() -> NDArray[np.float32]:
    """The distribution's quantiles, shuffled. They are rounded, because logarithms differ between CPUs."""
    count = VARIATES + THRESHOLDS
    ranks = np.random.PCG64(0).random_raw(count).argsort()
    quantiles = np.rint(-1024 * np.log((ranks + 0.5) / count)) / 1024
    return np.array(quantiles - REFUSED_FREE_FLIPS, np.float32)


def new_thresholds(dtype: Any) -> NDArray[Any]:
    return aligned_zeros(dtype, THRESHOLDS)


@inline
def scrambled(key: int, number: int) -> Any:
    """Random bits that depend on both numbers: the output function of SplitMix64."""
    bits = np.uint64(key) + np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def temperature_at(sweeps: Sweeps, sweep: int) -> float:
    place = (sweep + 0.5) / sweeps.total * (len(sweeps.temperatures) - 1)
    before = np.int64(place)
    hotter, colder = sweeps.temperatures[before], sweeps.temperatures[before + 1]
    return hotter + (colder - hotter) * (place - before)  # type: ignore[no-any-return]


@inline
def fill_thresholds(thresholds: NDArray[Any], sweeps: Sweeps, sweep: int, temperature: float) -> Any:
    """Returns the state of the generator that picks this sweep's places in the table."""
    random = scrambled(sweeps.key, sweep)
    start = np.int64(random & np.uint64(VARIATES - 1))
    most = np.float32(sweeps.largest_threshold)
    # Costs are whole, so cost ≤ x is the same as cost < ⌊x + 1⌋.
    scale, extra = np.float32(min(temperature, sweeps.largest_threshold)), np.float32(temperature > 0)
    for k in range(0, THRESHOLDS, VECTOR_SIZE):
        scaled = load(sweeps.variates, start + k) * scale + extra
        store(thresholds, k, convert(where(scaled < most, scaled, most), thresholds.dtype.type))
    return random


@inline
def next_thresholds(thresholds: NDArray[Any], random: Any) -> tuple[Vector, Any]:
    random = random * np.uint64(6364136223846793005) + np.uint64(1)
    return load(thresholds, random >> np.uint64(64 - THRESHOLD_BITS)), random
