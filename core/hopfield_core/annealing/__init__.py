"""Simulated annealing: finds low states of a quadratic function of two-valued variables.

A *run* cools one random state, and a *sweep* offers each of its variables one flip. Runs are made 32 at a
time, as a *batch*, whose states are packed as one 32-bit word for each variable.
"""

from .annealer import Annealer
from .findings import Findings
from .objective import Objective, from_terms
from .search import Cooling, Search, SearchPlan, advance, batch_count

__all__ = [
    "Annealer",
    "Cooling",
    "Findings",
    "Objective",
    "Search",
    "SearchPlan",
    "advance",
    "batch_count",
    "from_terms",
]
