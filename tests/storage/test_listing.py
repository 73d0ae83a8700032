"""A listing scans Redis once, however many pages it has."""

import pytest

from hopfield_storage.networks.listing import NetworkLister
from hopfield_storage.redis import keys
from hopfield_storage.v1 import records_pb2 as records


def add(redis, name):
    """Writes a head and nothing else, which is all that any release has written to name a network."""
    redis.set(keys.head(name), records.Version(format=1, network={"name": name}).SerializeToString())


def listed(lister_for_page, size):
    token, pages = "", 0
    while True:
        versions, token = lister_for_page(pages).page(token, size)
        pages += 1
        yield from (version.record.network.name for version in versions)
        if not token:
            return


@pytest.mark.parametrize("setup", ["single", "cluster"])
def test_each_server_scans_once_for_a_listing_and_misses_nothing(rig, setup):
    redis = getattr(rig, setup)("--appendonly", "no").storage()
    names = [f"{number}/{'0' * 20}/é" for number in range(100)]
    for name in names:
        add(redis, name)
    servers = [NetworkLister(redis), NetworkLister(redis)]

    def scans():
        return rig.nodes[0].redis.info("commandstats")["cmdstat_scan"]["calls"]

    assert list(listed(lambda page: servers[page % 2], 7)) == sorted(names)
    assert scans() == 2

    # The second server still has the names of the last listing, and must not use them.
    add(redis, "new")
    redis.delete(keys.head(names.pop()))
    assert list(listed(lambda page: servers[page > 0], 10)) == sorted([*names, "new"])
