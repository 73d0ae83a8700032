"""An evaluation as slices of work that workers can share, and the scores that their counts add up to.

The scores do not depend on how the work was sliced. `measuring.py` does one slice.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from .models import DEFAULT_RULE, Model

MAX_LISTED = 100

_SLICE_SECONDS = 0.05
_SEARCH_WORDS = 2**32  # how many words the search for near-duplicates may compare
_MAX_STRANGERS = 10_000
_USUAL_NOISE = 0.2
_OVERLOAD_GAP = 0.1
_STRANGERS_ADMITTED = 0.05  # by the suggested max_distance


class Trial(IntEnum):
    FLIPPED = 0
    ERASED = 1
    STRANGERS = 2
    DUPLICATES = 3


@dataclass(frozen=True)
class EvaluationSlice:
    """The probes, or sampled patterns, from `start` to `stop` of one kind of trial."""

    kind: int  # a Trial
    level: int  # which level of noise, for flipped and erased probes
    start: int
    stop: int


@dataclass(frozen=True)
class EvaluationCounts:
    """What one slice found."""

    kind: int
    level: int
    tried: int = 0
    recalled: int = 0
    nearest_right: int = 0
    familiar: int = 0
    labelled: int = 0
    separations: list[float] = field(default_factory=list)  # to each stranger's nearest of another label
    near_duplicates: list[float] = field(default_factory=list)  # distance, i, j, distance, i, j, ...
    conflicts: list[int] = field(default_factory=list)  # i, j, i, j, ...

    def mentioned(self) -> set[int]:
        """The indices of the patterns that the two lists name."""
        return {*map(int, self.near_duplicates[1::3] + self.near_duplicates[2::3]), *self.conflicts}


@dataclass(frozen=True)
class EvaluationScores:
    recall: list[float]  # for each level of noise, the share of flipped probes that came back exactly
    optimum: list[float]  # the share that the nearest stored pattern gets right
    erased_recall: list[float]  # the same for probes with an erased block of that size
    erased_optimum: list[float]
    strangers_familiar: float | None  # the share of patterns that are familiar even when left out
    strangers_labelled: float | None  # or at least similar
    max_distance: float | None  # one that turns most strangers away
    near_duplicates: list[tuple[int, int, float]]  # (i, j, distance), closest first
    conflicts: list[tuple[int, int]]  # pairs with the same input and different outputs
    suggestion: str | None  # a rule to try, if this one is overloaded


def block_size(row_bits: int) -> int:
    """Probes are drawn in blocks of this many, each from a seed of its own. Slices hold whole blocks."""
    return max(1, min(50, 2**16 // row_bits))


def sample_size(trial: int, row_bits: int, pattern_count: int, probes: int) -> int:
    """How many patterns are left out in turn, or searched for near-duplicates."""
    if trial == Trial.STRANGERS:
        return min(pattern_count, 10 * probes, _MAX_STRANGERS) if pattern_count > 1 else 0
    return min(pattern_count, max(1, 64 * _SEARCH_WORDS // (max(row_bits, 64) * pattern_count)))


def plan_evaluation(
    row_bits: int, pattern_count: int, levels: int, probes: int, seconds_per_probe: float
) -> Iterator[EvaluationSlice]:
    block = block_size(row_bits)
    # Drawing a probe takes about 10 ns for each bit.
    step = block * max(1, int(_SLICE_SECONDS / (block * (seconds_per_probe + 1e-8 * row_bits))))
    trials = [(kind, level, probes) for kind in (Trial.FLIPPED, Trial.ERASED) for level in range(levels)]
    for kind in (Trial.STRANGERS, Trial.DUPLICATES):
        trials.append((kind, 0, sample_size(kind, row_bits, pattern_count, probes)))
    for kind, level, total in trials:
        for start in range(0, total, step):
            yield EvaluationSlice(kind, level, start, min(start + step, total))


def merge_evaluation(
    counts: Iterable[EvaluationCounts],
    model: Model,
    *,
    noise: Sequence[float],
    unstable: bool,
    real: bool = False,
) -> EvaluationScores:
    """`unstable` says whether the network has patterns that do not hold, and `real` whether they are
    real-valued."""
    found: dict[tuple[int, int], list[EvaluationCounts]] = {}
    for each in counts:
        found.setdefault((each.kind, each.level), []).append(each)

    def share(kind: Trial, level: int, count: str) -> float:
        parts = found[kind, level]
        return float(sum(getattr(part, count) for part in parts) / sum(part.tried for part in parts))

    recall, optimum, erased_recall, erased_optimum = (
        [share(kind, level, count) for level in range(len(noise))]
        for kind, count in itertools.product((Trial.FLIPPED, Trial.ERASED), ("recalled", "nearest_right"))
    )
    lags = any(
        level <= _USUAL_NOISE and best - got > _OVERLOAD_GAP
        for level, got, best in zip(
            [*noise, *noise], recall + erased_recall, optimum + erased_optimum, strict=True
        )
    )
    strangers, duplicates = found.get((Trial.STRANGERS, 0), []), found[Trial.DUPLICATES, 0]
    closest = sorted({triple for part in duplicates for triple in _grouped(part.near_duplicates, 3)})
    return EvaluationScores(
        recall=recall,
        optimum=optimum,
        erased_recall=erased_recall,
        erased_optimum=erased_optimum,
        strangers_familiar=share(Trial.STRANGERS, 0, "familiar") if strangers else None,
        strangers_labelled=share(Trial.STRANGERS, 0, "labelled") if strangers else None,
        max_distance=_suggested_distance([each for part in strangers for each in part.separations], real),
        near_duplicates=[(int(i), int(j), distance) for distance, i, j in closest[:MAX_LISTED]],
        conflicts=[(i, j) for part in duplicates for i, j in _grouped(part.conflicts, 2)],
        suggestion=DEFAULT_RULE if model.learn_weights and (lags or unstable) else None,
    )


def _grouped(numbers: Sequence[Any], size: int) -> Iterable[tuple[Any, ...]]:
    return zip(*(numbers[place::size] for place in range(size)), strict=True)


def _suggested_distance(separations: list[float], real: bool) -> float | None:
    """The largest distance within which few enough patterns have one of another label."""
    if not separations:
        return None
    too_far = sorted(separations)[int(_STRANGERS_ADMITTED * len(separations))]
    return math.nextafter(too_far, 0) if real else max(0, int(too_far) - 1)
