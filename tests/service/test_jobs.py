"""Submitted jobs."""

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
    blocker = client.submit(name, [restless(client, name)] * 50, **ENDLESS)
    patterns = signs(rng, 2, 64)
    client.store(f"{name}-brief", patterns, labels=["old", "older"])
    job = client.submit(f"{name}-brief", patterns)
    client.delete(f"{name}-brief")
    client.store(f"{name}-brief", patterns, labels=["new", "newer"])
    assert job.status().state == "queued"
    blocker.cancel()
    assert job.result().labels.tolist() == ["old", "older"]


def test_an_unknown_job_is_not_found(client):
    with pytest.raises(hopfield.NotFound, match="no job"):
        client.job("no}such*job")
