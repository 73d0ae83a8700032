"""Hebb's rule: W = Σ y xᵀ, in integers."""

import numpy as np

from ..synapses import Synapses
from .lesson import Lesson, Taught


def hebb(lesson: Lesson) -> Taught:
    source, target = lesson.source, lesson.target
    thresholds = np.zeros(target.width)
    if lesson.low_rank:
        diagonal = None if lesson.paired else np.full(source.width, float(len(source)))
        return Synapses(source, target, bound=0.0, diagonal=diagonal), thresholds
    lesson.reserve(source.width * target.width)
    matrix = lesson.correlations(target, source)
    if not lesson.paired:
        np.fill_diagonal(matrix, 0.0)
    return Synapses(source, target, bound=0.0, matrix=matrix), thresholds
