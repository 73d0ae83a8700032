"""Mixed releases: what is unknown in a reply is tolerated, and what is unknown in a request is refused."""

import pickle

import grpc
import pytest

import hopfield
from hopfield.v1 import hopfield_pb2 as pb
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.queue.jobs import Jobs
from hopfield_storage.redis import keys
from hopfield_storage.v1 import records_pb2 as records
from tests.rig import eventually

# Field 99, with the value 1.
NEW_FIELD = b"\x98\x06\x01"
PROBE = pb.States(count=1, shape=[2], packed=b"\x01")


def test_a_rule_that_the_client_does_not_know_breaks_no_listing(service, name):
    client, redis = service.client(), service.nodes[0].redis
    client.store(name, [[1, 0]])
    record = records.Version.FromString(redis.get(keys.head(name)))
    record.network.MergeFrom(pb.Network(rule=77, rule_in_force=77, neurons=9))
    redis.set(keys.head(name), record.SerializeToString())

    [network] = [each for each in client.list_networks() if each.name == name]
    assert (network.rule, network.neurons) == ("unknown_77", "unknown_9")
    assert pickle.loads(pickle.dumps(network)) == network
    with pytest.raises(hopfield.Conflict, match="rule that this release does not know"):
        client.recall(name, [1, 0])
    with pytest.raises(hopfield.InvalidArgument, match="not a choice"):
        client.retrain(name, network.rule)
    client.delete(name)


def test_results_with_new_enum_values_are_read(service, stub, name):
    service.client().store(name, [[1, 0]])
    [columns] = stub.Recall(pb.RecallRequest(name=name, probes=PROBE)).columns
    columns.outcomes = columns.matches = columns.familiarities = b"\x09"
    batch = hopfield.Batch([columns])
    assert {batch[0].outcome, batch[0].match, *batch.familiarities, *batch.to_dict()["outcome"]} == {
        "unknown_9"
    }
    assert "1 unknown_9" in repr(batch)
    assert hopfield.JobStatus.read(pb.Job(state=8)).state == "unknown_8"


def test_the_server_refuses_an_option_that_it_does_not_know(service, stub, name):
    service.client().store(name, [[1, 0]])
    recall = pb.RecallRequest(name=name, probes=PROBE, options=pb.RecallOptions.FromString(NEW_FIELD))
    store = pb.StoreRequest(name=name, patterns=PROBE)
    store.MergeFromString(NEW_FIELD)
    calls = [
        (lambda: stub.Recall(recall), "RecallOptions"),
        (lambda: stub.SubmitJob(iter([pb.SubmitJobRequest(part=recall)])), "RecallOptions"),
        (lambda: stub.Store(iter([store])), "StoreRequest"),
    ]
    for call, message in calls:
        with pytest.raises(grpc.RpcError, match=f"field 99 of {message} is an option that this server"):
            call()


def queued(service, name, task):
    """Makes a job of one task, as a newer server would."""
    redis = service.storage()
    jobs = Jobs(redis, NetworkStore(redis))
    version = NetworkStore(redis).current(name)
    task.version = version.raw
    jobs.stage(f"upload-{name}", 0, task.SerializeToString())
    jobs.start(f"upload-{name}", name, version, parts=1, total=1, keep=60, max_depth=1000)
    return jobs


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        (
            records.Task(recall={"probes": PROBE, "options": pb.RecallOptions.FromString(NEW_FIELD)}),
            "field 99",
        ),
        (records.Task(recall={"probes": PROBE, "options": {"update": 9}}), "update 9"),
        (records.Task.FromString(NEW_FIELD), "field 99 of Task"),
    ],
)
def test_a_worker_refuses_an_option_that_it_does_not_know(service, name, task, cause):
    service.client().store(name, [[1, 0]])
    queued(service, name, task)
    with pytest.raises(hopfield.InvalidArgument, match=f"{cause}.*this worker does not know"):
        service.client().job(name).result()


def test_a_job_may_hold_any_kind_of_task(service, name):
    client = service.client()
    client.store(name, [[1, 0]])
    jobs = queued(service, name, records.Task(energy={"states": PROBE}))
    eventually(lambda: client.job(name).status().progress == 1)
    assert pb.EnergyResponse.FromString(jobs.result(name, 0)).energies == [client.energy(name, [1, 0])]
