"""The RPCs that read what is stored."""

import asyncio
from collections.abc import AsyncGenerator

from google.protobuf.message import Message

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.limits import Limit
from hopfield_server import checks
from hopfield_server.backend import Backend
from hopfield_server.downloads import PatternReader, WeightReader

PAGE_SIZE = 1000


class ReadRpcs:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def describe_network(
        self, request: pb.DescribeNetworkRequest, _: str
    ) -> pb.DescribeNetworkResponse:
        version = await self._backend.head(request.name)
        if not (request.with_names and version.record.names.chunks):
            return pb.DescribeNetworkResponse(network=version.network)
        async with self._backend.held(request.name) as version:
            return pb.DescribeNetworkResponse(
                network=version.network, names=await self._backend.names(version)
            )

    async def list_networks(self, request: pb.ListNetworksRequest, _: str) -> pb.ListNetworksResponse:
        size = min(request.page_size or PAGE_SIZE, PAGE_SIZE)
        versions, token = await asyncio.to_thread(self._backend.networks.page, request.page_token, size)
        return pb.ListNetworksResponse(networks=[each.network for each in versions], next_page_token=token)

    async def read_patterns(self, request: pb.ReadPatternsRequest, _: str) -> AsyncGenerator[Message, None]:
        backend = self._backend
        async with backend.held(request.name) as version:
            reader = PatternReader(backend.networks, backend.cache, version, request)
            messages = reader.messages()
            with await backend.budget.reserve(reader.working_bytes):
                while message := await backend.in_thread(lambda: next(messages, None)):
                    yield message

    async def get_weights(self, request: pb.GetWeightsRequest, _: str) -> AsyncGenerator[Message, None]:
        backend = self._backend
        async with backend.held(request.name) as version:
            checks.not_empty(version)
            reader = WeightReader(backend.networks, backend.cache, version)
            mend = "read the patterns instead, from which they follow"
            Limit(backend.settings.max_weight_bytes, "bytes of weights", mend).check(reader.matrix_bytes)
            messages = reader.messages(plain=request.plain)
            with await backend.budget.reserve(reader.working_bytes):
                while message := await backend.in_thread(lambda: next(messages, None)):
                    yield message
