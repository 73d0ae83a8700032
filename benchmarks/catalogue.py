"""The time and the memory that catalogues take as they grow: `python -m benchmarks.catalogue`.

Everything goes through the client, to one server and one worker. Linux only.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

import hopfield
from tests.rig import Rig, peak_memory

WIDTH = 256
SIZES = (1000, 1_000_000)
ROUNDS = 300
CHURNED = 200_000
# Twenty rounds replace as many rows as there are.
CHURN_ROUNDS = 60
MIB = 2**20

rng = np.random.default_rng(0)


def codes(count: int) -> np.ndarray:
    return hopfield.unpack(rng.integers(0, 256, (count, WIDTH // 8), np.uint8))


def noisy(code: np.ndarray) -> np.ndarray:
    return code ^ (rng.random(WIDTH) < 0.05)


def milliseconds(call: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    call(*arguments, **options)
    return 1000 * (time.perf_counter() - start)


def verdict(figure: float, most: float) -> str:
    return f"{figure:.2f}× | {most:g}×{'' if figure <= most else ', missed'}"


def one_round(client: hopfield.Client, name: str, size: int, label: int) -> dict[str, float]:
    """Replaces one pattern, forgets it, and stores it again so that the network keeps its size."""
    code = codes(1)
    probe = noisy(code[0])
    replace = milliseconds(client.store, name, code, labels=[label], replace=True)
    after_replace = milliseconds(client.recall, name, probe)
    forget = milliseconds(client.forget, name, label)
    after_forget = milliseconds(client.recall, name, noisy(code[0]))
    client.store(name, code, labels=[label])
    assert client.recall(name, probe).label == str(label)
    return {
        "A replace, and the recall after it": replace + after_replace,
        "A forget, and the recall after it": forget + after_forget,
        "The replace alone": replace,
        "The forget alone": forget,
        "A recall with no change before it": milliseconds(client.recall, name, probe),
        "`patterns` for one label": milliseconds(client.patterns, name, labels=[label]),
        "`patterns` for a page of 50": milliseconds(
            client.patterns, name, start=rng.integers(size), count=50
        ),
    }


def changes(rig: Rig) -> None:
    """The two sizes take turns in a random order, so that whatever else the machine does slows both alike."""
    client = rig.client()
    for size in SIZES:
        client.store(f"codes-{size}", codes(size))
        client.recall(f"codes-{size}", codes(1)[0])
    times = defaultdict(list)
    for size in rng.permutation(SIZES * ROUNDS).tolist():
        for work, spent in one_round(client, f"codes-{size}", size, int(rng.integers(size))).items():
            times[work, size].append(spent)
    print(f"| Median ms, {WIDTH} neurons | 1,000 patterns | 1,000,000 | Ratio | Target | Slowest |")
    print("|---|--:|--:|--:|---|--:|")
    for work in dict.fromkeys(work for work, _ in times):
        small, large = (np.median(times[work, size]) for size in SIZES)
        ratio = verdict(large / small, 2) if "after" in work else f"{large / small:.2f}× |"
        print(f"| {work} | {small:.2f} | {large:.2f} | {ratio} | {max(times[work, SIZES[1]]):.0f} |")


def worker_bytes(rig: Rig) -> int:
    return int(psutil.Process(rig.workers[0].process.pid).memory_info().rss)


def redis_bytes(rig: Rig, name: str) -> int:
    redis = rig.nodes[0].redis
    return sum(redis.memory_usage(key) or 0 for key in rig.keys(f"*net:{name}}}*"))


def churn(rig: Rig) -> None:
    """The live data is what the same rows take when they are stored afresh."""
    client, done = rig.client(), threading.Event()

    def store(labels: np.ndarray) -> tuple[int, int]:
        metadata = [{"row": label} for label in labels.tolist()]
        client.store("churned", codes(len(labels)), labels=labels, metadata=metadata, replace=True)
        client.recall("churned", codes(1)[0])
        return redis_bytes(rig, "churned"), worker_bytes(rig) - idle

    def recall_another() -> list[float]:
        times = []
        while not done.wait(0.005):
            times.append(milliseconds(client.recall, "other", [1, 0]))
        return times

    client.store("other", [[1, 0]])
    client.recall("other", [1, 0])
    idle = worker_bytes(rig)
    fresh = store(np.arange(CHURNED))
    with ThreadPoolExecutor(1) as threads:
        others = threads.submit(recall_another)
        try:
            held = [store(rng.permutation(CHURNED)[: CHURNED // 20]) for _ in range(CHURN_ROUNDS)]
        finally:
            done.set()
    print(f"\n| MiB, {CHURNED:,} patterns with metadata | Afresh | Most in the churn | Ratio | Target |")
    print("|---|--:|--:|--:|---|")
    for holder, before, most in zip(("Redis", "A worker"), fresh, np.max(held, axis=0), strict=True):
        print(f"| {holder} | {before / MIB:.1f} | {most / MIB:.1f} | {verdict(most / before, 2)} |")
    median, slow, slowest = np.percentile(others.result(), [50, 99, 100])
    print(
        f"\nAnother network's recalls meanwhile, ms: median {median:.1f}, p99 {slow:.0f}, most {slowest:.0f}"
    )


def real_memory(rig: Rig, count: int, width: int) -> str:
    client, patterns = rig.client(), rng.standard_normal((count, width), np.float32)
    client.store("first", patterns[:100], neurons="real")
    client.recall_batch("first", patterns[:100])
    idle = worker_bytes(rig)
    client.store("vectors", patterns, neurons="real")
    assert np.array_equal(client.recall_batch("vectors", patterns[:256]).states, patterns[:256])
    held, peak = worker_bytes(rig) - idle, peak_memory(rig.workers[0].process.pid) - idle
    ratios = f"{held / patterns.nbytes:.2f}× | {verdict(peak / patterns.nbytes, 1.5)}"
    return f"| {count:,} × {width:,} | {patterns.nbytes / MIB:.0f} | {ratios} |"


def main() -> None:
    for part in (changes, churn):
        with Rig() as rig:
            part(rig.single().start())
    print("\n| Real patterns | As float32, MiB | A worker holds | At its peak | Target |")
    print("|---|--:|--:|--:|---|")
    for shape in ((100_000, 384), (20_000, 1536)):
        with Rig() as rig:
            print(real_memory(rig.single().start(), *shape))


if __name__ == "__main__":
    main()
