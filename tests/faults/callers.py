"""The callers of a chaos run. They check every answer, and at the end that nothing acknowledged is lost."""

import threading
import time
from collections import Counter
from dataclasses import dataclass

import numpy as np

import hopfield
from hopfield_storage.queue.workers import WorkerRegistry
from tests import reference
from tests.rig import eventually
from tests.samples import damaged, signs

# What a call may end in while something is down.
EXPECTED = (hopfield.Unavailable, hopfield.DeadlineExceeded)
# Enough networks to lie on every node of a Cluster.
GROWING = {f"growing {number}": ("dense", "hebb")[number % 2] for number in range(6)}
# Each caller rests this long between calls, which leaves the cores to the service.
REST_SECONDS = 0.1
JOBS_UNDER_WAY = 5
# What the callers must get done before the first fault, and again after the last.
PROGRESS = {"Stores acknowledged": 10, "Jobs accepted": 1, "Probes checked": 1}


class Figures:
    """Counts that several threads add to."""

    def __init__(self):
        self.counts = Counter()
        self._lock = threading.Lock()

    def add(self, what, amount=1):
        with self._lock:
            self.counts[what] += amount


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
            expected = np.array([getattr(run, field) for run in self.runs])[picks]
            assert (getattr(batch, column) == expected).all()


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


class Callers:
    def __init__(self, rig, seed, figures):
        self.rig, self.seed, self.figures = rig, seed, figures
        self.clients = [rig.client(server, timeout=15) for server in (0, 1)]
        rng = np.random.default_rng(seed)
        self.exercises = exercises(self.clients[0], rng)
        self.done = threading.Event()
        self.acknowledged = {name: {} for name in GROWING}
        for name in GROWING:
            self._store(rng, self.clients[0], name)
        self.accepted_jobs, self.open_jobs = [], []
        self.last_success = 0.0
        """When the last store that was then recalled began."""
        self.two_masters_until = 0.0
        """When a replaced master last ran without knowing that. It may have answered reads."""

    def repeat(self, step, number):
        rng = np.random.default_rng([self.seed, number])
        while not self.done.wait(REST_SECONDS):
            try:
                step(rng, self.clients[rng.integers(2)])
            except EXPECTED as error:
                self.figures.add(f"Calls that ended in {type(error).__name__}")
            except hopfield.LimitExceeded as error:
                _assert_given_up(error)
                self.figures.add("Calls given up after three deliveries")

    def await_progress(self):
        """Counts work and not time, since a slow machine gets little done between two faults."""
        counts = self.figures.counts
        goals = {what: counts[what] + more for what, more in PROGRESS.items()}
        eventually(lambda: all(counts[what] >= goal for what, goal in goals.items()), 60)

    def _store(self, rng, client, name):
        pattern, label = signs(rng, 256), str(rng.random())
        client.store(name, [pattern], labels=[label], rule=GROWING[name])
        self.acknowledged[name][label] = pattern
        self.figures.add("Stores acknowledged")
        return pattern, label

    def store(self, rng, client):
        """Stores through one server, and recalls through the other."""
        began, name = time.monotonic(), str(rng.choice(list(GROWING)))
        pattern, label = self._store(rng, client, name)
        other = self.clients[client is self.clients[0]]
        if other.recall(name, pattern, max_iterations=1).nearest[0].label == label:
            self.last_success = max(self.last_success, began)
        else:
            self._stale_read(began)

    def _stale_read(self, began):
        assert began < self.two_masters_until, "a read missed an acknowledged write"
        self.figures.add("Reads that a replaced master answered")

    def _pick(self, rng):
        exercise = self.exercises[rng.integers(len(self.exercises))]
        return exercise, rng.integers(len(exercise.probes), size=rng.choice([1, 30, 2000]))

    def recall(self, rng, client):
        exercise, picks = self._pick(rng)
        exercise.check(client.recall_batch(exercise.name, exercise.probes[picks], **exercise.options), picks)
        self.figures.add("Probes checked", len(picks))

    def submit(self, rng, client):
        if len(self.open_jobs) == JOBS_UNDER_WAY:
            self._collect(client)
        else:
            exercise, picks = self._pick(rng)
            job = client.submit(exercise.name, exercise.probes[picks], **exercise.options)
            self.accepted_jobs.append((job.id, len(picks)))
            self.open_jobs.append((job.id, exercise, picks))
            self.figures.add("Jobs accepted")

    def _collect(self, client):
        job_id, exercise, picks = self.open_jobs[0]
        began = time.monotonic()
        try:
            exercise.check(client.job(job_id).result(), picks)
            self.figures.add("Probes checked", len(picks))
        except hopfield.NotFound:
            self._stale_read(began)
            return
        except hopfield.LimitExceeded as error:
            _assert_given_up(error)
        del self.open_jobs[0]

    def verify(self):
        """Once the faults have stopped, everything works and nothing is missing."""
        workers = WorkerRegistry(self.rig.storage())
        eventually(lambda: workers.stats().workers == 2, 60)
        for client in self.clients:
            eventually(lambda client=client: _answers(client), 60)
        while self.open_jobs:
            self._collect(self.clients[0])
        eventually(lambda: not any(workers.stats().depths.values()), 60)
        self.figures.add("Tasks redelivered", workers.stats().counters.get("redeliveries", 0))

        for job_id, total in self.accepted_jobs:
            status = self.clients[1].job(job_id).status()
            if status.state == "failed":
                _assert_given_up(status.error)
                self.figures.add("Jobs given up after three deliveries")
            else:
                assert (status.state, status.done) == ("done", total)
                self.figures.add("Jobs finished")
        for name, acknowledged in self.acknowledged.items():
            stored = self.clients[1].patterns(name)
            by_label = dict(zip(stored.labels, stored.patterns, strict=True))
            # No store took effect twice.
            assert len(by_label) == len(stored) == stored.network.version
            kept = sum(np.array_equal(by_label.get(label), each) for label, each in acknowledged.items())
            assert kept == len(acknowledged), f"{len(acknowledged) - kept} acknowledged stores are lost"
            self.figures.add("Stores found afterwards", kept)


def _assert_given_up(error):
    assert "workers in a row" in str(error), error


def _answers(client):
    try:
        return client.recall("hebb", np.ones(100))
    except EXPECTED:
        return None
