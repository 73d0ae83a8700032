"""Prometheus metrics. Workers count into Redis, so scraping any server covers them all."""

from collections.abc import Iterator
from functools import cache

import grpc
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from hopfield.wire import HopfieldError, Outcome
from hopfield_storage.queue.workers import WorkerRegistry

LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60, 600)
WORKER_COUNTERS = {
    "tasks": "Tasks that workers have run",
    "overruns": "Tasks that outlasted their lane's time, and went on in the background",
    "redeliveries": "Tasks taken over from a dead or stalled worker",
    "dead_letters": "Tasks failed at the delivery cap",
    "cache_hits": "Tasks whose network a worker had loaded already",
    "cache_misses": "Tasks for which a worker loaded the network",
}


class CallMetrics:
    def __init__(self, workers: WorkerRegistry) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.registry.register(_QueueMetrics(workers))
        calls = Counter("hopfield_calls", "Calls that have ended", ["method", "code"], registry=self.registry)
        seconds = Histogram(
            "hopfield_call_seconds",
            "How long calls took",
            ["method"],
            buckets=LATENCY_BUCKETS,
            registry=self.registry,
        )
        self._calls = cache(calls.labels)
        self._seconds = cache(seconds.labels)

    def record(self, method: str, code: grpc.StatusCode, seconds: float) -> None:
        self._calls(method, code.name).inc()
        self._seconds(method).observe(seconds)


class _QueueMetrics(Collector):
    def __init__(self, workers: WorkerRegistry) -> None:
        self._workers = workers

    def collect(self) -> Iterator[Metric]:
        try:
            stats = self._workers.stats()
        except HopfieldError:
            stats = None
        yield GaugeMetricFamily("hopfield_redis_up", "Whether Redis answered this scrape", stats is not None)
        if stats is None:
            return
        yield GaugeMetricFamily("hopfield_live_workers", "Workers that are alive", stats.workers)

        depth = GaugeMetricFamily("hopfield_queue_depth", "Tasks that wait or run", labels=["lane"])
        age = GaugeMetricFamily("hopfield_queue_age_seconds", "Age of the oldest such task", labels=["lane"])
        for lane in stats.depths:
            depth.add_metric([lane], stats.depths[lane])
            age.add_metric([lane], stats.ages[lane])
        outcomes = CounterMetricFamily("hopfield_outcomes", "Runs, by how they ended", labels=["outcome"])
        for outcome in Outcome:
            outcomes.add_metric([outcome], stats.counters.get(outcome, 0))
        yield from (depth, age, outcomes)
        for name, meaning in WORKER_COUNTERS.items():
            yield CounterMetricFamily(f"hopfield_{name}", meaning, stats.counters.get(name, 0))
