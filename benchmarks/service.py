"""The whole service, on loopback and a Redis that syncs every write: `python -m benchmarks.service`."""

import asyncio
import contextlib
import os
import statistics
import sys
import time
from collections.abc import Awaitable, Callable, Iterator

import grpc
import hopfieldnetwork
import numpy as np

import hopfield
from hopfield_app.stack.local import plain_environment
from hopfield_app.stack.processes import ProcessGroup, free_port
from hopfield_app.stack.stack import LocalStack, running

from . import chain, peers
from .catalogue_search import REAL_SIZES, real_vectors
from .engine import DENSE_SIZES, SIZES, noisy_probes, random_patterns
from .timing import Row, best_time, require

CORES = os.cpu_count() or 1
CALLERS = 32
# The two sides take turns, so that a drift in the disk or the clock falls on both.
TURNS = 10
PLAIN_CHANNEL = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]


@contextlib.contextmanager
def service(workers: int) -> Iterator[tuple[LocalStack, hopfield.Client]]:
    options = {"host": "127.0.0.1", "port": 0, "data_dir": None, "env": plain_environment(), "capture": True}
    with running(workers=workers, **options) as stack, hopfield.Client(target(stack)) as client:
        yield stack, client


def target(stack: LocalStack) -> str:
    return f"127.0.0.1:{stack.port}"


def rows(rng: np.random.Generator) -> Iterator[Row]:
    patterns = random_patterns(rng, 4096, 400)
    heavy = noisy_probes(rng, patterns, 10_000)

    def heavy_batch(client: hopfield.Client) -> float:
        client.store("heavy", patterns, rule="hebb")
        return best_time(lambda: client.recall_batch("heavy", heavy, update="random").states, len(heavy), 3)

    with service(CORES) as (_, client):
        for size in SIZES[1:]:
            for rule in ("hebb", "generalized_inverse"):
                yield _batch_row(rng, client, rule, *size)
        for size in DENSE_SIZES[:2]:
            yield _dense_row(rng, client, *size)
        for size in REAL_SIZES:
            yield _real_row(rng, client, *size)
        yield _store_row(rng, client)
    with service(1) as (stack, client):
        yield from _single_rows(rng, stack, client)
        alone = heavy_batch(client)
    with service(2) as (_, client):
        yield Row("two workers: random, hebb (4096, 400)", "one worker", heavy_batch(client), alone, 1.7)


def _batch_row(rng: np.random.Generator, client: hopfield.Client, rule: str, width: int, count: int) -> Row:
    patterns, name = random_patterns(rng, width, count), f"{rule}-{width}"
    probes = noisy_probes(rng, patterns, 100_000 * 1024 // width)
    client.store(name, patterns, rule=rule)
    peer = peers.NumpyPeer(rule, patterns, CORES).tune(probes)
    return _compare(
        f"recall_batch: sync, {rule} ({width}, {count})",
        f"NumPy, {CORES} cores",
        lambda: client.recall_batch(name, probes, update="sync").states,
        lambda: peer.recall(probes),
    )


def _dense_row(rng: np.random.Generator, client: hopfield.Client, width: int, count: int) -> Row:
    patterns, name = random_patterns(rng, width, count), f"dense-{width}"
    probes = noisy_probes(rng, patterns, 2**38 // (width * count) + 2000)
    client.store(name, patterns, rule="dense")
    peer = peers.FaissPeer(patterns, CORES)
    return _compare(
        f"recall_batch: dense ({width}, {count:,})",
        f"faiss, {CORES} cores",
        lambda: client.recall_batch(name, probes).states,
        lambda: peer.recall(probes),
    )


def _real_row(rng: np.random.Generator, client: hopfield.Client, width: int, count: int) -> Row:
    (patterns, probes), name = real_vectors(rng, width, count, 2048), f"real-{width}"
    client.store(name, patterns, neurons="real")
    peer = peers.FlatPeer(patterns, CORES).tune(probes)
    return _compare(
        f"recall_batch: real ({width}, {count:,})",
        f"faiss, {CORES} cores",
        lambda: client.recall_batch(name, probes).nearest_indices,
        lambda: peer.nearest(probes),
        target=1.5,
    )


def _compare(
    work: str,
    against: str,
    ours: Callable[[], peers.Spins],
    theirs: Callable[[], peers.Spins],
    target: float = 2.5,
) -> Row:
    agreement = (ours() == theirs()).all(axis=1)
    # float32 can misjudge a real field that is nearly zero, or two neighbours that nearly tie.
    require(agreement, 0.995, work)
    # The peers' idle threads spin for a moment, and would take a core from us.
    time.sleep(0.5)
    return Row(
        work, against, best_time(ours, len(agreement), 2), best_time(theirs, len(agreement), 2), target
    )


def _store_row(rng: np.random.Generator, client: hopfield.Client) -> Row:
    patterns = random_patterns(rng, 1024, 100)
    names = (f"store-{number}" for number in range(10**6))
    ours = best_time(lambda: client.store(next(names), patterns, rule="hebb"))

    def train(dtype: type) -> peers.Spins:
        network = hopfieldnetwork.HopfieldNetwork(1024)
        network.train_pattern(np.ascontiguousarray(patterns.T, dtype))
        return np.asarray(network.w)

    if not np.allclose(1024 * train(np.float64), client.get_weights("store-0").matrix):
        raise AssertionError("store: the weights differ")
    theirs = min(best_time(lambda dtype=dtype: train(dtype)) for dtype in (np.int8, np.float32, np.float64))
    return Row("store: hebb (1024, 100)", "hopfieldnetwork", ours, theirs, 5)


def _single_rows(rng: np.random.Generator, stack: LocalStack, client: hopfield.Client) -> Iterator[Row]:
    patterns = random_patterns(rng, 1024, 100)
    probes = noisy_probes(rng, patterns, 500)
    client.store("single", patterns)
    port = free_port()
    with ProcessGroup() as group, grpc.insecure_channel(f"127.0.0.1:{port}", PLAIN_CHANNEL) as channel:
        for arguments in (["server", stack.redis_url, str(port)], ["worker", stack.redis_url]):
            group.spawn([sys.executable, chain.__file__, *arguments], capture=False)
        echo, payload = channel.unary_unary(chain.METHOD), bytes(1024 // 8)
        echo(payload, wait_for_ready=True, timeout=60)

        ours, theirs = [], []
        for _ in range(TURNS):
            ours += latencies(lambda probe: client.recall("single", probe), probes)
            theirs += latencies(lambda _: echo(payload), probes)
        medians = statistics.median(ours), statistics.median(theirs)
        yield Row("one recall (1024, 100), median", "no-op chain", *medians, 1 / 1.1)
        for clients, sharing in [(1, "one AsyncClient"), (CALLERS, "a client each")]:
            crowded = asyncio.run(_crowds(target(stack), f"127.0.0.1:{port}", probes, clients))
            yield Row(f"{CALLERS} callers, {sharing}", "no-op chain", *crowded, 2)


def latencies(call: Callable[[peers.Spins], object], probes: peers.Spins) -> list[float]:
    times = []
    for probe in probes:
        start = time.perf_counter()
        call(probe)
        times.append(time.perf_counter() - start)
    return times


async def _crowds(
    our_target: str, their_target: str, probes: peers.Spins, clients: int
) -> tuple[float, float]:
    """Seconds per call while `CALLERS` tasks send single recalls over so many connections."""

    async def crowd(call: Callable[[int, peers.Spins], Awaitable[object]]) -> float:
        async def caller(number: int) -> None:
            for probe in probes[:100]:
                await call(number % clients, probe)

        start = time.perf_counter()
        await asyncio.gather(*map(caller, range(CALLERS)))
        return (time.perf_counter() - start) / (100 * CALLERS)

    async with contextlib.AsyncExitStack() as opened:
        enter, payload = opened.enter_async_context, bytes(1024 // 8)
        services = [await enter(hopfield.AsyncClient(our_target)) for _ in range(clients)]
        channels = [
            await enter(grpc.aio.insecure_channel(their_target, PLAIN_CHANNEL)) for _ in range(clients)
        ]
        echoes = [channel.unary_unary(chain.METHOD) for channel in channels]
        turns = [
            (
                await crowd(lambda number, probe: services[number].recall("single", probe)),
                await crowd(lambda number, _: echoes[number](payload)),
            )
            for _ in range(TURNS)
        ]
    ours, theirs = np.median(turns, axis=0)
    return ours, theirs


if __name__ == "__main__":
    for row in rows(np.random.default_rng()):
        print(row, flush=True)
