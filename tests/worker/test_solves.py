"""What a solve does to the service, and what the service's faults do to a solve."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

import hopfield
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.v1.hopfield_pb2_grpc import HopfieldServiceStub
from hopfield_storage.redis.keys import Lane
from tests.rig import Rig, eventually, kill
from tests.service.test_solve import cut, torus

PROBLEM = torus(30, np.random.default_rng(0))


@pytest.fixture(scope="module")
def alone():
    """A service with one worker."""
    with Rig() as rig:
        yield rig.single().start(workers=1)


def tasks_in(rig, lane):
    return rig.storage().xlen(lane.key)


def test_one_worker_and_two_give_the_same_solution(service, alone):
    options = {"runs": 150, "sweeps": 20_000, "seed": 1, "keep": 5}
    one, two = (rig.client().solve(PROBLEM, **options) for rig in (alone, service))
    assert np.array_equal(one.states, two.states)
    assert (one.hits, one.runs, one.temperatures) == (two.hits, two.runs, two.temperatures)


def test_a_deadline_stops_the_work_and_frees_redis(alone):
    with pytest.raises(hopfield.DeadlineExceeded):
        alone.client().solve(PROBLEM, time_limit=3600, timeout=0.5)
    eventually(lambda: not tasks_in(alone, Lane.BULK) and not alone.keys("*chunk*"))


def test_endless_solves_take_turns_with_other_work(alone):
    client = alone.client()
    # There are more of them than a worker has threads for tasks that overrun.
    endless = [client.submit_solve(PROBLEM, runs=1, sweeps=10**9) for _ in range(20)]
    assert client.submit_solve(PROBLEM, runs=1, sweeps=10).result(timeout=60).runs == 1
    assert {job.status().state for job in endless} == {"running"}
    assert all(alone.storage().pttl(key) > 0 for key in alone.keys("*chunk*"))
    for job in endless:
        job.delete()
    eventually(lambda: not tasks_in(alone, Lane.JOBS) and not alone.keys("*chunk*"))


def test_solves_outlive_a_worker(rig):
    rig.single().start(workers=2)
    client, options = rig.client(), {"runs": 128, "sweeps": 60_000, "keep": 3}
    job = client.submit_solve(PROBLEM, **options)
    with ThreadPoolExecutor() as threads:
        counted = threads.submit(client.solve, PROBLEM, **options)
        timed = threads.submit(client.solve, PROBLEM, time_limit=2)
        eventually(lambda: job.status().done and tasks_in(rig, Lane.BULK) >= 2)
        kill(rig.workers[0])
        assert timed.result().value == cut(PROBLEM, timed.result().state)
        assert counted.result().runs == 128
        assert np.array_equal(counted.result().states, job.result().states)


def problem(**fields):
    return pb.SolveRequest(problem=pb.Problem(**{"kind": pb.PROBLEM_KIND_QUBO, "variables": 2} | fields))


def test_terms_as_lists_are_answered_with_rows(stub):
    request = problem(terms=pb.Terms(first=[0, 0], second=[0, 1], weights=[-1, 2]))
    request.options.runs = 1
    solution = stub.Solve(iter([request])).solution
    assert (list(solution.states.rows[0].values), list(solution.values)) == ([1, 0], [-1])


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (pb.SolveRequest(), "nothing to solve"),
        (problem(kind=9), "is no ProblemKind"),
        (problem(variables=0), "no variables"),
        (problem(variables=2**31), "past the limit"),
        (problem(total=2**40), "past the limit"),
        (problem(total=1), "ended after 0 of 1 terms"),
        (problem(offset=math.inf), "offset is inf"),
        (problem(terms=pb.Terms(first=[0], weights=[1])), "three lists of one length"),
        (problem(terms=pb.Terms(packed=bytes(17))), "16 bytes each"),
        (problem(terms=pb.Terms(first=[0, 2], second=[1, 0], weights=[1, 1])), "term 1 has variable 2"),
        (problem(terms=pb.Terms(first=[0], second=[1], weights=[math.nan])), "number 0 of .* is nan"),
    ],
)
def test_the_server_checks_a_problem_itself(stub, request_, message):
    with pytest.raises(grpc.RpcError, match=message):
        stub.Solve(iter([request_]))


def test_a_problem_waits_for_room_in_the_servers_memory(rig):
    rig.single().start("--memory-mib", "64")
    client, finish = rig.client(), threading.Event()

    def stalled_upload():
        yield problem(total=2_000_000)
        finish.wait()

    def is_kept_waiting():
        try:
            client.solve(large, runs=1, sweeps=1, timeout=2)
        except hopfield.DeadlineExceeded:
            return True
        return False

    large = hopfield.Qubo(np.ones((700, 700)))
    with rig.channel() as channel:
        upload = HopfieldServiceStub(channel).Solve.future(stalled_upload())
        try:
            eventually(is_kept_waiting)
            assert client.solve(PROBLEM, runs=1, sweeps=1).runs == 1
        finally:
            finish.set()
        assert "ended after 0" in upload.details()
    assert client.solve(large, runs=1, sweeps=1).value == 0
