"""The inverse rules: least squares from the source patterns to the targets, plain or with a ridge.

With patterns as rows, W = Yᵀ (X Xᵀ + ρ)⁺ X = Yᵀ X (Xᵀ X + ρ)⁺, and the smaller Gram matrix is inverted.
"""

import math

import numpy as np

from ..bits import Floats, all_on, blocks, spins
from ..errors import Refused
from ..synapses import Synapses, mirror_upper_triangle
from .lesson import Lesson, Taught

RIDGES = tuple(0.4 / 2**k for k in range(12))


def pseudo_inverse(lesson: Lesson) -> Taught:
    fit = _LeastSquares(lesson, centred=False)
    if fit.rank < len(lesson.source):
        raise Refused(
            f"pseudo_inverse needs linearly independent patterns, but these {len(lesson.source):,} span only "
            f"{fit.rank:,} dimensions; use the rule generalized_inverse, which takes any"
        )
    return fit.solve(0.0)


def generalized_inverse(lesson: Lesson) -> Taught:
    return _LeastSquares(lesson, centred=False).solve(0.0)


def ridge(lesson: Lesson) -> Taught:
    return best_ridge(lesson)[0]


def best_ridge(lesson: Lesson) -> tuple[Taught, int]:
    """The strongest ridge that leaves the fewest patterns short of strict stability, and how many."""
    fit = _LeastSquares(lesson, centred=True)
    rows = lesson.source.rows
    best: tuple[Taught, int] | None = None
    for strength in RIDGES:
        synapses, thresholds = taught = fit.solve(strength * len(rows))
        rising, falling = synapses.signs(thresholds, lesson.stop, binary=False)
        held = rising & rows | falling & ~rows
        weak = int((held != all_on(lesson.source.width)).any(axis=1).sum())
        if best is None or weak < best[1]:
            best = taught, weak
        if not weak:
            break
    assert best is not None
    return best


class _LeastSquares:
    """The spectrum of the source patterns, from which the weights follow for any ridge."""

    def __init__(self, lesson: Lesson, *, centred: bool) -> None:
        count, width = len(lesson.source), lesson.source.width
        self._by_pattern = count <= width or lesson.low_rank
        working = (
            4 * (count if self._by_pattern else width) ** 2
        )  # the Gram matrix, its eigenvectors and LAPACK's room
        lesson.reserve(working + (0 if lesson.low_rank else width * lesson.target.width))
        self._lesson = lesson
        self._mean = lesson.mean_pattern() if centred else None
        values, vectors = np.linalg.eigh(self._gram())
        kept = values > max(values[-1], 1.0) * max(count, width) * np.finfo(np.float64).eps
        self._values, self._vectors = values[kept], vectors[:, kept]
        if centred and self._by_pattern:
            self._vectors -= self._vectors.mean(axis=0)  # Z = C X, and C moves into the core
        self.rank = len(self._values)

    def _gram(self) -> Floats:
        patterns, mean = self._lesson.source, self._mean
        if not self._by_pattern:
            gram = self._lesson.correlations(patterns, patterns)
            return gram if mean is None else gram - len(patterns) * np.outer(mean, mean)
        gram = np.zeros((len(patterns), len(patterns)))
        for neurons in blocks(patterns.width, len(patterns)):
            self._lesson.stop.check()
            block = spins(patterns.rows, neurons) - (0.0 if mean is None else mean[neurons])
            gram += block @ block.T
        return gram

    def solve(self, penalty: float) -> Taught:
        """The weights for the ridge ρ = penalty."""
        self._lesson.stop.check()
        return self._solve_pairs() if self._lesson.paired else self._solve_projection(penalty)

    def _weighted(self, weights: Floats) -> Floats:
        """V diag(weights) Vᵀ"""
        root: Floats = self._vectors * np.sqrt(weights)
        return root @ root.T

    def _column_forms(self, core: Floats) -> Floats:
        """yᵀ core y for the column y of each target neuron."""
        target = self._lesson.target
        forms = np.empty(target.width)
        for neurons in blocks(target.width, len(target)):
            self._lesson.stop.check()
            block = spins(target.rows, neurons)
            forms[neurons] = np.einsum("pn,pn->n", core @ block, block)
        return forms

    def _solve_projection(self, penalty: float) -> Taught:
        patterns = self._lesson.source
        bound = math.sqrt(patterns.width)  # no row of a projection is longer than 1
        if self._by_pattern:
            core = self._weighted(1 / (self._values + penalty))
            diagonal = self._column_forms(core)
            synapses = Synapses(patterns, patterns, bound, core=core, diagonal=diagonal)
            if not self._lesson.low_rank:
                synapses = Synapses(patterns, patterns, bound, synapses.expand())
        else:
            matrix = self._weighted(self._values / (self._values + penalty))
            diagonal = matrix.diagonal().copy()
            mirror_upper_triangle(matrix)
            synapses = Synapses(patterns, patterns, bound, matrix)
        if self._mean is None:
            return synapses, np.zeros(patterns.width)
        return synapses, synapses.times(self._mean) + (diagonal - 1) * self._mean  # θ = Q m - m

    def _solve_pairs(self) -> Taught:
        source, target = self._lesson.source, self._lesson.target
        inverse = self._weighted(1 / self._values)
        if self._lesson.low_rank:
            matrix, core, squares = None, inverse, self._column_forms(inverse)
        else:
            if self._by_pattern:
                matrix = Synapses(source, target, 0.0, core=inverse).expand()
            else:
                matrix = self._lesson.correlations(target, source) @ inverse
            core, squares = None, np.einsum("ij,ij->i", matrix, matrix)
        bound = math.sqrt(source.width * max(squares.max(), 1.0))  # √p times the longest row, or times 1
        return Synapses(source, target, bound, matrix, core), np.zeros(target.width)
