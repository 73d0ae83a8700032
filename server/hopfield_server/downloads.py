"""A network's patterns and weights as streams of messages. Only a block of them is in memory at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.packing import row_bytes, spans, unpack
from hopfield_core import weight_blocks
from hopfield_server.uploads import working_bytes
from hopfield_storage.defaults import spelling_of
from hopfield_storage.networks.cache import NetworkCache
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.networks.table import longest_label
from hopfield_storage.networks.versions import CHUNK_BYTES, Version
from hopfield_storage.v1 import records_pb2 as records

Floats = NDArray[np.float64]

# A chunk is held as Redis sent it, as parsed, and in the messages that are cut from it.
CHUNK_COPIES = 4


def pattern_messages(
    networks: NetworkStore, version: Version, *, plain: bool
) -> Iterator[pb.ReadPatternsResponse]:
    first = pb.ReadPatternsResponse(network=version.network, names=networks.read_names(version))
    if (thresholds := networks.read_thresholds(version)) is not None:
        _set_thresholds(first, version, thresholds)
    # A network with no patterns still gets a message, which gives their shape.
    segments = map(records.Segment.FromString, _one_by_one(networks, version, version.record.segments))
    messages = _segment_messages(version, next(segments, records.Segment()), plain=plain)
    first.MergeFrom(next(messages))
    yield first
    yield from messages
    for segment in segments:
        yield from _segment_messages(version, segment, plain=plain)


def _one_by_one(networks: NetworkStore, version: Version, chunks: Sequence[records.Chunk]) -> Iterator[bytes]:
    for chunk in chunks:
        yield from networks.read(version, [chunk])


def _segment_messages(
    version: Version, segment: records.Segment, *, plain: bool
) -> Iterator[pb.ReadPatternsResponse]:
    patterns, outputs, labels = segment.patterns, segment.outputs, segment.labels
    width = version.width + version.output_width
    # A number list takes a byte for each neuron, and protobuf adds a few to each row and label.
    row_size = (width if plain else row_bytes([width])) + longest_label(labels) + 8
    for start, stop in spans(len(labels), row_size):
        message = pb.ReadPatternsResponse(
            patterns=_states(patterns, slice(start, stop), version.shape, spelling_of(version), plain=plain),
            labels=labels[start:stop],
        )
        if version.output_shape:
            spelling = spelling_of(version, outputs=True)
            message.outputs.CopyFrom(
                _states(outputs, slice(start, stop), version.output_shape, spelling, plain=plain)
            )
        yield message


def _states(
    packed: bytes, rows: slice, shape: Sequence[int], spelling: pb.Spelling.ValueType, *, plain: bool
) -> pb.States:
    size = row_bytes(shape)
    packed = packed[rows.start * size : rows.stop * size]
    if not plain:
        return pb.States(count=len(packed) // size, shape=shape, packed=packed, spelling=spelling)
    states = unpack(packed, shape, spelling, np.dtype(np.int8))
    return pb.States(shape=shape, rows=[pb.Row(values=state.ravel().tolist()) for state in states])


def _set_thresholds(
    message: pb.ReadPatternsResponse | pb.GetWeightsResponse, version: Version, thresholds: Floats
) -> None:
    message.thresholds.extend(thresholds[: version.width].tolist())
    message.output_thresholds.extend(thresholds[version.width :].tolist())


class WeightReader:
    """Passes on a matrix that is stored in full, and multiplies out one that is stored as factors.

    The arrays' names are explained by the core's `Learnt`.
    """

    def __init__(self, networks: NetworkStore, cache: NetworkCache, version: Version) -> None:
        self._networks = networks
        self._cache = cache
        self._version = version
        rows = (version.output_width or version.width) if version.model.has_fields else version.pattern_count
        self._shape = rows, version.width
        self.matrix_bytes = 8 * rows * version.width * (2 if version.has_weighted_pairs else 1)
        self.working_bytes = CHUNK_COPIES * min(self.matrix_bytes, CHUNK_BYTES)
        if "matrix" not in version.weights:
            self.working_bytes += (
                working_bytes(version.pattern_count, version.segment_bytes) + version.weight_bytes
            )

    def messages(self, *, plain: bool) -> Iterator[pb.GetWeightsResponse]:
        version = self._version
        first = pb.GetWeightsResponse(rule=version.network.rule_in_force)
        _set_thresholds(first, version, self.thresholds())
        yield first
        for block in self._blocks(backward=False):
            for matrix in _matrix_messages(block, self._shape, plain=plain):
                yield pb.GetWeightsResponse(matrix=matrix)
        for block in self._blocks(backward=True) if version.has_weighted_pairs else ():
            for matrix in _matrix_messages(block, self._shape[::-1], plain=plain):
                yield pb.GetWeightsResponse(backward=matrix)

    def thresholds(self) -> Floats:
        version = self._version
        if "thresholds" in version.weights:
            return self._networks.read_array(version, version.weights["thresholds"])
        return np.zeros(version.width + version.output_width)

    def matrix(self) -> Floats:
        """All of it at once."""
        return np.concatenate(list(self._blocks(backward=False)), axis=None).reshape(self._shape)

    def _blocks(self, *, backward: bool) -> Iterator[Floats]:
        version = self._version
        if full := version.weights.get("backward_matrix" if backward else "matrix"):
            return (np.frombuffer(data, "<f8") for data in _one_by_one(self._networks, version, full.chunks))
        table = self._cache.table(version)
        return weight_blocks(
            table.patterns, table.outputs, self._cache.read_weights(version), backward=backward
        )


def _matrix_messages(block: Floats, shape: tuple[int, ...], *, plain: bool) -> Iterator[pb.Matrix]:
    values = block.reshape(-1)
    step = limits.PART_BYTES // 8
    for start in range(0, len(values), step):
        matrix = pb.Matrix(rows=shape[0], columns=shape[1])
        if plain:
            matrix.values.extend(values[start : start + step].tolist())
        else:
            matrix.packed = values[start : start + step].astype("<f8", copy=False).tobytes()
        yield matrix
