"""Which workers are alive, what they have counted, and how the lanes stand."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

from hopfield_storage.redis import keys
from hopfield_storage.redis.connection import Redis
from hopfield_storage.redis.keys import Lane
from hopfield_storage.redis.scripts import Script

# A worker that has been silent for this long counts as dead.
SILENCE_MS = 3000


@dataclass(frozen=True)
class Survey:
    workers: int
    tally: dict[str, int]
    depths: dict[Lane, int]
    ages: dict[Lane, float]
    """Seconds since the oldest unanswered task was queued."""


class WorkerRegistry:
    def __init__(self, redis: Redis) -> None:
        self._beat = Script(redis, "queue", "beat")
        self._survey = Script(redis, "queue", "survey")

    def beat(self, worker_id: str, counted: Mapping[str, int], *, last: bool = False) -> None:
        self._beat(
            [keys.WORKERS, keys.TALLY],
            [worker_id, 0 if last else SILENCE_MS, *chain.from_iterable(counted.items())],
        )

    def survey(self) -> Survey:
        workers, tally, lanes = self._survey([keys.WORKERS, keys.TALLY, *(lane.key for lane in Lane)])
        return Survey(
            workers,
            {name.decode(): int(count) for name, count in zip(tally[::2], tally[1::2], strict=True)},
            {lane: depth for lane, (depth, _) in zip(Lane, lanes, strict=True)},
            {lane: age / 1000 for lane, (_, age) in zip(Lane, lanes, strict=True)},
        )
