"""The engine beside its peers, in one process and on one core: `python -m benchmarks.engine`.

Our side is `Memory.recall` with its defaults, so it also works out energies, matches and the three nearest
patterns, which no peer is asked for. Each side gets the probes in the form that it likes best.
Run it with OPENBLAS_CORETYPE unset, so that NumPy uses the kernel made for the CPU; each row names it.
"""

from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

import hopfield_core as core
from hopfield_core.bits import pack

from . import peers
from .peers import Spins
from .timing import Row, best_time, require

SIZES = ((64, 6), (1024, 100), (4096, 400))
DENSE_SIZES = ((256, 20_000), (1024, 100_000), (64, 1_000_000))
NOISE = 0.1


def random_patterns(rng: np.random.Generator, width: int, count: int) -> Spins:
    return 2 * rng.integers(2, size=(count, width), dtype=np.int8) - 1


def noisy_probes(rng: np.random.Generator, patterns: Spins, count: int) -> Spins:
    chosen = patterns[rng.integers(len(patterns), size=count)]
    return np.where(rng.random(chosen.shape, np.float32) < NOISE, -chosen, chosen)


def rows(rng: np.random.Generator) -> Iterator[Row]:
    core.warm_up()
    with threadpool_limits(1):
        for size in SIZES:
            for rule in ("hebb", "generalized_inverse"):
                yield _sync_row(rng, rule, *size)
        for size in SIZES:
            yield from _one_at_a_time_rows(rng, *size)
        for size in DENSE_SIZES:
            yield _dense_row(rng, *size)


def _open(rule: str, patterns: Spins) -> core.Memory:
    stored = core.PatternSet(patterns.shape[1], pack(patterns > 0))
    learnt = core.learn(rule, stored, None, binary=False, thresholds=None, max_bytes=2**30, stop=core.Stop())
    return core.open_memory(learnt.rule, stored, None, binary=False, arrays=learnt.arrays)


def _recall(memory: core.Memory, probes: Spins, update: str) -> tuple[core.Runs, float]:
    bits, options, stop = pack(probes > 0), core.Options(update=update), core.Stop()
    return memory.recall(bits, options, stop), best_time(
        lambda: memory.recall(bits, options, stop), len(bits)
    )


def _sync_row(rng: np.random.Generator, rule: str, width: int, count: int) -> Row:
    patterns = random_patterns(rng, width, count)
    probes = noisy_probes(rng, patterns, 2**22 // width).astype(np.float32)
    runs, ours = _recall(_open(rule, patterns), probes, "sync")
    peer = peers.NumpyPeer(rule, patterns).tune(probes)
    work = f"sync, {rule} ({width}, {count})"
    # float32 holds Hebb's integers exactly, but can misjudge a real field that is nearly zero.
    require((pack(peer.recall(probes) > 0) == runs.states).all(axis=1), 1 if rule == "hebb" else 0.999, work)
    theirs = best_time(lambda: peer.recall(probes), len(probes))
    return Row(work, f"NumPy, {peers.blas_kernel()}", ours, theirs, 3 if width >= 1024 else 1)


def _one_at_a_time_rows(rng: np.random.Generator, width: int, count: int) -> Iterator[Row]:
    patterns = random_patterns(rng, width, count)
    probes = noisy_probes(rng, patterns, 2**22 // width)
    memory = _open("hebb", patterns)
    weights = patterns.T.astype(np.float64) @ patterns - count * np.eye(width)
    few = max(2**16 // width, 8)
    contenders = {
        "hopfieldkit, random": (peers.hopfieldkit_peer(weights, "random"), few),
        "hopfieldkit, sequential": (peers.hopfieldkit_peer(weights, "sequential"), few),
        "hopfieldnetwork": (peers.hopfieldnetwork_peer(weights), few),
        "dwave-samplers": (peers.dwave_peer(weights), 8 * few),  # a batch that dwarfs its set-up
    }
    times = {}
    for name, (peer, sample) in contenders.items():
        states, times[name] = min((peer(probes[:sample]) for _ in range(3)), key=lambda run: run[1])
        # Orders and ties differ, so paths may too; but wherever a peer ends must be a fixed point of ours.
        require(memory.recall(pack(states > 0), core.Options(), core.Stop()).iterations == 1, 1, name)
    fastest = min(times, key=times.__getitem__)
    for update in ("random", "sequential", "strongest"):
        runs, ours = _recall(memory, probes, update)
        work = f"{update}, hebb ({width}, {count})"
        require(runs.outcomes == 1, 1, work)
        yield Row(work, fastest, ours, times[fastest], 80 if width >= 1024 else 8)


def _dense_row(rng: np.random.Generator, width: int, count: int) -> Row:
    patterns = random_patterns(rng, width, count)
    probes = noisy_probes(rng, patterns, 1024)
    runs, ours = _recall(_open("dense", patterns), probes, "strongest")
    peer = peers.FaissPeer(patterns)
    packed = peer.pack(probes)
    distances, indices = peer.search(packed)
    work = f"dense ({width}, {count:,})"
    require(runs.distances[:, 0] == distances, 1, work)
    # Among a million short codes, a few probes lie between two patterns.
    require(runs.indices == indices, 0.99 if width < 256 else 1, work)
    return Row(work, "faiss IndexBinaryFlat", ours, best_time(lambda: peer.search(packed), len(probes)), 3)


if __name__ == "__main__":
    for row in rows(np.random.default_rng()):
        print(row, flush=True)
