"""The cache of loaded networks."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hopfield_storage.networks.cache import NetworkCache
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
    assert (len(first.table), tables[-1].label(200_063)) == (200_000, "200063")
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
