"""No failover loses an acknowledged write, and the service recovers from each by itself."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import hopfield
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.v1.hopfield_pb2_grpc import HopfieldServiceStub
from hopfield_core import Stop
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.networks.versions import Draft
from hopfield_storage.redis import keys
from hopfield_storage.redis.keys import Lane
from hopfield_storage.redis.replication import Replication
from tests.conftest import recovered
from tests.rig import UNSYNCED, caught_up, eventually, is_master, kill, paused, serving
from tests.samples import signs


def stores(client, name):
    with contextlib.suppress(hopfield.Unavailable):
        return client.store(name, [[1, 0]])


def change(networks, request_id):
    def edit(base):
        draft = Draft.after(base)
        draft.record.network.name = "net"
        return draft

    return networks.change("net", request_id, edit, Stop()).record


def test_nothing_is_acknowledged_before_the_replica_has_it(rig):
    client = rig.one_address().start(workers=0).client()
    stub = HopfieldServiceStub(rig.channel())
    for name in ("same", "doomed", "submitted"):
        client.store(name, [[1, 0]])
    job = client.submit("submitted", [[1, 0]])
    states = pb.States(shape=[2], rows=[pb.Row(values=[1, 0])])
    recall = pb.RecallRequest(name="submitted", probes=states)
    calls = [
        lambda: stub.Store(iter([pb.StoreRequest(name="new", patterns=states, request_id="a")])),
        lambda: stub.Store(iter([pb.StoreRequest(name="same", patterns=states, request_id="b")])),
        lambda: stub.DeleteNetwork(pb.DeleteNetworkRequest(name="doomed", request_id="c")),
        lambda: stub.SubmitJob(iter([pb.SubmitJobRequest(part=recall, request_id="d")])),
        lambda: stub.CancelJob(pb.CancelJobRequest(id=job.id)),
    ]
    # This job exists already. A repeat cannot know that the first attempt was confirmed.
    calls += [lambda: stub.SubmitJob(iter([pb.SubmitJobRequest(part=recall, request_id="e")]))]
    calls[-1]()

    with paused(rig.nodes[1]), ThreadPoolExecutor(len(calls)) as threads:
        # The second round finds the receipts of the first.
        for _ in range(2):
            for error in [each.exception() for each in [threads.submit(call) for call in calls]]:
                assert error.code() == grpc.StatusCode.UNAVAILABLE
                assert "reached 0 of the 1 replicas" in error.details()
    for call in calls:
        call()
    assert NetworkStore(rig.nodes[1].redis).current("new").network.version == 1
    assert rig.nodes[1].redis.xlen(Lane.JOBS.key) == 2


def test_a_master_that_has_lost_its_replica_refuses_changes_and_still_recalls(rig):
    client = rig.one_address().start().client()
    master, replica = rig.nodes
    client.store("net", [[1, 0]])
    kill(replica)
    eventually(lambda: not serving(rig))
    for call in (client.store, client.submit):
        with pytest.raises(hopfield.Unavailable, match=r"0 of the 1 replicas.*--min-replicas 0"):
            call("net", [[0, 1]])
    assert client.describe("net").version == 1
    assert client.recall("net", [1, 0]).label == "0"
    eventually(lambda: serving(rig, "recalls"))

    # Neither a restart of Redis nor a new server forgets that there was a replica.
    kill(master)
    master.start()
    with pytest.raises(hopfield.Unavailable, match="0 of the 1 replicas"):
        change(NetworkStore(rig.storage()), "a")
    rig.wait_for(rig.server("--min-replicas", 0))
    rig.client(1).store("alone", [[1, 0]])

    replica.start()
    eventually(lambda: serving(rig))
    assert client.store("net", [[0, 1]]).network.version == 2


@pytest.mark.parametrize("append_only", ["yes", "no"])
def test_a_promoted_master_goes_on_alone_only_if_it_keeps_a_file(rig, append_only):
    rig.one_address("--appendonly", append_only)
    change(NetworkStore(rig.storage()), "a")
    kill(rig.nodes[0])
    rig.promote(rig.nodes[1])
    redis = rig.storage()
    if append_only == "no":
        with pytest.raises(hopfield.Unavailable, match="0 of the 1 replicas"):
            change(NetworkStore(redis), "b")
    networks = NetworkStore(redis, Replication(redis, allow_volatile=append_only == "no"))
    assert change(networks, "b").network.version == 2

    successor = rig.replica(rig.nodes[1])
    change(networks, "c")
    kill(successor)
    with pytest.raises(hopfield.Unavailable, match="replicas"):
        change(networks, "d")


def test_min_replicas_can_ask_for_more(rig):
    redis = rig.one_address().storage()
    networks = NetworkStore(redis, Replication(redis, 2))
    with pytest.raises(hopfield.Unavailable, match="1 of the 2 replicas"):
        change(networks, "a")
    rig.replica(rig.nodes[0])
    assert change(networks, "a").network.version == 1


def test_a_write_is_not_confirmed_by_a_master_that_never_got_it(rig):
    master, replica = rig.one_address().nodes
    Replication(rig.storage()).require("any")
    eventually(lambda: caught_up(master, replica))
    rig.promote(replica)
    master.redis.set("receipt", "", ex=60)
    with pytest.raises(hopfield.Unavailable, match="failing over"):
        Replication(rig.storage()).confirm("receipt")


def test_a_read_through_a_server_that_is_late_to_notice_a_failover_misses_nothing(rig):
    client = rig.one_address().start(workers=0).client()
    client.store("net", [[1, 0]])
    rig.promote(rig.nodes[1])
    # This writer has never met the former master, to which the server is still connected.
    version = change(NetworkStore(rig.storage()), "a").network.version
    assert client.describe("net").version == version == 2


def test_the_service_follows_failovers_behind_one_address(rig, rng):
    client = rig.one_address().start().client()
    first, second = rig.nodes
    patterns = signs(rng, 3, 64)
    client.store("net", patterns[:1])

    def assert_recovers(step, master):
        eventually(lambda: stores(client, f"after {step}"))
        client.store("net", patterns[[step]])
        assert recovered(client, "net", patterns[step]).label == str(step)
        assert list(client.submit("net", patterns[: step + 1]).result().labels) == list("012"[: step + 1])
        assert NetworkStore(master.redis).current("net").network.version == step + 1
        eventually(lambda: serving(rig))

    # The former master becomes a replica, and keeps its connections. Until the address moves, it is all
    # that the service can reach.
    second.redis.replicaof("NO", "ONE")
    first.redis.replicaof("127.0.0.1", second.port)
    eventually(lambda: not serving(rig) and not serving(rig, "recalls"))
    assert serving(rig, "liveness")
    rig.proxy.upstream = second.port
    assert_recovers(1, second)

    # This time the former master is never told, and would go on taking writes.
    eventually(lambda: caught_up(second, first))
    rig.promote(first)
    assert_recovers(2, first)


def test_a_master_that_thaws_after_a_sentinel_failover_gets_no_writes(rig, rng):
    client = rig.sentinel().start().client()
    patterns = signs(rng, 30, 64)
    master, replica = rig.nodes
    with ThreadPoolExecutor(4) as threads:
        # Leaves several idle connections to the master.
        list(threads.map(lambda _: client.list_networks(), range(50)))
    with paused(master):
        eventually(lambda: is_master(replica))
        eventually(lambda: stores(client, "first"))
    for index, pattern in enumerate(patterns):
        client.store("net", [pattern])
        assert recovered(client, "net", pattern).label == str(index)
    assert NetworkStore(replica.redis).current("net").network.pattern_count == 30


def test_a_cluster_loses_nothing_when_the_queues_master_dies(rig):
    client = rig.cluster("--cluster-node-timeout", "2000", *UNSYNCED, replicas=True).start(workers=0).client()
    names = [f"net {number}" for number in range(12)]
    for name in names:
        client.store(name, [[1, 0]], labels=[name])
    jobs = [client.submit(name, [[1, 0]]) for name in names]
    port = rig.storage().get_node_from_key(keys.WORKERS).port
    [master] = [node for node in rig.nodes if node.port == port]
    replica = rig.replica_of(master)
    on_master = [keys.name_of(key) for key in master.redis.keys(keys.ALL_HEADS)]
    elsewhere = sorted(set(names) - set(on_master))

    with paused(replica):
        with pytest.raises(grpc.RpcError, match="reached 0 of the 1 replicas"):
            HopfieldServiceStub(rig.channel()).Retrain(
                pb.RetrainRequest(name=on_master[0], rule=pb.RULE_HEBB)
            )
        client.store(elsewhere[0], [[0, 1]])
    eventually(rig.cluster_is_whole)
    rig.wait_for(rig.worker())
    kill(master)
    eventually(lambda: is_master(replica))
    eventually(lambda: serving(rig) and stores(client, on_master[0]))
    assert [network.name for network in client.list_networks()] == sorted(names)
    assert [recovered(client, name, [1, 0]).label for name in names] == names
    assert [job.result().labels[0] for job in jobs] == names
