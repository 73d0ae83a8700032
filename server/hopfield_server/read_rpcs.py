"""The RPCs that read what is stored."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.packing import row_bytes, unpack
from hopfield_server import checks
from hopfield_server.backend import Backend
from hopfield_storage.defaults import spelling_of
from hopfield_storage.networks.versions import Version
from hopfield_storage.v1 import records_pb2 as records

PAGE_SIZE = 1000


class ReadRpcs:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def describe_network(
        self, request: pb.DescribeNetworkRequest, _: str
    ) -> pb.DescribeNetworkResponse:
        version = await self._backend.head(request.name)
        if not (request.with_names and version.record.names.chunks):
            return pb.DescribeNetworkResponse(network=version.record.network)
        async with self._backend.held(request.name) as version:
            return pb.DescribeNetworkResponse(
                network=version.record.network, names=await self._names(version)
            )

    async def _names(self, version: Version) -> pb.Names:
        return await asyncio.to_thread(self._backend.networks.read_names, version)

    async def list_networks(self, request: pb.ListNetworksRequest, _: str) -> pb.ListNetworksResponse:
        size = min(request.page_size or PAGE_SIZE, PAGE_SIZE)
        versions, token = await asyncio.to_thread(self._backend.networks.page, request.page_token, size)
        return pb.ListNetworksResponse(
            networks=[each.record.network for each in versions], next_page_token=token
        )

    async def read_patterns(
        self, request: pb.ReadPatternsRequest, _: str
    ) -> AsyncGenerator[pb.ReadPatternsResponse, None]:
        backend = self._backend
        async with backend.held(request.name) as version:
            table = await backend.heavy(lambda: backend.cache.table(version))
            header = pb.ReadPatternsResponse(network=version.record.network, names=await self._names(version))
            thresholds = await backend.heavy(lambda: backend.networks.read_thresholds(version))
        if thresholds is not None:
            _set_thresholds(header, version, thresholds)

        # A number list takes a byte for each bit.
        segments = table.segments(
            await backend.heavy(table.rows), limits.PART_BYTES // (8 if request.plain else 1)
        )
        header.MergeFrom(_patterns(version, next(segments, records.Segment()), plain=request.plain))
        yield header
        for segment in segments:
            yield _patterns(version, segment, plain=request.plain)

    async def get_weights(
        self, request: pb.GetWeightsRequest, _: str
    ) -> AsyncGenerator[pb.GetWeightsResponse, None]:
        backend = self._backend
        async with backend.held(request.name) as version:
            checks.usable(version)
            max_bytes = backend.settings.max_weight_bytes
            loaded = backend.cache.find(version) or await backend.heavy(lambda: backend.cache.load(version))
            weights = await backend.heavy(lambda: loaded.memory.weights(max_bytes))

        header = pb.GetWeightsResponse(rule=version.record.network.rule_in_force)
        _set_thresholds(header, version, weights.thresholds)
        yield header
        for part in _matrix_parts(weights.matrix, plain=request.plain):
            yield pb.GetWeightsResponse(matrix=part)
        if weights.backward is not None:
            for part in _matrix_parts(weights.backward, plain=request.plain):
                yield pb.GetWeightsResponse(backward=part)


def _set_thresholds(
    response: pb.ReadPatternsResponse | pb.GetWeightsResponse,
    version: Version,
    thresholds: NDArray[np.float64],
) -> None:
    response.thresholds.extend(thresholds[: version.width].tolist())
    response.output_thresholds.extend(thresholds[version.width :].tolist())


def _patterns(version: Version, segment: records.Segment, *, plain: bool) -> pb.ReadPatternsResponse:
    network = version.network
    response = pb.ReadPatternsResponse(
        patterns=_states(segment.patterns, network.shape, spelling_of(version), plain=plain),
        labels=segment.labels,
    )
    if network.output_shape:
        spelling = spelling_of(version, outputs=True)
        response.outputs.CopyFrom(_states(segment.outputs, network.output_shape, spelling, plain=plain))
    return response


def _states(
    packed: bytes, shape: Sequence[int], spelling: pb.Spelling.ValueType, *, plain: bool
) -> pb.States:
    if not plain:
        return pb.States(count=len(packed) // row_bytes(shape), shape=shape, packed=packed, spelling=spelling)
    states = unpack(packed, shape, spelling, np.dtype(np.int8))
    return pb.States(shape=shape, rows=[pb.Row(values=state.ravel().tolist()) for state in states])


def _matrix_parts(matrix: NDArray[np.float64], *, plain: bool) -> Iterator[pb.Matrix]:
    values = matrix.reshape(-1)
    step = limits.PART_BYTES // 8
    for start in range(0, len(values), step):
        part = pb.Matrix(rows=matrix.shape[0], columns=matrix.shape[1])
        if plain:
            part.values.extend(values[start : start + step].tolist())
        else:
            part.packed = values[start : start + step].astype("<f8", copy=False).tobytes()
        yield part
