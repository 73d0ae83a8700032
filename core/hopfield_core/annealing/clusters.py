"""Flips tightly coupled variables together, for problems whose weights span many scales.

Variables that a strong weight joins freeze long before their weaker weights can be felt, and then no single
flip turns them over. So variables are merged into ever larger *clusters*, along the strongest weights first,
and the descent also tries to flip each cluster whole.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Indices
from ..compiler.jit import entry, inline
from ..compiler.simd import broadcast, is_set, where
from .objective import Objective
from .rounding import RowSizes

# Clusters form where the largest weight of a typical row makes up this share of the row's length.
DOMINANT_SHARE = 0.8
# With more weights than this, sorting them would take too long.
MOST_WEIGHTS = 4_000_000
# Of two clusters that merge, the larger is tried only up to this size. That keeps a pass to E log N steps.
MOST_IN_LARGER = 16
# About what a pass over the clusters costs with the descent after it, and how many passes get time set aside.
SWEEPS_PER_PASS, PLANNED_PASSES = 30, 4


class Clusters(NamedTuple):
    """Each cluster is a stretch of `order`. Those of stronger weights come first."""

    order: Indices
    places: Indices
    """Where each variable is in `order`."""
    starts: Indices
    stops: Indices


class _Forest(NamedTuple):
    """Clusters while they merge. Each is a linked list, and is known by its first variable."""

    parents: Indices
    sizes: Indices
    lasts: Indices
    nexts: Indices


def find_clusters(objective: Objective, sizes: RowSizes) -> Clusters | None:
    """None if single flips serve the problem as well."""
    coupled = np.diff(objective.starts) > 1
    if len(objective.weights) > MOST_WEIGHTS or not coupled.any():
        return None
    if np.median(sizes.largest[coupled] / sizes.lengths[coupled]) < DOMINANT_SHARE:
        return None
    size = objective.size
    rows, columns = np.arange(size).repeat(np.diff(objective.starts)), objective.columns.astype(np.int64)
    upper = np.flatnonzero(rows < columns)
    strongest_first = upper[np.argsort(-np.abs(objective.weights[upper]), kind="stable")]
    forest = _Forest(np.arange(size), np.ones(size, np.int64), np.arange(size), np.full(size, -1))
    firsts, counts, order = (
        np.empty(2 * size, np.int64),
        np.empty(2 * size, np.int64),
        np.empty(size, np.int64),
    )
    found = _merge(rows[strongest_first], columns[strongest_first], forest, firsts, counts, order)
    places = order.argsort()
    starts = places[firsts[:found]]
    return Clusters(order, places, starts, starts + counts[:found])


@inline
def _first_of(parents: Indices, variable: int) -> int:
    while parents[variable] != variable:
        variable = parents[variable]
    return variable


@entry
def _merge(
    rows: Indices, columns: Indices, forest: _Forest, firsts: Indices, counts: Indices, order: Indices
) -> int:
    """Kruskal's algorithm. Writes each cluster's first variable and size, and returns how many there are."""
    parents, sizes, lasts, nexts = forest
    found = 0
    for k in range(len(rows)):
        larger, smaller = _first_of(parents, rows[k]), _first_of(parents, columns[k])
        if larger == smaller:
            continue
        if sizes[larger] < sizes[smaller]:
            larger, smaller = smaller, larger
        for first in smaller, larger:
            if sizes[first] > 1 and (first == smaller or sizes[first] <= MOST_IN_LARGER):
                firsts[found], counts[found] = first, sizes[first]
                found += 1
        parents[smaller], nexts[lasts[larger]], lasts[larger] = larger, smaller, lasts[smaller]
        sizes[larger] += sizes[smaller]
    place = 0
    for first in range(len(parents)):
        if parents[first] != first:
            continue
        if sizes[first] > 1:
            firsts[found], counts[found] = first, sizes[first]
            found += 1
        variable = first
        while variable >= 0:
            order[place], variable = variable, nexts[variable]
            place += 1
    return found


@entry
def flip_clusters(
    objective: Objective, clusters: Clusters, states: NDArray[np.uint32], stop: NDArray[np.uint8]
) -> bool:
    """Flips each cluster in the runs that gain by it, and says whether any did."""
    starts, columns, weights, off = objective.starts, objective.columns, objective.weights, objective.off
    flipped = 0
    for cluster in range(len(clusters.starts)):
        if is_set(stop):
            break
        begin, end = clusters.starts[cluster], clusters.stops[cluster]
        gains, magnitude, terms = broadcast(0.0), 0.0, 0
        for place in range(begin, end):
            i = clusters.order[place]
            field = broadcast(objective.biases[i])
            magnitude += abs(objective.biases[i])
            for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                magnitude, terms = magnitude + abs(weights[k]), terms + 1
                if begin <= clusters.places[columns[k]] < end:
                    # A neighbour that flips too counts with the mean of its two values.
                    field = field + weights[k] * (1.0 + off) / 2
                else:
                    field = field + where(states[columns[k]], weights[k], weights[k] * off)
            gains = gains + where(states[i], field, 0.0 - field)
        # A gain within the sum's rounding error may be none, and taking it could go round in circles.
        flips = gains > terms * 2.0**-52 * magnitude
        for place in range(begin, end):
            states[clusters.order[place]] ^= flips
        flipped |= flips
    return flipped != 0
