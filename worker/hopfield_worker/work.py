"""A worker process: a thread for each lane, and a main thread that keeps their leases and its heartbeat."""

import contextlib
import os
import signal
import socket
import sys
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any

import structlog
from threadpoolctl import threadpool_limits

from hopfield.wire import HopfieldError
from hopfield_storage.allocator import return_freed_memory_promptly
from hopfield_storage.networks.cache import NetworkCache
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.networks.versions import new_id
from hopfield_storage.queue.consumer import Consumer
from hopfield_storage.queue.jobs import Jobs
from hopfield_storage.queue.workers import WorkerRegistry
from hopfield_storage.redis.checks import connect
from hopfield_storage.redis.connection import Redis
from hopfield_storage.redis.failover import follow_failovers
from hopfield_storage.redis.keys import Lane
from hopfield_worker.kernels import prepare_kernels
from hopfield_worker.lanes import CallLoop, JobLoop, LaneLoop, QuickLoop
from hopfield_worker.runner import TaskRunner

# Renewing a lease is also how a worker learns that its task was cancelled.
RENEW_SECONDS = 0.1
HEARTBEAT_SECONDS = 0.5
DRAIN_SECONDS = 10

log = structlog.get_logger()


def work(redis_url: str, *, cache_bytes: int, heartbeat_file: Path | None) -> None:
    """Works until SIGTERM or SIGINT, then finishes the tasks in hand."""
    return_freed_memory_promptly(one_heap=True)
    redis = connect(redis_url)
    follow_failovers(redis_url, redis)
    prepare_kernels()
    threadpool_limits(1)
    # The quick lane should not wait long for the interpreter while another lane holds it.
    sys.setswitchinterval(0.0005)
    Worker(redis, cache_bytes, heartbeat_file).run()


class Worker:
    def __init__(self, redis: Redis, cache_bytes: int, heartbeat_file: Path | None) -> None:
        self._id = f"{socket.gethostname()}-{os.getpid()}-{new_id()[:6]}"
        self._heartbeat_file = heartbeat_file
        self._registry = WorkerRegistry(redis)
        self._draining = draining = threading.Event()
        networks = NetworkStore(redis)
        self._runner = runner = TaskRunner(NetworkCache(networks, cache_bytes))
        self._loops: list[LaneLoop[Any]] = [
            QuickLoop(Consumer(redis, Lane.QUICK, self._id), runner, draining),
            CallLoop(Consumer(redis, Lane.BULK, self._id), runner, draining),
            JobLoop(Consumer(redis, Lane.JOBS, self._id), runner, draining, Jobs(redis, networks)),
        ]
        self._reported: Counter[str] = Counter()
        self._next_heartbeat = 0.0
        self._reaches_redis = True

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._draining.set())
        threads = [threading.Thread(target=loop.run, daemon=True) for loop in self._loops]
        for thread in threads:
            thread.start()
        self._renew_and_report()
        log.info("ready", worker=self._id)

        while all(thread.is_alive() for thread in threads) and not self._draining.is_set():
            time.sleep(RENEW_SECONDS)
            self._renew_and_report()
        signalled = self._draining.is_set()
        self._drain(threads)
        if not signalled:
            raise HopfieldError("a lane stopped on a fault, whose traceback is above: start the worker again")

    def _drain(self, threads: list[threading.Thread]) -> None:
        log.info("draining", worker=self._id)
        self._draining.set()
        deadline = time.monotonic() + DRAIN_SECONDS

        def busy() -> bool:
            return any(thread.is_alive() for thread in threads) or any(loop.leases for loop in self._loops)

        while busy() and time.monotonic() < deadline:
            time.sleep(RENEW_SECONDS)
            self._renew_and_report()
        unfinished = {loop.consumer: loop.stop() for loop in self._loops}
        with contextlib.suppress(HopfieldError):
            for consumer, deliveries in unfinished.items():
                if deliveries:
                    consumer.hand_back(deliveries)
            self._heartbeat(last=True)

    def _renew_and_report(self) -> None:
        try:
            for loop in self._loops:
                self._renew(loop)
            if time.monotonic() >= self._next_heartbeat:
                self._heartbeat()
        except HopfieldError as error:
            if self._reaches_redis:
                log.error("cannot reach Redis", worker=self._id, reason=str(error))
            self._reaches_redis = False

    def _renew(self, loop: LaneLoop[Any]) -> None:
        if leases := [lease for lease in loop.leases if time.monotonic() - lease.since >= RENEW_SECONDS]:
            lost = loop.consumer.renew([lease.delivery for lease in leases])
            for lease in leases:
                if lease.delivery.entry in lost:
                    lease.stop.set()

    def _heartbeat(self, *, last: bool = False) -> None:
        counted = self._runner.counted()
        self._registry.heartbeat(self._id, counted - self._reported, last=last)
        self._reported = counted
        self._next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
        if self._heartbeat_file:
            self._heartbeat_file.touch()
        if not self._reaches_redis:
            log.info("can reach Redis again", worker=self._id)
        self._reaches_redis = True
