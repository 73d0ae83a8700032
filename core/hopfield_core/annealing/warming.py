"""Compiles the annealer's kernels, or loads them from the cache, before the first solve needs them."""

import numpy as np

from ..stop import Stop
from .annealer import Annealer
from .objective import Objective, from_terms
from .search import Search, SearchPlan, advance


def complete_graph(size: int, largest: int) -> Objective:
    """Its weights run from 1 to `largest`, which decides how wide the rounded ones are."""
    first, second = np.array(np.triu_indices(size, 1), np.uint32)
    weights = np.where(first == 0, 1.0, largest)
    return from_terms(size, first, second, weights, offset=0, binary=False)


def warm_up_annealing() -> None:
    # Sparse rows of each width, and then full matrices of both of theirs.
    for size, largest in (4, 1), (4, 2**8), (4, 2**16), (4, 2**40), (130, 1), (130, 2**10):
        annealer = Annealer(complete_graph(size, largest), Stop())
        advance(annealer, SearchPlan(runs=2, sweeps=64), Search(0), 60, Stop())
    annealer.descend_first(np.zeros(size, np.uint32), Stop())
    # One weight dominates each row of this ring, so it has clusters.
    ring = np.arange(4, dtype=np.uint32)
    objective = from_terms(4, ring, (ring + 1) % 4, np.array([9.0, 1, 9, 1]), offset=0, binary=False)
    advance(Annealer(objective, Stop()), SearchPlan(runs=2, sweeps=64), Search(0), 60, Stop())
