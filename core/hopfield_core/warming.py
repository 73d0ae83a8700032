"""Compiling the kernels, or loading them from the cache, before the first request needs them."""

import numpy as np

from .learning import learn
from .memory import Memory, open_memory
from .patterns import PatternSet
from .runs import Options
from .stop import Stop


def warm_up_learning() -> None:
    """Get ready for everything but `Memory.recall`, `Memory.energy` and `evaluate`."""
    _samples()[0].patterns.find(np.zeros((1, 4), np.uint64))


def warm_up() -> None:
    """Get ready for everything."""
    warm_up_learning()
    for memory in _samples():
        probes = memory.patterns.rows
        memory.recall(probes, Options(), Stop())
        if memory.rule != "dense" and memory.outputs is None:
            memory.recall(probes, Options(gain=1.0), Stop())


def _samples() -> list[Memory]:
    """A small network of every form."""
    factored, full = (PatternSet(64 * words, np.ones((1, words), np.uint64)) for words in (4, 1))
    recipes = [("hebb", patterns, outputs) for patterns in (factored, full) for outputs in (None, patterns)]
    memories = []
    for rule, patterns, outputs in [*recipes, ("auto", factored, None), ("dense", full, None)]:
        learnt = learn(rule, patterns, outputs, binary=False, thresholds=None, max_bytes=2**20, stop=Stop())
        memories.append(open_memory(learnt.rule, patterns, outputs, binary=False, arrays=learnt.arrays))
    return memories
