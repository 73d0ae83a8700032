"""The RPCs that the workers answer while the caller waits."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import HopfieldError, limits
from hopfield_server import checks
from hopfield_server.answers import COPIES, answers, as_stream_message, requests_of
from hopfield_server.backend import Backend
from hopfield_server.tasks.energy import EnergyPlanner
from hopfield_server.tasks.evaluate import EvaluationPlanner
from hopfield_server.tasks.planner import Planner
from hopfield_server.tasks.recall import RecallPlanner
from hopfield_storage.networks.versions import Version, VersionExpired
from hopfield_storage.redis.keys import Lane

Kind = type[Planner[Any]]


class TaskRpcs:
    """Workers serialise the responses, and the server passes their bytes on."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def recall(self, request: pb.RecallRequest, request_id: str) -> bytes:
        return await self._unary(RecallPlanner, request, request_id)

    async def energy(self, request: pb.EnergyRequest, request_id: str) -> bytes:
        return await self._unary(EnergyPlanner, request, request_id)

    async def evaluate(self, request: pb.EvaluateRequest, request_id: str) -> bytes:
        return await self._on_held_version(EvaluationPlanner, request, request_id)

    def recall_stream(self, requests: AsyncIterator[Any], request_id: str) -> AsyncGenerator[bytes, None]:
        return self._stream(RecallPlanner, requests, request_id)

    def energy_stream(self, requests: AsyncIterator[Any], request_id: str) -> AsyncGenerator[bytes, None]:
        return self._stream(EnergyPlanner, requests, request_id)

    async def _unary(self, kind: Kind, request: Any, request_id: str) -> bytes:
        """Tries the cached version, then the current one, then holds one.

        Each costs more than the one before, which fails only if the network changes meanwhile.
        """
        backend = self._backend
        with contextlib.suppress(VersionExpired):
            cached = backend.cached_heads.get(request.name)
            if cached and (task := await self._as_quick_task(kind, cached, request, request_id)):
                return await backend.dispatchers[Lane.QUICK].ask(task, cached)
        with contextlib.suppress(VersionExpired):
            version = await backend.head(request.name)
            return await self._whole_response(await backend.plan(kind, version, request, request_id), request)
        return await self._on_held_version(kind, request, request_id)

    async def _as_quick_task(
        self, kind: Kind, cached: Version, request: Any, request_id: str
    ) -> bytes | None:
        """The call as one task for the quick lane, if it is that small."""
        # The cached version may be out of date, so only the current one may refuse the call.
        with contextlib.suppress(HopfieldError):
            planner = await self._backend.plan(kind, cached, request, request_id)
            if planner.lane == Lane.QUICK and planner.most_result_bytes <= limits.REPLY_BYTES:
                first, *others = planner.tasks(request, workers=1)
                return None if others else first
        return None

    async def _on_held_version(self, kind: Kind, request: Any, request_id: str) -> bytes:
        async with self._backend.held(request.name) as version:
            planner = await self._backend.plan(kind, version, request, request_id)
            return await self._whole_response(planner, request)

    async def _whole_response(self, planner: Planner[Any], request: Any) -> bytes:
        limit = limits.UNARY_RESULT_BYTES
        limit.check(planner.least_result_bytes)
        reservation = await self._backend.budget.reserve(COPIES * min(planner.most_result_bytes, limit.most))
        responses, size = [], 0
        every = answers(self._backend, planner, requests_of(request), reserve=False)
        try:
            async with contextlib.aclosing(every):
                async for response in every:
                    responses.append(response)
                    limit.check(size := size + len(response))
        except BaseException:
            reservation.release()
            raise
        # gRPC holds the response until the caller has read it, which is when this call's task ends.
        if call := asyncio.current_task():
            call.add_done_callback(lambda _: reservation.release())
        if size <= limits.REPLY_BYTES:
            return planner.merge(responses)
        return await asyncio.to_thread(planner.merge, responses)

    async def _stream(
        self, kind: Kind, requests: AsyncIterator[Any], request_id: str
    ) -> AsyncGenerator[bytes, None]:
        first = await checks.first_of(requests)
        async with self._backend.held(first.part.name) as version:
            planner = await self._backend.plan(kind, version, first.part, request_id, first.total)
            every = answers(self._backend, planner, requests_of(first.part, requests), reserve=True)
            size = 0
            async with contextlib.aclosing(every):
                async for response in every:
                    limits.RESULT_BYTES.check(size := size + len(response))
                    yield as_stream_message(response)
