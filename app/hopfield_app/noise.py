"""Damages patterns as files and the client spell them, to try a network out."""

import numpy as np

from hopfield.wire.packing import Array
from hopfield_app.files.patterns import signed
from hopfield_damage import flipped


def damaged(states: Array, noise: float, seed: int) -> Array:
    """A copy with the share `noise` of each state's neurons flipped, and off spelt as in `states`."""
    on = flipped(states > 0, noise, np.random.default_rng(seed))
    return signed(on) if states.min() < 0 else on.astype(states.dtype)
