"""The service as a caller with only the proto file meets it."""

import threading

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

import hopfield
from hopfield.v1 import hopfield_pb2 as pb
from tests.rig import events, eventually, metrics
from tests.samples import signs


def rows(*lists):
    return pb.States(rows=[pb.Row(values=values) for values in lists])


def test_number_lists_go_in_and_come_out(stub, name):
    stub.Store(iter([pb.StoreRequest(name=name, patterns=rows([1, 0]), labels=["a"], rule=pb.RULE_HEBB)]))
    options = pb.RecallOptions(update=pb.UPDATE_SYNC, trace=True)
    response = stub.Recall(pb.RecallRequest(name=name, probes=rows([1, 0], [1, 1]), options=options))
    settled, swinging = response.results
    assert not response.columns
    assert (settled.state, settled.label, settled.outcome) == ([1, 0], "a", pb.OUTCOME_STABLE)
    assert (swinging.period, swinging.HasField("label"), swinging.nearest[0].distance) == (2, False, 1)
    assert [row.values for row in swinging.trace_states] == [[1, 1], [0, 0], [1, 1]]

    assert stub.Energy(pb.EnergyRequest(name=name, states=rows([1, -1], [1, 1]))).energies == [-1, 1]
    [stored] = stub.ReadPatterns(pb.ReadPatternsRequest(name=name, plain=True))
    assert stored.patterns.rows[0].values == [1, 0]
    _, weights = stub.GetWeights(pb.GetWeightsRequest(name=name, plain=True))
    assert weights.matrix.values == [0, -1, -1, 0]
    stub.SetWeights(iter([pb.SetWeightsRequest(name=f"{name}-copy", matrix=weights.matrix)]))
    assert stub.Energy(pb.EnergyRequest(name=f"{name}-copy", states=rows([1, 0]))).energies == [-1]


def test_number_lists_carry_the_verdict_the_shift_and_the_cycle(service, stub, name):
    picture = np.zeros((6, 6), int)
    picture[1:4, 1] = picture[1, 1:4] = 1
    service.client().store(name, [picture], labels=["corner"])
    probes = rows(np.roll(picture, 1, axis=1).ravel().tolist())
    request = pb.RecallRequest(name=name, probes=probes, options={"max_shift": 1, "max_distance": 0})
    [result] = stub.Recall(request).results
    assert (result.label, result.familiarity, result.shift) == ("corner", pb.FAMILIARITY_FAMILIAR, [0, -1])

    service.client().set_weights(f"{name}-ring", [[0, 1], [1, 0]])
    request = pb.RecallRequest(name=f"{name}-ring", probes=rows([1, 0]), options={"update": pb.UPDATE_SYNC})
    [result] = stub.Recall(request).results
    assert sorted(list(row.values) for row in result.cycle) == [[0, 1], [1, 0]]
    assert (result.match, result.familiarity) == (pb.MATCH_UNSPECIFIED, pb.FAMILIARITY_UNSPECIFIED)


def test_spare_bits_are_ignored(stub, name):
    def packed(byte):
        return pb.States(count=1, shape=[3], packed=bytes([byte]))

    for byte in (0b00000101, 0b11111101):
        assert (
            stub.Store(iter([pb.StoreRequest(name=name, patterns=packed(byte))])).network.pattern_count == 1
        )
    [columns] = stub.Recall(pb.RecallRequest(name=name, probes=packed(0b10101101))).columns
    assert (columns.states.packed, columns.distances) == (b"\x05", bytes(4))


def test_streams_fit_a_channel_with_default_limits(service, stub, name, rng):
    service.client().store(name, signs(rng, 6000, 8000))
    assert sum(part.patterns.count for part in stub.ReadPatterns(pb.ReadPatternsRequest(name=name))) == 6000


def test_a_repeated_request_takes_effect_once(service, stub, name):
    client = service.client()
    client.store(name, [[1, 1, 0]], labels=["kept"])
    add = pb.StoreRequest(name=name, patterns=rows([1, 0, 1]), labels=["added"], request_id="add")
    forget = pb.ForgetRequest(name=name, labels=["added"], request_id="forget")
    delete = pb.DeleteNetworkRequest(name=name, request_id="delete")
    for _ in range(2):
        stub.Store(iter([add]))
    for _ in range(2):
        assert stub.Forget(forget).network.version == 3
    stub.Store(iter([add]))
    assert client.patterns(name).labels == ["kept"]

    submit = pb.SubmitJobRequest(part=pb.RecallRequest(name=name, probes=rows([1, 1, 0])), request_id=name)
    assert stub.SubmitJob(iter([submit])).job.id == stub.SubmitJob(iter([submit])).job.id

    stub.DeleteNetwork(delete)
    client.store(name, [[1, 0]])
    stub.DeleteNetwork(delete)
    assert client.describe(name).shape == (2,)


def test_a_store_that_is_cut_short_stores_nothing(service, stub, name):
    first = pb.StoreRequest(name=name, patterns=rows([1, 0]), total=2)
    with pytest.raises(grpc.RpcError, match="ended after 1 of 2"):
        stub.Store(iter([first]))

    sent, cancelled = threading.Event(), threading.Event()

    def stalling():
        yield first
        sent.set()
        cancelled.wait()

    call = stub.Store.future(stalling())
    sent.wait()
    call.cancel()
    cancelled.set()
    with pytest.raises(hopfield.NotFound):
        service.client().describe(name)
    assert service.keys(f"*{name}*") == []


def test_networks_are_listed_in_pages(service, stub, name):
    for suffix in "abc":
        service.client().store(name + suffix, [[1]])
    first = stub.ListNetworks(pb.ListNetworksRequest(page_size=2, page_token=name))
    second = stub.ListNetworks(pb.ListNetworksRequest(page_size=1, page_token=first.next_page_token))
    assert [each.name for each in [*first.networks, *second.networks]] == [name + suffix for suffix in "abc"]


def test_health_and_reflection_are_served(service):
    channel = service.channel()
    status = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status
    assert status == health_pb2.HealthCheckResponse.SERVING
    database = ProtoReflectionDescriptorDatabase(channel)
    assert "hopfield.v1.HopfieldService" in database.get_services()
    assert database.FindFileContainingSymbol("hopfield.v1.HopfieldService").package == "hopfield.v1"


def test_metrics_and_logs_tell_what_happened(rig):
    client = rig.single().start().client()
    client.store("line\nbreak", [[1, 0]], rule="hebb")
    client.recall_batch("line\nbreak", [[1, 0], [1, 0], [1, 1]], update="sync")
    job = client.submit("line\nbreak", [[1, 0]])
    job.result()
    with pytest.raises(hopfield.NotFound):
        client.recall("absent", [1])

    eventually(lambda: metrics(rig.servers[0])["hopfield_outcomes_total{outcome=stable}"] == 3)
    wanted = {
        "hopfield_calls_total{code=OK}{method=Recall}": 1,
        "hopfield_calls_total{code=NOT_FOUND}{method=Recall}": 1,
        "hopfield_call_seconds_count{method=Store}": 1,
        "hopfield_outcomes_total{outcome=oscillating}": 1,
        "hopfield_live_workers": 1,
        "hopfield_cache_misses_total": 1,
        "hopfield_cache_hits_total": 1,
        "hopfield_queue_depth{lane=quick}": 0,
        "hopfield_redeliveries_total": 0,
    }
    assert wanted.items() <= metrics(rig.servers[0]).items()
    logged = {each["event"]: each for each in events(rig.servers[0])}
    assert logged["network changed"]["network"] == "line\nbreak"
    assert logged["job submitted"]["job_id"] == job.id
    assert logged["call refused"]["request_id"]


def test_real_values_and_metadata_travel_as_number_lists(stub, name):
    patterns = pb.States(rows=[pb.Row(real_values=[0.5, 2]), pb.Row(values=[7, -3])])
    request = pb.StoreRequest(
        name=name,
        patterns=patterns,
        outputs=rows([1], [0]),
        neurons=pb.NEURONS_REAL,
        metadata=['{"a":1}', ""],
    )
    stub.Store(iter([request]))
    probes = pb.States(rows=[pb.Row(real_values=[0.25, float("nan")]), pb.Row(values=[7, -3])])
    first, second = stub.Recall(pb.RecallRequest(name=name, probes=probes, options={"trace": True})).results
    assert (first.real_state, first.real_output, first.metadata) == ([0.25, 2], [1], '{"a":1}')
    assert (first.nearest[0].real_distance, first.trace_states[0].real_values) == (0.25, [0.25, 0])
    assert (second.label, second.HasField("metadata"), second.HasField("above_noise")) == ("1", False, False)
    [stored] = stub.ReadPatterns(pb.ReadPatternsRequest(name=name, plain=True, start=1))
    assert stored.patterns.rows == [pb.Row(real_values=[7, -3])]


def floats(*values):
    packed = np.array(values, "<f4").tobytes()
    return pb.States(count=1, shape=[len(values)], packed=packed, spelling=pb.SPELLING_REAL)


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ({}, {"patterns": floats(1, np.nan)}, r"patterns\[1, 1\] is nan"),
        ({}, {"patterns": floats(np.inf, 1)}, r"patterns\[1, 0\] is inf"),
        ({}, {"metadata": ["{}"]}, "only later messages"),
        ({"counts": [1]}, {"counts": [0]}, "count of 0"),
        *(
            ({"metadata": [""]}, {"metadata": [text]}, r"metadata\[1\]")
            for text in ("{", "[]", '{"a": NaN}', '{"a": 1e999}', '{"a": "\\ud800"}', "[" * 9000)
        ),
    ],
)
def test_the_server_checks_values_and_metadata_itself(stub, name, first, second, cause):
    header = {"name": name, "neurons": pb.NEURONS_REAL, "total": 2}
    messages = [{"patterns": floats(1, 2)} | each for each in (header | first, second)]
    with pytest.raises(grpc.RpcError, match=cause):
        stub.Store(pb.StoreRequest(**message) for message in messages)


def test_the_server_refuses_an_infinite_probe(service, stub, name):
    service.client().store(name, [[1, 2]], neurons="real")
    with pytest.raises(grpc.RpcError, match=r"probes\[0, 1\] is inf"):
        stub.Recall(pb.RecallRequest(name=name, probes=floats(np.nan, np.inf)))
