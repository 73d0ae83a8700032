"""From patterns to the arrays that define a network."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bits import Floats, Indices, blocks
from .errors import TooLarge
from .neighbours import find_neighbours, near_distance
from .patterns import PatternSet
from .rules import RULES
from .rules.inverse import best_ridge
from .rules.lesson import Lesson, Taught
from .stop import Stop
from .synapses import Synapses

PAIR_RULES = ("auto", "dense", *(name for name, rule in RULES.items() if rule.takes_pairs))

_MAX_RIDGE_PATTERNS = 1024


@dataclass(frozen=True)
class Learnt:
    """What learning adds to the patterns.

    `arrays` is a stored format. It is empty for `dense`, and otherwise holds little-endian float64 arrays,
    with X and Y the input and output patterns as rows of ±1 (Y = X unless they are pairs):

        matrix      (q, p)  W in full. If it is absent, W = Yᵀ core X - diag(diagonal)
        core        (P, P)  the identity if absent
        diagonal    (N,)    zero if absent
        bound       (1,)    a bound on |Σ_j W_ij s_j| that sets the size of a tie; 0 for exact integers
        backward_*          for pairs, the same for the weights from the outputs to the inputs
        thresholds  (N,)    θ as the neurons use it, zero if absent; for pairs θx, then θy
        unstable            int64, as below
    """

    rule: str  # the rule in force, never "auto"
    arrays: dict[str, NDArray[Any]]
    unstable: Indices  # the patterns or pairs that do not hold
    symmetric: bool  # with a zero diagonal, so that recall one neuron at a time must settle


def learn(
    rule: str,
    patterns: PatternSet,
    outputs: PatternSet | None,
    *,
    binary: bool,
    thresholds: Floats | None,
    max_bytes: int,
    stop: Stop,
) -> Learnt:
    """Learn distinct patterns, or pairs of patterns and outputs. `thresholds` add to the learnt ones."""
    stop.check()
    paired = outputs is not None
    lesson = Lesson(rule, patterns, patterns if outputs is None else outputs, paired, max_bytes, stop)
    if rule == "auto" and (taught := _ridge_if_suited(lesson)):
        return _complete("ridge", [taught], binary, thresholds, stop)
    if rule in ("auto", "dense"):
        return Learnt("dense", {}, patterns.repeats, symmetric=True)
    lessons = [replace(lesson, source=lesson.target, target=patterns), lesson] if paired else [lesson]
    return _complete(rule, [RULES[rule].teach(each) for each in lessons], binary, thresholds, stop)


def from_weights(matrix: Floats, thresholds: Floats | None) -> Learnt:
    """Take given weights as they are."""
    matrix = np.asarray(matrix, np.float64)
    arrays = Synapses.of_matrix(PatternSet(len(matrix)), matrix).to_arrays()
    symmetric = not matrix.diagonal().any() and _are_transposes(matrix, matrix)
    return _assemble("given", arrays, thresholds, np.zeros(0, np.int64), symmetric)


def _ridge_if_suited(lesson: Lesson) -> Taught | None:
    """Ridge weights, if the patterns are few, far apart and all strictly stable under them."""
    patterns = lesson.source
    if lesson.paired or len(patterns) > min(patterns.width // 8, _MAX_RIDGE_PATTERNS):
        return None
    near = near_distance(patterns.width)
    found, _ = find_neighbours(patterns, patterns.rows, 2, lesson.stop, within=near)
    if (found.distances[:, 1:] < near).any():
        return None
    try:
        taught, weak = best_ridge(lesson)
    except TooLarge:
        return None
    return None if weak else taught


def _complete(rule: str, layers: list[Taught], binary: bool, given: Floats | None, stop: Stop) -> Learnt:
    """Settle the thresholds and test the patterns. `layers` has what feeds the inputs, then the outputs."""
    if binary and not RULES[rule].classical:
        # With s = (σ + 1) / 2, this θ makes every field half of what it is on bipolar neurons.
        layers = [(w, (theta + w.times(np.ones(w.source.width))) / 2) for w, theta in layers]
    if given is not None:
        shares = np.split(given, [layers[0][0].target.width])
        layers = [(w, theta + share) for (w, theta), share in zip(layers, shares, strict=False)]
    forward, backward = layers[-1][0], layers[0][0]
    arrays = forward.to_arrays() | (backward.to_arrays("backward_") if len(layers) == 2 else {})
    thresholds = np.concatenate([theta for _, theta in layers])
    symmetric = len(layers) == 1 or rule == "hebb"
    return _assemble(rule, arrays, thresholds, _find_unstable(layers, binary, stop), symmetric)


def _assemble(
    rule: str, arrays: dict[str, NDArray[Any]], thresholds: Floats | None, unstable: Indices, symmetric: bool
) -> Learnt:
    if thresholds is not None and thresholds.any():
        arrays["thresholds"] = np.array(thresholds, "<f8")
    return Learnt(rule, arrays | {"unstable": unstable.astype("<i8")}, unstable, symmetric)


def _find_unstable(layers: list[Taught], binary: bool, stop: Stop) -> Indices:
    """The patterns that some neuron wants to leave, or all of them if W and θ have collapsed to zero."""
    leaving = np.zeros(len(layers[0][0].target), bool)
    collapsed = True
    for synapses, thresholds in layers:
        signs, rows = synapses.signs(thresholds, stop, binary=binary), synapses.target.rows
        leaving |= (signs[0] & ~rows | signs[1] & rows).any(axis=1)
        # Weights learnt from the patterns are zero if neither these nor their inverses feel a field.
        if signs.any() or synapses.signs(thresholds, stop, binary=binary, inverted=True).any():
            collapsed = False
    return np.flatnonzero(leaving | collapsed)


def _are_transposes(left: Floats, right: Floats) -> bool:
    return all(np.array_equal(left[rows], right[:, rows].T) for rows in blocks(*left.shape))
