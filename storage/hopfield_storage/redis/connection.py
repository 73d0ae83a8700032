"""Clients for a single Redis, Sentinel or Cluster, chosen by URL, and the translation of their errors."""

import contextlib
import time
from types import TracebackType
from typing import Any
from urllib.parse import urlsplit

import redis
import redis.asyncio
import redis.asyncio.retry
import redis.retry
import structlog
from redis import exceptions
from redis.backoff import NoBackoff
from redis.connection import parse_url

from hopfield.wire import Conflict, InvalidArgument, LimitExceeded, Unauthenticated, Unavailable
from hopfield_storage.redis import keys

# redis-py's single, Sentinel and Cluster clients share their commands but no useful type.
Redis = Any

SOCKET_TIMEOUT = 5.0
SENTINEL_TIMEOUT = 0.5
URL_FORMS = (
    "redis://[:PASSWORD@]HOST:PORT, rediss://..., unix:///PATH, redis+cluster://HOST:PORT,HOST:PORT "
    "or redis+sentinel://HOST:PORT,HOST:PORT/MASTER"
)

log = structlog.get_logger()


def connect(url: str) -> Redis:
    """A blocking client, once Redis answers. Raises only for what waiting cannot mend."""
    while True:
        try:
            with translated:
                client = make_client(redis, url)
                check(client)
            return client
        except Unavailable as error:
            if _is_refusal(error.__cause__):
                raise Unauthenticated("Redis refused the user or password: check the Redis URL") from None
            log.warning("waiting for Redis", reason=str(error))
            time.sleep(1)


def _is_refusal(error: BaseException | None) -> bool:
    """Cluster clients wrap the refusal in an error of their own."""
    return error is not None and (
        isinstance(error, exceptions.AuthenticationError) or _is_refusal(error.__cause__)
    )


def follow_leader(client: Redis) -> None:
    """Asks Sentinel who leads, and drops the connections to a former master.

    One that was only frozen or cut off comes back believing that it still leads, and for some
    seconds would accept writes that are then lost.
    """
    if pool := sentinel_pool(client):
        # While the Sentinels are away, the master that we know is the best guess.
        with contextlib.suppress(exceptions.RedisError):
            pool.get_master_address()


def sentinel_pool(client: Redis) -> Any:
    pool = getattr(client, "connection_pool", None)
    return pool if isinstance(pool, redis.SentinelConnectionPool) else None


def is_cluster(client: Redis) -> bool:
    return isinstance(client, redis.RedisCluster)


def check(client: Redis) -> None:
    """Raises unless Redis answers, and is one that will keep our data."""
    follow_leader(client)
    with translated:
        if is_cluster(client):
            # A command with a key makes the client follow a failover.
            client.exists(keys.WORKERS)
            reply = client.info(target_nodes=client.PRIMARIES)
        else:
            reply = client.info()
    for info in [reply] if "redis_version" in reply else reply.values():
        if int(str(info["redis_version"]).split(".")[0]) < 7:
            raise Conflict(f"Redis {info['redis_version']} is too old: use Redis 7 or later, or Valkey")
        if (policy := info["maxmemory_policy"]) != "noeviction":
            raise Conflict(
                f"Redis has maxmemory-policy {policy}, which drops networks and jobs when it is full: "
                "set it to noeviction"
            )


def make_client(api: Any, url: str) -> Redis:
    # A blind repeat could apply a write twice; callers retry whole requests, which carry ids.
    no_retry = api.retry.Retry(NoBackoff(), 0)
    shared = {
        "protocol": 2,
        "retry": no_retry,
        "socket_timeout": SOCKET_TIMEOUT,
        "socket_connect_timeout": SOCKET_TIMEOUT,
        "socket_read_size": 2**18,
    }
    try:
        parts = urlsplit(url)
        scheme, _, topology = parts.scheme.partition("+")
        if not topology:
            return api.Redis.from_url(url, **shared)
        login, at, hosts = parts.netloc.rpartition("@")
        nodes = [_address(host, 26379 if topology == "sentinel" else 6379) for host in hosts.split(",")]
        options = shared | parse_url(f"{scheme}://{login}{at}?{parts.query}")
        options["ssl"] = options.pop("connection_class", None) is not None
        build = {"cluster": _cluster, "sentinel": _sentinel}[topology]
    except (ValueError, KeyError):
        # The parser's own message may quote the password.
        raise InvalidArgument(
            f"the Redis URL is malformed: write it as {URL_FORMS}, with the password percent-encoded"
        ) from None
    return build(api, nodes, parts.path.strip("/"), options)


def _address(host: str, default_port: int) -> tuple[str, int]:
    parts = urlsplit(f"//{host}")
    return parts.hostname or "localhost", parts.port or default_port


def _cluster(api: Any, nodes: list[tuple[str, int]], _path: str, options: dict[str, Any]) -> Redis:
    del options["socket_read_size"]
    return api.RedisCluster(startup_nodes=[api.cluster.ClusterNode(*node) for node in nodes], **options)


def _sentinel(api: Any, nodes: list[tuple[str, int]], master: str, options: dict[str, Any]) -> Redis:
    if not master:
        raise InvalidArgument("a Sentinel URL ends in the master's name: redis+sentinel://HOST:PORT/MASTER")
    watchers = {key: value for key, value in options.items() if key.startswith(("ssl", "retry", "protocol"))}
    watchers["socket_timeout"] = watchers["socket_connect_timeout"] = SENTINEL_TIMEOUT
    watchers["password"] = options.pop("sentinel_password", None)
    return api.Sentinel(nodes, sentinel_kwargs=watchers).master_for(master, **options)


class _Translated:
    """`with translated:` turns redis-py's errors into ours."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, _: TracebackType | None) -> None:
        if isinstance(error, exceptions.OutOfMemoryError):
            raise LimitExceeded("Redis is full: delete networks, or raise its maxmemory") from error
        if isinstance(error, exceptions.RedisError | exceptions.RedisClusterException | OSError):
            # A pipeline's error starts by quoting the command, with the users' data in it.
            reason = str(error).rpartition("caused error: ")[2][:300] or "it timed out"
            raise Unavailable(f"Redis is not available ({reason}): try again shortly") from error


translated = _Translated()
