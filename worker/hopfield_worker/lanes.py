"""The loop that serves one lane: take tasks, run them, publish the answers."""

import threading
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import structlog

from hopfield.wire import HopfieldError, LimitExceeded, NotFound, Unavailable
from hopfield_core import Stop, Stopped
from hopfield_storage.failures import for_callers, to_failure
from hopfield_storage.networks.cache import NetworkCache
from hopfield_storage.networks.versions import VersionExpired
from hopfield_storage.queue.consumer import Consumer, Delivery
from hopfield_storage.queue.jobs import Jobs
from hopfield_storage.v1 import records_pb2 as records
from hopfield_worker.tasks import Performer

T = TypeVar("T")

MAX_DELIVERIES = 3
RECLAIM_SECONDS = 0.5
RETRY_SECONDS = 0.2

log = structlog.get_logger()


@dataclass(frozen=True)
class Lease:
    delivery: Delivery
    stop: Stop = field(default_factory=Stop)
    since: float = field(default_factory=time.monotonic)


class LaneLoop(ABC):
    """Runs on its own thread. Another thread renews `leases`, and sets their `stop` if they are lost."""

    def __init__(self, consumer: Consumer, cache: NetworkCache, draining: threading.Event, most: int) -> None:
        self.consumer = consumer
        self.leases: list[Lease] = []
        self.tally: Counter[str] = Counter()
        self._performer = Performer(cache, self.tally)
        self._draining = draining
        self._most = most
        self._next_reclaim = 0.0

    def run(self) -> None:
        taken: list[Delivery] = []
        while taken or not self._draining.is_set():
            try:
                self.leases = list(map(Lease, taken or self._take()))
                taken = self._serve(self.leases) if self.leases else []
            except Stopped:
                taken = []
            except HopfieldError:
                # Redis is away; the heartbeat logs that.
                taken = []
                time.sleep(RETRY_SECONDS)
            self.leases = []

    def _take(self) -> list[Delivery]:
        if self._reclaim_is_due():
            if reclaimed := self.consumer.reclaim():
                self.tally["redeliveries"] += 1
                log.warning("task reclaimed", owner=reclaimed[0].owner_id, delivery=reclaimed[0].count)
                return reclaimed
            self._next_reclaim = time.monotonic() + RECLAIM_SECONDS
        return self.consumer.take(self._most)

    def _reclaim_is_due(self) -> bool:
        return time.monotonic() >= self._next_reclaim

    @abstractmethod
    def _serve(self, leases: list[Lease]) -> list[Delivery]:
        """Answers the leased tasks. Returns any that were taken in the same round trip."""

    def _answer(self, lease: Lease, task: records.Task) -> bytes | records.Failure:
        """Raises `Stopped` if nobody wants the answer, and `VersionExpired` if the task's version is."""
        try:
            if lease.delivery.count > MAX_DELIVERIES:
                self.tally["dead_letters"] += 1
                raise LimitExceeded(
                    f"{MAX_DELIVERIES} workers in a row died or stalled on this task, so it was given up: "
                    "check the workers' logs and memory, or ask for less"
                )
            return self._persist(lambda: self._performer.perform(task, lease.stop), [lease])
        except (Stopped, VersionExpired):
            raise
        except Exception as fault:
            error = for_callers(fault)
            log.error(
                "task failed",
                request_id=task.request_id,
                owner=lease.delivery.owner_id,
                reason=str(fault),
                exc_info=None if error else fault,
            )
            return to_failure(
                error
                or HopfieldError(f"a worker failed: its log has the cause under request id {task.request_id}")
            )

    def _persist(self, step: Callable[[], T], leases: list[Lease]) -> T:
        """Repeats `step` through an outage of Redis, so that neither work nor a delivery is wasted."""
        while True:
            try:
                return step()
            except Unavailable:
                if all(lease.stop.is_set() for lease in leases):
                    raise Stopped from None
                time.sleep(RETRY_SECONDS)


class CallLoop(LaneLoop):
    """Serves tasks for which a server is waiting."""

    def _serve(self, leases: list[Lease]) -> list[Delivery]:
        replies = [(lease.delivery, reply) for lease in leases if (reply := self._reply(lease)) is not None]
        take = 0 if self._draining.is_set() or self._reclaim_is_due() else self._most
        return self._persist(lambda: self.consumer.answer(replies, take), leases)

    def _reply(self, lease: Lease) -> bytes | None:
        reply = records.Reply(ticket=lease.delivery.ticket)
        try:
            answer = self._answer(lease, records.Task.FromString(lease.delivery.task))
        except Stopped:
            return None
        except VersionExpired:
            reply.gone = True
        else:
            if isinstance(answer, bytes):
                reply.response = answer
            else:
                reply.failure.CopyFrom(answer)
        return reply.SerializeToString()


class JobLoop(LaneLoop):
    """Serves the parts of submitted jobs."""

    def __init__(
        self, consumer: Consumer, cache: NetworkCache, draining: threading.Event, jobs: Jobs
    ) -> None:
        super().__init__(consumer, cache, draining, most=1)
        self._jobs = jobs

    def _serve(self, leases: list[Lease]) -> list[Delivery]:
        [lease] = leases
        if data := self._persist(lambda: self._jobs.open_part(lease.delivery), leases):
            task = records.Task.FromString(data)
            try:
                answer = self._answer(lease, task)
            except VersionExpired:
                answer = to_failure(
                    NotFound("Redis has lost the job's version of the network: submit it again")
                )
            self._persist(
                lambda: self._jobs.finish_part(lease.delivery, task.recall.probes.count, answer), leases
            )
        return []
