"""Submitted jobs."""

from datetime import UTC, datetime

import numpy as np
import pytest

import hopfield
from tests.rig import eventually
from tests.samples import ENDLESS, damaged, restless, signs


def test_a_job_is_found_again_by_its_id(client, name, rng):
    patterns = signs(rng, 5, 128)
    client.store(name, patterns)
    job = client.job(client.submit(name, damaged(rng, np.tile(patterns, (2000, 1)))).id)
    assert np.array_equal(job.result().states, np.tile(patterns, (2000, 1)))
    assert job.status() == hopfield.JobStatus("done", 10_000, 10_000, None)
    assert job.cancel().progress == 1
    assert len(job.result()) == 10_000


def test_a_job_can_be_cancelled_and_outlasts_a_wait(client, name):
    job = client.submit(name, [restless(client, name)] * 50, **ENDLESS)
    with pytest.raises(hopfield.DeadlineExceeded):
        job.result(timeout=0.05)
    eventually(lambda: job.status().state == "running")
    assert job.cancel().state == "cancelled"
    with pytest.raises(hopfield.Conflict, match="was cancelled"):
        job.result()


def test_a_job_keeps_its_version_when_the_network_goes(client, name, rng):
    probe = restless(client, name)
    options = {"update": "random", "max_iterations": 3000}
    wanted = client.recall(name, probe, **options).energy
    job = client.submit(name, [probe] * 16, **options)
    client.delete(name)
    client.store(name, signs(rng, 2, 64))
    assert job.result().energies.tolist() == [wanted] * 16


def test_jobs_are_listed_oldest_first_until_they_are_deleted(client, name):
    probe = restless(client, name)
    finished, endless = (
        client.submit(name, [probe], max_iterations=1),
        client.submit(name, [probe], **ENDLESS),
    )
    finished.result()

    def listed():
        return [job for job in client.list_jobs() if job.network == name]

    first, second = listed()
    assert (first.id, first.state, second.id, second.result_bytes) == (finished.id, "done", endless.id, 0)
    assert first.result_bytes > 256 // 8
    assert first.submitted <= second.submitted <= datetime.now(UTC)
    for job in (finished, endless, finished):
        job.delete()
        with pytest.raises(hopfield.NotFound, match="deleted"):
            job.result()
    assert listed() == []


def test_an_unknown_job_is_not_found(client):
    with pytest.raises(hopfield.NotFound, match="no job"):
        client.job("no}such*job")
