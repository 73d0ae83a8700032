"""Keeps storing and recalling while workers, servers and Redis are killed or paused at random.

A killed process is started again, as a restart policy would; nothing else is done to help.
"""

import argparse
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

import hopfield
from hopfield_storage.queue.workers import WorkerRegistry
from tests import reference
from tests.rig import Rig, eventually, kill, paused
from tests.samples import damaged, signs

# What a call may end in while something is down.
EXPECTED = (hopfield.Unavailable, hopfield.DeadlineExceeded)


@dataclass
class Exercise:
    """Probes of a network, with the reference's answers."""

    name: str
    options: dict
    probes: np.ndarray
    runs: list

    def check(self, batch, picks):
        assert np.array_equal(batch.states, np.array([run.state for run in self.runs])[picks])
        for column, field in [("energies", "energy"), ("iterations", "iterations"), ("outcomes", "outcome")]:
            assert (
                getattr(batch, column) == np.array([getattr(run, field) for run in self.runs])[picks]
            ).all()


def exercises(client, rng):
    """An overloaded Hebb network, whose runs end in every way, and one whose runs are long."""
    patterns, weights = signs(rng, 20, 100), rng.integers(-5, 6, (64, 64))
    client.store("hebb", patterns, rule="hebb")
    client.set_weights("restless", weights - weights.T)
    hebb, restless = reference.learn("hebb", patterns), reference.given(weights - weights.T)
    noisy = damaged(rng, patterns, 0.3)
    plans = [("hebb", hebb, {"update": update}, noisy) for update in hopfield.Update]
    plans.append(("restless", restless, {"update": "random", "max_iterations": 150}, signs(rng, 5, 64)))
    return [
        Exercise(name, options, probes, [network.recall(probe, **options) for probe in probes])
        for name, network, options, probes in plans
    ]


class Chaos:
    def __init__(self, rig, seed):
        self.rig, self.seed = rig, seed
        self.clients = [rig.client(server, timeout=15) for server in (0, 1)]
        self.exercises = exercises(self.clients[0], np.random.default_rng(seed))
        self.done = threading.Event()
        self.acknowledged = {"dense": {}, "hebb": {}}
        self.jobs = []
        self._counts = Counter()
        self._lock = threading.Lock()

    def count(self, what, amount=1):
        with self._lock:
            self._counts[what] += amount

    def figures(self):
        with self._lock:
            return self._counts.copy()

    def repeat(self, step, number):
        rng = np.random.default_rng([self.seed, number])
        while not self.done.wait(0.02):
            try:
                step(rng, self.clients[rng.integers(2)])
            except hopfield.HopfieldError as error:
                self.typed(error)

    def typed(self, error):
        at_the_cap = "workers in a row" in str(error)
        if not (isinstance(error, EXPECTED) or at_the_cap):
            raise error
        self.count("failed at the delivery cap" if at_the_cap else f"ended in {type(error).__name__}")

    def store(self, rng, client):
        rule, pattern, label = rng.choice(["dense", "hebb"]), signs(rng, 256), str(rng.random())
        client.store(f"growing-{rule}", [pattern], labels=[label], rule=rule)
        self.acknowledged[rule][label] = pattern
        self.count("stores acknowledged")
        other = self.clients[client is self.clients[0]]
        assert other.recall(f"growing-{rule}", pattern, max_iterations=1).nearest[0].label == label

    def pick(self, rng, most):
        exercise = self.exercises[rng.integers(len(self.exercises))]
        return exercise, rng.integers(len(exercise.probes), size=rng.choice([1, 30, most]))

    def recall(self, rng, client):
        exercise, picks = self.pick(rng, 5000)
        exercise.check(client.recall_batch(exercise.name, exercise.probes[picks], **exercise.options), picks)
        self.count("probes checked", len(picks))
        self.count("recalls answered")

    def submit(self, rng, client):
        if len(self.jobs) < 5:
            exercise, picks = self.pick(rng, 5000)
            job = client.submit(exercise.name, exercise.probes[picks], **exercise.options)
            self.jobs.append((job.id, exercise, picks))
            self.count("jobs accepted")
        else:
            self.collect(client)

    def collect(self, client):
        job_id, exercise, picks = self.jobs[0]
        job = client.job(job_id)
        try:
            exercise.check(job.result(), picks)
        except hopfield.LimitExceeded as error:
            self.typed(error)
        else:
            assert job.status().done == len(picks)
            self.count("probes checked", len(picks))
            self.count("jobs finished")
        del self.jobs[0]

    def fault(self, draw):
        rig = self.rig
        kind, children = draw.choice(
            [("worker", rig.workers)] * 2 + [("server", rig.servers), ("Redis", rig.nodes)]
        )
        child = draw.choice(children)
        assert child.running, child.log.read_text()
        if draw.random() < 0.5:
            kill(child)
            time.sleep(draw.uniform(0, 0.5))
            child.start()
            self.count(f"{kind} killed")
        else:
            with paused(child):
                # One pause in ten outlasts leases and socket timeouts.
                time.sleep(6 if draw.random() < 0.1 else draw.uniform(0.05, 1))
            self.count(f"{kind} paused")
        self.count("faults")
        time.sleep(draw.uniform(0.2, 2))

    def verify(self):
        """Once the faults stop, nothing is missing and everything works."""
        registry = WorkerRegistry(self.rig.storage())
        eventually(lambda: registry.stats().workers == 2, 60)
        for client in self.clients:
            eventually(lambda client=client: _answers(client), 60)
        while self.jobs:
            self.collect(self.clients[0])
        for rule, acknowledged in self.acknowledged.items():
            stored = self.clients[1].patterns(f"growing-{rule}")
            by_label = dict(zip(stored.labels, stored.patterns, strict=True))
            assert len(by_label) == len(stored) == stored.network.version
            assert all(np.array_equal(by_label[label], pattern) for label, pattern in acknowledged.items())
        eventually(lambda: not any(registry.stats().depths.values()), 60)
        self.count("tasks redelivered", registry.stats().counters.get("redeliveries", 0))


def _answers(client):
    try:
        return client.recall("hebb", np.ones(100))
    except EXPECTED:
        return None


def run(faults, probes, seed):
    with Rig() as rig, ThreadPoolExecutor(5) as threads:
        chaos = Chaos(rig.single().start(servers=2, workers=2), seed)
        steps = [chaos.store, chaos.store, chaos.recall, chaos.recall, chaos.submit]
        callers = [threads.submit(chaos.repeat, step, number) for number, step in enumerate(steps)]
        draw = random.Random(seed)
        try:
            for _ in range(2 * faults):
                figures = chaos.figures()
                enough = figures["faults"] >= faults and figures["probes checked"] >= probes
                if enough or any(caller.done() for caller in callers):
                    break
                chaos.fault(draw)
        finally:
            chaos.done.set()
        for caller in callers:
            caller.result()
        chaos.verify()
    figures = chaos.figures()
    assert figures["faults"] >= faults
    assert figures["probes checked"] >= probes
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--probes", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    arguments = parser.parse_args()
    print(f"seed {arguments.seed}", flush=True)
    for what, amount in sorted(run(**vars(arguments)).items()):
        print(f"{amount:12,} {what}")
