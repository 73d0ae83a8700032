"""Runs one task on the core, and turns whatever goes wrong into an answer."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

import structlog

from hopfield.wire import HopfieldError, LimitExceeded, Unavailable
from hopfield_core import Stop, Stopped
from hopfield_storage.failures import for_callers, to_failure
from hopfield_storage.networks.cache import LoadedNetwork, NetworkCache
from hopfield_storage.networks.versions import Version, VersionExpired, read_version
from hopfield_storage.queue.consumer import Delivery
from hopfield_storage.v1 import records_pb2 as records
from hopfield_worker.tasks import kind_of

T = TypeVar("T")

MAX_DELIVERIES = 3
RETRY_SECONDS = 0.2
# A network of fewer stored bytes than this loads about as fast as a short task runs.
QUICK_LOAD_BYTES = 2**18

log = structlog.get_logger()


def through_outage(step: Callable[[], T], stops: Sequence[Stop]) -> T:
    """Repeats `step` while Redis is away, so that neither the work done nor a delivery is wasted."""
    while True:
        try:
            return step()
        except Unavailable:
            if all(stop.is_set() for stop in stops):
                raise Stopped from None
            time.sleep(RETRY_SECONDS)


class TaskRunner:
    """Any number of threads may use it at once."""

    def __init__(self, cache: NetworkCache) -> None:
        self._cache = cache
        # Adding to a counter is not atomic, so each thread has its own.
        self._counters: defaultdict[int, Counter[str]] = defaultdict(Counter)

    def count(self, name: str) -> None:
        self._counters[threading.get_ident()][name] += 1

    def counted(self) -> Counter[str]:
        """What all threads have counted so far. `dict.copy` reads a dictionary in one atomic step."""
        return sum((Counter(dict.copy(each)) for each in dict.copy(self._counters).values()), Counter[str]())

    def answer(
        self, delivery: Delivery, task: records.Task, stop: Stop, *, may_load: bool = True
    ) -> bytes | records.Failure:
        """The serialised response to the task's request, or why there is none.

        Raises `VersionExpired` if the task's version is gone, and `Stopped` once `stop` is set. Without
        `may_load`, it also raises `Stopped` where it would have to load a large network.
        """
        try:
            if delivery.count > MAX_DELIVERIES:
                self.count("dead_letters")
                raise LimitExceeded(
                    f"{MAX_DELIVERIES} workers in a row died or stalled on this task, so it was given up: "
                    "check the workers' logs and memory, or ask for less"
                )
            return through_outage(lambda: self._run(task, stop, may_load), [stop])
        except (Stopped, VersionExpired):
            raise
        except Exception as fault:
            error = for_callers(fault)
            log.error(
                "task failed",
                request_id=task.request_id,
                owner=delivery.owner_id,
                reason=str(fault),
                exc_info=None if error else fault,
            )
            return to_failure(
                error
                or HopfieldError(f"a worker failed: its log has the cause under request id {task.request_id}")
            )

    def _run(self, task: records.Task, stop: Stop, may_load: bool) -> bytes:
        stop.check()
        kind, version = kind_of(task), read_version(task.version)
        counts = self._counters[threading.get_ident()]
        solves = task.HasField("solve")
        loaded = self._cache.annealer(version, stop) if solves else self._network(version, counts, may_load)
        response = kind.run(loaded, task, stop, counts)
        counts["tasks"] += 1
        return response.SerializeToString()

    def _network(self, version: Version, counts: Counter[str], may_load: bool) -> LoadedNetwork:
        network = self._cache.find(version)
        if not (network or may_load or version.segment_bytes + version.weight_bytes <= QUICK_LOAD_BYTES):
            raise Stopped
        counts["cache_hits" if network else "cache_misses"] += 1
        return network or self._cache.load(version)
