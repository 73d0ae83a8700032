"""No caller takes the workers, the cores or the memory from the others.

No test here is timed. The heavy work never ends, so the light work could not finish by waiting for it.
"""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from unittest.mock import Mock

import grpc
import numpy as np
import psutil
import pytest

import hopfield
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.v1.hopfield_pb2_grpc import HopfieldServiceStub
from hopfield.wire import limits
from hopfield.wire.packing import pack
from hopfield_core import Stop, Stopped
from hopfield_server import boundary, time_sharing
from hopfield_server.budget import MOST_WAITING, MemoryBudget
from hopfield_server.time_sharing import Slots, TimeSharedStop
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.queue.consumer import Consumer
from hopfield_storage.queue.jobs import Jobs
from hopfield_storage.redis import keys
from hopfield_storage.redis.keys import Lane
from hopfield_storage.v1 import records_pb2 as records
from tests.rig import Rig, eventually, metrics
from tests.samples import ENDLESS, restless, signs

MIB = limits.MIB


@pytest.fixture(scope="module")
def shared():
    """One worker, a server with little memory, and a network whose batches take the bulk lane."""
    with Rig() as rig:
        rig.single().start("--memory-mib", 128)
        rig.stub = HopfieldServiceStub(rig.channel())
        rig.patterns = signs(np.random.default_rng(0), 100, 1024)
        rig.client().store("light", rig.patterns, rule="pseudo_inverse")
        yield rig


def assert_light_calls_are_answered(rig):
    client, labels = rig.client(timeout=60), list(map(str, range(100)))
    assert client.recall("light", rig.patterns[3]).label == "3"
    assert client.recall_batch("light", rig.patterns).labels.tolist() == labels
    assert client.submit("light", rig.patterns[:3]).result().labels.tolist() == labels[:3]
    assert client.store("growing", signs(np.random.default_rng(), 1, 512), rule="hebb").network.version


def depth(rig, lane):
    return rig.nodes[0].redis.xlen(lane.key)


def packed(states):
    return pack(states, "states").write(pb.States())


def resident_mib(rig):
    return psutil.Process(rig.servers[0].process.pid).memory_info().rss / MIB


def test_tasks_that_were_wrongly_taken_for_quick_leave_the_quick_lane_free(shared, name):
    probes = packed([restless(shared.client(), name, 2048)])
    options = pb.RecallOptions(update=pb.UPDATE_RANDOM, max_iterations=10**6)
    version = NetworkStore(shared.storage()).current(name)
    task = records.Task(version=version.raw, recall={"probes": probes, "options": options})
    redis, owner = shared.nodes[0].redis, keys.producer(name)
    redis.set(owner, "")
    for ticket in range(3):
        redis.xadd(Lane.QUICK.key, {"owner": owner, "ticket": ticket, "task": task.SerializeToString()})
    try:
        assert_light_calls_are_answered(shared)
        assert eventually(lambda: depth(shared, Lane.QUICK) == 3)
        eventually(lambda: metrics(shared.servers[0])["hopfield_overruns_total"] >= 3)
    finally:
        redis.delete(owner)
    eventually(lambda: depth(shared, Lane.QUICK) == 0)


def test_a_task_that_overruns_still_gives_its_result(shared, name):
    client = shared.client()
    probe, options = restless(client, name), {"update": "random", "max_iterations": 30_000}
    before = metrics(shared.servers[0])["hopfield_overruns_total"]
    result = client.recall(name, probe, **options)
    eventually(lambda: metrics(shared.servers[0])["hopfield_overruns_total"] > before)
    assert result.iterations == 30_000
    assert result.to_dict() == client.submit(name, [probe], **options).result()[0].to_dict()


def test_endless_batches_and_jobs_let_others_through(shared, name):
    client = shared.client()
    probes = [restless(client, name, 2048)] * 1000
    job = client.submit(name, probes, **ENDLESS)
    options = pb.RecallOptions(update=pb.UPDATE_RANDOM, max_iterations=10**6)
    batch = shared.stub.Recall.future(pb.RecallRequest(name=name, probes=packed(probes), options=options))
    eventually(lambda: depth(shared, Lane.BULK))
    assert_light_calls_are_answered(shared)
    assert (batch.done(), job.status().done) == (False, 0)
    # Of the job's sixteen parts, only two for each worker are queued.
    assert depth(shared, Lane.JOBS) == 2
    batch.cancel()
    job.delete()
    eventually(lambda: depth(shared, Lane.BULK) == depth(shared, Lane.JOBS) == 0)
    assert shared.keys(f"*{job.id}*") == []


def test_large_evaluations_are_sliced_and_let_others_through(shared, name, rng):
    shared.client().store(name, signs(rng, 300, 2048), rule="hebb")
    request = pb.EvaluateRequest(name=name, noise=[0.3] * 101, probes=100_000)
    before = metrics(shared.servers[0])["hopfield_tasks_total"]
    calls = [shared.stub.Evaluate.future(request) for _ in range(3)]
    eventually(lambda: metrics(shared.servers[0])["hopfield_tasks_total"] > before + 10)
    assert_light_calls_are_answered(shared)
    assert depth(shared, Lane.BULK) <= 4
    assert all(call.cancel() for call in calls)


def test_a_large_network_is_loaded_outside_the_quick_lane(shared, name, rng):
    patterns = rng.integers(0, 2, (600, 4096), np.uint8)
    shared.client().store(name, patterns)
    before = metrics(shared.servers[0])["hopfield_overruns_total"]
    assert shared.client().recall(name, patterns[7], max_iterations=1).nearest[0].distance == 0
    eventually(lambda: metrics(shared.servers[0])["hopfield_overruns_total"] > before)


def test_many_learners_wait_for_memory_and_let_a_small_store_through(shared, name, rng):
    before = resident_mib(shared)
    store = pb.StoreRequest(patterns=packed(signs(rng, 4000, 600)), rule=pb.RULE_LOGISTIC)
    calls = []
    for number in range(40):
        store.name = f"{name}-{number}"
        calls.append(shared.stub.Store.future(iter([pb.StoreRequest.FromString(store.SerializeToString())])))
    eventually(lambda: resident_mib(shared) > before + 20 or any(call.done() for call in calls))
    assert_light_calls_are_answered(shared)
    # Each needs 43 MB, so all at once they would take 1.7 GB.
    assert resident_mib(shared) < before + 300
    assert sum(call.cancel() for call in calls) > 20
    assert shared.client(timeout=60).store(name, signs(rng, 2, 600), rule="logistic").unstable == []


@pytest.mark.parametrize("kind", ["given", "factored"])
def test_slow_readers_of_weights_hold_only_a_block_each(shared, name, rng, kind):
    if kind == "given":
        shared.client().set_weights(name, np.eye(3500))
    else:
        shared.client().store(name, signs(rng, 4, 8192), rule="hebb")
    before = resident_mib(shared)
    streams = [shared.stub.GetWeights(pb.GetWeightsRequest(name=name)) for _ in range(4)]
    for stream in streams:
        assert next(stream).thresholds
        assert next(stream).matrix.packed
    # One whole matrix is 94 MiB, or 512 MiB.
    assert resident_mib(shared) < before + 90
    assert_light_calls_are_answered(shared)
    for stream in streams:
        stream.cancel()


@pytest.fixture(scope="module")
def wordy(shared):
    """A network whose labels are a thousand bytes long, in characters of four bytes."""
    labels = [f"{index:04}" + "𝕏" * 249 for index in range(6000)]
    shared.client().store("wordy", signs(np.random.default_rng(1), 6000, 40), labels=labels)
    return "wordy"


def test_long_labels_count_towards_the_limits(shared, wordy, rng):
    probes = signs(rng, 400, 40)
    for states in (packed(probes), pb.States(rows=[pb.Row(values=probe) for probe in probes.tolist()])):
        with pytest.raises(grpc.RpcError, match="bytes of results in one message"):
            shared.stub.Recall(pb.RecallRequest(name=wordy, probes=states, options={"top": 1000}))
    with pytest.raises(hopfield.LimitExceeded, match="bytes of results"):
        shared.client().submit(wordy, signs(rng, 5000, 40), top=1000)


def test_streams_of_long_labels_and_cycles_fit_a_channel_with_default_limits(shared, wordy, name, rng):
    def recalled(network, probes, **options):
        part = pb.RecallRequest(name=network, probes=packed(probes), options=options)
        responses = shared.stub.RecallStream(iter([pb.RecallStreamRequest(part=part)]))
        return hopfield.Batch([columns for response in responses for columns in response.part.columns])

    assert recalled(wordy, signs(rng, 40, 40), top=1000).distances.shape == (40, 1000)
    assert (
        sum(len(each.labels) for each in shared.stub.ReadPatterns(pb.ReadPatternsRequest(name=wordy))) == 6000
    )
    shared.client().set_weights(name, np.kron(np.eye(4), np.roll(np.eye(64), 1, axis=0)))
    assert (recalled(name, signs(rng, 6000, 256), update=pb.UPDATE_SYNC).periods == 64).all()


def test_a_job_fails_once_its_results_pass_the_limit(rig):
    """Cycles cannot be foreseen, so results are also counted as they come."""
    client = rig.single().start().client()
    client.store("net", [[1, 0]])
    rig.workers[0].process.terminate()
    rig.workers[0].process.wait()
    job = client.submit("net", [[1, 0]])
    redis = rig.storage()
    redis.hset(keys.job(job.id), "bytes", limits.RESULT_BYTES.most - 4)
    [part] = eventually(lambda: Consumer(redis, Lane.JOBS, "test").take(1))
    Jobs(redis, NetworkStore(redis)).finish_part(part, 1, b"12345")
    with pytest.raises(hopfield.LimitExceeded, match="4,294,967,297 bytes of results"):
        job.result()


def test_the_budget_grants_in_order_and_lets_small_claims_overtake():
    async def scenario():
        free = []
        budget = MemoryBudget(400 * MIB, free.append)

        async def claims(*sizes, extra=False):
            tasks = [asyncio.create_task(budget.reserve(size * MIB, extra=extra)) for size in sizes]
            await asyncio.sleep(0.01)
            return tasks

        huge, large, medium, second_medium, small = await claims(9000, 150, 40, 40, 10)
        assert [each.done() for each in (huge, large, medium, second_medium, small)] == [1, 0, 1, 0, 1]
        assert free[-1] == (400 - 200 - 40 - 10) * MIB

        # Work that holds memory and needs more goes on, but only one such at a time.
        more, still_more = await claims(150, 150, extra=True)
        assert (more.done(), still_more.done()) == (True, False)
        still_more.cancel()
        for each in (huge, more):
            each.result().release()
        await asyncio.wait_for(asyncio.gather(large, second_medium), 10)

        *waiting, refused = await claims(*[200] * (MOST_WAITING + 1))
        assert not any(each.done() for each in waiting)
        assert refused.exception().retry_after == 1

    asyncio.run(scenario())


def test_slots_go_to_their_waiters_in_order():
    slots = Slots(2)
    places = [slots.join() for _ in range(5)]
    slots.leave(places[2])
    assert [place.is_set() for place in places] == [True, True, False, False, False]
    slots.leave(places[0])
    again = slots.join()
    assert [place.is_set() for place in (*places[3:], again)] == [True, False, False]


def test_a_caller_that_stops_reading_or_sending_is_cut_off(monkeypatch):
    closed = threading.Event()

    class Rpcs:
        async def get_weights(self, *_):
            try:
                while True:
                    yield pb.GetWeightsResponse(matrix={"packed": bytes(MIB)})
            finally:
                closed.set()

        async def store(self, requests, _):
            async for _ in requests:
                pass

        def __getattr__(self, _):
            return None

    def call(port):
        with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
            stub = HopfieldServiceStub(channel)
            stream = stub.GetWeights(pb.GetWeightsRequest())
            assert closed.wait(20)
            with pytest.raises(grpc.RpcError, match="has read nothing"):
                list(stream)
            ended = threading.Event()
            with pytest.raises(grpc.RpcError, match="has sent nothing"):
                stub.Store(pb.StoreRequest() for _ in iter(ended.wait, True))
            ended.set()

    async def serve():
        server = grpc.aio.server(handlers=[boundary.handlers([Rpcs()], Mock(), lambda _: None)])
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        try:
            await asyncio.to_thread(call, port)
        finally:
            await server.stop(0)

    monkeypatch.setattr(boundary, "STALL_SECONDS", 0.3)
    asyncio.run(serve())


def test_a_learner_that_has_had_its_slice_waits_for_a_slot(monkeypatch):
    slots, stop = Slots(1), Stop()
    holder = slots.join()
    TimeSharedStop(stop, slots).check()

    monkeypatch.setattr(time_sharing, "SLICE_SECONDS", 0)
    with ThreadPoolExecutor() as threads:
        first = threads.submit(lambda: TimeSharedStop(stop, slots).check())
        assert not wait([first], 0.2).done
        slots.leave(holder)
        first.result()
        # The first has kept its slot, so only a cancellation ends this one's wait.
        second = threads.submit(lambda: TimeSharedStop(stop, slots).check())
        assert not wait([second], 0.2).done
        stop.set()
        assert isinstance(second.exception(), Stopped)


def test_heavy_learning_waits_for_a_slot_before_its_first_slice():
    slots = Slots(1)
    holder = slots.join()
    with ThreadPoolExecutor() as threads:
        heavy = threads.submit(lambda: TimeSharedStop(Stop(), slots).take_slot())
        assert not wait([heavy], 0.2).done
        slots.leave(holder)
        heavy.result()
