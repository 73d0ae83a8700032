"""The loops that serve the lanes: take tasks, run them, publish the answers.

A task's length is only an estimate. One that overruns goes on in the background, on a thread of its
own, while its lane takes the next. The operating system then shares the processor among them.
"""

import contextlib
import threading
import time
from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import structlog

from hopfield.wire import HopfieldError, NotFound
from hopfield_core import Stop, Stopped, without_compiling
from hopfield_storage.failures import to_failure
from hopfield_storage.networks.versions import VersionExpired
from hopfield_storage.queue.consumer import Consumer, Delivery
from hopfield_storage.queue.jobs import Jobs
from hopfield_storage.v1 import records_pb2 as records
from hopfield_worker.runner import RETRY_SECONDS, TaskRunner, through_outage
from hopfield_worker.tasks import kind_of
from hopfield_worker.time_limit import TimeLimit

Answer = TypeVar("Answer")

QUICK_TASKS_PER_TRIP = 64
# How long one task may hold up the quick lane, and any other.
QUICK_SECONDS = 0.025
SLICE_SECONDS = 0.15
# How many tasks of one lane a worker runs at once.
BACKGROUND_THREADS = 16
RECLAIM_SECONDS = 0.5

log = structlog.get_logger()


@dataclass(frozen=True, eq=False)
class Lease:
    delivery: Delivery
    stop: Stop = field(default_factory=Stop)
    since: float = field(default_factory=time.monotonic)


class LaneLoop(ABC, Generic[Answer]):
    """Runs on its own thread. Another thread renews `leases`, and sets their `stop` if they are lost."""

    def __init__(self, consumer: Consumer, runner: TaskRunner, draining: threading.Event) -> None:
        self.consumer = consumer
        self._runner = runner
        self._draining = draining
        self._leases: set[Lease] = set()
        self._background = ThreadPoolExecutor(BACKGROUND_THREADS, "task")
        self._next_reclaim = 0.0

    @property
    def leases(self) -> list[Lease]:
        return list(self._leases.copy())

    def run(self) -> None:
        taken: list[Delivery] = []
        while taken or not self._draining.is_set():
            try:
                taken = self._serve(taken or self._take())
            except HopfieldError:
                # Redis is away; the heartbeat logs that.
                taken = []
                time.sleep(RETRY_SECONDS)

    def stop(self) -> list[Delivery]:
        """Abandons the tasks in hand, and returns them."""
        leases = self.leases
        for lease in leases:
            lease.stop.set()
        self._background.shutdown(wait=False)
        return [lease.delivery for lease in leases]

    @abstractmethod
    def _compute(self, lease: Lease) -> Answer:
        """Raises `Stopped` if nobody wants the answer any more."""

    @abstractmethod
    def _publish(self, answers: dict[Lease, Answer], take: int) -> list[Delivery]:
        """May take up to `take` new tasks in the same round trip, and returns those."""

    def _room(self) -> int:
        """How many tasks to take next."""
        return int(len(self._leases) < BACKGROUND_THREADS)

    def _take(self) -> list[Delivery]:
        if not self._room():
            time.sleep(QUICK_SECONDS)
            return []
        if time.monotonic() >= self._next_reclaim:
            if reclaimed := self.consumer.reclaim():
                return self._unless_running(reclaimed[0])
            self._next_reclaim = time.monotonic() + RECLAIM_SECONDS
        return self.consumer.take(self._room())

    def _unless_running(self, reclaimed: Delivery) -> list[Delivery]:
        """After an outage of Redis, the lease that has run out may be one of this worker's own."""
        if any(lease.delivery.entry == reclaimed.entry and not lease.stop.is_set() for lease in self.leases):
            return []
        self._runner.count("redeliveries")
        log.warning("task reclaimed", owner=reclaimed.owner_id, delivery=reclaimed.count)
        return [reclaimed]

    def _lease(self, delivery: Delivery) -> Lease:
        lease = Lease(delivery)
        self._leases.add(lease)
        return lease

    def _serve(self, deliveries: list[Delivery]) -> list[Delivery]:
        """Waits for each task for one slice of time. Returns any tasks that were taken meanwhile."""
        answers: dict[Lease, Answer] = {}
        for lease in map(self._lease, deliveries):
            computing = self._background.submit(self._compute, lease)
            try:
                answers[lease] = computing.result(SLICE_SECONDS)
            except TimeoutError:
                self._finish_later(lease, computing)
            except (Stopped, HopfieldError):
                self._leases.discard(lease)
        return self._finish(answers, take=True)

    def _finish(self, answers: dict[Lease, Answer], *, take: bool) -> list[Delivery]:
        if not answers:
            return []
        take = take and not self._draining.is_set() and time.monotonic() < self._next_reclaim
        try:
            stops = [lease.stop for lease in answers]
            return through_outage(lambda: self._publish(answers, self._room() if take else 0), stops)
        except Stopped:
            return []
        finally:
            self._leases.difference_update(answers)

    def _finish_later(self, lease: Lease, computing: Future[Answer]) -> None:
        def finish(_: object) -> None:
            try:
                with contextlib.suppress(Stopped, HopfieldError):
                    self._finish({lease: computing.result()}, take=False)
            finally:
                self._leases.discard(lease)

        self._runner.count("overruns")
        computing.add_done_callback(finish)


class CallLoop(LaneLoop[bytes]):
    """Serves tasks for which a server is waiting."""

    def _compute(self, lease: Lease, *, may_load: bool = True) -> bytes:
        delivery = lease.delivery
        reply = records.Reply(ticket=delivery.ticket)
        try:
            task = records.Task.FromString(delivery.task)
            answer = self._runner.answer(delivery, task, lease.stop, may_load=may_load)
        except VersionExpired:
            reply.gone = True
        else:
            if isinstance(answer, bytes):
                reply.response = answer
            else:
                reply.failure.CopyFrom(answer)
        return reply.SerializeToString()

    def _publish(self, answers: dict[Lease, bytes], take: int) -> list[Delivery]:
        return self.consumer.answer([(lease.delivery, reply) for lease, reply in answers.items()], take)


class QuickLoop(CallLoop):
    """Serves short tasks on the lane's own thread, since handing one over would take as long as it does.

    A task that overruns, or needs a large network or a kernel loaded, starts again in the background.
    """

    def __init__(self, consumer: Consumer, runner: TaskRunner, draining: threading.Event) -> None:
        super().__init__(consumer, runner, draining)
        self._time_limit = TimeLimit(QUICK_SECONDS)

    def run(self) -> None:
        with without_compiling():
            super().run()

    def _room(self) -> int:
        return QUICK_TASKS_PER_TRIP

    def _serve(self, deliveries: list[Delivery]) -> list[Delivery]:
        answers: dict[Lease, bytes] = {}
        leases = list(map(self._lease, deliveries))
        last_sent = time.monotonic()
        try:
            while leases:
                if answers and time.monotonic() - last_sent > QUICK_SECONDS:
                    # The answers that are ready should not wait for more slow tasks.
                    self._finish(answers, take=False)
                    answers, last_sent = {}, time.monotonic()
                if (answer := self._compute_in_time(leases[0])) is not None:
                    answers[leases[0]] = answer
                del leases[0]
        except HopfieldError:
            self._leases.difference_update(leases)
            raise
        return self._finish(answers, take=True)

    def _compute_in_time(self, lease: Lease) -> bytes | None:
        self._time_limit.start(lease.stop)
        try:
            return self._compute(lease, may_load=False)
        except Stopped:
            # If it was stopped because it is no longer wanted, the next renewal stops it again.
            second = self._lease(lease.delivery)
            self._leases.discard(lease)
            self._finish_later(second, self._background.submit(self._compute, second))
            return None
        finally:
            self._time_limit.end()


PartAnswer = tuple[records.Task, bytes | records.Failure]
"""A part of a job, and its response."""


class JobLoop(LaneLoop[PartAnswer]):
    """Serves the parts of submitted jobs."""

    def __init__(self, consumer: Consumer, runner: TaskRunner, draining: threading.Event, jobs: Jobs) -> None:
        super().__init__(consumer, runner, draining)
        self._jobs = jobs

    def _compute(self, lease: Lease) -> PartAnswer:
        data = through_outage(lambda: self._jobs.open_part(lease.delivery), [lease.stop])
        if not data:
            raise Stopped
        task = records.Task.FromString(data)
        try:
            answer = self._runner.answer(lease.delivery, task, lease.stop)
        except VersionExpired:
            answer = to_failure(NotFound("Redis has lost the job's version of the network: submit it again"))
        return task, answer

    def _publish(self, answers: dict[Lease, PartAnswer], take: int) -> list[Delivery]:
        for lease, (task, answer) in answers.items():
            if isinstance(answer, records.Failure):
                self._jobs.finish_part(lease.delivery, 0, answer)
            elif task.HasField("solve"):
                self._jobs.finish_turn(lease.delivery, task)
            else:
                self._jobs.finish_part(lease.delivery, kind_of(task).size(task), answer)
        return []
