"""A network's patterns and weights as streams of messages. Only a block of them is in memory at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.packing import plain_rows, spans, unpack
from hopfield_core import Bits, bits_to_bytes, weight_blocks
from hopfield_server.uploads import loading_bytes, working_bytes
from hopfield_storage.defaults import spelling_of
from hopfield_storage.networks.cache import NetworkCache
from hopfield_storage.networks.pages import read_page
from hopfield_storage.networks.rows import NO_POSITIONS, LabelledRows, longest_label
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.networks.table import PatternTable
from hopfield_storage.networks.versions import CHUNK_BYTES, Version
from hopfield_storage.v1 import records_pb2 as records

Floats = NDArray[np.float64]

# A chunk is held as Redis sent it, as parsed, and in the messages that are cut from it.
CHUNK_COPIES = 4


class PatternReader:
    """All the patterns, a page of them, or those with some labels."""

    def __init__(
        self, networks: NetworkStore, cache: NetworkCache, version: Version, request: pb.ReadPatternsRequest
    ) -> None:
        self._networks = networks
        self._cache = cache
        self._version = version
        self._request = request
        self._page = slice(
            request.start, request.start + request.count if request.HasField("count") else None
        )
        self.working_bytes = CHUNK_COPIES * min(version.segment_bytes + version.metadata_bytes, CHUNK_BYTES)
        loading = loading_bytes(cache, version)
        # Labels can only be found in the table. A page comes from there too if that needs no loading.
        self._uses_table = bool(request.labels) or (request.HasField("count") and not loading)
        if self._uses_table:
            self.working_bytes += loading

    def messages(self) -> Iterator[pb.ReadPatternsResponse]:
        networks, version = self._networks, self._version
        first = pb.ReadPatternsResponse(
            network=version.network, names=networks.read_names(version), next_label=version.record.next_label
        )
        if (thresholds := networks.read_thresholds(version)) is not None:
            _set_thresholds(first, version, thresholds)
        unstable = version.record.unstable
        unstable_indices = networks.read_array(version, unstable) if unstable.chunks else NO_POSITIONS
        blocks = self._from_table() if self._uses_table else read_page(networks, version, self._page)
        messages = (
            message
            for rows, indices in blocks
            for message in self._cut(rows, np.isin(indices, unstable_indices))
        )
        # With no patterns there is still a message, which gives their shape.
        first.MergeFrom(next(messages, None) or self._message(PatternTable.empty(version.layout).no_rows()))
        yield first
        yield from messages

    def _from_table(self) -> Iterator[tuple[LabelledRows, NDArray[np.int64]]]:
        table = self._cache.table(self._version)
        if self._request.labels:
            positions = table.positions_with(self._request.labels)[self._page]
        else:
            positions = table.patterns.positions_of(np.arange(*self._page.indices(len(table))))
        for block in np.split(positions, positions.searchsorted(table.starts[1:-1])):
            if len(block):
                yield table.rows_at(block, self._networks, self._version), table.patterns.indices_of(block)

    def _cut(self, rows: LabelledRows, is_unstable: NDArray[np.bool_]) -> Iterator[pb.ReadPatternsResponse]:
        layout = self._version.layout
        # A number list takes a byte for each bit, and protobuf adds a few to each row and text.
        state_size = layout.size * (8 if self._request.plain and not layout.real else 1)
        text_size = 2 * longest_label(rows.labels) + max(map(len, rows.metadata), default=0) + 16
        for start, stop in spans(len(rows), state_size, text_size):
            message = self._message(rows.select(slice(start, stop)))
            message.unstable.extend(
                rows.labels[start + row] for row in np.flatnonzero(is_unstable[start:stop]).tolist()
            )
            yield message

    def _message(self, rows: LabelledRows) -> pb.ReadPatternsResponse:
        return pb.ReadPatternsResponse(
            patterns=self._states(rows.patterns, outputs=False),
            outputs=None if rows.outputs is None else self._states(rows.outputs, outputs=True),
            labels=rows.labels,
            metadata=[text.decode() for text in rows.metadata] if any(rows.metadata) else None,
            counts=rows.counts.tolist() if (rows.counts > 1).any() else None,
        )

    def _states(self, rows: Bits, *, outputs: bool) -> pb.States:
        version, spelling = self._version, spelling_of(self._version, outputs=outputs)
        shape = version.output_shape if outputs else version.shape
        packed = bits_to_bytes(rows, version.layout.output_bits if outputs else version.layout.bits)
        if not self._request.plain:
            return pb.States(count=len(rows), shape=shape, packed=packed, spelling=spelling)
        return pb.States(shape=shape, rows=plain_rows(unpack(packed, shape, spelling, np.dtype(np.int8))))


def _one_by_one(networks: NetworkStore, version: Version, chunks: Sequence[records.Chunk]) -> Iterator[bytes]:
    for chunk in chunks:
        yield from networks.read(version, [chunk])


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
