"""A search for near matches only, which need not look at every pattern.

A recall on a dense network asks for one with `top=1` and a `max_distance` of up to an eighth of the neurons.
A probe with no pattern in that range is not run. It gets the answer that an empty network would give.
"""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .models import Model
from .runs import Options, Runs

_PER_TRACED_STATE = ("trace_states", "trace_energies", "flip_counts")
_ONLY_FROM_RUNS = ("cycles", "flips", "flip_energies")


def near_range(model: Model, width: int, options: Options) -> int | None:
    """The distance within which to search, if the options ask for near matches only."""
    if (
        model.has_fields
        or options.top != 1
        or options.max_distance is None
        or options.max_distance > width / 8
    ):
        return None
    return int(options.max_distance)


def merged(matched: Runs, unmatched: Runs, has_match: NDArray[np.bool_], max_distance: int) -> Runs:
    """The runs of both groups, in the order of their probes."""
    shape = len(unmatched.states), 1
    unmatched = dataclasses.replace(
        unmatched, nearest=np.full(shape, -1, np.int32), distances=np.full(shape, max_distance + 1, np.uint32)
    )
    iterations = _interleaved(matched.iterations, unmatched.iterations, has_match)
    columns = {}
    for name in (field.name for field in dataclasses.fields(Runs)):
        if name not in _ONLY_FROM_RUNS and (column := getattr(matched, name)) is not None:
            rows = has_match.repeat(iterations + 1) if name in _PER_TRACED_STATE else has_match
            columns[name] = _interleaved(column, getattr(unmatched, name), rows)
    return dataclasses.replace(matched, **columns)


def _interleaved(first: NDArray[Any], second: NDArray[Any], is_first: NDArray[np.bool_]) -> Any:
    column = np.empty((len(is_first), *first.shape[1:]), first.dtype)
    column[is_first], column[~is_first] = first, second
    return column
