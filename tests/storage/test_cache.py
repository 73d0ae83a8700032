"""The cache of loaded networks."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hopfield_storage.networks.cache import NetworkCache
from hopfield_storage.networks.pages import read_page
from hopfield_storage.networks.store import NetworkStore
from tests.samples import signs


class CountingNetworks(NetworkStore):
    bytes_read = 0

    def read(self, version, chunks):
        self.bytes_read += sum(chunk.size for chunk in chunks)
        return super().read(version, chunks)


def test_adding_to_a_dense_network_reads_and_copies_little(service, name, rng):
    client, networks = service.client(), CountingNetworks(service.storage())
    cache = NetworkCache(networks, 2**30)
    client.store(name, signs(rng, 200_000, 256))
    first = cache.load(networks.current(name))
    networks.bytes_read = 0
    tables = []
    for _ in range(64):
        client.store(name, signs(rng, 1, 256))
        tables.append(cache.load(networks.current(name)).table)

    assert networks.bytes_read < 64 * 1000
    assert len(networks.current(name).record.segments) < 10
    assert np.shares_memory(tables[0].patterns.rows, tables[-1].patterns.rows)
    assert (len(first.table), tables[-1].label_at(200_063)) == (200_000, "200063")
    fresh = NetworkCache(networks, 2**30).table(networks.current(name))
    assert np.array_equal(fresh.patterns.rows, tables[-1].patterns.rows)


def test_the_cache_keeps_to_its_bytes_and_drops_the_least_recently_used(service, name):
    networks = NetworkStore(service.storage())
    versions = []
    for index in range(3):
        service.client().set_weights(f"{name}-{index}", np.full((500, 500), 0.1))
        versions.append(networks.current(f"{name}-{index}"))
    sizer = NetworkCache(networks, 2**30)
    sizer.load(versions[0])

    cache = NetworkCache(networks, int(2.5 * sizer.counted_bytes))
    cache.load(versions[0])
    cache.load(versions[1])
    cache.find(versions[0])
    cache.load(versions[2])
    assert [bool(cache.find(version)) for version in versions] == [True, False, True]
    assert cache.counted_bytes == 2 * sizer.counted_bytes
    cache.shrink_to(sizer.counted_bytes)
    assert [bool(cache.find(version)) for version in versions] == [False, False, True]


def test_a_network_larger_than_the_cache_is_loaded_once_whatever_small_ones_are_used(service, name, rng):
    client, networks = service.client(), CountingNetworks(service.storage())
    cache = NetworkCache(networks, 2**20)
    client.store(name, signs(rng, 50_000, 512))
    client.store(f"{name}-small", signs(rng, 2, 64))
    large, small = networks.current(name), networks.current(f"{name}-small")
    with ThreadPoolExecutor(4) as threads:
        assert len(set(map(id, threads.map(cache.load, [large] * 4)))) == 1
    for version in (small, large, small, large):
        cache.load(version)
    assert networks.bytes_read == large.segment_bytes + small.segment_bytes

    client.store(name, signs(rng, 1, 512))
    cache.load(networks.current(name))
    assert cache.find(small)
    assert not cache.find(large)


def stored_bytes(service, name):
    redis = service.nodes[0].redis
    return sum(redis.strlen(key) for key in service.keys(f"*{name}*:chunk:" + "?" * 20))


def test_a_replace_reads_little_and_workers_leave_the_metadata_in_redis(service, name, rng):
    client, networks = service.client(), CountingNetworks(service.storage())
    cache = NetworkCache(networks, 2**30)
    client.store(name, signs(rng, 20_000, 256), metadata=[{"text": "x" * 400}] * 20_000)
    first = cache.load(networks.current(name))
    assert networks.bytes_read < 20_000 * 50
    networks.bytes_read = 0
    for label in range(30):
        client.store(name, signs(rng, 1, 256), labels=[label], replace=True)
        client.forget(name, 10_000 + label)
        last = cache.load(networks.current(name))
    assert networks.bytes_read < 30 * 1000
    assert last.table.patterns.buffer is first.table.patterns.buffer
    assert last.table.labels_of([0, 19_969]) == ["30", "29"]

    networks.bytes_read = 0
    [(rows, indices)] = read_page(networks, last.version, slice(19_960, 19_962))
    assert (rows.labels, indices.tolist()) == (["20", "21"], [19_960, 19_961])
    assert networks.bytes_read < last.version.segment_bytes / 4
    for start, stop in [(0, 1), (9_960, 9_980), (5_000, 19_999), (19_970, 19_971)]:
        labels = [
            label
            for rows, _ in read_page(networks, last.version, slice(start, stop))
            for label in rows.labels
        ]
        assert labels == last.table.labels_of(range(19_970)[start:stop])


@pytest.mark.parametrize("churned", ["many small rows", "one large row"])
def test_a_long_churn_leaves_less_than_twice_the_live_data(service, name, rng, churned):
    client, networks = service.client(), NetworkStore(service.storage())
    cache = NetworkCache(networks, 2**30)
    client.store(name, signs(rng, 1000, 512))
    count, metadata = (70, None) if churned == "many small rows" else (1, [{"text": "x" * 16_000}])
    sizes = []
    for _ in range(40):
        labels = rng.permutation(1000)[:count] if metadata is None else [0]
        client.store(name, signs(rng, count, 512), labels=labels, metadata=metadata, replace=True)
        cache.load(networks.current(name))
        buffers = {entry.table.patterns.buffer for entry in cache._entries.values()}
        sizes.append((stored_bytes(service, name), sum(buffer.nbytes for buffer in buffers)))
    stored = client.patterns(name)
    client.store(f"fresh-{name[::-1]}", stored.patterns, labels=stored.labels, metadata=stored.metadata)
    fresh = cache.table(networks.current(f"fresh-{name[::-1]}")).patterns.nbytes
    assert (np.max(sizes, axis=0) < 1.5 * np.array([stored_bytes(service, name[::-1]), fresh])).all()
