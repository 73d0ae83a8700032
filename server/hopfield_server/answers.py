"""Queues a call's tasks a few at a time, and yields the workers' responses in order."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

from hopfield.wire import limits
from hopfield_server.backend import Backend
from hopfield_server.budget import Reservation
from hopfield_server.dispatcher import PendingReply
from hopfield_server.tasks.planner import Planner
from hopfield_storage.v1 import records_pb2 as records

# A reply is held as Redis sent it, as parsed, and as gRPC sends it on.
COPIES = 3


async def answers(
    backend: Backend, planner: Planner[Any], requests: AsyncIterator[Any], *, reserve: bool
) -> AsyncGenerator[bytes, None]:
    """With `reserve`, each task claims its memory until its response has been passed on."""
    dispatcher = backend.dispatchers[planner.lane]
    window = 2 * backend.workers + 2
    unread = asyncio.Semaphore(window)
    unanswered: set[PendingReply] = set()
    replies: asyncio.Queue[PendingReply | None] = asyncio.Queue()
    reservations: dict[PendingReply, Reservation] = {}
    calls = backend.calls_with_tasks[planner.lane]
    reply_bytes = min(planner.most_result_bytes, limits.REPLY_BYTES)

    def note_answer(reply: PendingReply) -> None:
        unanswered.discard(reply)
        if not unanswered:
            calls.discard(replies)

    async def feed() -> None:
        try:
            async for request in requests:
                for task in planner.tasks(request, backend.workers):
                    await unread.acquire()
                    # Calls divide one window among them, so the lane stays short however many there are.
                    while unanswered and len(unanswered) >= window // len(calls):
                        await asyncio.wait(unanswered, return_when=asyncio.FIRST_COMPLETED)
                    reservation = await backend.budget.reserve(
                        COPIES * (len(task) + reply_bytes) if reserve else 0
                    )
                    reply = dispatcher.ask(task)
                    reservations[reply] = reservation
                    unanswered.add(reply)
                    calls.add(replies)
                    reply.add_done_callback(note_answer)
                    replies.put_nowait(reply)
            planner.check_complete()
        finally:
            replies.put_nowait(None)

    feeder = asyncio.create_task(feed())
    try:
        while reply := await replies.get():
            yield await reply
            reservations.pop(reply).release()
            unread.release()
        await feeder
    finally:
        abandon(feeder)
        for reply, reservation in reservations.items():
            abandon(reply)
            reservation.release()


def abandon(future: asyncio.Future[Any]) -> None:
    if not future.cancel() and not future.cancelled():
        # Marks its error as seen: the call has already failed with the first one.
        future.exception()


async def requests_of(first: Any, rest: AsyncIterator[Any] | None = None) -> AsyncIterator[Any]:
    """A call's first request, then the `part` of each later message of its stream."""
    yield first
    if rest is not None:
        async for message in rest:
            yield message.part


def as_stream_message(response: bytes) -> bytes:
    """A serialised stream message whose `part` is `response`, made without parsing it."""
    return records.Envelope(part=response).SerializeToString()
