"""Damages patterns as files and the client spell them, to try a network out."""

from dataclasses import replace

import numpy as np

import hopfield_damage
from hopfield.wire.packing import Array
from hopfield_app.files.categories import columns_of
from hopfield_app.files.levels import is_colour
from hopfield_app.files.patterns import Patterns, signed

# As in `evaluate`, the range of a scaled neuron is this many standard deviations.
RANGE_DEVIATIONS = 4


def damaged(states: Array, noise: float, seed: int, erase: float = 0) -> Array:
    """A copy with the share `noise` of each state's neurons flipped, and a block of the share `erase` off.

    Off is spelt as in `states`.
    """
    rng = np.random.default_rng(seed)
    on = hopfield_damage.flipped(states > 0, noise, rng)
    on = hopfield_damage.erased(on, erase, rng) if erase else on
    return signed(on) if states.min() < 0 else on.astype(states.dtype)


def damaged_probes(probes: Patterns, noise: float, erase: float, seed: int, scaled: Array | None) -> Patterns:
    """Real values get Gaussian noise of that share of their range, and are erased to 0.

    `scaled` is a sample of the network's patterns, if each neuron has a unit of its own. Each then has its
    own range, and is erased to its mean.
    """
    if not probes.is_real:
        return replace(probes, states=damaged(probes.states, noise, seed, erase))
    rng, shape = np.random.default_rng(seed), probes.states.shape
    states = probes.states.reshape(len(probes), -1)
    if scaled is None or not len(scaled):
        ranges, blank = (np.fmax.reduce(states, axis=1) - np.fmin.reduce(states, axis=1))[:, np.newaxis], 0
    else:
        ranges, blank = RANGE_DEVIATIONS * scaled.std(axis=0).ravel(), scaled.mean(axis=0).ravel()
    # Half a category means nothing, so noise leaves categories alone.
    is_number = np.ones(states.shape[1], bool)
    for column in columns_of(probes.columns or ()):
        is_number[column.neurons] = not column.categories
    noisy = hopfield_damage.noisy(states, noise, rng, ranges * is_number)
    kept = hopfield_damage.erased(np.ones(shape[:3] if is_colour(shape[1:]) else shape, bool), erase, rng)
    kept = kept.reshape(len(probes), -1).repeat(states.size // kept.size, axis=1) | np.isnan(states)
    return replace(probes, states=np.where(kept, noisy, blank).astype(np.float32).reshape(shape))
