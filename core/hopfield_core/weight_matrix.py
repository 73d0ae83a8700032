"""A weight matrix from one layer to another or to itself, in full or as factors."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bits import Bits, Floats, blocks, neuron_values, pack, real_values, spins
from .engine.factored import FactoredWeights, mark_all
from .engine.factored_layout import prepare_factored
from .engine.full import prepare_full, summable
from .engine.inputs import ProbeBatch
from .engine.layer import NeuronCoding, make_layer
from .engine.weights import MatrixWeights
from .patterns import PatternSet, distinct
from .stop import Stop

Arrays = Mapping[str, NDArray[Any]]

_PARTS = ("matrix", "core", "diagonal")
_BLOCK_FLOATS = 2**19


@dataclass(frozen=True)
class WeightMatrix:
    """W is `matrix` if there is one, and otherwise Yᵀ core X - diag(diagonal).

    X and Y hold the source and target patterns as rows of ±1. Left out, `core` is the identity.
    `diagonal`, if given, is that of Yᵀ core X, so that W has none. `bound` limits |Σ_j W_ij s_j| and sets the
    size of a tie; it is 0 for integers, which are exact.
    """

    source: PatternSet
    target: PatternSet
    bound: float
    matrix: Floats | None = None
    core: Floats | None = None
    diagonal: Floats | None = None

    @classmethod
    def of_matrix(cls, patterns: PatternSet, matrix: Floats) -> "WeightMatrix":
        bound, whole = 0.0, True
        for rows in blocks(*matrix.shape):
            bound = max(bound, float(np.abs(matrix[rows]).sum(axis=1).max()))
            whole = whole and np.array_equal(matrix[rows], np.rint(matrix[rows]))
        return cls(patterns, patterns, 0.0 if whole and bound < 2**51 else bound, matrix)

    @classmethod
    def from_arrays(
        cls, patterns: PatternSet, outputs: PatternSet | None, arrays: Arrays, *, backward: bool = False
    ) -> "WeightMatrix":
        """The weights from a network's patterns to its outputs, or to themselves; or else `backward`."""
        prefix = "backward_" if backward else ""
        if prefix + "matrix" not in arrays:
            patterns, outputs, _ = distinct(patterns, outputs)
        source, target = patterns, patterns if outputs is None else outputs
        if backward:
            source, target = target, source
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

    def row_blocks(self) -> Iterator[Floats]:
        """W, a few rows at a time. It has the same bits on every CPU, and is symmetric if the core is."""
        width = self.source.width
        step = max(1, _BLOCK_FLOATS // max(width, len(self.source)))
        if self.matrix is not None:
            yield from (self.matrix[start : start + step] for start in range(0, len(self.matrix), step))
            return
        # Rounded as a whole, so that every sum over the core is exact.
        core = None if self.core is None else summable(self.core.reshape(1, -1)).reshape(self.core.shape)
        for neurons in blocks(self.target.width, len(self.source)):
            columns = spins(self.target.rows, neurons).T
            for start in range(0, len(columns), step):
                left = columns[start : start + step]
                block = self._times_sources(left if core is None else left @ core)
                if self.diagonal is not None:
                    np.fill_diagonal(block[:, neurons.start + start :], 0.0)
                yield block

    def multiplied_out(self) -> Floats:
        """Yᵀ core X, for a rule that learns factors but keeps the full matrix."""
        return self._times_sources(spins(self.target.rows, slice(0, self.target.width)).T @ self.core)

    def _times_sources(self, left: Floats) -> Floats:
        product = np.empty((len(left), self.source.width))
        for neurons in blocks(self.source.width, len(self.source)):
            np.matmul(left, spins(self.source.rows, neurons), out=product[:, neurons])
        return product

    def prepare(self, *, binary: bool, feeds_itself: bool) -> Callable[[], MatrixWeights]:
        """Lay the weights out for kernels. A layer `feeds_itself` everywhere but in pairs."""
        if self.matrix is None:
            return self._prepare_factors(feeds_itself)
        return prepare_full(self.matrix, self.source.rows, binary)

    def _prepare_factors(self, feeds_itself: bool) -> Callable[[], FactoredWeights]:
        return prepare_factored(
            self.source.index,
            self.target.index,
            (self.source.width, self.target.width),
            np.zeros((0, 0)) if self.core is None else self.core,
            np.zeros(self.target.width) if self.diagonal is None else self.diagonal,
            feeds_itself,
        )

    def signs(self, thresholds: Floats, stop: Stop, *, binary: bool, inverted: bool = False) -> Bits:
        """At each stored pattern, or its inverse: the neurons with a positive field, then a negative."""
        coding = NeuronCoding.BINARY if binary else NeuronCoding.BIPOLAR
        source = make_layer(np.zeros(self.source.width), 0.0, coding)
        target = make_layer(thresholds, self.bound, coding)
        sources = self.source.rows ^ source.all_neurons * inverted
        targets = self.target.rows ^ target.all_neurons * inverted
        signs = np.empty((2, *targets.shape), np.uint64)
        if self.matrix is None:
            states = ProbeBatch(sources, self.source.no_mask, self.source.no_mask, np.zeros((0, 0), np.int64))
            mark_all(self._prepare_factors(False)(), source, target, states, targets, signs, stop.flag)
        else:
            exact = summable(self.matrix).T
            for rows in blocks(len(sources), max(self.matrix.shape)):
                stop.check()
                fields = neuron_values(sources[rows], source.width, binary) @ exact - thresholds
                signs[:, rows] = pack(fields > target.resolution), pack(fields < -target.resolution)
        stop.check()
        return signs & target.all_neurons


def weight_blocks(
    patterns: PatternSet, outputs: PatternSet | None, arrays: Arrays, *, backward: bool = False
) -> Iterator[Floats]:
    """A network's weights, a few rows at a time. A dense network, which has no arrays, gives its patterns."""
    if arrays:
        yield from WeightMatrix.from_arrays(patterns, outputs, arrays, backward=backward).row_blocks()
        return
    step = max(1, _BLOCK_FLOATS // patterns.width)
    for start in range(0, len(patterns), step):
        rows = patterns.rows[patterns.positions_of(np.arange(start, min(start + step, len(patterns))))]
        yield real_values(rows, patterns.width) if patterns.real else spins(rows, slice(0, patterns.width))


def mirror_upper_triangle(matrix: Floats) -> None:
    """Remove the rounding errors from the symmetry of a matrix, and give it a zero diagonal."""
    for start in range(0, len(matrix), 128):
        rows = slice(start, start + 128)
        corner = np.triu(matrix[rows, rows], 1)
        matrix[rows, rows] = corner + corner.T
        matrix[rows.stop :, rows] = matrix[rows, rows.stop :].T
