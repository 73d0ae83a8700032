"""The RPCs that the workers answer while the caller waits."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from typing import Any

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import HopfieldError, limits
from hopfield_server import checks
from hopfield_server.backend import Backend
from hopfield_server.dispatcher import PendingReply
from hopfield_server.plans import EnergyPlan, Plan, RecallPlan, evaluation_task
from hopfield_storage.networks.versions import Version, VersionExpired
from hopfield_storage.redis.keys import Lane
from hopfield_storage.v1 import records_pb2 as records

MakePlan = Callable[[Version, Any, int, str], Plan[Any]]


class RecallRpcs:
    """Workers serialise the responses, and the server passes their bytes on."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def recall(self, request: pb.RecallRequest, request_id: str) -> bytes:
        return await self._unary(RecallPlan, request, request_id)

    async def energy(self, request: pb.EnergyRequest, request_id: str) -> bytes:
        return await self._unary(EnergyPlan, request, request_id)

    def recall_stream(self, requests: AsyncIterator[Any], request_id: str) -> AsyncGenerator[bytes, None]:
        return self._stream(RecallPlan, requests, request_id)

    def energy_stream(self, requests: AsyncIterator[Any], request_id: str) -> AsyncGenerator[bytes, None]:
        return self._stream(EnergyPlan, requests, request_id)

    async def evaluate(self, request: pb.EvaluateRequest, request_id: str) -> bytes:
        async with self._backend.held(request.name) as version:
            return await self._backend.dispatchers[Lane.BULK].ask(
                evaluation_task(version, request, request_id)
            )

    async def _unary(self, make_plan: MakePlan, request: Any, request_id: str) -> bytes:
        """Few calls race with a change, so each way of finding the version is cheaper than the next."""
        backend = self._backend
        presumed = backend.presumed.get(request.name)
        if presumed and (task := _quick_task(make_plan, presumed, request, request_id)):
            with contextlib.suppress(VersionExpired):
                return await backend.dispatchers[Lane.QUICK].ask(task, presumed)
        with contextlib.suppress(VersionExpired):
            return await self._whole(
                make_plan(await backend.head(request.name), request, 0, request_id), request
            )
        async with backend.held(request.name) as version:
            return await self._whole(make_plan(version, request, 0, request_id), request)

    async def _whole(self, plan: Plan[Any], request: Any) -> bytes:
        limits.UNARY_RESULT_BYTES.check(plan.total * plan.row_result_bytes)
        # Serialised messages merge by concatenation, and these have only repeated fields.
        async with contextlib.aclosing(self._answers(plan, request, None)) as answers:
            return b"".join([answer async for answer in answers])

    async def _stream(
        self, make_plan: MakePlan, requests: AsyncIterator[Any], request_id: str
    ) -> AsyncGenerator[bytes, None]:
        first = await checks.first_of(requests)
        async with self._backend.held(first.part.name) as version:
            plan = make_plan(version, first.part, first.total, request_id)
            async with contextlib.aclosing(self._answers(plan, first.part, requests)) as answers:
                async for answer in answers:
                    yield as_part(answer)

    async def _answers(
        self, plan: Plan[Any], first: Any, rest: AsyncIterator[Any] | None
    ) -> AsyncGenerator[bytes, None]:
        """The responses in order. Only a window of tasks is queued at a time, so memory stays
        small and other callers' tasks get their turn."""
        dispatcher = self._backend.dispatchers[plan.lane]
        rows = plan.task_rows(self._backend.workers)
        window = asyncio.Semaphore(2 * self._backend.workers + 2)
        tickets: asyncio.Queue[PendingReply | None] = asyncio.Queue()

        async def feed() -> None:
            try:
                async for request in parts(first, rest):
                    for task in plan.tasks(request, rows):
                        await window.acquire()
                        tickets.put_nowait(dispatcher.ask(task))
                plan.tally.close()
            finally:
                tickets.put_nowait(None)

        feeder = asyncio.create_task(feed())
        try:
            while ticket := await tickets.get():
                yield await ticket
                window.release()
            await feeder
        finally:
            _abandon(feeder)
            while not tickets.empty():
                _abandon(tickets.get_nowait())


def _quick_task(make_plan: MakePlan, presumed: Version, request: Any, request_id: str) -> bytes | None:
    """The call as one task for the quick lane, if it is that. Only the current version may refuse it."""
    try:
        plan = make_plan(presumed, request, 0, request_id)
        if plan.lane == Lane.QUICK and plan.total * plan.row_result_bytes <= limits.PART_BYTES:
            return next(plan.tasks(request, max(1, plan.total)))
    except HopfieldError:
        pass
    return None


async def parts(first: Any, rest: AsyncIterator[Any] | None) -> AsyncIterator[Any]:
    """A call's first request, then the `part` of each later message."""
    yield first
    if rest is not None:
        async for message in rest:
            yield message.part


def as_part(response: bytes) -> bytes:
    """A serialised stream message whose `part` is `response`, made without parsing it."""
    return records.Envelope(part=response).SerializeToString()


def _abandon(future: asyncio.Future[Any] | None) -> None:
    if future and not future.cancel() and not future.cancelled():
        # Marks its error as seen: the call has already failed with the first one.
        future.exception()
