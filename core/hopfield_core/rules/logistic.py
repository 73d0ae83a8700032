"""The logistic rule: symmetric W and θ that maximise the patterns' pseudo-likelihood.

It minimises Σ_μi log(1 + exp(-2 x_μi h_μi)) + ½ λ (Σ_ij W_ij² + Σ_i b_i²), where h = W (x - m) + b and m
is the mean pattern, so θ = W m - b. Measuring from m keeps correlated patterns well conditioned.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from ..bits import Floats, blocks, spins
from ..weight_matrix import WeightMatrix
from .training import LayerWeights, TrainingSet

PENALTY = 0.1

_MAX_STEPS = 500
_REMEMBERED_STEPS = 4
_GRADIENT_DROP = 1e-5

Objective = Callable[[Floats], tuple[float, Floats]]


def logistic(training: TrainingSet) -> LayerWeights:
    width = training.source.width
    training.reserve((2 * _REMEMBERED_STEPS + 7) * width**2)
    mean = training.mean_pattern()
    matrix = _minimise(lambda point: _loss(training, mean, point), np.zeros((width, width)))
    offsets = matrix.diagonal().copy()
    np.fill_diagonal(matrix, 0.0)
    return WeightMatrix.of_matrix(training.source, matrix), matrix @ mean - offsets


def _loss(training: TrainingSet, mean: Floats, point: Floats) -> tuple[float, Floats]:
    """The loss and its gradient at `point`, which is W with b on its diagonal."""
    patterns, offsets = training.source, point.diagonal()
    loss = PENALTY / 2 * float(np.vdot(point, point))
    gradient, offset_gradient = np.zeros_like(point), PENALTY * offsets
    for rows in blocks(len(patterns), patterns.width):
        training.stop.check()
        x = spins(patterns.rows[rows], slice(0, patterns.width))
        centred = x - mean
        margins = 2 * x * (centred @ point + (1 - centred) * offsets)
        small = np.exp(-np.abs(margins))
        loss += float(np.log1p(small).sum() - np.minimum(margins, 0).sum())
        half_slopes = -x * np.where(margins > 0, small, 1.0) / (1 + small)
        gradient += centred.T @ half_slopes
        offset_gradient += 2 * half_slopes.sum(axis=0)
    gradient = gradient + gradient.T
    gradient += PENALTY * point
    np.fill_diagonal(gradient, offset_gradient)
    return loss, gradient


def _minimise(objective: Objective, point: Floats) -> Floats:
    """L-BFGS with backtracking. SciPy's would hold the GIL, and need several times the memory."""
    loss, gradient = objective(point)
    goal = _GRADIENT_DROP * np.linalg.norm(gradient)
    steps: deque[tuple[Floats, Floats, float]] = deque(maxlen=_REMEMBERED_STEPS)
    for _ in range(_MAX_STEPS):
        if np.linalg.norm(gradient) <= goal:
            break
        step = _newton_step(gradient, steps)
        while (trial := objective(point + step))[0] > loss + 1e-4 * np.vdot(gradient, step):
            step /= 4
        gradient_change = trial[1] - gradient
        curvature = float(np.vdot(step, gradient_change))
        if curvature <= 0:  # the loss is strictly convex, so the step was lost in rounding
            break
        steps.append((step, gradient_change, curvature))
        point += step
        loss, gradient = trial
    return point


def _newton_step(gradient: Floats, steps: deque[tuple[Floats, Floats, float]]) -> Floats:
    """-H⁻¹ gradient, for the Hessian H that the remembered steps suggest."""
    if not steps:
        return -gradient / np.linalg.norm(gradient)
    direction, shares = -gradient, []
    for step, gradient_change, curvature in reversed(steps):
        shares.append(np.vdot(step, direction) / curvature)
        direction -= shares[-1] * gradient_change
    _, gradient_change, curvature = steps[-1]
    direction *= curvature / np.vdot(gradient_change, gradient_change)
    for step, gradient_change, curvature in steps:
        direction += (shares.pop() - np.vdot(gradient_change, direction) / curvature) * step
    return direction
