"""What a learning rule is given, and what it returns."""

from dataclasses import dataclass

import numpy as np

from ..bits import Floats, blocks, spins
from ..errors import require_room
from ..patterns import Patterns
from ..stop import Stop
from ..synapses import Synapses

SMALL_MATRIX = 128**2

Taught = tuple[Synapses, Floats]
"""Weights, and the thresholds of their target layer, both for bipolar neurons."""


@dataclass(frozen=True)
class Lesson:
    """Learn to produce each target pattern from its source. Unless these are pairs, the two are the same."""

    rule: str
    source: Patterns
    target: Patterns
    paired: bool
    max_bytes: int
    stop: Stop

    @property
    def low_rank(self) -> bool:
        """Whether to keep the matrix as factors: when it is not small, and the patterns are fewer numbers."""
        sources, targets = self.source.width, self.target.width
        return (
            sources * targets > SMALL_MATRIX and len(self.source) * (sources + targets) <= sources * targets
        )

    def reserve(self, floats: int) -> None:
        what = f"learning {len(self.source):,} patterns of {self.source.width:,} neurons by {self.rule}"
        require_room(floats, self.max_bytes, what, "use the rule dense, which keeps only the patterns")

    def correlations(self, left: Patterns, right: Patterns) -> Floats:
        """Σ_μ left_μ right_μᵀ, exactly."""
        result = np.zeros((left.width, right.width))
        for rows in blocks(len(left), max(left.width, right.width)):
            self.stop.check()
            block = spins(left.rows[rows], slice(0, left.width))
            result += block.T @ (block if right is left else spins(right.rows[rows], slice(0, right.width)))
        return result

    def mean_pattern(self) -> Floats:
        total = np.zeros(self.source.width)
        for rows in blocks(len(self.source), self.source.width):
            total += spins(self.source.rows[rows], slice(0, self.source.width)).sum(axis=0)
        return total / len(self.source)
