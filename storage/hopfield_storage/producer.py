"""A server's end of one lane: it posts tasks and reads their replies."""

from collections.abc import Sequence
from itertools import chain

from hopfield import LimitExceeded, Unavailable
from hopfield_storage import keys
from hopfield_storage.connection import Redis, script, translated
from hopfield_storage.keys import Lane
from hopfield_storage.v1 import records_pb2 as records
from hopfield_storage.versions import new_id

# Workers drop the tasks of a caller that has been silent for this long.
PATIENCE_MS = 5000
REPLIES_PER_TRIP = 64


def no_worker() -> Unavailable:
    return Unavailable("no worker is alive: start one with `hopfield worker`, on the server's Redis")


def queue_full(max_depth: int) -> LimitExceeded:
    return LimitExceeded(
        f"the queue is full ({max_depth:,} tasks): retry in 1 second, or add workers", retry_after=1.0
    )


class Producer:
    def __init__(self, redis: Redis, lane: Lane, max_depth: int) -> None:
        caller_id = new_id()
        self.max_depth = max_depth
        self._redis = redis
        self._keys = [lane.key, keys.caller(caller_id), keys.WORKERS]
        self._replies = keys.replies(caller_id)
        self._post = script(redis, "queue", "post")
        self._withdraw = script(redis, "queue", "withdraw")
        self._watch = script(redis, "queue", "watch")

    async def post(self, tasks: Sequence[tuple[int, bytes]]) -> list[bytes]:
        """Queues (ticket, task) pairs. Returns an entry for each, until the lane is full."""
        with translated:
            entries: list[bytes] | None = await self._post(
                self._keys, [self.max_depth, PATIENCE_MS, *chain.from_iterable(tasks)]
            )
        if entries is None:
            raise no_worker()
        return entries

    async def withdraw(self, entries: Sequence[bytes]) -> None:
        with translated:
            await self._withdraw(self._keys[:1], entries)

    async def watch(self, entries: Sequence[bytes]) -> tuple[int, list[bytes]]:
        """Keeps `entries` wanted. Returns how many workers live, and the entries that have left the lane."""
        with translated:
            workers, missing = await self._watch(self._keys, [PATIENCE_MS, *entries])
        return workers, missing

    async def replies(self) -> list[records.Reply]:
        """Waits up to a second for replies."""
        with translated:
            popped = await self._redis.blmpop(1, 1, self._replies, direction="LEFT", count=REPLIES_PER_TRIP)
        return list(map(records.Reply.FromString, popped[1])) if popped else []
