"""Gathers the messages of a Store or SetWeights stream into one checked value."""

import math
from collections.abc import AsyncIterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, limits
from hopfield.wire.errors import one_each
from hopfield.wire.limits import Limit
from hopfield.wire.packing import row_bytes
from hopfield_core import Bits, bits_from_bytes
from hopfield_server import checks
from hopfield_storage.networks.table import Rows


class Stack:
    """The patterns or the outputs of a Store, as they arrive."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._packed: list[bytes] = []
        self.shape: tuple[int, ...] = ()
        self.spelling = pb.SPELLING_UNSPECIFIED

    @property
    def width(self) -> int:
        return math.prod(self.shape) if self.shape else 0

    def add(self, message: pb.States) -> int:
        states = checks.states(message, self._what)
        self.shape = self.shape or tuple(states.shape)
        checks.fit(states.shape, self.shape, self._what, "those of the first message")
        self.spelling = self.spelling or states.spelling
        self._packed.append(states.packed)
        return states.count

    def bits(self) -> Bits:
        return bits_from_bytes(b"".join(self._packed), self.width)


class PatternUpload:
    def __init__(self, first: pb.StoreRequest) -> None:
        checks.name(first.name)
        checks.choice(first.rule, pb.Rule)
        checks.choice(first.neurons, pb.Neurons)
        self.header = first
        self.patterns = Stack("patterns")
        self.outputs = Stack("outputs")
        self._labels: list[str] = []
        self._label_bytes = 0
        self._total = first.total or checks.count(first.patterns)
        if not self._total:
            raise InvalidArgument("there are no patterns to store: give at least one")
        limits.PATTERNS.check(self._total)
        self._tally = checks.Tally(self._total, "patterns")
        self._add(first)
        self.thresholds = self._thresholds()
        for names, stack in ((first.names.neurons, self.patterns), (first.names.outputs, self.outputs)):
            if names:
                one_each(len(names), "names", stack.width, "neurons")

    async def complete(self, requests: AsyncIterator[pb.StoreRequest]) -> None:
        async for request in requests:
            self._add(request)
        self._tally.close()

    def rows(self) -> Rows:
        return Rows(self.patterns.bits(), self.outputs.bits() if self.outputs.shape else None, self._labels)

    def _add(self, request: pb.StoreRequest) -> None:
        count = self.patterns.add(request.patterns)
        self._tally.add(count)
        paired = self.header.HasField("outputs")
        if paired:
            one_each(self.outputs.add(request.outputs), "outputs", count, "patterns")
        if self.header.labels:
            one_each(len(request.labels), "labels", count, "patterns")
            sizes = [len(label.encode()) for label in request.labels]
            limits.LABEL_BYTES.check(max(sizes, default=0))
            self._label_bytes += sum(sizes)
            self._labels += request.labels
        if (request.HasField("outputs") and not paired) or (request.labels and not self.header.labels):
            raise InvalidArgument("only later messages have outputs or labels: give them in all, or in none")
        row_size = row_bytes(self.patterns.shape) + (row_bytes(self.outputs.shape) if paired else 0)
        limits.NETWORK_BYTES.check(self._total * row_size + self._label_bytes)

    def _thresholds(self) -> NDArray[np.float64] | None:
        """The inputs' thresholds and then the outputs'. A layer that is left out has zeros."""
        if self.header.output_thresholds and not self.outputs.shape:
            raise InvalidArgument("output_thresholds belong to pairs: give outputs too, or drop them")
        if not self.header.thresholds and not self.header.output_thresholds:
            return None
        layers = [
            (self.header.thresholds, self.patterns.width, "thresholds"),
            (self.header.output_thresholds, self.outputs.width, "the outputs' thresholds"),
        ]
        return np.concatenate(
            [checks.vector(given, width, what) if given else np.zeros(width) for given, width, what in layers]
        )


@dataclass(frozen=True)
class WeightUpload:
    header: pb.SetWeightsRequest
    matrix: NDArray[np.float64]
    thresholds: NDArray[np.float64] | None


async def gather_weights(requests: AsyncIterator[pb.SetWeightsRequest], max_bytes: int) -> WeightUpload:
    first = await checks.first_of(requests)
    checks.name(first.name)
    checks.choice(first.neurons, pb.Neurons)
    size = first.matrix.rows
    if not size or size != first.matrix.columns:
        raise InvalidArgument(f"the weight matrix is {size}×{first.matrix.columns}: give a square one, N×N")
    Limit(max_bytes, "bytes of weights", "use fewer neurons, or raise --max-weight-mib").check(
        8 * size * size
    )
    thresholds = checks.vector(first.thresholds, size, "thresholds") if first.thresholds else None

    matrix = np.empty(size * size)
    tally = checks.Tally(size * size, "weights")
    request: pb.SetWeightsRequest | None = first
    while request is not None:
        start = tally.count
        values = _numbers(request.matrix)
        tally.add(len(values))
        matrix[start : tally.count] = checks.finite(values, "the weight matrix", start)
        request = await anext(requests, None)
    tally.close()
    return WeightUpload(first, matrix.reshape(size, size), thresholds)


def _numbers(matrix: pb.Matrix) -> NDArray[np.float64]:
    packed = matrix.packed
    if len(packed) % 8 or (packed and matrix.values):
        raise InvalidArgument(
            "a matrix has either `values`, or 8 bytes for each number in `packed`: give one"
        )
    return np.frombuffer(packed, "<f8") if packed else np.array(matrix.values, np.float64)
