"""Compiles the kernels, or loads them from the cache, before the first request needs them."""

import numpy as np

from .annealing.warming import complete_graph, warm_up_annealing
from .bits import real_rows
from .evaluation import EvaluationSlice, Trial
from .learning import learn
from .measuring import evaluate_slice
from .memory import Memory
from .opening import open_memory
from .patterns import PatternSet
from .runs import Options
from .stop import Stop


def warm_up_learning() -> None:
    """Get ready to learn and to sort a problem into rows, which is all that a server does."""
    complete_graph(2, 1)
    _sample("hebb", 256).patterns.find(np.zeros((1, 4), np.uint64))


def warm_up() -> None:
    """Get ready for everything."""
    warm_up_learning()
    warm_up_annealing()
    dense = _sample("dense", 64)
    dense.recall(dense.patterns.rows, Options(max_shift=1, shape=(8, 8)), Stop())
    strangers = EvaluationSlice(Trial.STRANGERS, 0, 0, 1)
    evaluate_slice(dense, strangers, noise=[], probes=1, seed=0, shape=(64,), stop=Stop())
    _warm_up_real()
    # Hebb's weights are a full matrix at the first width, and factors at the second.
    for width in (64, 256):
        single, pairs = _sample("hebb", width), _sample("hebb", width, paired=True)
        for memory, options in [(single, Options()), (single, Options(gain=1.0)), (pairs, Options())]:
            memory.recall(memory.patterns.rows, options, Stop())


def _warm_up_real() -> None:
    """Enough patterns for the int8 filter, and each kind of recall that has a kernel of its own."""
    patterns = PatternSet(2, real_rows(np.arange(256.0).reshape(-1, 2)), real=True)
    memory = open_memory("dense", patterns, None, binary=False, arrays={})
    for options in (Options(), Options(beta=1.0, known=np.ones((1, 1), np.uint64))):
        memory.recall(patterns.rows[:1], options, Stop())


def _sample(rule: str, width: int, *, paired: bool = False) -> Memory:
    patterns = PatternSet(width, np.arange(2 * width // 64, dtype=np.uint64).reshape(2, -1))
    outputs = patterns if paired else None
    learnt = learn(rule, patterns, outputs, binary=False, thresholds=None, max_bytes=2**20, stop=Stop())
    return open_memory(rule, patterns, outputs, binary=False, arrays=learnt.arrays)
