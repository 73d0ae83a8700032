"""What a recall may send for each probe besides its bits and its mask: a seed, and real starting values."""

from numbers import Integral
from typing import Any

import numpy as np

from hopfield.arguments import whole
from hopfield.wire.errors import InvalidArgument, one_each, quoted
from hopfield.wire.packing import Array


def is_several(option: Any) -> bool:
    """Whether an option that may be one number or a list is a list."""
    return isinstance(option, list | tuple | range) or getattr(option, "ndim", 0) > 0


def seeds_of(given: Any, count: int) -> list[int]:
    seeds = given.tolist() if isinstance(given, np.ndarray) else list(given)
    one_each(len(seeds), "seeds", count, "probes")
    if odd := [seed for seed in seeds if not isinstance(seed, Integral)]:
        raise InvalidArgument(f"each seed must be a whole number, not {quoted(odd[0])}")
    for extreme in min(seeds, default=0), max(seeds, default=0):
        whole(extreme, "each seed")
    return seeds


def split_start_values(probes: Array, masks: Array | None, count: int) -> tuple[Array, Array | None]:
    """Takes the real values out of probes for graded neurons. Returns bits, and a row of values for each.

    A probe of bits has NaN for its values, and one of real values is all on: only the network knows which
    values count as on. So each probe means the same alone and in any batch.
    """
    if probes.dtype.kind != "f" or not probes.size:
        return probes, None
    rows = probes.reshape(count, -1)
    given = ~np.isnan(rows) if masks is None else ~np.isnan(rows) & (masks.reshape(rows.shape) == 1)
    real = given & (given & (rows != 0) & (np.abs(rows) != 1)).any(axis=1, keepdims=True)
    if not real.any():
        return probes, None
    return np.where(real, 1, rows).reshape(probes.shape), np.where(real, rows, np.nan).astype("<f8")
