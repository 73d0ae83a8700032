"""Storkey's rule: for each pattern in turn, W_ij += (x_i x_j - x_i h_ji - h_ij x_j) / N.

Here h_ij = Σ_k W_ik x_k over k ≠ i, j. With h = W x and v = (x/2 - h) / N that is
W ← (1 + 2/N) W + x vᵀ + v xᵀ off the diagonal, so a block of patterns can share two matrix products.
"""

import numpy as np

from ..bits import Floats, spins
from ..errors import Refused
from ..weight_matrix import WeightMatrix, mirror_upper_triangle
from .training import LayerWeights, TrainingSet

_BLOCK = 128
_LARGEST_WEIGHT = 1e100


def storkey(training: TrainingSet) -> LayerWeights:
    patterns, width = training.source, training.source.width
    training.reserve(2 * width**2)
    matrix = np.zeros((width, width))
    # Within a block W grows by (1 + 2/N)^step before other terms cancel that, so a long one loses digits.
    step = min(_BLOCK, width)
    for start in range(0, len(patterns), step):
        training.stop.check()
        _learn_block(matrix, spins(patterns.rows[start : start + step], slice(0, width)))
        if max(matrix.max(), -matrix.min()) > _LARGEST_WEIGHT:
            raise Refused(
                f"storkey's weights grow without bound on {len(patterns):,} patterns of {width:,} neurons; "
                "store fewer, or use the rule dense"
            )
    mirror_upper_triangle(matrix)
    return WeightMatrix.of_matrix(patterns, matrix), np.zeros(width)


def _learn_block(matrix: Floats, block: Floats) -> None:
    """Throughout, W = scale × (matrix + Σ (x vᵀ + v xᵀ) - diag(diagonal)) over the patterns so far."""
    width = len(matrix)
    fields, overlaps = block @ matrix, block @ block.T
    partners, diagonal, scale = np.empty_like(block), np.zeros(width), 1.0
    for t, x in enumerate(block):
        field = fields[t] + (partners[:t] @ x) @ block[:t] + overlaps[t, :t] @ partners[:t] - diagonal * x
        step = (x / 2 - scale * field) / width
        scale *= 1 + 2 / width
        partners[t] = step / scale
        diagonal += 2 * x * partners[t]
    matrix += np.vstack([block, partners]).T @ np.vstack([partners, block])
    matrix *= scale
    np.fill_diagonal(matrix, 0.0)
