"""The inverse rules: least squares from the source patterns to the targets, plain or with a ridge.

With patterns as rows, W = Yᵀ (X Xᵀ + ρ)⁺ X = Yᵀ X (Xᵀ X + ρ)⁺, and the smaller Gram matrix is inverted.
"""

import math

import numpy as np

from ..bits import Floats, all_on, blocks, spins
from ..errors import Refused
from ..weight_matrix import WeightMatrix, mirror_upper_triangle
from .training import LayerWeights, TrainingSet

RIDGES = tuple(0.4 / 2**k for k in range(12))


def pseudo_inverse(training: TrainingSet) -> LayerWeights:
    fit = _LeastSquares(training, centred=False)
    if fit.rank < len(training.source):
        raise Refused(
            f"pseudo_inverse needs linearly independent patterns, but these {len(training.source):,} span "
            f"only {fit.rank:,} dimensions; use the rule generalized_inverse, which takes any"
        )
    return fit.solve(0.0)


def generalized_inverse(training: TrainingSet) -> LayerWeights:
    return _LeastSquares(training, centred=False).solve(0.0)


def ridge(training: TrainingSet) -> LayerWeights:
    """The strongest ridge of those that leave the most patterns strictly stable."""
    fit = _LeastSquares(training, centred=True)
    rows = training.source.rows
    best: tuple[LayerWeights, int] | None = None
    for strength in RIDGES:
        weights, thresholds = layer_weights = fit.solve(strength * len(rows))
        positive, negative = weights.signs(thresholds, training.stop, binary=False)
        held = positive & rows | negative & ~rows
        weak = int((held != all_on(training.source.width)).any(axis=1).sum())
        if best is None or weak < best[1]:
            best = layer_weights, weak
        if not weak:
            break
    assert best is not None
    return best[0]


class _LeastSquares:
    """The eigenvalues and eigenvectors of the source patterns' Gram matrix, which serve any ridge."""

    def __init__(self, training: TrainingSet, *, centred: bool) -> None:
        count, width = len(training.source), training.source.width
        self._by_pattern = count <= width or training.low_rank
        # The Gram matrix, its eigenvectors, and twice their size for LAPACK's scratch.
        working = 4 * (count if self._by_pattern else width) ** 2
        training.reserve(working + (0 if training.low_rank else width * training.target.width))
        self._training = training
        self._mean = training.mean_pattern() if centred else None
        values, vectors = np.linalg.eigh(self._gram())
        kept = values > max(values[-1], 1.0) * max(count, width) * np.finfo(np.float64).eps
        self._values, self._vectors = values[kept], vectors[:, kept]
        if centred and self._by_pattern:
            # Centring is Z = C X for a matrix C. Folding C into the core lets the patterns stay bits.
            self._vectors -= self._vectors.mean(axis=0)
        self.rank = len(self._values)

    def _gram(self) -> Floats:
        patterns, mean = self._training.source, self._mean
        if not self._by_pattern:
            gram = self._training.correlations(patterns, patterns)
            return gram if mean is None else gram - len(patterns) * np.outer(mean, mean)
        gram = np.zeros((len(patterns), len(patterns)))
        for neurons in blocks(patterns.width, len(patterns)):
            self._training.stop.check()
            block = spins(patterns.rows, neurons) - (0.0 if mean is None else mean[neurons])
            gram += block @ block.T
        return gram

    def solve(self, penalty: float) -> LayerWeights:
        """The weights for the ridge ρ = penalty."""
        self._training.stop.check()
        return self._solve_pairs() if self._training.paired else self._solve_projection(penalty)

    def _weighted(self, weights: Floats) -> Floats:
        """V diag(weights) Vᵀ"""
        root: Floats = self._vectors * np.sqrt(weights)
        return root @ root.T

    def _quadratic_forms(self, core: Floats) -> Floats:
        """yᵀ core y for the column y of each target neuron."""
        target = self._training.target
        forms = np.empty(target.width)
        for neurons in blocks(target.width, len(target)):
            self._training.stop.check()
            block = spins(target.rows, neurons)
            forms[neurons] = np.einsum("pn,pn->n", core @ block, block)
        return forms

    def _solve_projection(self, penalty: float) -> LayerWeights:
        patterns = self._training.source
        bound = math.sqrt(patterns.width)  # no row of a projection is longer than 1
        if self._by_pattern:
            core = self._weighted(1 / (self._values + penalty))
            diagonal = self._quadratic_forms(core)
            weights = WeightMatrix(patterns, patterns, bound, core=core, diagonal=diagonal)
            if not self._training.low_rank:
                matrix = weights.multiplied_out()
                mirror_upper_triangle(matrix)
                weights = WeightMatrix(patterns, patterns, bound, matrix)
        else:
            matrix = self._weighted(self._values / (self._values + penalty))
            diagonal = matrix.diagonal().copy()
            mirror_upper_triangle(matrix)
            weights = WeightMatrix(patterns, patterns, bound, matrix)
        if self._mean is None:
            return weights, np.zeros(patterns.width)
        return weights, weights.times(self._mean) + (diagonal - 1) * self._mean  # θ = Q m - m

    def _solve_pairs(self) -> LayerWeights:
        source, target = self._training.source, self._training.target
        inverse = self._weighted(1 / self._values)
        if self._training.low_rank:
            matrix, core, squares = None, inverse, self._quadratic_forms(inverse)
        else:
            if self._by_pattern:
                matrix = WeightMatrix(source, target, 0.0, core=inverse).multiplied_out()
            else:
                matrix = self._training.correlations(target, source) @ inverse
            core, squares = None, np.einsum("ij,ij->i", matrix, matrix)
        bound = math.sqrt(source.width * max(squares.max(), 1.0))  # √p times the longest row, or times 1
        return WeightMatrix(source, target, bound, matrix, core), np.zeros(target.width)
