"""Gathers the messages of a Store or SetWeights stream into one checked value."""

import math
from collections.abc import AsyncIterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, limits
from hopfield.wire.errors import one_each
from hopfield.wire.limits import Limit
from hopfield.wire.packing import reordered, row_bytes
from hopfield_core import Bits, bits_from_bytes
from hopfield_server import checks
from hopfield_storage.networks.table import LabelledRows

# While patterns are stored they are held as sent, unpacked, indexed for repeats, as segments and in a table.
PATTERN_COPIES = 10
# What each pattern takes besides: its label as a Python object, and its entries in the indexes.
PATTERN_OVERHEAD = 300


def working_bytes(pattern_count: int, stored_bytes: int) -> int:
    """About how much memory it takes to build a table of patterns."""
    return PATTERN_COPIES * stored_bytes + PATTERN_OVERHEAD * pattern_count


class UploadedStates:
    """The patterns or the outputs of a Store, as they arrive."""

    def __init__(self, what: str, first: pb.States) -> None:
        self._what = what
        self._first = first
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

    def own_names(self, given: Sequence[str]) -> Sequence[str]:
        """What a new network calls these neurons: the `given` names, or else the states' own."""
        names = given or self._first.names
        if names:
            one_each(len(names), "names", self.width, "neurons")
        return names

    def bits(self, names: Sequence[str], *, may_rename: bool) -> Bits:
        """All the states, with their neurons in the order of `names`."""
        packed = b"".join(self._packed)
        if order := checks.neuron_order(self._first, names, self._what, may_rename=may_rename):
            packed = reordered(packed, np.array(order))
        return bits_from_bytes(packed, self.width)


class PatternUpload:
    def __init__(self, first: pb.StoreRequest) -> None:
        checks.name(first.name)
        checks.choice(first.rule, pb.Rule)
        checks.choice(first.neurons, pb.Neurons)
        self.header = first
        self.patterns = UploadedStates("patterns", first.patterns)
        self.outputs = UploadedStates("outputs", first.outputs)
        self._labels: list[str] = []
        self._label_bytes = 0
        self._total = first.total or checks.count(first.patterns)
        if not self._total:
            raise InvalidArgument("there are no patterns to store: give at least one")
        limits.PATTERNS.check(self._total)
        self._counter = checks.StreamCounter(self._total, "patterns")
        self.add(first)
        self.thresholds = self._thresholds()
        self.names = pb.Names(
            neurons=self.patterns.own_names(first.names.neurons),
            outputs=self.outputs.own_names(first.names.outputs),
        )
        row_size = row_bytes([self.patterns.width + self.outputs.width])
        label_size = self._label_bytes // max(1, len(self._labels))
        self.working_bytes = working_bytes(self._total, self._total * (row_size + label_size))
        """About how much memory it takes to receive and store all the patterns."""

    async def complete(self, requests: AsyncIterator[pb.StoreRequest]) -> None:
        async for request in requests:
            self.add(request)
        self.check_complete()

    def check_complete(self) -> None:
        self._counter.check_complete()

    def rows(self, names: pb.Names) -> LabelledRows:
        """What was sent, for a network whose neurons have these names."""
        # Names that the caller gave outright may replace those of a data frame.
        given = self.header.names
        patterns = self.patterns.bits(names.neurons, may_rename=bool(given.neurons))
        outputs = (
            self.outputs.bits(names.outputs, may_rename=bool(given.outputs)) if self.outputs.shape else None
        )
        return LabelledRows(patterns, outputs, self._labels)

    def add(self, request: pb.StoreRequest) -> None:
        count = self.patterns.add(request.patterns)
        self._counter.add(count)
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


class WeightUpload:
    def __init__(self, first: pb.SetWeightsRequest, max_bytes: int) -> None:
        checks.name(first.name)
        checks.choice(first.neurons, pb.Neurons)
        self.header = first
        self._size = size = first.matrix.rows
        if not size or size != first.matrix.columns:
            raise InvalidArgument(
                f"the weight matrix is {size}×{first.matrix.columns}: give a square one, N×N"
            )
        Limit(max_bytes, "bytes of weights", "use fewer neurons, or raise --max-weight-mib").check(
            8 * size**2
        )
        self.thresholds = checks.vector(first.thresholds, size, "thresholds") if first.thresholds else None
        self.matrix = np.empty((0, 0))
        self.references = self._references()
        """The patterns against which recalls are to be matched, if there are any."""
        self.names = self.references.names if self.references else first.names
        if self.names.neurons or self.names.outputs:
            one_each(len(self.names.neurons) + len(self.names.outputs), "names", size, "neurons")
        self.working_bytes = 8 * size**2 + (self.references.working_bytes if self.references else 0)

    def _references(self) -> PatternUpload | None:
        first = self.header
        if not (first.HasField("patterns") or first.labels or first.total):
            return None
        request = _as_store(first)
        request.MergeFrom(pb.StoreRequest(name=first.name, total=first.total, names=first.names))
        references = PatternUpload(request)
        if references.patterns.width != self._size:
            raise InvalidArgument(
                f"the patterns have {references.patterns.width:,} neurons, but the weight matrix is for "
                f"{self._size:,}: give patterns of that size"
            )
        return references

    async def complete(self, requests: AsyncIterator[pb.SetWeightsRequest]) -> None:
        self.matrix = np.empty((self._size, self._size))
        counter = checks.StreamCounter(self.matrix.size, "weights")
        self._add_numbers(self.header.matrix, counter)
        async for request in requests:
            self._add_numbers(request.matrix, counter)
            if request.HasField("patterns") or request.labels:
                if not self.references:
                    raise InvalidArgument("only later messages have patterns: start them in the first")
                self.references.add(_as_store(request))
        counter.check_complete()
        if self.references:
            self.references.check_complete()

    def _add_numbers(self, matrix: pb.Matrix, counter: checks.StreamCounter) -> None:
        start, values = counter.count, checks.matrix_numbers(matrix)
        counter.add(len(values))
        self.matrix.reshape(-1)[start : counter.count] = checks.finite(values, "the weight matrix", start)


def _as_store(request: pb.SetWeightsRequest) -> pb.StoreRequest:
    return pb.StoreRequest(patterns=request.patterns, labels=request.labels)
