"""What becomes of a task when its worker dies, stalls, drains or is no longer wanted."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import hopfield
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.queue.consumer import LEASE_MS, Consumer
from hopfield_storage.queue.jobs import Jobs
from hopfield_storage.queue.workers import WorkerRegistry
from hopfield_storage.redis.keys import Lane
from tests.rig import events, eventually, kill, metrics, paused
from tests.samples import ENDLESS, restless

# One run of this on a `restless` network lasts about a second.
SLOW = {"update": "random", "max_iterations": 100_000}


def leases(rig, lane):
    return rig.nodes[0].redis.xpending_range(lane.key, "workers", "-", "+", 10)


def holder(rig, lane):
    """The worker that has a lease in the lane, once there is one."""
    [lease] = eventually(lambda: leases(rig, lane))
    [worker] = [each for each in rig.workers if f"-{each.process.pid}-".encode() in lease["consumer"]]
    return worker


def is_idle(worker):
    """A worker with a run in hand is never without a thread that wants the processor."""
    return psutil.Process(worker.process.pid).cpu_percent(interval=0.3) < 10


def age_leases(rig, lane):
    """Makes the leases as old as a dead worker's become, to spare the test the wait."""
    for lease in leases(rig, lane):
        entry = [lease["message_id"]]
        rig.nodes[0].redis.xclaim(lane.key, "workers", lease["consumer"], 0, entry, LEASE_MS, justid=True)


def test_a_dead_workers_call_and_job_are_finished_by_another(rig):
    client = rig.single().start().client()
    probe = restless(client, "net")
    with ThreadPoolExecutor() as threads:
        call = threads.submit(client.recall, "net", probe, **SLOW)
        job = client.submit("net", [probe], **SLOW)
        assert holder(rig, Lane.BULK) is holder(rig, Lane.JOBS)
        kill(rig.workers[0])
        rig.worker()
        assert np.array_equal(call.result().state, job.result().states[0])
    assert call.result().iterations == SLOW["max_iterations"]
    assert job.status().done == 1
    assert any(each.get("owner") == f"job:{job.id}" for each in events(rig.workers[1]))


def test_a_worker_that_keeps_its_lease_is_never_doubled(rig):
    client = rig.single().start(workers=2).client()
    job = client.submit("net", [restless(client, "net", 2048)], **ENDLESS)
    worker = holder(rig, Lane.JOBS)
    eventually(
        lambda: metrics(rig.servers[0])["hopfield_queue_age_seconds{lane=jobs}"] > 1.3 * LEASE_MS / 1000
    )
    assert holder(rig, Lane.JOBS) is worker
    assert leases(rig, Lane.JOBS)[0]["times_delivered"] == 1

    with paused(worker):
        age_leases(rig, Lane.JOBS)
        eventually(lambda: holder(rig, Lane.JOBS) is not worker)
    eventually(lambda: metrics(rig.servers[0])["hopfield_redeliveries_total"] == 1)
    eventually(lambda: is_idle(worker))
    assert job.cancel().done == 0


def test_only_one_result_is_published(rig):
    client = rig.single().start(workers=0).client()
    client.store("net", [[1, 0]])
    job = client.submit("net", [[1, 0]])
    redis = rig.storage()
    jobs = Jobs(redis, NetworkStore(redis))
    first, second = (Consumer(redis, Lane.JOBS, worker) for worker in "ab")
    [stale] = eventually(lambda: first.take(1))
    age_leases(rig, Lane.JOBS)
    [fresh] = second.reclaim()
    assert first.renew([stale]) == {stale.entry}
    jobs.finish_part(fresh, 1, b"first")
    jobs.finish_part(stale, 1, b"second")
    assert (jobs.result(job.id, 0), job.status().done) == (b"first", 1)


def test_a_job_that_keeps_killing_workers_fails_with_a_reason(rig):
    client = rig.single().start(workers=4).client()
    job = client.submit("net", [restless(client, "net")], **ENDLESS)
    for delivery in (1, 2, 3):
        eventually(
            lambda delivery=delivery: (
                [each["times_delivered"] for each in leases(rig, Lane.JOBS)] == [delivery]
            )
        )
        kill(holder(rig, Lane.JOBS))
        age_leases(rig, Lane.JOBS)
    with pytest.raises(hopfield.LimitExceeded, match="3 workers in a row died"):
        job.result()
    assert job.status().state == "failed"
    assert "died" in job.status().error
    eventually(lambda: rig.keys("*holds") == [])


def test_deadlines_cancellation_and_a_dead_server_stop_the_computing(rig, rng):
    client = rig.single().start(servers=2).client()
    probe = restless(client, "net", 2048)
    registry = WorkerRegistry(rig.storage())

    def assert_idle():
        eventually(lambda: set(registry.stats().depths.values()) == {0})
        eventually(lambda: is_idle(rig.workers[0]))

    with pytest.raises(hopfield.DeadlineExceeded):
        client.recall_batch("net", [probe] * 9, timeout=0.5, **ENDLESS)
    job = client.submit("net", [probe], **ENDLESS)
    holder(rig, Lane.JOBS)
    job.cancel()
    assert_idle()

    with ThreadPoolExecutor() as threads:
        call = threads.submit(client.recall, "net", probe, **ENDLESS)
        holder(rig, Lane.BULK)
        # A single recall does not wait for it.
        client.store("small", [[1, 0]])
        assert client.recall("small", [1, 0]).label == "0"
        kill(rig.servers[0])
        assert isinstance(call.exception(), hopfield.Unavailable)
    assert_idle()


def test_sigterm_drains_the_server_and_the_worker(rig):
    client = rig.single().start().client()
    probe = restless(client, "net")
    with ThreadPoolExecutor() as threads:
        call = threads.submit(client.recall, "net", probe, **SLOW)
        holder(rig, Lane.BULK)
        for child in (*rig.servers, *rig.workers):
            child.process.terminate()
        assert call.result().outcome == "unstable"
    assert [child.process.wait() for child in (*rig.servers, *rig.workers)] == [0, 0]


def test_a_worker_hands_back_what_it_cannot_finish_in_its_drain(rig):
    client = rig.single().start().client()
    job = client.submit("net", [restless(client, "net", 2048)], **ENDLESS)
    first = holder(rig, Lane.JOBS)
    first.process.terminate()
    assert first.process.wait() == 0
    # A worker that had merely left would have used up a delivery, and its lease would still be fresh.
    [lease] = leases(rig, Lane.JOBS)
    assert lease["times_delivered"] == 0
    assert lease["time_since_delivered"] >= LEASE_MS

    second = rig.worker()
    eventually(lambda: holder(rig, Lane.JOBS) is second)
    assert leases(rig, Lane.JOBS)[0]["times_delivered"] == 1
    assert job.status().state == "running"


def test_no_worker_and_a_full_queue_are_said_and_jobs_wait(rig):
    client = rig.single().start("--max-queue", 2, "--result-seconds", 3, workers=0).client()
    client.store("net", [[1, 0]])
    with pytest.raises(hopfield.Unavailable, match="no worker is alive"):
        client.recall("net", [1, 0])
    jobs = [client.submit("net", [[1, 0]]) for _ in range(2)]
    with pytest.raises(hopfield.LimitExceeded, match=r"queue is full.*retry in 1 second") as refusal:
        client.submit("net", [[1, 0]])
    assert refusal.value.retry_after == 1

    kill(rig.servers[0])
    rig.restart(rig.servers[0])
    rig.worker()
    assert [rig.client().job(job.id).result().labels[0] for job in jobs] == ["0", "0"]
    eventually(lambda: rig.keys("*job:*") == [])
    with pytest.raises(hopfield.NotFound, match="expired"):
        jobs[0].status()

    probe = restless(client, "restless", 2048)
    with ThreadPoolExecutor() as threads:
        calls = [threads.submit(client.recall, "restless", probe, timeout=3, **ENDLESS) for _ in range(3)]
    errors = sorted(type(each.exception()).__name__ for each in calls)
    assert errors == ["DeadlineExceeded", "DeadlineExceeded", "LimitExceeded"]
