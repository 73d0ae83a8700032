"""What users stored with an earlier release opens in this one.

A dump holds Redis's keys, and what the release that wrote them answered. Never change one. A release
with a new format adds its own: `python -m tests.storage.test_format > tests/storage/format_N.json`.
"""

import base64
import json
from pathlib import Path

import numpy as np
import pytest

import hopfield
from hopfield.v1 import hopfield_pb2 as pb
from hopfield_storage.networks.versions import FORMAT
from hopfield_storage.redis import keys
from hopfield_storage.v1 import records_pb2 as records
from tests.rig import Rig, kill
from tests.samples import signs


def store_every_kind(client):
    rng = np.random.default_rng(1)
    for rule in hopfield.Rule:
        if rule != "given":
            client.store(rule, signs(rng, 2, 3, 6), rule=rule, labels=["één", "two"])
    for rule in ("hebb", "pseudo_inverse", "generalized_inverse", "auto"):
        client.store(f"pairs/{rule}", signs(rng, 2, 10), outputs=signs(rng, 2, 9) > 0, rule=rule)
    client.store("overloaded", signs(rng, 9, 10), rule="hebb", thresholds=np.arange(10) / 4)
    client.store("binary", signs(rng, 2, 12) > 0, rule="ridge", neurons="binary")
    client.store(
        "full pairs", signs(rng, 6, 8), outputs=signs(rng, 6, 3), rule="hebb", thresholds=([1] * 8, [2] * 3)
    )
    for count in (20, 3, 1):
        client.store("grown", signs(rng, count, 70))
    client.store("named", [[1, 0]], outputs=[[1]], names=hopfield.Names(["a", "b"], ["c"]))
    client.store("emptied", [[1, 0]])
    client.forget("emptied", "0")
    client.set_weights("given", rng.normal(size=(5, 5)), thresholds=rng.normal(size=5), neurons="binary")
    client.set_weights("references", rng.normal(size=(6, 6)), patterns=signs(rng, 2, 2, 3), labels=["x", "y"])
    client.store("cropped", signs(rng, 2, 4, 4), cropped=True)

    reals = rng.normal(size=(12, 5))
    for name, patterns, options in [
        ("catalogue", signs(rng, 12, 20), {}),
        ("catalogue of pairs", signs(rng, 12, 20), {"outputs": signs(rng, 12, 3), "rule": "hebb"}),
        ("real", reals, {"neurons": "real"}),
        ("real pairs", reals, {"neurons": "real", "outputs": reals[:, :3], "similarity": "cosine"}),
    ]:
        metadata = [{"één": index} if index % 3 else None for index in range(12)]
        client.store(name, patterns, metadata=metadata, counts=np.arange(12) % 4 + 1, **options)
        client.forget(name, "4")
        outputs = options["outputs"][:1] if "outputs" in options else None
        client.store(name, patterns[:1], outputs=outputs, labels=["7"], metadata=[{"new": []}], replace=True)
    client.store("empty", np.zeros((0, 2, 3)), neurons="real", similarity="scaled")


def answers(client, network):
    """All that users can read of a network."""
    stored = client.patterns(network.name)
    seen = {"network": vars(network), "labels": stored.labels, "patterns": stored.patterns}
    seen |= {"outputs": stored.outputs, "thresholds": stored.thresholds, "names": vars(stored.names)}
    if network.name != "emptied":
        probes = np.arange(4 * np.prod(network.shape)).reshape(4, -1) ** 2 % 7 < 2
        batch = client.recall_batch(network.name, probes)
        seen |= {"states": batch.states, "recalled": batch.outputs, "energies": batch.energies}
    if len(stored) and network.rule != "given":
        seen["unstable"] = stored.unstable
    if any(stored.metadata):
        seen |= {"metadata": stored.metadata, "counts": stored.counts, "found": batch.metadata.tolist()}
    return json.loads(json.dumps(seen, default=lambda array: np.ravel(array * 1).tolist()))


def all_answers(client):
    return {network.name: answers(client, network) for network in client.list_networks()}


def restored(rig, number):
    """A client of a service that holds a dump, the dump's keys, and the answers that go with them."""
    dump = json.loads(Path(__file__).with_name(f"format_{number}.json").read_text())
    client = rig.single().start().client()
    stored = {key: base64.b64decode(value) for key, value in dump["redis"].items()}
    rig.nodes[0].redis.mset(stored)
    return client, stored, dump["answers"]


def test_format_1_opens_whole_and_takes_changes(rig, rng):
    client, stored, wanted = restored(rig, 1)
    seen = all_answers(client)

    # `auto` now always means dense, so the network that it had given ridge weights recalls as a dense copy.
    assert wanted["auto"]["network"]["rule_in_force"] == "ridge"
    client.store("copy", np.reshape(wanted["auto"]["patterns"], (2, 3, 6)), rule="dense")
    copy = answers(client, client.describe("copy"))
    assert copy["energies"] != wanted["auto"]["energies"]
    wanted["auto"] |= {"states": copy["states"], "energies": copy["energies"]}
    for each in wanted.values():
        each["network"] |= {"cropped": False, "similarity": None}
        if each["network"]["rule"] == "auto":
            each["network"]["rule_in_force"] = "dense"
    assert seen == wanted
    assert np.array_equal(client.get_weights("auto").matrix, client.get_weights("copy").matrix)
    assert rig.nodes[0].redis.mget(stored) == list(stored.values())

    assert client.patterns("grown", start=19, count=3).labels == ["19", "20", "21"]
    client.forget("grown", "2")
    client.store("grown", signs(rng, 1, 70))
    new = signs(rng, 1, 70)
    client.store("grown", new, labels=["0"], metadata=[{"new": True}], replace=True)
    assert client.patterns("grown").labels == list(map(str, [1, *range(3, 25), 0]))
    assert client.recall("grown", new[0]).metadata == {"new": True}
    client.store("auto", signs(rng, 1, 3, 6))
    # The ridge weights go with the first change.
    segments = records.Version.FromString(rig.nodes[0].redis.get(keys.head("auto"))).segments
    assert rig.keys("*net:auto}:chunk:" + "?" * 20) == sorted(
        keys.chunk("auto", each.id) for each in segments
    )


def test_format_2_opens_whole_and_takes_changes(rig):
    client, _, wanted = restored(rig, 2)
    assert all_answers(client) == wanted
    for name in ("catalogue", "catalogue of pairs", "real", "real pairs"):
        assert records.Version.FromString(rig.nodes[0].redis.get(keys.head(name))).removals
        client.forget(name, ["0", "1"])
        stored = client.patterns(name)
        assert (stored.labels, stored.metadata) == (wanted[name]["labels"][2:], wanted[name]["metadata"][2:])


def test_every_kind_of_network_opens_in_processes_that_did_not_store_it(rig):
    client = rig.single().start().client()
    store_every_kind(client)
    written = all_answers(client)
    assert {each["network"]["rule"] for each in written.values()} == set(hopfield.Rule)
    assert written["references"]["labels"] == ["x", "y"]
    assert written["cropped"]["network"]["cropped"]
    assert {records.Stamp.FromString(rig.nodes[0].redis.get(key)).format for key in rig.keys("*:head")} == {
        FORMAT
    }
    for child in (*rig.servers, *rig.workers):
        kill(child)
        rig.restart(child)
    assert all_answers(rig.client()) == written


def test_jobs_that_were_queued_or_finished_under_format_1_go_on(rig):
    """Such a job had all its parts in the lane, and its results had no familiarities."""
    client = rig.single().start(workers=0).client()
    client.store("net", [[1, 0, 1]])
    job = client.submit("net", [[1, 0, 1]] * 2)
    redis = rig.nodes[0].redis
    redis.hdel(keys.job(job.id), "queued", "submitted")
    rig.worker()
    assert job.result().labels.tolist() == ["0", "0"]

    for field in [field for field in redis.hkeys(keys.job(job.id)) if field.startswith(b"result:")]:
        response = pb.RecallResponse.FromString(redis.hget(keys.job(job.id), field))
        response.columns[0].ClearField("familiarities")
        redis.hset(keys.job(job.id), field, response.SerializeToString())
    batch = job.result()
    assert (batch[0].label, batch[0].familiarity, batch.familiarities.tolist()) == ("0", None, [None, None])
    assert client.list_jobs()[0].submitted is None


def test_a_newer_format_is_refused_and_left_alone(service, name):
    client, redis = service.client(), service.nodes[0].redis
    newer = records.Stamp(format=FORMAT + 1).SerializeToString()
    redis.set(keys.head(name), newer)
    try:
        for call in (client.describe, client.delete, lambda name: client.store(name, [[1]])):
            with pytest.raises(hopfield.Conflict, match=f"format {FORMAT + 1}.*upgrade"):
                call(name)
        assert redis.get(keys.head(name)) == newer
    finally:
        redis.delete(keys.head(name))


if __name__ == "__main__":
    with Rig() as writer:
        user = writer.single().start().client()
        store_every_kind(user)
        lasting = writer.keys("*:head") + writer.keys("*:chunk:*")
        sections = {
            "redis": {key: base64.b64encode(writer.nodes[0].redis.get(key)).decode() for key in lasting},
            "answers": all_answers(user),
        }
    lines = {
        section: ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        for section, entries in sections.items()
    }
    print("{" + ",\n".join(f'"{section}": {{\n{text}\n}}' for section, text in lines.items()) + "}")
