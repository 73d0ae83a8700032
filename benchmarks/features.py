"""Every feature through each interface, small and large: `python -m benchmarks.features [WORD]`.

A word keeps only the rows of the first table that contain it.
"""

import itertools
import math
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import hopfield
from hopfield_app.stack.local import plain_environment
from hopfield_app.stack.processes import ProcessGroup
from hopfield_app.stack.stack import HOPFIELD, LocalStack, wait_until

from .engine import noisy_probes, random_patterns
from .interfaces import Call, Interface, Work, interfaces
from .peers import Spins
from .service import CORES, latencies, service, target

# Odd on purpose: (neurons, patterns). The second has ten times the bits.
SMALL, LARGE = (1000, 97), (3163, 307)
PROBES = 500
LEARNING_RULES = ("hebb", "storkey", "generalized_inverse", "ridge", "logistic")
CATALOGUE_SIZES = (1000, 1_000_000)
# A cell is the best of this many runs, or of as many as start within the time.
RUNS, SECONDS = 5, 0.4

Feature = tuple[str, Callable[[], Call]]
"""A row's title, and a function that makes its next call."""

_numbers = itertools.count()


def correlated_patterns(rng: np.random.Generator, width: int, count: int) -> Spins:
    """Five families, each of which shares 85% of a pattern that is mostly off."""
    parents = np.where(rng.random((5, width)) < 0.3, 1, -1).astype(np.int8)[rng.integers(5, size=count)]
    return np.where(rng.random(parents.shape) < 0.15, -parents, parents)


def features(rng: np.random.Generator, client: hopfield.Client, patterns: Spins) -> Iterator[Feature]:
    count, width = patterns.shape
    probes = noisy_probes(rng, patterns, PROBES)
    known = (rng.random(probes.shape) < 0.5).astype(np.uint8)
    outputs = random_patterns(rng, width // 2, count)
    labelled = {"labels": list(map(str, range(count))), "metadata": [{"row": row} for row in range(count)]}
    side = math.isqrt(width)
    edges = np.stack([np.arange(5 * width) % width, rng.integers(1, width, 5 * width), [1] * 5 * width], 1)
    edges[:, 1] = (edges[:, 0] + edges[:, 1]) % width

    def pictures(states: Spins) -> Spins:
        return states[:, : side**2].reshape(-1, side, side)

    def blurred(states: Spins) -> Any:
        return (states + rng.normal(0, 0.3, states.shape)).round(2)

    def stored(states: Any, **options: Any) -> str:
        name = _new_name()
        client.store(name, states, **options)
        return loaded(name, states[0])

    def loaded(name: str, probe: Any) -> str:
        """Gives the workers enough tasks for each to load the network."""
        for _ in range(2 * CORES):
            client.recall(name, probe)
        return name

    def same(method: str, network: str | None, data: Any = None, **options: Any) -> Callable[[], Call]:
        return lambda: Call(method, network, data, options)

    def fresh(method: str, data: Any = None, **options: Any) -> Callable[[], Call]:
        return lambda: Call(method, _new_name(), data, options)

    dense, ridge, changing = stored(patterns), stored(patterns, rule="ridge"), stored(patterns)
    real_patterns, real_probes = blurred(patterns), blurred(probes)
    real = stored(real_patterns, neurons="real")
    given, matrix = _new_name(), client.get_weights(ridge).matrix
    client.set_weights(given, matrix)
    forgotten, rules = itertools.count(), itertools.cycle(["hebb", "ridge"])
    batch = partial(same, "recall_batch")

    yield "store", fresh("store", patterns)
    yield "… with metadata", fresh("store", patterns, **labelled)
    yield "… real values", fresh("store", real_patterns, neurons="real")
    for rule in LEARNING_RULES:
        yield f"… `{rule}`", fresh("store", patterns, rule=rule)
    yield "add one pattern", lambda: Call("store", changing, random_patterns(rng, width, 1))
    yield "forget one", lambda: Call("forget", changing, [str(next(forgotten))])
    yield "retrain", lambda: Call("retrain", changing, next(rules))
    yield "recall", same("recall", dense, probes[0])
    yield "recall_batch", batch(dense, probes)
    yield "… `max_distance`", batch(dense, probes, max_distance=width // 8)
    yield "… `max_shift=2`", batch(stored(pictures(patterns)), pictures(probes), max_shift=2)
    yield "… masks", batch(dense, probes, known=known)
    yield "… traces", batch(dense, probes, trace=True, max_iterations=20)
    yield "… metadata", batch(stored(patterns, **labelled), probes)
    yield "… pairs", batch(stored(patterns, outputs=outputs, rule="generalized_inverse"), probes)
    yield "… `ridge`", batch(ridge, probes)
    yield "… `ridge`, masks", batch(ridge, probes, known=known)
    yield "… `ridge`, `gain`, 50 probes", batch(ridge, probes[:50], gain=4)
    yield "… `ridge`, 3 temperatures, 50 probes", batch(ridge, probes[:50], temperature=[0.3, 0.2, 0.1])
    yield "… given weights", batch(loaded(given, probes[0]), probes)
    yield "… real values", batch(real, real_probes)
    yield "… real values, `beta`", batch(real, real_probes, beta=0.01)
    yield "energy_batch", same("energy_batch", dense, probes)
    yield "evaluate", same("evaluate", dense)
    yield "solve, 10 runs", same("solve", None, edges, runs=10)
    yield "patterns", same("patterns", dense)
    yield "get_weights", same("get_weights", ridge)
    yield "set_weights", same("set_weights", given, matrix)
    yield "export", same("export", dense)
    yield "import", fresh("import")


def _new_name() -> str:
    return f"network-{next(_numbers)}"


def best_seconds(prepare: Callable[[], Work | None]) -> float | None:
    times: list[float] = []
    while len(times) < RUNS and sum(times) < SECONDS and (work := prepare()):
        times.append(_seconds(work))
    return min(times, default=None)


def _seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def print_row(title: str, seconds: list[float | None]) -> None:
    cells = ("" if each is None else f"{1000 * each:,.{0 if each >= 0.01 else 1}f}" for each in seconds)
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def print_head(*columns: str) -> None:
    print(f"| ms | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")


def feature_table(
    rng: np.random.Generator, client: hopfield.Client, ways: dict[str, Interface], word: str
) -> None:
    """Each interface on small and on large random patterns, and then the first on large correlated ones."""
    inputs = random_patterns(rng, *SMALL), random_patterns(rng, *LARGE), correlated_patterns(rng, *LARGE)
    first, *others = ways
    print_head(f"Small: {first}", *others, f"Large: {first}", *others, f"Correlated: {first}")
    for (title, small), (_, large), (_, correlated) in zip(
        *(features(rng, client, patterns) for patterns in inputs), strict=True
    ):
        if word in title:
            cells = [*itertools.product([small, large], ways.values()), (correlated, ways[first])]
            print_row(title, [best_seconds(lambda: way(call())) for call, way in cells])  # noqa: B023


def catalogue_column(rng: np.random.Generator, client: hopfield.Client, count: int) -> dict[str, float]:
    name, codes = _new_name(), random_patterns(rng, 256, count)
    labels = list(map(str, range(count)))
    probes = noisy_probes(rng, codes, 1000)
    turns = iter(range(0, count, count // 1000))

    def recall() -> None:
        client.recall(name, probes[0])

    def add() -> None:
        client.store(name, random_patterns(rng, 256, 1), labels=["added"], metadata=[{"new": True}])

    def replace() -> None:
        client.store(name, random_patterns(rng, 256, 1), labels=[labels[next(turns)]], replace=True)

    steps: dict[str, Work] = {
        "later recalls": recall,
        "1,000 probes": lambda: client.recall_batch(name, probes),
        "… `max_distance=32, top=1`": lambda: client.recall_batch(name, probes, max_distance=32, top=1),
        "a page of 100": lambda: client.patterns(name, start=count // 2, count=100),
        "look up a label": lambda: client.patterns(name, labels=[labels[-1]]),
        "add one": add,
        "replace one": replace,
        "forget one": lambda: client.forget(name, labels[next(turns)]),
    }
    column = {
        "store, with labels": _seconds(lambda: client.store(name, codes, labels=labels)),
        "a worker's first recall": _seconds(recall),
    }
    column |= {title: statistics.median(_seconds(step) for _ in range(7)) for title, step in steps.items()}
    after = [(replace(), _seconds(recall))[1] for _ in range(15)]
    return column | {"the recall after a change": statistics.median(after)}


def waits(
    rng: np.random.Generator, stack: LocalStack, client: hopfield.Client
) -> Iterator[tuple[str, float]]:
    patterns = random_patterns(rng, 1024, 100)
    probes = noisy_probes(rng, patterns, 1000)
    client.store("busy", patterns)
    huge = threading.Thread(target=client.recall_batch, args=("busy", np.tile(probes, (1500, 1))))
    huge.start()
    times: list[float] = []
    while huge.is_alive():
        times += latencies(lambda probe: client.recall("busy", probe), probes[:10])
    yield "one recall while a batch of 1,500,000 runs, 99th percentile", np.percentile(times, 99)

    with ProcessGroup() as group:
        heartbeat = group.folder / "heartbeat"
        command = [*HOPFIELD, "worker", "--heartbeat-file", str(heartbeat)]
        env = plain_environment() | {"HOPFIELD_REDIS_URL": stack.redis_url}
        started = _seconds(lambda: wait_until(heartbeat.exists, [group.spawn(command, env=env)]))
        yield "a worker's start, with compiled kernels", started


def main(word: str = "") -> None:
    rng = np.random.default_rng()
    with threadpool_limits(1), service(CORES) as (stack, client):
        with interfaces(client, target(stack)) as ways:
            feature_table(rng, client, ways, word)
        if word:
            return
        print()
        print_head(*(f"{count:,} codes of 256 bits" for count in CATALOGUE_SIZES))
        columns = [catalogue_column(rng, client, count) for count in CATALOGUE_SIZES]
        for title in columns[0]:
            print_row(title, [column[title] for column in columns])
        print()
        print_head("")
        for title, seconds in waits(rng, stack, client):
            print_row(title, [seconds])


if __name__ == "__main__":
    main(*sys.argv[1:])
