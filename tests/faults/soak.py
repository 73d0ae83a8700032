"""Uses every kind of call steadily, and checks that memory stays flat in server, workers and Redis."""

import argparse
import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

import hopfield
from tests.rig import Rig
from tests.samples import ENDLESS, damaged, restless, signs

MIB = 2**20
# Between the third and the last quarter of the run. Receipts of writes pile up for the first five minutes.
ALLOWED_GROWTH = 0.05
ALLOWED_MIB = 1


def singles(client, rng, patterns):
    index = rng.integers(len(patterns))
    assert client.recall("steady", damaged(rng, patterns[index])).label == str(index)


def batches(client, rng, patterns):
    probes = np.tile(damaged(rng, patterns), (100, 1))
    assert (client.recall_batch("steady", probes).matches == "stored").all()
    assert len(client.submit("steady", probes[:2000]).result()) == 2000
    client.energy_batch("steady", probes)
    time.sleep(0.1)


def changes(client, rng, _):
    """Networks come and go under ever new names, and one keeps changing."""
    name, patterns = f"brief-{rng.random()}", signs(rng, 20, 256)
    client.store(name, patterns, rule=rng.choice(["auto", "hebb", "storkey", "dense"]))
    client.recall(name, patterns[0], trace=True)
    client.get_weights(name)
    client.delete(name)
    client.store("changing", patterns, labels=[name] * 20)
    assert client.recall("changing", patterns[0]).label == name
    client.forget("changing", name)
    time.sleep(0.1)


def failures(client, rng, _):
    probe = signs(rng, 256)
    with contextlib.suppress(hopfield.DeadlineExceeded):
        client.recall("restless", probe, timeout=0.05, **ENDLESS)
    client.submit("restless", [probe] * 10, **ENDLESS).cancel()
    with contextlib.suppress(hopfield.NotFound):
        client.recall(f"absent-{rng.random()}", probe)
    time.sleep(0.5)


def memory(rig):
    processes = {"server": rig.servers[0], "worker 1": rig.workers[0], "worker 2": rig.workers[1]}
    resident = {
        name: psutil.Process(child.process.pid).memory_info().rss for name, child in processes.items()
    }
    return resident | {"Redis": rig.nodes[0].redis.info("memory")["used_memory"]}


def run(seconds):
    done = threading.Event()
    with Rig() as rig, ThreadPoolExecutor(5) as threads:
        # Small caches and a short life for results, so that both fill early in the run.
        cache = ["--cache-mib", 32]
        client = rig.single().start("--result-seconds", 10, *cache, workers=2, worker_options=cache).client()
        patterns = signs(np.random.default_rng(0), 100, 1024)
        client.store("steady", patterns)
        restless(client, "restless")

        def repeat(step, seed):
            rng, rounds = np.random.default_rng(seed), 0
            while not done.is_set():
                step(client, rng, patterns)
                rounds += 1
            return step.__name__, rounds

        steps = [singles, singles, batches, changes, failures]
        callers = [threads.submit(repeat, step, seed) for seed, step in enumerate(steps)]
        try:
            samples = [time.sleep(seconds / 400) or memory(rig) for _ in range(400)]
        finally:
            done.set()
        print("rounds:", *(caller.result() for caller in callers))

    print("median MiB in each quarter of the run")
    grown = []
    for name in samples[0]:
        quarters = np.median(np.reshape([sample[name] for sample in samples], (4, -1)), axis=1) / MIB
        print(f"{name:22}", *(f"{each:7.1f}" for each in quarters))
        if quarters[3] > (1 + ALLOWED_GROWTH) * quarters[2] + ALLOWED_MIB:
            grown.append(name)
    assert not grown, f"memory grew in {grown}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    run(parser.parse_args().seconds)
