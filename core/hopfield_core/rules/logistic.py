"""The logistic rule: symmetric W and θ that maximise the patterns' pseudo-likelihood.

It minimises Σ_μi log(1 + exp(-2 x_μi h_μi)) + ½ λ (Σ_ij W_ij² + Σ_i b_i²), where h = W (x - m) + b and m
is the mean pattern, so θ = W m - b. Measuring from m keeps correlated patterns well conditioned.

With the centred patterns as the rows of C, every gradient, and so the minimum, has the form

    W = Cᵀ A + Aᵀ C without its diagonal,    b = 2 Σ_μ A_μ

for some P×N coefficients A. When there are few patterns, the search is for A and never forms W.
"""

import numpy as np

from ..bits import Floats, blocks, spins
from ..weight_matrix import WeightMatrix, mirror_upper_triangle
from .lbfgs import VECTORS_HELD, Preconditioner, dot, minimise
from .training import LayerWeights, TrainingSet

PENALTY = 0.1
_STRONG_VARIANCE = 3  # times the mean. Random patterns have no axis as strong


def logistic(training: TrainingSet) -> LayerWeights:
    # A vector of coefficients holds 2 P N numbers, and one of weights N².
    few = 2 * len(training.source) <= training.source.width
    matrix, offsets, mean = (_search_coefficients if few else _search_weights)(training)
    return WeightMatrix.of_matrix(training.source, matrix), matrix @ mean - offsets


def _loss_of_fields(x: Floats, fields: Floats) -> tuple[float, Floats]:
    """The loss without its penalty, and half its slope along each field."""
    margins = 2 * x * fields
    small = np.exp(-np.abs(margins))
    loss = float(np.log1p(small).sum() - np.minimum(margins, 0).sum())
    return loss, -x * np.where(margins > 0, small, 1.0) / (1 + small)


def _search_weights(training: TrainingSet) -> tuple[Floats, Floats, Floats]:
    """W, b and m. A point of this search is W with b on its diagonal."""
    patterns, width = training.source, training.source.width
    training.reserve(VECTORS_HELD * width**2)
    mean = training.mean_pattern()

    def objective(point: Floats) -> tuple[float, Floats]:
        matrix, offsets = point[0], point[0].diagonal()
        loss = PENALTY / 2 * dot(point, point)
        gradient, offset_gradient = np.zeros_like(matrix), PENALTY * offsets
        for rows in blocks(len(patterns), width):
            training.stop.check()
            x = spins(patterns.rows[rows], slice(0, width))
            centred = x - mean
            block_loss, half_slopes = _loss_of_fields(x, centred @ matrix + (1 - centred) * offsets)
            loss += block_loss
            gradient += centred.T @ half_slopes
            offset_gradient += 2 * half_slopes.sum(axis=0)
        gradient = gradient + gradient.T
        gradient += PENALTY * matrix
        np.fill_diagonal(gradient, offset_gradient)
        return loss, gradient[np.newaxis]

    [matrix] = minimise(objective, np.zeros((1, width, width)))
    offsets = matrix.diagonal().copy()
    np.fill_diagonal(matrix, 0.0)
    return matrix, offsets, mean


def _search_coefficients(training: TrainingSet) -> tuple[Floats, Floats, Floats]:
    """W, b and m. A point of this search is A, stacked on the fields h that it gives at the patterns.

    Then Σ W_ij² + Σ b_i² = 2 Σ A_μi h_μi, so `dot` gives half of it, and the objective is half the loss.
    """
    count, width = len(training.source), training.source.width
    # W is formed after the search has ended, and then has a copy while the patterns' stability is checked.
    training.reserve(max(2 * VECTORS_HELD * count * width, 3 * width**2) + 3 * count * width)
    mean = training.mean_pattern()
    x = spins(training.source.rows, slice(0, width))
    centred = x - mean
    overlaps = centred @ centred.T
    precondition = _preconditioner(centred, overlaps)
    # Adding 2 to every overlap adds b to the fields.
    overlaps += 2

    def objective(point: Floats) -> tuple[float, Floats]:
        loss, gradient = PENALTY / 2 * dot(point, point), np.empty_like(point)
        coefficients, fields = gradient
        for rows in blocks(count, 8 * width):
            block_loss, half_slopes = _loss_of_fields(x[rows], point[1, rows])
            loss += block_loss / 2
            coefficients[rows] = half_slopes + PENALTY * point[0, rows]
        diagonal = 2 * np.einsum("pi,pi->i", centred, coefficients)
        for rows in blocks(count, count):
            training.stop.check()
            np.matmul(overlaps[rows], coefficients, out=fields[rows])
            fields[rows] += (centred[rows] @ coefficients.T) @ centred
            fields[rows] -= centred[rows] * diagonal
        return loss, gradient

    coefficients = minimise(objective, np.zeros((2, count, width)), precondition)[0]
    left, right = np.concatenate([centred, coefficients]), np.concatenate([coefficients, centred])
    matrix = np.empty((width, width))
    for rows in blocks(width, width):
        training.stop.check()
        np.matmul(left[:, rows].T, right[:, rows.start :], out=matrix[rows, rows.start :])
    mirror_upper_triangle(matrix)
    return matrix, 2 * coefficients.sum(axis=0), mean


def _preconditioner(centred: Floats, overlaps: Floats) -> Preconditioner | None:
    """For the search for A. Without it, correlated patterns take several times as many steps.

    They vary far more along a few principal axes than along the others. The loss curves along the weights
    between axes i and j by about 1 + e_i + e_j, where e is an axis's excess over the mean variance. So this
    divides those weights by that, by taking a `cut` off W for each strong axis.
    """
    variances, mixtures = np.linalg.eigh(overlaps)
    strong = variances > _STRONG_VARIANCE * variances.mean()
    if not strong.any():
        return None
    mixtures = mixtures[:, strong] / np.sqrt(variances[strong])
    axes = mixtures.T @ centred
    loadings = centred @ axes.T
    excess = variances[strong, np.newaxis] / variances.mean() - 1
    share = excess / (1 + excess)
    # The weights between two strong axes are cut from both sides, and by the sum of their excesses.
    correction = (excess + excess.T) / (1 + excess + excess.T) / 2 - share

    def precondition(vector: Floats) -> Floats:
        along_axes = mixtures.T @ vector[1]
        cut = share * along_axes + (correction * (along_axes @ axes.T)) @ axes
        result = vector.copy()
        coefficients, fields = result
        coefficients -= mixtures @ cut
        fields -= np.hstack([loadings, centred @ cut.T]) @ np.vstack([cut, axes])
        fields += centred * (2 * np.einsum("ai,ai->i", axes, cut))
        return result

    return precondition
