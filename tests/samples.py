"""Patterns and networks that several tests need."""

import numpy as np


def signs(rng, *shape):
    return rng.choice(np.array([-1, 1], np.int8), shape)


def damaged(rng, patterns, noise=0.1):
    return np.where(rng.random(patterns.shape) < noise, -patterns, patterns)


def bits(text):
    return np.array([int(digit) for digit in text])


def restless(client, name, size=256):
    """Makes a network that never settles, so a run lasts as long as its cap. Returns a probe."""
    rng = np.random.default_rng(size)
    weights = rng.integers(-5, 6, (size, size))
    client.set_weights(name, weights - weights.T)
    return signs(rng, size)


# With `restless`, one run of this lasts many seconds.
ENDLESS = {"update": "random", "max_iterations": 1_000_000}
