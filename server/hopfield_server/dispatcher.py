"""Turns a task into a future of its response. Concurrent calls share their trips to Redis."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable

from hopfield.wire import HopfieldError, Unavailable
from hopfield_storage.failures import from_failure
from hopfield_storage.networks.versions import Version, VersionExpired
from hopfield_storage.queue.producer import OutgoingTask, Producer, no_worker
from hopfield_storage.v1 import records_pb2 as records

CHECK_SECONDS = 0.5
# A task is lost once it has been out of the lane, with no reply, for this many checks in a row.
CHECKS_UNTIL_LOST = 4
# Waiting calls survive an outage of Redis, or of all workers, for this many checks.
CHECKS_UNTIL_DOWN = 6
# With fewer tasks than this under way, waiting to share a round trip would only add latency.
FEWEST_TO_LINGER = 3
LINGER_SECONDS = 0.002
POST_BYTES = 2**22
POST_TASKS = 1000


class PendingReply(asyncio.Future[bytes]):
    """The response to one task. Cancelling it stops the work."""

    entry: bytes | None = None
    """Its id in the lane, while it is there."""
    misses = 0
    """How many checks have found it gone from the lane."""


class Dispatcher:
    def __init__(self, producer: Producer) -> None:
        self._producer = producer
        self._tickets = itertools.count()
        self._pending: dict[int, PendingReply] = {}
        self._outbox: list[OutgoingTask] = []
        self._unwanted: list[bytes] = []
        self._last_posts: list[PendingReply] = []
        """The last task of each recent post."""
        self._wake = asyncio.Event()
        self.workers = 1
        """How many were alive at the last check."""

    def ask(self, task: bytes, cached_head: Version | None = None) -> PendingReply:
        ticket = next(self._tickets)
        pending = self._pending[ticket] = PendingReply()
        pending.add_done_callback(lambda _: self._forget(ticket))
        self._outbox.append(OutgoingTask(ticket, task, cached_head))
        self._wake.set()
        return pending

    async def count_workers(self) -> int:
        """How many are alive now."""
        self.workers, _ = await self._producer.check_tasks([])
        return self.workers

    async def run(self) -> None:
        producer = self._producer
        await asyncio.gather(
            self._send(),
            self._receive(producer.replies),
            self._receive(producer.pubsub_replies),
            self._keep_checking(),
        )

    async def close(self) -> None:
        await self._producer.close()

    def _forget(self, ticket: int) -> None:
        pending = self._pending.pop(ticket)
        if pending.entry and (pending.cancelled() or pending.exception()):
            self._unwanted.append(pending.entry)
            self._wake.set()

    def _fail(self, ticket: int, error: Exception) -> None:
        pending = self._pending.get(ticket)
        if pending and not pending.done():
            pending.set_exception(error)

    async def _send(self) -> None:
        while True:
            await self._wake.wait()
            await self._linger()
            self._wake.clear()
            if self._outbox:
                await self._post(self._next_post())
            if self._outbox:
                self._wake.set()
            if self._unwanted:
                entries, self._unwanted = self._unwanted, []
                try:
                    await self._producer.withdraw(entries)
                except HopfieldError:
                    self._unwanted += entries

    async def _linger(self) -> None:
        """While every worker has a task of ours, a new one would only wait in Redis. Waiting here
        instead, briefly, lets it share a round trip with those that follow."""
        busy = [pending for pending in self._last_posts if not pending.done()]
        if len(busy) >= max(1, self.workers) and len(self._pending) >= FEWEST_TO_LINGER:
            await asyncio.wait(busy, timeout=LINGER_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        self._last_posts = busy[-self.workers :]

    def _next_post(self) -> list[OutgoingTask]:
        count = size = 0
        for outgoing in self._outbox:
            count, size = count + 1, size + len(outgoing.task)
            if count == POST_TASKS or size >= POST_BYTES:
                break
        batch, self._outbox = self._outbox[:count], self._outbox[count:]
        return batch

    async def _post(self, batch: list[OutgoingTask]) -> None:
        if last := self._pending.get(batch[-1].ticket):
            self._last_posts.append(last)
        try:
            entries = await self._producer.post(batch)
        except HopfieldError as error:
            entries = [type(error)(str(error)) for _ in batch]
        for outgoing, entry in zip(batch, entries, strict=True):
            if isinstance(entry, Exception):
                self._fail(outgoing.ticket, entry)
            elif pending := self._pending.get(outgoing.ticket):
                pending.entry = entry
            else:
                self._unwanted.append(entry)

    async def _receive(self, replies: Callable[[], Awaitable[list[records.Reply]]]) -> None:
        while True:
            try:
                for reply in await replies():
                    self._resolve(reply)
                # Let the calls send their responses before Redis is asked for more replies.
                await asyncio.sleep(0)
            except HopfieldError:
                await asyncio.sleep(0.1)

    def _resolve(self, reply: records.Reply) -> None:
        pending = self._pending.get(reply.ticket)
        if pending is None or pending.done():
            return
        pending.entry = None
        match reply.WhichOneof("answer"):
            case "failure":
                pending.set_exception(from_failure(reply.failure))
            case "gone":
                pending.set_exception(VersionExpired())
            case _:
                pending.set_result(reply.response)

    async def _keep_checking(self) -> None:
        """Fails the calls that can no longer be answered, so that none waits out its deadline."""
        failed_checks = 0
        while True:
            try:
                await self._check()
                failed_checks = 0
            except HopfieldError as error:
                failed_checks += 1
                if failed_checks >= CHECKS_UNTIL_DOWN:
                    for ticket in [ticket for ticket, pending in self._pending.items() if pending.entry]:
                        self._fail(ticket, Unavailable(str(error)))
            if self._unwanted:
                self._wake.set()
            await asyncio.sleep(CHECK_SECONDS)

    async def _check(self) -> None:
        waiting = {pending.entry: ticket for ticket, pending in self._pending.items() if pending.entry}
        self.workers, missing = await self._producer.check_tasks(list(waiting))
        for entry in missing:
            if pending := self._pending.get(waiting[entry]):
                pending.misses += 1
                if pending.misses >= CHECKS_UNTIL_LOST:
                    self._fail(waiting[entry], Unavailable("Redis lost the task or its reply: try again"))
        if not self.workers:
            raise no_worker()
