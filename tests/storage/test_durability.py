"""What is in Redis after races, crashes and refusals."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from unittest import mock

import numpy as np
import pytest
from redis.client import Pipeline

import hopfield
from hopfield_core import Stop, Stopped
from hopfield_storage.networks import store
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.networks.versions import CHUNK_BYTES, Draft
from hopfield_storage.redis import keys
from hopfield_storage.redis.keys import Lane
from tests.conftest import recovered
from tests.rig import eventually, kill, serving
from tests.samples import ENDLESS, restless, signs


def chunk_ids(rig, name):
    return {key.rpartition(":chunk:")[2] for key in rig.keys(f"*{name}*:chunk:*")}


@pytest.mark.parametrize(("chunk_bytes", "trips"), [(100, 1), (CHUNK_BYTES, 3)])
def test_small_chunks_share_a_trip_to_redis_and_large_ones_do_not(service, name, chunk_bytes, trips):
    draft, networks = Draft.after(None), NetworkStore(service.storage())
    draft.record.network.name = name
    values = np.arange(5, dtype=np.uint8).repeat(chunk_bytes)
    draft.record.segments.extend(draft.chunk(part.tobytes()) for part in np.split(values, 5))
    with mock.patch.object(Pipeline, "execute", autospec=True, side_effect=Pipeline.execute) as execute:
        version = networks.hold_draft(draft, "holder", 10)
    assert execute.call_count == trips
    assert b"".join(networks.read(version, version.record.segments)) == values.tobytes()
    networks.release(version, "holder")


def test_stores_survive_kill_9_and_all_recovers_by_itself(rig, rng):
    client = rig.single().start().client()
    patterns = signs(rng, 3, 64)
    client.store("net", patterns)
    kill(rig.nodes[0])
    eventually(lambda: not serving(rig))
    with pytest.raises(hopfield.Unavailable, match="Redis is not available"):
        client.recall("net", patterns[0])
    rig.nodes[0].start()
    eventually(lambda: serving(rig))
    assert recovered(client, "net", patterns[2]).label == "2"

    rig.nodes[0].redis.flushall()
    client.store("net", patterns[::-1])
    assert recovered(client, "net", patterns[2]).label == "0"


def test_a_call_whose_task_redis_lost_is_made_again(service, name):
    client, redis = service.client(), service.nodes[0].redis
    probe = restless(client, name)
    with ThreadPoolExecutor() as threads:
        call = threads.submit(client.recall, name, probe, **ENDLESS | {"max_iterations": 100_000})
        [(entry, _)] = eventually(lambda: redis.xrange(Lane.BULK.key))
        redis.xack(Lane.BULK.key, "workers", entry)
        redis.xdel(Lane.BULK.key, entry)
        assert call.result().iterations == 100_000


def test_writers_on_two_servers_lose_nothing_and_readers_see_whole_versions(rig, rng):
    rig.single().start(servers=2, workers=2)
    clients = [rig.client(0), rig.client(1)]
    patterns = signs(rng, 60, 512)

    def store_then_recall(index):
        clients[index % 2].store("net", patterns[[index]], labels=[index], rule="generalized_inverse")
        return clients[1 - index % 2].recall("net", patterns[index]).label

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(store_then_recall, range(60))) == list(map(str, range(60)))
    assert clients[0].describe("net").version == 60

    done = threading.Event()

    def make_again():
        for generation in range(40):
            clients[0].delete("net")
            clients[0].store("net", patterns[:8], labels=[f"made {generation}"] * 8)
        done.set()

    clients[0].forget("net", range(1, 60))
    with ThreadPoolExecutor() as threads:
        maker = threads.submit(make_again)
        seen = set()
        while not (done.is_set() or maker.done()):
            for count in (1, 500, 5000):
                try:
                    [label] = set(clients[1].recall_batch("net", patterns[[0] * count]).labels)
                    seen.add(label)
                except hopfield.NotFound:
                    pass
        maker.result()
    assert len(seen) > 1


def test_a_slow_writer_gets_its_turn_and_keeps_it_however_long_it_takes(service, name, monkeypatch):
    monkeypatch.setattr(store, "TURN_MS", 1000)
    client, redis = service.client(), service.storage()
    client.store(name, [[1, 0, 0]])
    bases = []

    with ThreadPoolExecutor() as threads:

        def edit(base):
            bases.append(base.network.version)
            rival = threads.submit(client.store, name, [[0, 1, len(bases) % 2]])
            if len(bases) == 1:
                rival.result()
            else:
                # The rival must still be waiting when the turn's first lease would long have ended.
                assert not wait([rival], timeout=2.5).done
            return Draft.after(base)

        assert NetworkStore(redis).change(name, "slow", edit, Stop()).network.version == 3
    assert bases == [1, 2]
    assert client.describe(name).version == 4
    assert not redis.exists(keys.turn(name))


def test_a_writer_that_dies_on_its_turn_holds_it_for_one_lease_at_most(service, name):
    client, redis = service.client(), service.storage()
    client.store(name, [[1, 0]])
    expiries = []

    def edit(base):
        if base.network.version == 1:
            client.store(name, [[0, 1]])
            # A long first attempt, from which the length of the turn must not follow.
            time.sleep(store.TURN_MS / 1000 * 0.6)
            return Draft.after(base)
        expiries.append(redis.pttl(keys.turn(name)))
        # Like a death, this leaves the turn in Redis and ends its renewal.
        raise SystemExit

    with pytest.raises(SystemExit):
        NetworkStore(redis).change(name, "dies", edit, Stop())
    assert 0 < expiries[0] <= store.TURN_MS
    assert redis.exists(keys.turn(name))
    assert client.store(name, [[1, 1]]).network.version == 3


def test_old_versions_are_collected(service, name, rng):
    client, networks = service.client(), NetworkStore(service.storage())
    for _ in range(70):
        client.store(name, signs(rng, 1, 600))
    client.recall_batch(name, signs(rng, 5000, 600), max_iterations=1)
    client.submit(name, signs(rng, 1, 600)).result()
    client.forget(name, "3")
    wanted = {chunk.id for chunk in networks.current(name).chunks()}
    eventually(lambda: chunk_ids(service, name) == wanted)
    client.delete(name)
    assert chunk_ids(service, name) == set()


def test_a_held_version_lasts_until_its_last_hold_ends(service, name, rng):
    client, networks = service.client(), NetworkStore(service.storage())
    client.store(name, signs(rng, 2, 64))
    version = networks.hold_current(name, "first", 60)
    networks.hold(version, "dies", 1)
    client.delete(name)
    networks.release(version, "first")
    assert len(list(networks.read(version, version.record.segments))) == 1
    eventually(lambda: chunk_ids(service, name) == set())


def test_a_change_that_is_cut_short_leaves_the_old_version_and_no_litter(service, name, rng):
    service.client().store(name, signs(rng, 2, 64))
    redis = service.storage()
    networks, before = NetworkStore(redis), chunk_ids(service, name)
    expiries = []

    class StopsMidway(Stop):
        def check(self):
            staged = [
                key for key in service.keys(f"*{name}*:chunk:*") if key.rpartition(":")[2] not in before
            ]
            expiries.extend(map(redis.ttl, staged))
            if staged:
                raise Stopped

    def edit(base):
        draft = Draft.after(base)
        draft.record.segments.extend(draft.chunk(bytes(CHUNK_BYTES)) for _ in range(5))
        return draft

    with pytest.raises(Stopped):
        networks.change(name, "cut short", edit, StopsMidway())
    # Had the writer died instead, what it had staged would have expired.
    assert min(expiries) > 0
    assert chunk_ids(service, name) == before
    assert networks.current(name).network.version == 1


def test_a_missing_chunk_is_an_error_and_the_network_can_be_deleted(service, name, rng):
    client = service.client()
    client.store(name, signs(rng, 2, 64))
    service.nodes[0].redis.delete(service.keys(f"*{name}*:chunk:*")[0])
    with pytest.raises(hopfield.HopfieldError, match="missing from Redis"):
        client.recall(name, signs(rng, 64))
    client.delete(name)


def test_a_full_or_evicting_redis_gives_a_clear_error(rig, rng):
    client = rig.single("--maxmemory", "30mb").start().client()
    client.store("net", [[1, 0]])
    with pytest.raises(hopfield.LimitExceeded, match="Redis is full"):
        client.set_weights("large", np.zeros((2500, 2500)))
    assert rig.keys("*large*") == []
    eventually(lambda: rig.nodes[0].redis.info()["used_memory"] < 20e6)
    client.store("graded", signs(rng, 1, 1000), rule="hebb")
    job = client.submit("graded", signs(rng, 10_000, 1000), gain=1, max_iterations=1)
    with pytest.raises(hopfield.LimitExceeded, match="Redis is full"):
        job.result()
    eventually(lambda: rig.nodes[0].redis.info()["used_memory"] < 20e6)
    assert client.recall("net", [1, 0]).label == "0"

    rig.nodes[0].redis.config_set("maxmemory", 1)
    eventually(lambda: not serving(rig))
    with pytest.raises(hopfield.LimitExceeded, match="Redis is full"):
        client.store("net", [[1, 1]])
    assert client.recall("net", [1, 0]).label == "0"
    assert serving(rig, "recalls")
    client.delete("graded")
    rig.nodes[0].redis.config_set("maxmemory", 0)
    eventually(lambda: serving(rig))

    rig.nodes[0].redis.config_set("maxmemory-policy", "allkeys-lru")
    eventually(lambda: not serving(rig))
    with pytest.raises(hopfield.Conflict, match=r"allkeys-lru.*noeviction"):
        client.store("net", [[1, 1]])
    assert len(client.patterns("net")) == 1
    latecomer = rig.worker()
    assert latecomer.process.wait() != 0
    assert "noeviction" in latecomer.last_words()
