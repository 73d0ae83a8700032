"""What a learning rule is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..bits import Floats, blocks, spins, unpack
from ..errors import require_room
from ..patterns import PatternSet
from ..stop import Stop
from ..weight_matrix import WeightMatrix

SMALL_MATRIX = 128**2
_BLOCK = 1024

LayerWeights = tuple[WeightMatrix, Floats]
"""Weights, and the thresholds of their target layer, both for bipolar neurons."""


@dataclass(frozen=True)
class TrainingSet:
    """Learn to produce each target pattern from its source. Unless these are pairs, the two are the same."""

    rule: str
    source: PatternSet
    target: PatternSet
    paired: bool
    max_bytes: int
    stop: Stop
    admit: Callable[[int], None]

    @property
    def low_rank(self) -> bool:
        """Whether to keep the matrix as factors: if it is large, and they hold fewer numbers."""
        sources, targets = self.source.width, self.target.width
        laid_out = max(sources, 64) * max(targets, 64)  # kernels round a narrow layer up to a word
        return sources * targets > SMALL_MATRIX and len(self.source) * (sources + targets) <= laid_out

    def reserve(self, floats: int) -> None:
        """A rule calls this before it allocates so many float64 numbers."""
        what = f"learning {len(self.source):,} patterns of {self.source.width:,} neurons by {self.rule}"
        require_room(floats, self.max_bytes, what, "use the rule dense, which keeps only the patterns")
        self.admit(8 * floats)

    def correlations(self, left: PatternSet, right: PatternSet) -> Floats:
        """Σ_μ left_μ right_μᵀ, exactly, since float32 holds the whole numbers that a block adds up to."""
        result = np.zeros((left.width, right.width))
        for start in range(0, len(left), _BLOCK):
            self.stop.check()
            rows = slice(start, start + _BLOCK)
            block = spins(left.rows[rows], slice(0, left.width), np.float32)
            other = block if right is left else spins(right.rows[rows], slice(0, right.width), np.float32)
            result += block.T @ other
        return result

    def mean_pattern(self) -> Floats:
        on = np.zeros(self.source.width)
        for neurons in blocks(self.source.width, len(self.source)):
            self.stop.check()
            on[neurons] = unpack(self.source.rows, neurons).sum(axis=0, dtype=np.int32)
        return (2 * on - len(self.source)) / len(self.source)
