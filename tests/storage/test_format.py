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
from hopfield_storage.networks.versions import FORMAT
from hopfield_storage.redis import keys
from hopfield_storage.v1 import records_pb2 as records
from tests.rig import Rig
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


def answers(client, network):
    """All that users can read of a network."""
    stored = client.patterns(network.name)
    seen = {"network": vars(network), "labels": stored.labels, "patterns": stored.patterns}
    seen |= {"outputs": stored.outputs, "thresholds": stored.thresholds, "names": vars(stored.names)}
    if network.name != "emptied":
        probes = np.arange(4 * np.prod(network.shape)).reshape(4, -1) ** 2 % 7 < 2
        batch = client.recall_batch(network.name, probes)
        seen |= {"states": batch.states, "recalled": batch.outputs, "energies": batch.energies}
    if len(stored):
        seen["unstable"] = client.store(network.name, stored.patterns, outputs=stored.outputs).unstable
    return json.loads(json.dumps(seen, default=lambda array: np.ravel(array * 1).tolist()))


@pytest.mark.parametrize("number", [1])
def test_every_format_opens_whole_and_takes_changes(rig, rng, number):
    dump = json.loads(Path(__file__).with_name(f"format_{number}.json").read_text())
    client = rig.single().start().client()
    rig.nodes[0].redis.mset({key: base64.b64decode(value) for key, value in dump["redis"].items()})

    for frozen in dump["answers"].values():
        frozen["network"]["cropped"] = False
    assert {network.name: answers(client, network) for network in client.list_networks()} == dump["answers"]
    assert {each.rule for each in client.list_networks()} == set(hopfield.Rule)
    client.store("grown", signs(rng, 1, 70))
    assert client.patterns("grown").labels == list(map(str, range(25)))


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
            "answers": {network.name: answers(user, network) for network in user.list_networks()},
        }
    lines = {
        section: ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        for section, entries in sections.items()
    }
    print("{" + ",\n".join(f'"{section}": {{\n{text}\n}}' for section, text in lines.items()) + "}")
