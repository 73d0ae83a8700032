"""Which workers are alive, what they have counted, and how full the lanes are."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

from hopfield_storage.redis import keys
from hopfield_storage.redis.connection import Redis
from hopfield_storage.redis.keys import Lane
from hopfield_storage.redis.scripts import Script

# A worker that has been silent for this long counts as dead.
WORKER_TTL_MS = 3000


@dataclass(frozen=True)
class QueueStats:
    workers: int
    counters: dict[str, int]
    depths: dict[Lane, int]
    ages: dict[Lane, float]
    """Seconds since the oldest unanswered task was queued."""


class WorkerRegistry:
    def __init__(self, redis: Redis) -> None:
        self._heartbeat = Script(redis, "queue", "heartbeat")
        self._stats = Script(redis, "queue", "stats")

    def heartbeat(self, worker_id: str, counted: Mapping[str, int], *, last: bool = False) -> None:
        self._heartbeat(
            [keys.WORKERS, keys.COUNTERS],
            [worker_id, 0 if last else WORKER_TTL_MS, *chain.from_iterable(counted.items())],
        )

    def stats(self) -> QueueStats:
        workers, counters, lanes = self._stats([keys.WORKERS, keys.COUNTERS, *(lane.key for lane in Lane)])
        return QueueStats(
            workers,
            {name.decode(): int(count) for name, count in zip(counters[::2], counters[1::2], strict=True)},
            {lane: depth for lane, (depth, _) in zip(Lane, lanes, strict=True)},
            {lane: age / 1000 for lane, (_, age) in zip(Lane, lanes, strict=True)},
        )
