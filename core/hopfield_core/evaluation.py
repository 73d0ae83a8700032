"""How well a network recalls its own patterns, and why it may not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .bits import Bits, blocks, pack
from .errors import Refused
from .memory import Memory
from .neighbours import find_neighbours, near_distance
from .patterns import PatternSet
from .runs import Options
from .stop import Stop

_LISTED = 100
_SEARCH_WORDS = 2**32  # how many words the search for near-duplicates may compare
_USUAL_NOISE = 0.2
_OVERLOAD_GAP = 0.1


@dataclass(frozen=True)
class Evaluation:
    recall: list[float]  # for each noise level, the share of probes recalled exactly
    optimum: list[float]  # the share that the nearest stored pattern gets right
    near_duplicates: list[tuple[int, int, int]]  # (i, j, distance), closest first
    conflicts: list[tuple[int, int]]  # pairs with the same input and different outputs
    suggestion: str | None  # a rule to try, if this one is overloaded


def evaluate(memory: Memory, *, noise: Sequence[float], probes: int, seed: int, stop: Stop) -> Evaluation:
    """Recall `probes` randomly chosen patterns at each noise level, with that share of their bits flipped.

    Where comparing every pattern with every other would take more than about a second, near-duplicates are
    sought only for a random sample of the patterns, though among all of them.
    """
    patterns = memory.patterns
    if not len(patterns):
        raise Refused("a network of given weights has no patterns to evaluate; store some in another network")
    rng = np.random.default_rng(seed)
    rates = [_success_rates(memory, level, probes, rng, stop) for level in noise]
    lagging = any(
        level <= _USUAL_NOISE and optimum - recall > _OVERLOAD_GAP
        for level, (recall, optimum) in zip(noise, rates, strict=True)
    )
    overloaded = memory.rule != "dense" and (lagging or len(memory.unstable) > 0)
    return Evaluation(
        recall=[recall for recall, _ in rates],
        optimum=[optimum for _, optimum in rates],
        near_duplicates=_near_duplicates(patterns, rng, stop),
        conflicts=[(int(patterns.catalogue.earliest[j]), int(j)) for j in patterns.repeats[:_LISTED]],
        suggestion="dense" if overloaded else None,
    )


def _success_rates(
    memory: Memory, noise: float, probes: int, rng: np.random.Generator, stop: Stop
) -> tuple[float, float]:
    patterns = memory.patterns
    answers = (patterns if memory.outputs is None else memory.outputs).rows
    recalled = best = 0
    for part in blocks(probes, patterns.width):
        chosen = rng.integers(len(patterns), size=part.stop - part.start)
        damaged = patterns.rows[chosen] ^ _flips(len(chosen), patterns.width, noise, rng)
        runs = memory.recall(damaged, Options(top=1), stop)
        given = runs.states if runs.outputs is None else runs.outputs
        recalled += int((given == answers[chosen]).all(axis=1).sum())
        best += int((answers[runs.nearest[:, 0]] == answers[chosen]).all(axis=1).sum())
    return recalled / probes, best / probes


def _flips(count: int, width: int, noise: float, rng: np.random.Generator) -> Bits:
    """Rows in which exactly round(noise × width) random bits are set."""
    flips = np.zeros((count, width), bool)
    for row in flips:
        row[rng.choice(width, round(noise * width), replace=False, shuffle=False)] = True
    return pack(flips)


def _near_duplicates(
    patterns: PatternSet, rng: np.random.Generator, stop: Stop
) -> list[tuple[int, int, int]]:
    count, near = len(patterns), near_distance(patterns.width)
    sample = rng.choice(count, min(count, max(1, _SEARCH_WORDS // patterns.rows.size)), replace=False)
    closest = np.zeros((0, 3), np.int64)  # rows of distance, i, j
    for part in blocks(len(sample), 8 * _LISTED):
        found, _ = find_neighbours(patterns, patterns.rows[sample[part]], _LISTED + 1, stop, within=near)
        own, others = np.broadcast_arrays(sample[part, None], found.nearest)
        listed = (found.distances < near) & (own != others)
        pairs = np.stack([found.distances, np.minimum(own, others), np.maximum(own, others)], axis=-1)
        closest = np.unique(np.vstack([closest, pairs[listed]]), axis=0)[:_LISTED]
        if len(closest) == _LISTED:
            near = int(closest[-1, 0]) + 1
    return [(i, j, distance) for distance, i, j in closest.tolist()]
