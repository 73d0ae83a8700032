"""What one heavy caller does to another, on two workers: `python -m benchmarks.fairness [NAME ...]`.

Each heavy caller gets a fresh service and runs in a process of its own. Meanwhile a light caller repeats
twenty single recalls, a batch of 100 probes, a job of 3 and a store of one pattern. Linux only.
"""

import contextlib
import itertools
import multiprocessing
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import grpc
import numpy as np

import hopfield
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.v1.hopfield_pb2_grpc import HopfieldServiceStub
from tests.rig import Rig, peak_memory
from tests.samples import ENDLESS, damaged, restless, signs

SECONDS = 12
TARGETS = {"recall": 100, "batch": 1000, "job": 2000, "store": None, "memory": 1536}
"""Milliseconds at the 99th percentile, and the server's peak MiB."""

Work = Callable[[int], object]
"""One call of a heavy caller. It gets a number that no other call has."""


def random_bits(*shape: int) -> np.ndarray:
    return np.random.default_rng().integers(0, 2, shape, np.uint8).view(bool)


def masked_drawings(client: hopfield.Client, _: str) -> Work:
    """The known margin is blank in every drawing, so it does not tell them apart."""
    margin = np.ones((480, 640), bool)
    margin[40:-40, 40:-40] = False
    client.store("drawings", random_bits(10, 480, 640) & ~margin)
    return lambda _: client.recall("drawings", np.zeros_like(margin), known=margin)


def long_quick_runs(client: hopfield.Client, _: str) -> Work:
    """Runs that never settle, with the highest cap that still counts as quick."""
    probe = restless(client, "restless")
    return lambda _: client.recall("restless", probe, update="random", max_iterations=45_000)


def endless_batches(client: hopfield.Client, _: str) -> Work:
    probes = [restless(client, "restless")] * 1000
    return lambda _: client.recall_batch("restless", probes, **ENDLESS)


def evaluations(client: hopfield.Client, _: str) -> Work:
    client.store("crowded", random_bits(400, 4096), rule="hebb")
    return lambda _: client.evaluate("crowded", probes=100_000)


def large_jobs(client: hopfield.Client, _: str) -> Work:
    client.store("many", random_bits(100_000, 1024))
    probes = random_bits(200_000, 1024)
    return lambda _: client.submit("many", probes).result()


def logistic_stores(client: hopfield.Client, _: str) -> Work:
    patterns = random_bits(100, 1024)
    return lambda number: client.store(f"logistic-{number}", patterns, rule="logistic")


def cold_loads(client: hopfield.Client, _: str) -> Work:
    """Networks that push each other out of the workers' caches."""
    patterns = random_bits(20_000, 2**15)
    for number in range(3):
        client.store(f"large-{number}", patterns)
    probe = patterns[0].copy()
    return lambda number: client.recall(f"large-{number % 3}", probe, max_iterations=1)


def slow_readers(client: hopfield.Client, target: str) -> Work:
    client.set_weights("weights-0", np.random.default_rng().normal(size=(8192, 8192)))
    client.store("weights-1", random_bits(100, 8192), rule="pseudo_inverse")

    def read(number: int) -> None:
        with grpc.insecure_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:
            for _ in HopfieldServiceStub(channel).GetWeights(
                pb.GetWeightsRequest(name=f"weights-{number % 2}")
            ):
                time.sleep(0.2)

    return read


def large_stores(client: hopfield.Client, _: str) -> Work:
    patterns = random_bits(200_000, 1024)

    def store(number: int) -> None:
        client.store(f"large-{number}", patterns)
        client.delete(f"large-{number}")

    return store


def large_results(client: hopfield.Client, _: str) -> Work:
    client.store("wordy", random_bits(20_000, 64), labels=[f"{index:01000}" for index in range(20_000)])
    probes = random_bits(400, 64)
    return lambda _: client.recall_batch("wordy", probes, top=1000)


@dataclass(frozen=True)
class HeavyCaller:
    prepare: Callable[[hopfield.Client, str], Work]
    threads: int
    worker_options: tuple[object, ...] = ()


HEAVY_CALLERS = {
    "none": HeavyCaller(lambda *_: lambda _: time.sleep(1), 1),
    "masked drawings": HeavyCaller(masked_drawings, 2),
    "long quick runs": HeavyCaller(long_quick_runs, 4),
    "endless batches": HeavyCaller(endless_batches, 2),
    "evaluations": HeavyCaller(evaluations, 2),
    "large jobs": HeavyCaller(large_jobs, 1),
    "logistic stores": HeavyCaller(logistic_stores, 32),
    "cold loads": HeavyCaller(cold_loads, 3, ("--cache-mib", 128)),
    "slow readers": HeavyCaller(slow_readers, 6),
    "large stores": HeavyCaller(large_stores, 32),
    "large results": HeavyCaller(large_results, 2),
}


def call_heavily(name: str, target: str, started: Any, failed: Any) -> None:
    """Runs until it is killed."""
    caller = HEAVY_CALLERS[name]
    work = caller.prepare(hopfield.Client(target, timeout=600), target)
    numbers = itertools.count()

    def repeat() -> None:
        try:
            for number in numbers:
                work(number)
        finally:
            failed.set()

    for _ in range(caller.threads):
        threading.Thread(target=repeat).start()
    started.set()
    threading.Event().wait()


def call_lightly(client: hopfield.Client, probes: np.ndarray) -> dict[str, list[float]]:
    """The milliseconds that each call took, by its kind."""
    calls = [
        *[("recall", lambda: client.recall("light", probes[0]))] * 20,
        ("batch", lambda: client.recall_batch("light-hebb", probes)),
        ("job", lambda: client.submit("light", probes[:3]).result()),
        ("store", lambda: client.store("light-growing", random_bits(1, 1024))),
    ]
    times: dict[str, list[float]] = defaultdict(list)
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        for kind, call in calls:
            start = time.perf_counter()
            call()
            times[kind].append(1000 * (time.perf_counter() - start))
            time.sleep(0.005)
    return times


def measure(name: str) -> dict[str, float]:
    rng, spawn = np.random.default_rng(), multiprocessing.get_context("spawn")
    with Rig() as rig, contextlib.ExitStack() as cleanup:
        client = rig.single().start(workers=2, worker_options=HEAVY_CALLERS[name].worker_options).client()
        patterns = signs(rng, 100, 1024)
        client.store("light", patterns)
        # A batch on this one is too long for the quick lane, so it meets the heavy calls in theirs.
        client.store("light-hebb", patterns, rule="hebb")
        started, failed = spawn.Event(), spawn.Event()
        heavy = spawn.Process(target=call_heavily, args=(name, rig.target, started, failed))
        heavy.start()
        cleanup.callback(heavy.kill)
        while heavy.is_alive() and not started.wait(1):
            pass
        times = call_lightly(client, damaged(rng, patterns))
        if failed.is_set() or not heavy.is_alive():
            raise SystemExit(f"the heavy caller {name!r} failed, so its figures would mean nothing")
        peak = peak_memory(rig.servers[0].process.pid)
    figures = {kind: float(np.percentile(each, 99, method="higher")) for kind, each in times.items()}
    return figures | {"memory": peak / 2**20}


def main() -> None:
    print("| Heavy caller | Threads | Recall, ms | Batch, ms | Job, ms | Store, ms | Server, MiB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in sys.argv[1:] or HEAVY_CALLERS:
        figures = measure(name)
        cells = (
            f"{figures[kind]:,.0f}{', missed' if target and figures[kind] >= target else ''}"
            for kind, target in TARGETS.items()
        )
        print(f"| {name} | {HEAVY_CALLERS[name].threads} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
