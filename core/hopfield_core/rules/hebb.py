"""Hebb's rule: W = Σ y xᵀ, in integers."""

import numpy as np

from ..weight_matrix import WeightMatrix
from .training import LayerWeights, TrainingSet


def hebb(training: TrainingSet) -> LayerWeights:
    source, target = training.source, training.target
    thresholds = np.zeros(target.width)
    if training.low_rank:
        diagonal = None if training.paired else np.full(source.width, float(len(source)))
        return WeightMatrix(source, target, bound=0.0, diagonal=diagonal), thresholds
    training.reserve(source.width * target.width)
    matrix = training.correlations(target, source)
    if not training.paired:
        np.fill_diagonal(matrix, 0.0)
    return WeightMatrix(source, target, bound=0.0, matrix=matrix), thresholds
