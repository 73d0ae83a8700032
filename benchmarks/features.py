"""Every feature through each interface, small and ten times as large: `python -m benchmarks.features`."""

import asyncio
import itertools
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import hopfield
from hopfield_app.stack.local import plain_environment
from hopfield_app.stack.processes import ProcessGroup
from hopfield_app.stack.stack import HOPFIELD, LocalStack, wait_until

from .engine import noisy_probes, random_patterns
from .service import CORES, latencies, service, target

# Odd on purpose: (neurons, patterns, probes). The second has ten times the pattern bits and probe bits.
SIZES = ((1000, 97, 1000), (3163, 307, 3163))
LEARNING_RULES = ("hebb", "storkey", "generalized_inverse", "ridge", "logistic", "dense", "auto")

Step = Callable[[Any], Any]
"""One call, on either client."""


def features(
    rng: np.random.Generator, client: hopfield.Client, size: tuple[int, int, int]
) -> Iterator[tuple[str, Step]]:
    width, count, batch = size
    patterns, outputs = random_patterns(rng, width, count), random_patterns(rng, width // 2, count)
    probes = noisy_probes(rng, patterns, batch)
    known = rng.random(probes.shape) < 0.5
    auto, ridge, pairs, given, changing = (
        f"{kind}-{width}" for kind in ("auto", "ridge", "pairs", "given", "changing")
    )
    client.store(auto, patterns)
    client.store(ridge, patterns, rule="ridge")
    client.store(changing, patterns)
    client.store(pairs, patterns, outputs=outputs, rule="generalized_inverse")
    matrix = client.get_weights(ridge).matrix
    numbers = itertools.count()

    for rule in LEARNING_RULES:
        yield (
            f"store, `{rule}`",
            lambda c, rule=rule: c.store(f"{width}-{next(numbers)}", patterns, rule=rule),
        )
    yield "add one pattern", lambda c: c.store(changing, random_patterns(rng, width, 1))
    labels = itertools.count()
    yield "forget one", lambda c: c.forget(changing, next(labels))
    yield "recall", lambda c: c.recall(auto, probes[0])
    yield "recall_batch", lambda c: c.recall_batch(auto, probes)
    yield "… with masks", lambda c: c.recall_batch(auto, probes, known=known)
    yield "… with traces", lambda c: c.recall_batch(auto, probes, trace=True, max_iterations=20)
    yield "… graded, 100 probes", lambda c: c.recall_batch(ridge, probes[:100], gain=4)
    yield "… pairs", lambda c: c.recall_batch(pairs, probes)
    yield "energy_batch", lambda c: c.energy_batch(auto, probes)
    yield "evaluate", lambda c: c.evaluate(auto)
    yield "patterns", lambda c: c.patterns(auto)
    yield "get_weights", lambda c: c.get_weights(ridge)
    yield "set_weights", lambda c: c.set_weights(given, matrix)
    yield "recall_batch, given weights", lambda c: c.recall_batch(given, probes)


def median_ms(work: Callable[[], object], runs: int = 5) -> float:
    times: list[float] = []
    while len(times) < runs and sum(times) < 3:
        times += latencies(lambda _: work(), np.zeros(1))
    return 1000 * statistics.median(times)


def client_table(rng: np.random.Generator, client: hopfield.Client, address: str) -> None:
    async def connect() -> hopfield.AsyncClient:
        return hopfield.AsyncClient(address)

    table: dict[str, list[float]] = {}
    with asyncio.Runner() as loop:
        awaited = loop.run(connect())
        for size in SIZES:
            for feature, step in features(rng, client, size):
                both = [
                    lambda step=step: step(client),
                    lambda step=step: loop.get_loop().run_until_complete(step(awaited)),
                ]
                table.setdefault(feature, []).extend(map(median_ms, both))
        loop.run(awaited.close())
    print("| ms | small | small, async | large | large, async |\n|---|---|---|---|---|")
    for feature, times in table.items():
        print(f"| {feature} | {' | '.join(f'{each:,.1f}' for each in times)} |")


def command_table(rng: np.random.Generator, address: str) -> None:
    table: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for width, count, batch in SIZES:
            patterns = random_patterns(rng, width, count)
            np.save(Path(folder, "patterns.npy"), patterns)
            np.save(Path(folder, "probes.npy"), noisy_probes(rng, patterns, batch))
            lines = [
                "store {} patterns.npy",
                "list",
                "recall {} probes.npy --out out-{}.npy",
                "energy {} probes.npy",
            ]
            for line in [*lines, "evaluate {}", "export {} {}.hopfield", "import copy-{} {}.hopfield"]:
                names = (f"command-{width}-{number}" for number in range(3))

                def run(line: str = line, names: Iterator[str] = names) -> None:
                    words = [*HOPFIELD, *line.replace("{}", next(names)).split(), "--target", address]
                    subprocess.run(words, cwd=folder, check=True, capture_output=True)

                table.setdefault(line.split()[0], []).append(median_ms(run, runs=3))
    print("| ms | small | large |\n|---|---|---|")
    for command, times in table.items():
        print(f"| `hopfield {command}` | {' | '.join(f'{each:,.0f}' for each in times)} |")


def promises(
    rng: np.random.Generator, stack: LocalStack, client: hopfield.Client
) -> Iterator[tuple[str, float]]:
    """Milliseconds."""
    patterns = random_patterns(rng, 1024, 100)
    probes = noisy_probes(rng, patterns, 1000)
    client.store("busy", patterns)
    huge = threading.Thread(target=client.recall_batch, args=("busy", np.tile(probes, (1500, 1))))
    huge.start()
    waits: list[float] = []
    while huge.is_alive():
        waits += latencies(lambda probe: client.recall("busy", probe), probes[:10])
    yield "one recall while a batch of 1,500,000 runs, 99th percentile", 1000 * np.percentile(waits, 99)

    for count in (1000, 1_000_000):
        name, patterns = f"dense-{count}", random_patterns(rng, 256, count)
        yield f"store {count:,} patterns of 256 bits", median_ms(lambda: client.store(name, patterns), 1)  # noqa: B023
        for what, step in _growing(rng, client, name, patterns[0]):
            yield f"… {what}", step

    with ProcessGroup() as group:
        began, heartbeat = time.perf_counter(), group.folder / "heartbeat"
        env = plain_environment() | {"HOPFIELD_REDIS_URL": stack.redis_url}
        wait_until(
            heartbeat.exists,
            [group.spawn([*HOPFIELD, "worker", "--heartbeat-file", str(heartbeat)], env=env)],
        )
        yield "a worker's start, with compiled kernels", 1000 * (time.perf_counter() - began)


def _growing(
    rng: np.random.Generator, client: hopfield.Client, name: str, probe: Any
) -> Iterator[tuple[str, float]]:
    def recall() -> None:
        client.recall(name, probe)

    yield "a worker's first recall", median_ms(recall, 1)
    yield "later recalls", median_ms(recall, 50)
    turns = [
        (median_ms(lambda: client.store(name, random_patterns(rng, 256, 1)), 1), median_ms(recall, 1))
        for _ in range(50)
    ]
    adding, recalling = np.median(turns, axis=0)
    yield "adding one", adding
    yield "the recall after that", recalling


def main() -> None:
    rng = np.random.default_rng()
    with threadpool_limits(1), service(CORES) as (stack, client):
        client_table(rng, client, target(stack))
        print()
        command_table(rng, target(stack))
        print("\n| | ms |\n|---|---|")
        for what, milliseconds in promises(rng, stack, client):
            print(f"| {what} | {milliseconds:,.1f} |")


if __name__ == "__main__":
    main()
