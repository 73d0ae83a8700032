"""What a solve minimises, from a problem as it arrives or from a stored network's weights."""

import math
from collections.abc import AsyncIterator

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, limits
from hopfield.wire.errors import quoted
from hopfield.wire.packing import TERM, Array
from hopfield_core.annealing import Objective, from_terms
from hopfield_server import checks
from hopfield_server.downloads import WeightReader
from hopfield_storage.defaults import spelling_of
from hopfield_storage.networks.versions import Version
from hopfield_storage.v1 import records_pb2 as records

# A term is held as it was sent, in two rows, and in those rows as they are stored.
BYTES_PER_TERM = 16 + 24 + 12
BYTES_PER_VARIABLE = 48
# Weights that were computed, such as a product of matrices, are symmetric only up to rounding.
SYMMETRY_TOLERANCE = 1e-12


class ProblemUpload:
    def __init__(self, first: pb.SolveRequest) -> None:
        self._problem = problem = first.problem
        checks.choice(problem.kind, pb.ProblemKind)
        if not problem.kind:
            raise InvalidArgument(
                "there is nothing to solve: give a problem and its kind, or a network's name"
            )
        if not problem.variables:
            raise InvalidArgument("the problem has no variables: say how many there are")
        limits.VARIABLES.check(problem.variables)
        checks.finite(np.array([problem.offset]), "the offset")
        self._total = problem.total or len(problem.terms.weights) + len(problem.terms.packed) // TERM.itemsize
        limits.TERMS.check(self._total)
        self._is_cut, self._binary = (
            problem.kind == pb.PROBLEM_KIND_MAX_CUT,
            problem.kind == pb.PROBLEM_KIND_QUBO,
        )
        self.working_bytes = BYTES_PER_TERM * self._total + BYTES_PER_VARIABLE * problem.variables
        self.first_turn = records.SolveTask(
            sign=-1 if problem.maximize or self._is_cut else 1,
            mirrored=self._is_cut,
            form=pb.States(
                shape=[problem.variables],
                spelling=pb.SPELLING_ZERO_ONE if self._binary else pb.SPELLING_SIGNED,
            ),
            plain=bool(problem.terms.weights),
        )

    async def receive(self, rest: AsyncIterator[pb.SolveRequest]) -> tuple[Array, Array, Array]:
        """The first and second variables and the weights of all the terms, in all the messages."""
        columns = [np.empty(self._total, TERM[name]) for name in ("first", "second", "weight")]
        counter = checks.StreamCounter(self._total, "terms")
        message: pb.Terms | None = self._problem.terms
        while message is not None:
            start, terms = counter.count, self._checked(message, counter.count)
            counter.add(len(terms))
            for column, name in zip(columns, ("first", "second", "weight"), strict=True):
                column[start : counter.count] = terms[name]
            request = await anext(rest, None)
            message = request.problem.terms if request else None
        counter.check_complete()
        return columns[0], columns[1], columns[2]

    def _checked(self, message: pb.Terms, start: int) -> Array:
        lengths = {len(message.first), len(message.second), len(message.weights)}
        if len(lengths) > 1 or len(message.packed) % TERM.itemsize or (message.packed and message.weights):
            raise InvalidArgument(
                "terms are either three lists of one length, or 16 bytes each in `packed`: give one of those"
            )
        terms = np.frombuffer(message.packed, TERM)
        if message.weights:
            terms = np.rec.fromarrays([message.first, message.second, message.weights], dtype=TERM)
        checks.finite(terms["weight"], "the terms' weights", start)
        highest, size = np.maximum(terms["first"], terms["second"]), self._problem.variables
        if highest.max(initial=0) >= size:
            index = int((highest >= size).argmax())
            raise InvalidArgument(
                f"term {start + index:,} has variable {highest[index]:,}, but the problem has {size:,}: "
                "count them from 0"
            )
        return terms

    def objective(self, first: Array, second: Array, weights: Array) -> Objective:
        """Changes `weights` in place."""
        offset = self.first_turn.sign * self._problem.offset
        if self._is_cut:
            # An edge is cut when (1 - sᵢsⱼ) / 2 is 1.
            weights[first == second] = 0
            weights /= 2
            offset -= float(weights.sum())
        else:
            weights *= self.first_turn.sign
        return from_terms(self._problem.variables, first, second, weights, offset=offset, binary=self._binary)


class NetworkEnergy:
    """E = -½ Σ Wᵢⱼsᵢsⱼ + Σ θᵢsᵢ."""

    def __init__(self, version: Version, reader: WeightReader) -> None:
        checks.not_empty(version)
        if version.real:
            raise InvalidArgument(
                f"network {quoted(version.name)} is real-valued, and so has no weight matrix: "
                "solve takes only networks whose neurons are on or off"
            )
        if version.output_width or not version.model.has_fields:
            cause = "holds pairs" if version.output_width else "is dense, and so has no weight matrix"
            raise InvalidArgument(
                f"network {quoted(version.name)} {cause}: "
                "solve one with a single layer and a rule such as 'hebb'"
            )
        self._version, self._reader = version, reader
        self._terms = version.width * (version.width + 1) // 2
        limits.TERMS.check(self._terms)
        self.working_bytes = reader.working_bytes + reader.matrix_bytes + BYTES_PER_TERM * self._terms
        self.first_turn = records.SolveTask(
            sign=1, form=pb.States(shape=version.shape, spelling=spelling_of(version))
        )

    def objective(self) -> Objective:
        size, binary = self._version.width, self._version.binary
        matrix = self._reader.matrix()
        self._check_symmetry(matrix)
        # For 0/1 neurons sᵢsᵢ is sᵢ, and for -1/+1 it is 1.
        own = -matrix.diagonal() / 2
        np.fill_diagonal(matrix, -(self._reader.thresholds() + own * binary))
        first, second = (index.astype(np.uint32) for index in np.nonzero(np.triu(matrix != 0)))
        offset = 0.0 if binary else math.fsum(own)
        return from_terms(size, first, second, -matrix[first, second], offset=offset, binary=binary)

    def _check_symmetry(self, matrix: NDArray[np.float64]) -> None:
        tolerance = SYMMETRY_TOLERANCE * max(matrix.max(), -matrix.min())
        for i, row in enumerate(matrix):
            if (differs := np.abs(row[i:] - matrix[i:, i]) > tolerance).any():
                j = i + int(differs.argmax())
                raise InvalidArgument(
                    f"network {quoted(self._version.name)} has weight {row[j]} at [{i}, {j}] but "
                    f"{matrix[j, i]} at [{j}, {i}], and only symmetric ones can be solved: store (W + Wᵀ) / 2"
                )
