"""Damages patterns, to try a network out."""

import math

import numpy as np

from hopfield.wire.packing import Array
from hopfield_app.files.patterns import signed


def damaged(states: Array, noise: float, seed: int) -> Array:
    """A copy in which the share `noise` of each state's neurons, to the nearest one, is flipped."""
    width = math.prod(states.shape[1:])
    flips = np.zeros((len(states), width), bool)
    flips[:, : round(noise * width)] = True
    np.random.default_rng(seed).permuted(flips, axis=1, out=flips)
    on = (states > 0) ^ flips.reshape(states.shape)
    return signed(on) if states.min() < 0 else on.astype(states.dtype)
