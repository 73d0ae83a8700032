"""Turns a task into a future of its response. Concurrent calls share their trips to Redis."""

import asyncio
import itertools

from hopfield import HopfieldError, Unavailable
from hopfield_storage.failures import from_failure
from hopfield_storage.producer import Producer, no_worker, queue_full
from hopfield_storage.v1 import records_pb2 as records
from hopfield_storage.versions import Gone

WATCH_SECONDS = 0.5
# A task is lost once it has been out of the lane, with no reply, for this many looks in a row.
LOOKS_UNTIL_LOST = 4
# Calls that wait ride out an outage of Redis, or of all workers, for this many looks.
LOOKS_UNTIL_DOWN = 6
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
        self._outbox: list[tuple[int, bytes]] = []
        self._unwanted: list[bytes] = []
        self._wake = asyncio.Event()
        self.workers = 1
        """How many were alive at the last look."""

    def ask(self, task: bytes) -> Ticket:
        number = next(self._numbers)
        ticket = self._tickets[number] = Ticket()
        ticket.add_done_callback(lambda _: self._close(number))
        self._outbox.append((number, task))
        self._wake.set()
        return ticket

    async def run(self) -> None:
        await asyncio.gather(self._send(), self._receive(), self._watch())

    def _close(self, number: int) -> None:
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
            self._wake.clear()
            while self._outbox:
                await self._post(self._next_post())
            if self._unwanted:
                entries, self._unwanted = self._unwanted, []
                try:
                    await self._producer.withdraw(entries)
                except HopfieldError:
                    self._unwanted += entries

    def _next_post(self) -> list[tuple[int, bytes]]:
        sizes = itertools.accumulate(len(task) for _, task in self._outbox[:POST_TASKS])
        count = max(1, sum(size <= POST_BYTES for size in sizes))
        tasks, self._outbox = self._outbox[:count], self._outbox[count:]
        return [(number, task) for number, task in tasks if number in self._tickets]

    async def _post(self, tasks: list[tuple[int, bytes]]) -> None:
        try:
            entries = await self._producer.post(tasks) if tasks else []
        except HopfieldError as error:
            for number, _ in tasks:
                self._fail(number, type(error)(str(error)))
            return
        for (number, _), entry in zip(tasks, entries, strict=False):
            if ticket := self._tickets.get(number):
                ticket.entry = entry
            else:
                self._unwanted.append(entry)
        for number, _ in tasks[len(entries) :]:
            self._fail(number, queue_full(self._producer.max_depth))

    async def _receive(self) -> None:
        while True:
            try:
                for reply in await self._producer.replies():
                    self._settle(reply)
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
                ticket.set_exception(Gone())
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
