"""A weight matrix from one layer to another or to itself, in full or as factors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bits import Bits, Floats, blocks, neuron_values, pack, spins
from .engine.batch import Batch
from .engine.factored import Factored, mark_all, prepare_factored
from .engine.forms import LinearForm
from .engine.full import prepare_full, summable
from .engine.layer import Neurons, make_layer
from .patterns import PatternSet
from .stop import Stop

Arrays = Mapping[str, NDArray[Any]]

_PARTS = ("matrix", "core", "diagonal")


@dataclass(frozen=True)
class Synapses:
    """W is `matrix` if there is one, and otherwise Yᵀ core X - diag(diagonal).

    X and Y hold the source and target patterns as rows of ±1. Left out, `core` is the identity and `diagonal`
    zero. `bound` limits |Σ_j W_ij s_j| and sets the size of a tie; it is 0 for integers, which are exact.
    """

    source: PatternSet
    target: PatternSet
    bound: float
    matrix: Floats | None = None
    core: Floats | None = None
    diagonal: Floats | None = None

    @classmethod
    def of_matrix(cls, patterns: PatternSet, matrix: Floats) -> "Synapses":
        bound, whole = 0.0, True
        for rows in blocks(*matrix.shape):
            bound = max(bound, float(np.abs(matrix[rows]).sum(axis=1).max()))
            whole = whole and np.array_equal(matrix[rows], np.rint(matrix[rows]))
        return cls(patterns, patterns, 0.0 if whole and bound < 2**51 else bound, matrix)

    @classmethod
    def from_arrays(
        cls, source: PatternSet, target: PatternSet, arrays: Arrays, prefix: str = ""
    ) -> "Synapses":
        parts = (arrays.get(prefix + part) for part in _PARTS)
        return cls(source, target, float(arrays[prefix + "bound"][0]), *parts)

    def to_arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        parts = {part: getattr(self, part) for part in _PARTS} | {"bound": [self.bound]}
        return {
            prefix + name: np.ascontiguousarray(part, "<f8")
            for name, part in parts.items()
            if part is not None
        }

    def times(self, state: Floats) -> Floats:
        """W s"""
        if self.matrix is not None:
            return self.matrix @ state
        count = len(self.source)
        overlaps = np.zeros(count)
        for neurons in blocks(self.source.width, count):
            overlaps += spins(self.source.rows, neurons) @ state[neurons]
        coefficients = overlaps if self.core is None else self.core @ overlaps
        parts = [coefficients @ spins(self.target.rows, part) for part in blocks(self.target.width, count)]
        product: Floats = np.concatenate(parts)
        return product if self.diagonal is None else product - self.diagonal * state

    def expand(self) -> Floats:
        """W in full."""
        if self.matrix is not None:
            return self.matrix
        targets = spins(self.target.rows, slice(0, self.target.width)).T
        left = targets if self.core is None else targets @ self.core
        matrix = np.empty((self.target.width, self.source.width))
        for neurons in blocks(self.source.width, len(self.source)):
            np.matmul(left, spins(self.source.rows, neurons), out=matrix[:, neurons])
        if self.diagonal is not None:
            mirror_upper_triangle(matrix)
        return matrix

    def prepare(self, *, binary: bool, shifts: bool) -> Callable[[], LinearForm]:
        """Lay the weights out for kernels. `shifts` says whether neurons will change one at a time."""
        if self.matrix is None:
            return self._prepare_factors(shifts)
        return prepare_full(self.matrix, self.source.rows, binary)

    def _prepare_factors(self, shifts: bool) -> Callable[[], Factored]:
        return prepare_factored(
            self.source.catalogue,
            self.target.catalogue,
            (self.source.width, self.target.width),
            np.zeros((0, 0)) if self.core is None else self.core,
            np.zeros(self.target.width) if self.diagonal is None else self.diagonal,
            shifts,
        )

    def signs(self, thresholds: Floats, stop: Stop, *, binary: bool, inverted: bool = False) -> Bits:
        """At each stored pattern, or its inverse: the neurons with a positive field, then a negative."""
        neurons = Neurons.BINARY if binary else Neurons.BIPOLAR
        source = make_layer(np.zeros(self.source.width), 0.0, neurons)
        target = make_layer(thresholds, self.bound, neurons)
        sources = self.source.rows ^ source.everyone * inverted
        targets = self.target.rows ^ target.everyone * inverted
        signs = np.empty((2, *targets.shape), np.uint64)
        if self.matrix is None:
            states = Batch(sources, source.undecided[None], np.zeros((0, 0), np.int64))
            mark_all(self._prepare_factors(False)(), source, target, states, targets, signs, stop.flag)
        else:
            exact = summable(self.matrix).T
            for rows in blocks(len(sources), max(self.matrix.shape)):
                stop.check()
                fields = neuron_values(sources[rows], source.width, binary) @ exact - thresholds
                signs[:, rows] = pack(fields > target.grid), pack(fields < -target.grid)
        stop.check()
        return signs & target.everyone


def mirror_upper_triangle(matrix: Floats) -> None:
    """Make a matrix that is symmetric but for rounding exactly so, with a zero diagonal."""
    for start in range(0, len(matrix), 128):
        rows = slice(start, start + 128)
        corner = np.triu(matrix[rows, rows], 1)
        matrix[rows, rows] = corner + corner.T
        matrix[rows.stop :, rows] = matrix[rows, rows.stop :].T
