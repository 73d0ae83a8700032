"""Raw callers whose requests are malformed or past the limits."""

import random
import resource
from collections import Counter

import grpc
import numpy as np
import psutil
import pytest
from google.protobuf.descriptor import FieldDescriptor

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.service import METHODS
from tests.rig import Rig, events
from tests.samples import signs

REFUSALS = {"INVALID_ARGUMENT", "NOT_FOUND", "FAILED_PRECONDITION", "RESOURCE_EXHAUSTED"}
NETWORKS = ["auto", "hebb", "dense", "pairs", "given"]
WIDTH = 20
UNKNOWN_RULE = max(pb.Rule.values()) + 1


@pytest.fixture(scope="module")
def target():
    """A service with one network of each kind, whose server can allocate only 300 MB more."""
    with Rig() as rig:
        client = rig.single().start().client()
        patterns = signs(np.random.default_rng(0), 2, WIDTH)
        for rule in ("auto", "hebb", "dense"):
            client.store(rule, patterns, rule=rule)
        client.store("pairs", patterns, outputs=-patterns, rule="hebb")
        client.set_weights("given", np.eye(WIDTH))
        client.store("wide", signs(np.random.default_rng(0), 2, 2**20), rule="hebb")
        server = psutil.Process(rig.servers[0].process.pid)
        cap = server.memory_info().data + 300 * 2**20
        server.rlimit(resource.RLIMIT_DATA, (cap, cap))
        rig.raw = rig.channel()
        yield rig


def send(rig, rpc, *messages):
    """The status of a call, with any messages or bytes."""
    path = f"/{METHODS[rpc].containing_service.full_name}/{rpc}"
    data = [each if isinstance(each, bytes) else each.SerializeToString() for each in messages]
    try:
        list(rig.raw.stream_stream(path)(iter(data), timeout=20))
    except grpc.RpcError as error:
        return error.code().name, error.details()
    return "OK", ""


def states(count=2, shape=(WIDTH,), size=None):
    return pb.States(count=count, shape=shape, packed=b"\x15" * (3 * count if size is None else size))


def broken_states(draw):
    """States that can be right for no network."""
    count = draw.randint(1, 9)
    values = [1] * WIDTH
    values[draw.randrange(WIDTH)] = draw.choice([2, -2, 255, 2**31 - 1])
    return draw.choice(
        [
            lambda: states(count, size=3 * count + draw.choice([-3, -1, 1, 3, 1000])),
            lambda: states(draw.choice([10**6, 2**31, 2**32 - 1]), size=6),
            lambda: states(count, [draw.choice([0, 1, 16, 25, 2**31, 2**32 - 1])]),
            lambda: states(count, [draw.choice([2**16, 2**32 - 1])] * draw.randint(2, 40)),
            lambda: states(count, []),
            lambda: pb.States(count=1, shape=[WIDTH], packed=bytes(3), spelling=draw.randint(5, 99)),
            lambda: pb.States(rows=[pb.Row(values=values)]),
            lambda: pb.States(rows=[pb.Row(values=[1] * WIDTH), pb.Row(values=[1] * draw.randrange(WIDTH))]),
            lambda: pb.States(rows=[pb.Row(values=[0, -1] * (WIDTH // 2))]),
            lambda: pb.States(rows=[pb.Row(values=[1] * WIDTH)], packed=bytes(3)),
            lambda: pb.States(rows=[pb.Row()]),
            lambda: pb.States(count=2, shape=[WIDTH], packed=bytes(6), names=["a"] * (WIDTH - 1)),
        ]
    )()


def broken_vector(draw):
    bad = draw.choice([float("nan"), float("inf"), -1e300])
    return draw.choice([[0.0] * draw.choice([1, WIDTH - 1, WIDTH + 1]), [0.0] * (WIDTH - 1) + [bad]])


def broken_recall(draw, name):
    bad_number = draw.choice([float("nan"), float("inf"), -1.0])
    options = draw.choice(
        [
            {"update": draw.randint(5, 99)},
            {"max_iterations": draw.choice([0, 10**6 + 1, 2**32 - 1])},
            {"top": draw.randint(1001, 2**32 - 1)},
            {"max_shift": draw.choice([1, 17, 2**32 - 1])},
            {"max_distance": 2**32 - 1},
            {"gain": bad_number},
            {"tolerance": bad_number},
            {"external_input": broken_vector(draw)},
        ]
    )
    flaw = draw.choice(
        [
            {"probes": broken_states(draw)},
            {"known": broken_states(draw)},
            {"known": states(3)},
            {"options": options},
        ]
    )
    return pb.RecallRequest(**{"name": name, "probes": states()} | flaw)


def broken_store(draw, name):
    flaw = draw.choice(
        [
            {"patterns": broken_states(draw)},
            {"outputs": broken_states(draw)},
            {"outputs": states(3)},
            {"labels": ["a"] * draw.choice([1, 3])},
            {"labels": ["a", "b" * 1025]},
            {"rule": draw.choice([pb.RULE_GIVEN, UNKNOWN_RULE, 99])},
            {"neurons": draw.randint(3, 99)},
            {"thresholds": broken_vector(draw)},
            {"total": draw.choice([1, 3, 2**64 - 1])},
            {"name": draw.choice(["", "x" * 256])},
            {"request_id": "x" * 256},
        ]
    )
    return pb.StoreRequest(**{"name": draw.choice([name, "new"]), "patterns": states()} | flaw)


def broken_weights(draw):
    matrix = draw.choice(
        [
            {"rows": 2, "columns": 3, "values": [0] * 6},
            {"rows": 2, "columns": 2, "values": [0] * draw.choice([0, 3, 5])},
            {"rows": 2, "columns": 2, "packed": bytes(draw.choice([8, 31, 33, 40]))},
            {"rows": 1, "columns": 1, "values": [draw.choice([float("nan"), float("inf")])]},
            {"rows": 2**32 - 1, "columns": 2**32 - 1},
            {},
        ]
    )
    return pb.SetWeightsRequest(name="given", matrix=matrix)


def malformed(draw):
    """An RPC and its messages, with at least one flaw."""
    name = draw.choice(NETWORKS)
    sound = pb.RecallRequest(name=name, probes=states())
    energy = pb.EnergyRequest(name=name, states=broken_states(draw))
    return draw.choice(
        [
            lambda: ("Recall", broken_recall(draw, name)),
            lambda: ("RecallStream", pb.RecallStreamRequest(part=broken_recall(draw, name))),
            lambda: ("RecallStream", *[pb.RecallStreamRequest(part=sound, total=draw.choice([0, 3, 5]))] * 2),
            lambda: ("SubmitJob", pb.SubmitJobRequest(part=broken_recall(draw, name))),
            lambda: ("SubmitJob", pb.SubmitJobRequest(part=sound, total=draw.choice([1, 3, 2**63]))),
            lambda: ("Energy", energy),
            lambda: ("EnergyStream", pb.EnergyStreamRequest(part=energy)),
            lambda: ("Store", broken_store(draw, name)),
            lambda: ("Store", pb.StoreRequest(name=name, patterns=states(), total=4), b""),
            lambda: ("SetWeights", broken_weights(draw)),
            lambda: (
                "Retrain",
                pb.RetrainRequest(name=name, rule=draw.choice([0, pb.RULE_GIVEN, UNKNOWN_RULE, -1])),
            ),
            lambda: ("Forget", pb.ForgetRequest(name=name, labels=draw.choice([[], ["0", "absent"]]))),
            lambda: ("Evaluate", pb.EvaluateRequest(name=name, noise=[draw.choice([-1, 2, float("nan")])])),
            lambda: (draw.choice(list(METHODS)), b"\xff" + draw.randbytes(draw.randrange(30)) + b"\x80" * 11),
            lambda: (draw.choice(["Store", "SetWeights", "RecallStream", "EnergyStream", "SubmitJob"]),),
        ]
    )()


def assert_unharmed(rig, before):
    assert rig.client().list_networks() == before
    for child in (*rig.servers, *rig.workers):
        assert child.running
        assert [each for each in events(child) if each["level"] == "error"] == []


def test_ten_thousand_malformed_requests_are_refused(target):
    before = target.client().list_networks()
    draw = random.Random(5)
    codes = Counter()
    for _ in range(10_000):
        call = malformed(draw)
        code, details = send(target, *call)
        assert code in REFUSALS, (call, details)
        codes[code] += 1
    assert set(codes) == REFUSALS
    assert_unharmed(target, before)
    assert target.keys("*job:*") == []


def scramble(draw, message):
    """Sets one field, at any depth, to an extreme value."""
    field = draw.choice(message.DESCRIPTOR.fields)
    if field.message_type:
        inner = getattr(message, field.name)
        scramble(draw, inner.add() if field.is_repeated else inner)
        return
    value = draw.choice(
        {
            FieldDescriptor.TYPE_DOUBLE: [0, 1, 1e-320, 0.5, 1e18, 1e100, -1e100],
            FieldDescriptor.TYPE_STRING: NETWORKS,
            FieldDescriptor.TYPE_BYTES: [b"", b"\xff" * 3, b"\xff" * 6, bytes(6)],
            FieldDescriptor.TYPE_BOOL: [False, True],
            FieldDescriptor.TYPE_UINT64: [0, 2**64 - 1],
        }.get(field.type, [0, 1, 2, 3, 4, 1000])
    )
    if field.is_repeated:
        getattr(message, field.name)[:] = [value] * draw.choice([0, 1, WIDTH])
    else:
        setattr(message, field.name, value)


def test_extreme_requests_are_answered_or_refused(target):
    before = target.client().list_networks()
    draw = random.Random(6)
    codes = Counter()
    for _ in range(3000):
        name = draw.choice(NETWORKS)
        rpc, request = draw.choice(
            [
                *[("Recall", pb.RecallRequest(name=name, probes=states()))] * 8,
                ("Energy", pb.EnergyRequest(name=name, states=states())),
                ("Evaluate", pb.EvaluateRequest(name=name, probes=2)),
            ]
        )
        for _ in range(draw.randint(1, 4)):
            scramble(draw, request.options if rpc == "Recall" and draw.random() < 0.8 else request)
        code, details = send(target, rpc, request)
        assert code in {"OK", *REFUSALS}, (request, details)
        codes[code] += 1
    assert codes["OK"] > 500
    assert_unharmed(target, before)


def wide(count=1):
    return states(count, [2**20], size=count * 2**17)


def recall(name="hebb", total=0, probes=None, **options):
    part = pb.RecallRequest(name=name, probes=probes or states(), options=options)
    return "RecallStream", pb.RecallStreamRequest(part=part, total=total)


PAST_LIMITS = {
    "neurons in a pattern": ("Store", pb.StoreRequest(name="new", patterns=states(1, [2**21 + 1]))),
    "axes in a pattern": ("Store", pb.StoreRequest(name="new", patterns=states(1, [1] * 9))),
    "patterns in a network": ("Store", pb.StoreRequest(name="new", patterns=states(), total=10**7 + 1)),
    "packed patterns, labels": ("Store", pb.StoreRequest(name="new", patterns=wide(), total=8193)),
    "bytes in a label": ("Store", pb.StoreRequest(name="new", patterns=states(1), labels=["é" * 513])),
    "bytes in a name": ("DescribeNetwork", pb.DescribeNetworkRequest(name="n" * 256)),
    "bytes of weights": (
        "SetWeights",
        pb.SetWeightsRequest(name="new", matrix={"rows": 16385, "columns": 16385}),
    ),
    "states in a call": recall(total=10**7 + 1),
    "bytes of packed states": recall("wide", 8193, wide()),
    "bytes of results": recall("wide", 600, wide(), gain=1),
    "results in one message": ("Recall", pb.RecallRequest(name="wide", probes=wide(40), options={"gain": 1})),
    "iterations": recall(max_iterations=10**6 + 1),
    "bytes of trace": recall("wide", 1, wide(), trace=True, max_iterations=300),
    "nearest patterns": recall(top=1001),
    "pixels of shift": recall(max_shift=17),
    "number lists": recall(probes=pb.States(rows=[pb.Row(values=[1])] * 65_537)),
    "noise levels": ("Evaluate", pb.EvaluateRequest(name="hebb", noise=[0] * 102)),
    "probes for each noise level": ("Evaluate", pb.EvaluateRequest(name="hebb", probes=100_001)),
    "neurons by storkey would take": ("Retrain", pb.RetrainRequest(name="wide", rule=pb.RULE_STORKEY)),
    "8,796,093,022,208 bytes of weights": ("GetWeights", pb.GetWeightsRequest(name="wide")),
    "larger than max": ("Recall", bytes(64 * 2**20 + 1)),
}


@pytest.mark.parametrize("cause", PAST_LIMITS)
def test_a_request_past_a_limit_is_refused_before_allocating(target, cause):
    code, details = send(target, *PAST_LIMITS[cause])
    assert code == "RESOURCE_EXHAUSTED"
    assert cause in details
