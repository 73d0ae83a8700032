"""The masters of a Redis set-up. Only a Cluster has more than one."""

from dataclasses import dataclass
from typing import Any

from redis.exceptions import ClusterDownError

from hopfield_storage.redis import keys
from hopfield_storage.redis.connection import Redis, is_cluster

# Enough numbers for their keys to fall in every slot of a Cluster.
KEY_NUMBERS = 2**18


@dataclass(frozen=True)
class Master:
    client: Redis
    """Talks to this node alone."""
    replicated_key: str
    """A key that lies on this node. `replication.py` says what it holds."""


def find_master(client: Redis, key: str) -> Master:
    """The master that holds `key`."""
    if is_cluster(client):
        return _cluster_master(client, client.get_node_from_key(key))
    return Master(client, keys.replicated(0))


def all_masters(client: Redis) -> list[Master]:
    if is_cluster(client):
        return [_cluster_master(client, node) for node in client.get_primaries()]
    return [Master(client, keys.replicated(0))]


def _cluster_master(client: Redis, node: Any) -> Master:
    """A node's key is the first of the numbered keys that falls in one of its slots."""
    for key in map(keys.replicated, range(KEY_NUMBERS)):
        if client.get_node_from_key(key).name == node.name:
            return Master(client.get_redis_connection(node), key)
    raise ClusterDownError("a master has just lost its slots")
