"""Gathers the messages of a Store or SetWeights stream into one checked value."""

import math
from collections.abc import AsyncIterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, limits
from hopfield.wire.errors import one_each
from hopfield.wire.limits import Limit
from hopfield.wire.packing import NotBits, reordered
from hopfield.wire.real_values import values_of
from hopfield_core import Bits, bits_from_bytes, real_rows
from hopfield_server import checks
from hopfield_server.metadata import check_metadata
from hopfield_storage.networks.cache import NetworkCache
from hopfield_storage.networks.rows import LabelledRows, RowLayout
from hopfield_storage.networks.versions import Version

# While patterns are stored they are held as sent, unpacked, indexed for repeats, as segments and in a table.
PATTERN_COPIES = 10
# What each pattern takes besides: its label as a Python object, and its entries in the indexes.
PATTERN_OVERHEAD = 300


def working_bytes(pattern_count: int, stored_bytes: int) -> int:
    """About how much memory it takes to build a table of patterns."""
    return PATTERN_COPIES * stored_bytes + PATTERN_OVERHEAD * pattern_count


def loading_bytes(cache: NetworkCache, version: Version) -> int:
    """The same for loading what the cache lacks of a version's table."""
    missing = cache.missing_table_bytes(version)
    return working_bytes(version.row_count * missing // version.segment_bytes, missing) if missing else 0


class UploadedStates:
    """The patterns or the outputs of a Store, as they arrive."""

    def __init__(self, what: str, first: pb.States) -> None:
        self._what = what
        self._first = first
        self._parts: list[tuple[bytes, pb.Spelling.ValueType]] = []
        self._count = 0
        self.shape: tuple[int, ...] = ()
        self.spelling = pb.SPELLING_UNSPECIFIED
        self.not_bits = ""
        """The refusal that a binary network would give. Which kind the network is may not be known yet."""

    @property
    def width(self) -> int:
        return math.prod(self.shape) if self.shape else 0

    def add(self, message: pb.States) -> int:
        try:
            states = checks.states(message, self._what)
        except NotBits as refusal:
            self.not_bits = self.not_bits or str(refusal)
            states = checks.states(message, self._what, real=True)
        self.shape = self.shape or tuple(states.shape)
        checks.fit(states.shape, self.shape, self._what, "those of the first message")
        self.spelling = self.spelling or states.spelling
        self._parts.append((checks.packed_bytes(states, self._what, self._count), states.spelling))
        self._count += states.count
        return states.count

    def own_names(self, given: Sequence[str]) -> Sequence[str]:
        """What a new network calls these neurons: the `given` names, or else the states' own."""
        names = given or self._first.names
        if names:
            one_each(len(names), "names", self.width, "neurons")
        return names

    def rows(self, names: Sequence[str], *, may_rename: bool, real: bool) -> Bits:
        """All the states, with their neurons in the order of `names`."""
        order = checks.neuron_order(self._first, names, self._what, may_rename=may_rename)
        parts = []
        for packed, spelling in self._parts:
            if order:
                packed = reordered(packed, np.array(order), spelling == pb.SPELLING_REAL)
            parts.append(
                real_rows(values_of(packed, self.width, spelling))
                if real
                else bits_from_bytes(packed, self.width)
            )
        return np.concatenate(parts)


class PatternUpload:
    def __init__(self, first: pb.StoreRequest) -> None:
        checks.name(first.name)
        checks.choice(first.rule, pb.Rule)
        checks.choice(first.neurons, pb.Neurons)
        checks.choice(first.similarity, pb.Similarity)
        self.header = first
        self.patterns = UploadedStates("patterns", first.patterns)
        self.outputs = UploadedStates("outputs", first.outputs)
        self._labels: list[str] = []
        self._metadata: list[bytes] = []
        self._counts: list[NDArray[np.uint32]] = []
        self._text_bytes = 0
        self.total = first.total or checks.count(first.patterns)
        if not self.total and not first.patterns.shape:
            raise InvalidArgument(
                "there are no patterns to store: give at least one, or a shape to make an empty network"
            )
        if first.replace and self.total and not first.labels:
            raise InvalidArgument(
                "replace forgets the patterns' labels first, and these have none: give labels"
            )
        limits.PATTERNS.check(self.total)
        limits.NEXT_LABEL.check(first.next_label)
        self._counter = checks.StreamCounter(self.total, "patterns")
        self.add(first)
        self.thresholds = self._thresholds()
        self.names = pb.Names(
            neurons=self.patterns.own_names(first.names.neurons),
            outputs=self.outputs.own_names(first.names.outputs),
        )
        text_bytes = self._text_bytes * self.total // max(1, self._counter.count)
        self.working_bytes = working_bytes(self.total, self.total * self._row_size() + text_bytes)
        """About how much memory it takes to receive and store all the patterns."""

    @property
    def not_bits(self) -> str:
        return self.patterns.not_bits or self.outputs.not_bits

    @property
    def is_complete(self) -> bool:
        return self._counter.count == self.total

    async def complete(self, requests: AsyncIterator[pb.StoreRequest]) -> None:
        async for request in requests:
            self.add(request)
        self.check_complete()

    def check_complete(self) -> None:
        self._counter.check_complete()

    def check_values(self, *, real: bool) -> None:
        if self.not_bits and not real:
            raise InvalidArgument(self.not_bits)

    def widening_bytes(self, layout: RowLayout) -> int:
        """What `working_bytes` leaves out if bits turn out to be for a real-valued network."""
        limits.NETWORK_BYTES.check(self.total * layout.size)
        return working_bytes(0, self.total * (layout.size - self._row_size()))

    def rows(self, names: pb.Names, *, real: bool) -> LabelledRows:
        """What was sent, for a network whose neurons have these names."""
        self.check_values(real=real)
        check_metadata(self._metadata)
        # Names that the caller gave outright may replace those of a data frame.
        given = self.header.names
        patterns = self.patterns.rows(names.neurons, may_rename=bool(given.neurons), real=real)
        outputs = None
        if self.outputs.shape:
            outputs = self.outputs.rows(names.outputs, may_rename=bool(given.outputs), real=real)
        counts = np.concatenate(self._counts) if self._counts else np.ones(self.total, np.uint32)
        return LabelledRows(patterns, outputs, self._labels, counts, self._metadata)

    def add(self, request: pb.StoreRequest) -> None:
        header, count = self.header, self.patterns.add(request.patterns)
        self._counter.add(count)
        if header.HasField("outputs"):
            one_each(self.outputs.add(request.outputs), "outputs", count, "patterns")
        if header.labels:
            self._add_texts(
                [len(label.encode()) for label in request.labels], "labels", count, limits.LABEL_BYTES
            )
            self._labels += request.labels
        if header.metadata:
            texts = [text.encode() for text in request.metadata]
            self._add_texts(list(map(len, texts)), "objects in metadata", count, limits.METADATA_BYTES)
            self._metadata += texts
        if header.counts:
            one_each(len(request.counts), "counts", count, "patterns")
            self._counts.append(np.array(request.counts, np.uint32))
            if not self._counts[-1].all():
                raise InvalidArgument("a pattern has a count of 0: give counts from 1, or leave it out")
        if (request.HasField("outputs") and not header.HasField("outputs")) or any(
            getattr(request, name) and not getattr(header, name) for name in ("labels", "metadata", "counts")
        ):
            raise InvalidArgument(
                "only later messages have outputs or labels, or metadata or counts: "
                "give them in all, or in none"
            )
        if header.neurons:
            self.check_values(real=header.neurons == pb.NEURONS_REAL)
        limits.NETWORK_BYTES.check(self.total * self._row_size() + self._text_bytes)

    def _add_texts(self, sizes: list[int], what: str, count: int, limit: Limit) -> None:
        one_each(len(sizes), what, count, "patterns")
        limit.check(max(sizes, default=0))
        self._text_bytes += sum(sizes)

    def _row_size(self) -> int:
        return RowLayout(self.patterns.width, self.outputs.width, real=bool(self.not_bits)).size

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
        if first.neurons == pb.NEURONS_REAL:
            raise InvalidArgument(
                "real-valued networks have no weight matrix: store their patterns, or give a gain at recall "
                "to make these neurons graded"
            )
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
        if not references.total:
            raise InvalidArgument("there are no patterns to keep for reference: give some, or leave them out")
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
