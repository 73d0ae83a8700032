"""Clients for a single Redis, Sentinel or Cluster, chosen by URL, and the translation of their errors."""

from types import TracebackType
from typing import Any

import redis
import redis.asyncio
import redis.asyncio.retry
import redis.retry
from redis import exceptions
from redis.backoff import NoBackoff

from hopfield.wire import LimitExceeded, Unavailable
from hopfield_storage.redis.url import RedisUrl, read_url

# redis-py's single, Sentinel and Cluster clients share their commands but no useful type.
Redis = Any

SOCKET_TIMEOUT = 5.0
SENTINEL_TIMEOUT = 0.5


def make_client(api: Any, url: str, **overrides: Any) -> Redis:
    """A client from `api`, which is the module `redis` or `redis.asyncio`."""
    target = read_url(url)
    options = {
        "protocol": 2,
        # A blind repeat could apply a write twice; callers retry whole requests, which carry ids.
        "retry": api.retry.Retry(NoBackoff(), 0),
        "socket_timeout": SOCKET_TIMEOUT,
        "socket_connect_timeout": SOCKET_TIMEOUT,
        **target.options,
        **overrides,
    }
    if target.topology == "cluster":
        nodes = [api.cluster.ClusterNode(*address) for address in target.addresses]
        return api.RedisCluster(startup_nodes=nodes, **options)
    options["socket_read_size"] = 2**18
    if target.topology == "sentinel":
        return _sentinel_client(api, target, options)
    if target.addresses:
        [(options["host"], options["port"])] = target.addresses
    return api.Redis(**options)


def _sentinel_client(api: Any, target: RedisUrl, options: dict[str, Any]) -> Redis:
    sentinels = {key: value for key, value in options.items() if key.startswith(("ssl", "retry", "protocol"))}
    sentinels["socket_timeout"] = sentinels["socket_connect_timeout"] = SENTINEL_TIMEOUT
    sentinels["username"] = options.pop("sentinel_username", None)
    sentinels["password"] = options.pop("sentinel_password", None)
    return api.Sentinel(target.addresses, sentinel_kwargs=sentinels).master_for(target.master_name, **options)


def sentinel_pool(client: Redis) -> Any:
    pool = getattr(client, "connection_pool", None)
    return pool if isinstance(pool, redis.SentinelConnectionPool) else None


def is_cluster(client: Redis) -> bool:
    return isinstance(client, redis.RedisCluster)


class _Translated:
    """`with translated:` turns redis-py's errors into ours."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, _: TracebackType | None) -> None:
        if isinstance(error, exceptions.OutOfMemoryError):
            raise LimitExceeded(
                "Redis is full: delete networks or jobs, or raise its maxmemory "
                "(under `hopfield up`, free some of the disk)"
            ) from error
        if isinstance(error, exceptions.RedisError | exceptions.RedisClusterException | OSError):
            # A pipeline's error starts by quoting the command, with the users' data in it.
            reason = str(error).rpartition("caused error: ")[2][:300] or "it timed out"
            raise Unavailable(f"Redis is not available ({reason}): try again shortly") from error


translated = _Translated()
