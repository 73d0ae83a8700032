"""Turns a task into a future of its response. Concurrent calls share their trips to Redis."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable

from hopfield.wire import HopfieldError, Unavailable
from hopfield_storage.failures import from_failure
from hopfield_storage.networks.versions import Version, VersionExpired
from hopfield_storage.queue.producer import Posting, Producer, no_worker
from hopfield_storage.v1 import records_pb2 as records

WATCH_SECONDS = 0.5
# A task is lost once it has been out of the lane, with no reply, for this many looks in a row.
LOOKS_UNTIL_LOST = 4
# Calls that wait ride out an outage of Redis, or of all workers, for this many looks.
LOOKS_UNTIL_DOWN = 6
# With fewer calls than this under way, there is no company worth waiting for.
CROWD = 3
LINGER_SECONDS = 0.002
POST_BYTES = 2**22
POST_TASKS = 1000


class Ticket(asyncio.Future[bytes]):
    """The response to one task. Cancelling it stops the work."""

    entry: bytes | None = None
    misses = 0


class Dispatcher:
    def __init__(self, producer: Producer) -> None:
        self._producer = producer
        self._numbers = itertools.count()
        self._tickets: dict[int, Ticket] = {}
        self._outbox: list[Posting] = []
        self._unwanted: list[bytes] = []
        self._last_posts: list[Ticket] = []
        """The last ticket of each recent post."""
        self._wake = asyncio.Event()
        self.workers = 1
        """How many were alive at the last look."""

    def ask(self, task: bytes, presumed: Version | None = None) -> Ticket:
        number = next(self._numbers)
        ticket = self._tickets[number] = Ticket()
        ticket.add_done_callback(lambda _: self._forget(number))
        self._outbox.append(Posting(number, task, presumed))
        self._wake.set()
        return ticket

    async def run(self) -> None:
        producer = self._producer
        await asyncio.gather(
            self._send(), self._receive(producer.replies), self._receive(producer.told), self._watch()
        )

    async def close(self) -> None:
        await self._producer.close()

    def _forget(self, number: int) -> None:
        ticket = self._tickets.pop(number)
        if ticket.entry and (ticket.cancelled() or ticket.exception()):
            self._unwanted.append(ticket.entry)
            self._wake.set()

    def _fail(self, number: int, error: Exception) -> None:
        ticket = self._tickets.get(number)
        if ticket and not ticket.done():
            ticket.set_exception(error)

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
        busy = [ticket for ticket in self._last_posts if not ticket.done()]
        if len(busy) >= max(1, self.workers) and len(self._tickets) >= CROWD:
            await asyncio.wait(busy, timeout=LINGER_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        self._last_posts = busy[-self.workers :]

    def _next_post(self) -> list[Posting]:
        count = size = 0
        for posting in self._outbox:
            count, size = count + 1, size + len(posting.task)
            if count == POST_TASKS or size >= POST_BYTES:
                break
        postings, self._outbox = self._outbox[:count], self._outbox[count:]
        return postings

    async def _post(self, postings: list[Posting]) -> None:
        if last := self._tickets.get(postings[-1].ticket):
            self._last_posts.append(last)
        try:
            entries = await self._producer.post(postings)
        except HopfieldError as error:
            entries = [type(error)(str(error)) for _ in postings]
        for posting, entry in zip(postings, entries, strict=True):
            if isinstance(entry, Exception):
                self._fail(posting.ticket, entry)
            elif ticket := self._tickets.get(posting.ticket):
                ticket.entry = entry
            else:
                self._unwanted.append(entry)

    async def _receive(self, replies: Callable[[], Awaitable[list[records.Reply]]]) -> None:
        while True:
            try:
                for reply in await replies():
                    self._settle(reply)
                # The calls answer first; asking Redis for more can wait.
                await asyncio.sleep(0)
            except HopfieldError:
                await asyncio.sleep(0.1)

    def _settle(self, reply: records.Reply) -> None:
        ticket = self._tickets.get(reply.ticket)
        if ticket is None or ticket.done():
            return
        ticket.entry = None
        match reply.WhichOneof("answer"):
            case "failure":
                ticket.set_exception(from_failure(reply.failure))
            case "gone":
                ticket.set_exception(VersionExpired())
            case _:
                ticket.set_result(reply.response)

    async def _watch(self) -> None:
        """Fails the calls that can no longer be answered, so that none waits out its deadline."""
        bad_looks = 0
        while True:
            try:
                await self._look()
                bad_looks = 0
            except HopfieldError as error:
                bad_looks += 1
                if bad_looks >= LOOKS_UNTIL_DOWN:
                    for number in [number for number, ticket in self._tickets.items() if ticket.entry]:
                        self._fail(number, Unavailable(str(error)))
            if self._unwanted:
                self._wake.set()
            await asyncio.sleep(WATCH_SECONDS)

    async def _look(self) -> None:
        waiting = {ticket.entry: number for number, ticket in self._tickets.items() if ticket.entry}
        self.workers, missing = await self._producer.watch(list(waiting))
        for entry in missing:
            if ticket := self._tickets.get(waiting[entry]):
                ticket.misses += 1
                if ticket.misses >= LOOKS_UNTIL_LOST:
                    self._fail(waiting[entry], Unavailable("Redis lost the task or its reply: try again"))
        if not self.workers:
            raise no_worker()
