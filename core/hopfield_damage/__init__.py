"""Damages patterns, to try a network out.

Both the core and the commands do that, and the commands run without Numba, so this needs NumPy alone.
The first axis of an array counts its states.
"""

import math

import numpy as np
from numpy.typing import NDArray

Booleans = NDArray[np.bool_]


def flipped(states: Booleans, share: float, rng: np.random.Generator) -> Booleans:
    """A copy in which that share of each state's neurons, to the nearest one, is flipped."""
    width = math.prod(states.shape[1:])
    flips = np.zeros((len(states), width), bool)
    flips[:, : round(share * width)] = True
    rng.permuted(flips, axis=1, out=flips)
    return states ^ flips.reshape(states.shape)


def erased(states: Booleans, share: float, rng: np.random.Generator) -> Booleans:
    """A copy in which a block with about that share of each state's neurons is off.

    The block has the state's proportions: a stretch of a list, or a rectangle through all the channels
    of a picture.
    """
    long_axes = [axis for axis in range(1, states.ndim) if states.shape[axis] > 1][:2] or [1]
    block = np.ones((len(states),) + (1,) * (states.ndim - 1), bool)
    for axis in long_axes:
        side = states.shape[axis]
        length = round(side * share ** (1 / len(long_axes)))
        offsets = np.arange(side) - rng.integers(side - length + 1, size=(len(states), 1))
        other_axes = tuple(each for each in range(1, states.ndim) if each != axis)
        block = block & np.expand_dims((offsets >= 0) & (offsets < length), other_axes)
    return states & ~block


def noisy(
    states: NDArray[np.float64],
    share: float,
    rng: np.random.Generator,
    ranges: NDArray[np.float64] | None = None,
) -> NDArray[np.float64]:
    """A copy of real values with Gaussian noise, whose standard deviation is that share of their range.

    That is each state's own range, from its lowest value to its highest, unless `ranges` gives the neurons'.
    """
    if ranges is None:
        ranges = np.ptp(states, axis=tuple(range(1, states.ndim)), keepdims=True)
    return states + share * ranges * rng.standard_normal(states.shape)
