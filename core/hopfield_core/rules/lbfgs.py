"""L-BFGS with backtracking. SciPy's would hold the GIL, and need several times the memory.

A vector is a stack of one or two arrays. In orthonormal coordinates it is those coordinates alone.
In any others, the second array is the first times their Gram matrix, which keeps dot products cheap.
"""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from ..bits import Floats

_MAX_STEPS = 500
_REMEMBERED_STEPS = 4
_GRADIENT_DROP = 1e-5

VECTORS_HELD = 2 * _REMEMBERED_STEPS + 7
"""The most that are in memory at once, counting two for the objective's own work."""

Objective = Callable[[Floats], tuple[float, Floats]]
"""The loss at a point, and its gradient."""

Preconditioner = Callable[[Floats], Floats]
"""Multiplies by a rough inverse of the Hessian, of any scale. It must leave its argument as it is."""


def dot(left: Floats, right: Floats) -> float:
    return float(np.vdot(left[0], right[-1]))


def minimise(objective: Objective, point: Floats, precondition: Preconditioner | None = None) -> Floats:
    """The minimum of a strictly convex function. The starting point is overwritten."""
    loss, gradient = objective(point)
    goal = _GRADIENT_DROP**2 * dot(gradient, gradient)
    steps: deque[tuple[Floats, Floats, float]] = deque(maxlen=_REMEMBERED_STEPS)
    for _ in range(_MAX_STEPS):
        if dot(gradient, gradient) <= goal:
            break
        step = _newton_step(gradient, steps, precondition or (lambda vector: vector))
        while (trial := objective(point + step))[0] > loss + 1e-4 * dot(gradient, step):
            step /= 4
        gradient_change = np.subtract(trial[1], gradient, out=gradient)
        curvature = dot(step, gradient_change)
        if curvature <= 0:  # the loss is strictly convex, so the step was lost in rounding
            break
        steps.append((step, gradient_change, curvature))
        point += step
        loss, gradient = trial
    return point


def _newton_step(
    gradient: Floats, steps: deque[tuple[Floats, Floats, float]], precondition: Preconditioner
) -> Floats:
    """-H⁻¹ gradient, for the Hessian H that the remembered steps suggest."""
    if not steps:
        direction = precondition(gradient)
        return -direction / math.sqrt(dot(direction, direction))
    direction, shares = -gradient, []
    for step, gradient_change, curvature in reversed(steps):
        shares.append(dot(step, direction) / curvature)
        _add(direction, -shares[-1], gradient_change)
    _, gradient_change, curvature = steps[-1]
    direction = precondition(direction)
    direction *= curvature / dot(gradient_change, precondition(gradient_change))
    for step, gradient_change, curvature in steps:
        _add(direction, shares.pop() - dot(gradient_change, direction) / curvature, step)
    return direction


def _add(total: Floats, factor: float, vector: Floats) -> None:
    """total += factor * vector, in pieces whose products stay in the processor's cache."""
    total, vector = total.reshape(-1), vector.reshape(-1)
    for start in range(0, len(total), 2**15):
        piece = slice(start, start + 2**15)
        total[piece] += factor * vector[piece]
