"""Compiles the kernels, or loads them from the cache, before the first request needs them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from .annealing.warming import complete_graph, warm_up_annealing
from .bits import real_rows
from .compiler.waiting import without_compiling
from .engine.settle import settle_all
from .errors import NotCompiled
from .evaluation import EvaluationSlice, Trial
from .learning import learn
from .measuring import evaluate_slice
from .memory import Memory
from .opening import open_memory
from .patterns import PatternSet
from .runs import Options
from .search.ranking import rank_within, scan
from .stop import Stop

# Hebb's weights are a full matrix at the first width, and factors at the second.
_FULL, _FACTORED = 64, 256


def warm_up_learning() -> None:
    """Get ready to learn and to sort a problem into rows, which is all that a server does."""
    complete_graph(2, 1)
    _sample("hebb", _FACTORED).patterns.find(np.zeros((1, 4), np.uint64))


def warm_up_default() -> None:
    """Get ready for a recall on a dense network."""
    _recall("dense", 64)


def warm_up_others(share: int = 0, shares: int = 1) -> None:
    """Get ready for the rest, the most used first. Several processes may each take a share."""
    steps: list[Callable[[], None]] = [
        partial(_recall, "hebb", _FULL),
        _warm_up_searches,
        partial(_recall, "hebb", _FACTORED),
        _warm_up_real,
        warm_up_learning,
        warm_up_annealing,
        *(partial(_recall, "hebb", width, paired=True) for width in (_FULL, _FACTORED)),
        *(partial(_recall, "hebb", width, gain=1.0) for width in (_FULL, _FACTORED)),
    ]
    for step in steps[share::shares]:
        step()


def warm_up() -> None:
    """Get ready for everything."""
    warm_up_default()
    warm_up_others()


def load_kernels() -> bool:
    """Get ready for everything if that takes no compiling, and say whether it did."""
    try:
        with without_compiling():
            warm_up()
    except NotCompiled:
        return False
    return True


def kernel_folder() -> Path:
    """Where the engine's compiled kernels are kept."""
    return Path(settle_all.stats.cache_path)  # type: ignore[attr-defined]


def _recall(rule: str, width: int, *, paired: bool = False, gain: float | None = None) -> None:
    memory = _sample(rule, width, paired=paired)
    memory.recall(memory.patterns.rows, Options(gain=gain), Stop())


def _warm_up_searches() -> None:
    many = PatternSet(64, np.arange(2**13, dtype=np.uint64).reshape(-1, 1))
    scan(many, many.no_mask, many.no_mask, np.zeros((1, 2), np.int64), Stop())
    rank_within(many, many.no_mask, 0, Stop())
    dense, strangers = _sample("dense", 64), EvaluationSlice(Trial.STRANGERS, 0, 0, 1)
    dense.recall(dense.patterns.rows, Options(max_shift=1, shape=(8, 8)), Stop())
    evaluate_slice(dense, strangers, noise=[], probes=1, seed=0, shape=(64,), stop=Stop())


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
