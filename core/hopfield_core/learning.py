"""From patterns to the arrays that define a network."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bits import Floats, Indices, blocks
from .models import DEFAULT_RULE, MODELS
from .patterns import PatternSet, conflicts, distinct
from .rules.training import LayerWeights, TrainingSet
from .stop import Stop
from .weight_matrix import WeightMatrix


@dataclass(frozen=True)
class Learnt:
    """What learning adds to the patterns.

    `arrays` is a stored format. It is empty for `dense`, and if there are no patterns. Otherwise it holds
    little-endian float64 arrays, with X and Y the distinct input and output patterns as rows of ±1, in the
    order stored (Y = X unless they are pairs):

        matrix      (q, p)  W in full. If it is absent, W = Yᵀ core X - diag(diagonal)
        core        (P, P)  the identity if absent
        diagonal    (N,)    zero if absent
        bound       (1,)    a bound on |Σ_j W_ij s_j| that sets the size of a tie; 0 for exact integers
        backward_*          for pairs, the same for the weights from the outputs to the inputs
        thresholds  (N,)    θ as the neurons use it, zero if absent; for pairs θx, then θy
    """

    rule: str  # the rule in force, never "auto"
    arrays: dict[str, NDArray[Any]]
    unstable: Indices  # the indices of the patterns or pairs that do not hold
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
    admit: Callable[[int], None] = lambda _: None,
) -> Learnt:
    """Learn patterns, or pairs of patterns and outputs. `thresholds` add to the learnt ones.

    Before a rule allocates its matrices it tells `admit` their size in bytes, which may wait for room.
    """
    stop.check()
    rule = DEFAULT_RULE if rule == "auto" else rule
    model, paired = MODELS[rule], outputs is not None
    symmetric = model.symmetric_pairs if paired else model.symmetric
    if model.learn_weights is None or not len(patterns):
        return Learnt(rule, {}, patterns.indices_of(conflicts(patterns, outputs)[:, 1]), symmetric)

    patterns, outputs, kinds = distinct(patterns, outputs)

    targets = patterns if outputs is None else outputs
    forward = TrainingSet(rule, patterns, targets, paired, max_bytes, stop, admit)
    backward = replace(forward, source=targets, target=patterns)
    # The weights into the inputs come first, as their thresholds do.
    layers = [model.learn_weights(each) for each in ([backward, forward] if paired else [forward])]
    if binary and model.binary_as_bipolar:
        # With s = (σ + 1) / 2, this θ makes every field half of what it is on bipolar neurons.
        layers = [(w, (theta + w.times(np.ones(w.source.width))) / 2) for w, theta in layers]
    if thresholds is not None:
        shares = np.split(thresholds, [patterns.width])
        layers = [(w, theta + share) for (w, theta), share in zip(layers, shares, strict=False)]
    arrays = layers[-1][0].to_arrays() | (layers[0][0].to_arrays("backward_") if paired else {})
    arrays |= _threshold_arrays(np.concatenate([theta for _, theta in layers]))
    return Learnt(rule, arrays, np.flatnonzero(_are_unstable(layers, binary, stop)[kinds]), symmetric)


def from_weights(matrix: Floats, thresholds: Floats | None) -> Learnt:
    """Take given weights as they are."""
    matrix = np.asarray(matrix, np.float64)
    arrays = WeightMatrix.of_matrix(PatternSet(len(matrix)), matrix).to_arrays()
    symmetric = not matrix.diagonal().any() and all(
        np.array_equal(matrix[rows], matrix[:, rows].T) for rows in blocks(*matrix.shape)
    )
    return Learnt("given", arrays | _threshold_arrays(thresholds), np.zeros(0, np.int64), symmetric)


def _threshold_arrays(thresholds: Floats | None) -> dict[str, NDArray[Any]]:
    return {"thresholds": np.array(thresholds, "<f8")} if thresholds is not None and thresholds.any() else {}


def _are_unstable(layers: list[LayerWeights], binary: bool, stop: Stop) -> NDArray[np.bool_]:
    """True for the patterns at which some neuron would flip, or for all if W and θ have collapsed to zero."""
    leaving = np.zeros(len(layers[0][0].target), bool)
    collapsed = True
    for weights, thresholds in layers:
        signs, rows = weights.signs(thresholds, stop, binary=binary), weights.target.rows
        leaving |= (signs[0] & ~rows | signs[1] & rows).any(axis=1)
        # Weights learnt from the patterns are zero if every field is, at these and at their inverses.
        if signs.any() or weights.signs(thresholds, stop, binary=binary, inverted=True).any():
            collapsed = False
    return leaving | collapsed
