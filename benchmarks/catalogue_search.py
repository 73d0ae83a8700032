"""Searches of large catalogues beside faiss, on one core: `python -m benchmarks.catalogue_search`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import hopfield_core as core
from hopfield_core.bits import Bits, pack, real_rows

from . import peers
from .timing import Row, best_time, require

REAL_SIZES = ((384, 100_000), (1536, 20_000))
CODES = 1_000_000


def rows(rng: np.random.Generator) -> Iterator[Row]:
    core.warm_up()
    with threadpool_limits(1):
        for width in (64, 256):
            yield from _near_match_rows(rng, width)
        for size in REAL_SIZES:
            yield from _real_rows(rng, *size)


def _dense(patterns: core.PatternSet) -> core.Memory:
    return core.open_memory("dense", patterns, None, binary=False, arrays={})


def _near_match_rows(rng: np.random.Generator, width: int) -> Iterator[Row]:
    codes, strangers = np.split(
        rng.integers(2**64, size=(CODES + 256, width // 64), dtype=np.uint64), [CODES]
    )
    probes = codes[rng.integers(CODES, size=1024)] ^ pack(rng.random((1024, width)) < 0.05)
    memory, radius = _dense(core.PatternSet(width, codes)), width // 8

    def recall(batch: Bits, top: int) -> core.Runs:
        return memory.recall(batch, core.Options(max_distance=radius, top=top), core.Stop())

    work, found = f"near match ({width}, {CODES:,})", recall(probes, 1)
    require(found.named == recall(probes, 2).named, 1, work)
    ours, scan = (best_time(partial(recall, probes, top), len(probes)) for top in (1, 2))
    yield Row(work, "our scan", ours, scan, 10)

    times, near = [], found.nearest[:256, 0] >= 0
    # With fewer flips than one, each of its tables would hand back most of the codes.
    for flips in (1, 2):
        index = peers.exact_multi_hash(codes.view(np.uint8), radius, flips)
        search = partial(index.search, probes[:256].view(np.uint8), 1)
        require(search()[0][near, 0] == found.distances[:256][near, 0], 1, work)
        times.append(best_time(search, 256))
    yield Row(work, "faiss MultiHash", ours, min(times), 2)
    missed, scan = (best_time(partial(recall, strangers, top), len(strangers)) for top in (1, 2))
    yield Row(f"no {work}", "our scan", missed, scan, 1)


def real_vectors(
    rng: np.random.Generator, width: int, count: int, probes: int
) -> tuple[peers.Singles, peers.Singles]:
    """Gaussian patterns, and noisy copies of some."""
    patterns = rng.standard_normal((count, width), np.float32)
    noise = rng.standard_normal((probes, width), np.float32)
    return patterns, patterns[rng.integers(count, size=probes)] + noise / 2


def _real_rows(rng: np.random.Generator, width: int, count: int) -> Iterator[Row]:
    patterns, probes = real_vectors(rng, width, count, 512)
    memory, peer = _dense(core.PatternSet(width, real_rows(patterns), real=True)), peers.FlatPeer(patterns)
    for batch, how, target in (probes, "batch", 2), (probes[:1], "one probe", 3):
        work = f"real, {how} ({width}, {count:,})"
        ours = partial(memory.recall, real_rows(batch), core.Options(), core.Stop())
        theirs = partial(peer.tune(batch).nearest, batch)
        # float32 can swap two neighbours that nearly tie.
        require(ours().nearest == theirs(), 0.99, work)
        yield Row(
            work, "faiss IndexFlatL2", best_time(ours, len(batch)), best_time(theirs, len(batch)), target
        )


if __name__ == "__main__":
    for row in rows(np.random.default_rng()):
        print(row, flush=True)
