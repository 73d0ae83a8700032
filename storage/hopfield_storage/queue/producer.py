"""A server's end of one lane: it posts tasks and reads their replies."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from hopfield.wire import LimitExceeded, Unavailable
from hopfield_storage.networks.versions import Version, VersionExpired, new_id
from hopfield_storage.redis import keys
from hopfield_storage.redis.connection import Redis
from hopfield_storage.redis.dedicated import DedicatedConnection
from hopfield_storage.redis.keys import Lane
from hopfield_storage.redis.scripts import AsyncScript
from hopfield_storage.v1 import records_pb2 as records

# Workers drop the tasks of a producer that has been silent for this long.
PRODUCER_TTL_MS = 5000
REPLIES_PER_TRIP = 64


def no_worker() -> Unavailable:
    return Unavailable("no worker is alive: start one with `hopfield worker`, on the server's Redis")


def queue_full(max_depth: int) -> LimitExceeded:
    return LimitExceeded(
        f"the queue is full ({max_depth:,} tasks): retry in 1 second, or add workers", retry_after=1.0
    )


class OutgoingTask(NamedTuple):
    ticket: int
    """The number by which a reply names its task."""
    task: bytes
    cached_head: Version | None
    """The task fails with `VersionExpired` unless this version is still current. Not on a Cluster."""


class Producer:
    """`post` and `withdraw` share a connection, so they must take turns."""

    def __init__(self, url: str, redis: Redis, lane: Lane, max_depth: int) -> None:
        producer_id = new_id()
        self._max_depth = max_depth
        self._connections = sending, checking, self._receiving, self._listening = [
            DedicatedConnection(url, redis) for _ in range(4)
        ]
        self._keys = [lane.key, keys.producer(producer_id), keys.WORKERS]
        self._replies = keys.replies(producer_id)
        self._post = AsyncScript(sending, "queue", "post")
        self._withdraw = AsyncScript(sending, "queue", "withdraw")
        self._check_tasks = AsyncScript(checking, "queue", "check_tasks")
        self._turn_to_check = asyncio.Lock()

    async def post(self, tasks: Sequence[OutgoingTask]) -> list[bytes | Exception]:
        """Returns each task's entry in the lane, or the reason why it has none."""
        script_keys: list[str] = [*self._keys]
        arguments: list[int | bytes | str] = [self._max_depth, PRODUCER_TTL_MS]
        for ticket, task, cached_head in tasks:
            script_keys.append(cached_head.head_key if cached_head else self._keys[0])
            arguments += ticket, task, cached_head.record.id if cached_head else ""
        entries = await self._post(script_keys, arguments)
        if entries is None:
            raise no_worker()
        return [
            VersionExpired()
            if entry == b"stale"
            else queue_full(self._max_depth)
            if entry == b"full"
            else entry
            for entry in entries
        ]

    async def withdraw(self, entries: Sequence[bytes]) -> None:
        await self._withdraw(self._keys[:1], entries)

    async def check_tasks(self, entries: Sequence[bytes]) -> tuple[int, list[bytes]]:
        """Tells the workers that this producer still waits for `entries`.

        Returns how many workers are alive, and which of the entries have left the lane.
        """
        async with self._turn_to_check:
            workers, missing = await self._check_tasks(self._keys, [PRODUCER_TTL_MS, *entries])
        return workers, missing

    async def replies(self) -> list[records.Reply]:
        """Waits up to a second for replies."""
        popped = await self._receiving.call("BLMPOP", 1, 1, self._replies, "LEFT", "COUNT", REPLIES_PER_TRIP)
        return list(map(records.Reply.FromString, popped[1])) if popped else []

    async def pubsub_replies(self) -> list[records.Reply]:
        """Waits up to a second for a reply sent over Pub/Sub. A Cluster's workers send none."""
        message = await self._listening.listen(self._keys[1])
        return [] if message is None else [records.Reply.FromString(message)]

    async def close(self) -> None:
        for connection in self._connections:
            await connection.close()
