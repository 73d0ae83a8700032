"""Whether a Redis is fit for the service: when a process connects, and then for as long as it runs."""

import contextlib
import ssl
import time
from collections.abc import Iterator
from typing import Any

import redis
import structlog
from redis import exceptions

from hopfield.wire import Conflict, InvalidArgument, LimitExceeded, Unauthenticated, Unavailable
from hopfield_storage.redis.connection import Redis, is_cluster, make_client, sentinel_pool, translated
from hopfield_storage.redis.masters import Master, all_masters
from hopfield_storage.redis.replication import Replication
from hopfield_storage.redis.scripts import Script

log = structlog.get_logger()


def connect(url: str, *, allow_volatile: bool = True) -> Redis:
    """A blocking client, once Redis answers. Raises only for what waiting cannot mend."""
    while True:
        try:
            with translated:
                client = make_client(redis, url)
                _check_sentinels(client)
                for master in all_masters(client):
                    _check_master(client, master, allow_volatile=allow_volatile)
            return client
        except Unavailable as error:
            _raise_if_lasting(error)
            log.warning("waiting for Redis", reason=str(error))
            time.sleep(1)


def _check_master(client: Redis, master: Master, *, allow_volatile: bool) -> None:
    info = master.client.info()
    _check_settings(client, info)
    if "maxmemory_policy" not in info:
        log.warning("Redis does not report its maxmemory-policy: make sure that it is noeviction")
    # A full Redis must not keep a server from starting, since it takes one to delete networks.
    with contextlib.suppress(LimitExceeded):
        _try_write(master)
    if not allow_volatile:
        _check_persistence(master, info)


def check(client: Redis, replication: Replication, *, allow_volatile: bool) -> None:
    """Raises the error that a change would now meet, if there is any."""
    with translated:
        for master in all_masters(client):
            # Only a command through the Cluster's own client makes it follow a failover.
            client.exists(master.replicated_key)
            info = master.client.info()
            _check_settings(client, info)
            replication.replicas_needed(master)
            if not allow_volatile:
                _check_persistence(master, info)
            _try_write(master)


def _try_write(master: Master) -> None:
    Script(master.client, "redis", "try_write")([master.replicated_key])


def _check_settings(client: Redis, info: dict[str, Any]) -> None:
    """Hosted services leave fields out of INFO. What is left out is taken to be in order."""
    if "sentinel" in (info.get("redis_mode"), info.get("server_mode")):
        raise Conflict("the Redis URL leads to a Sentinel: write it as redis+sentinel://HOST:PORT/MASTER")
    if info.get("cluster_enabled") and not is_cluster(client):
        raise Conflict("the Redis URL leads to a node of a Cluster: write it as redis+cluster://HOST:PORT")
    if int(str(info.get("redis_version", 7)).split(".")[0]) < 7:
        raise Conflict(f"Redis {info['redis_version']} is too old: use Redis 7 or later, or Valkey")
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        raise Conflict(
            f"Redis has maxmemory-policy {policy}, which drops networks and jobs when it is full: "
            "set it to noeviction"
        )


def _check_persistence(master: Master, info: dict[str, Any]) -> None:
    """A master whose replica is only away passes: `Replication` holds its writes back meanwhile."""
    if info.get("aof_enabled", True) or info.get("connected_slaves", True):
        return
    if not master.client.exists(master.replicated_key):
        raise Conflict(
            "Redis has neither an append-only file nor a replica, so a crash would lose networks: set "
            "`appendonly yes` and `appendfsync always`, or pass --allow-volatile-redis if they may be lost"
        )


def _check_sentinels(client: Redis) -> None:
    """redis-py reports every failure of a Sentinel as a missing master, which would look like an outage."""
    pool = sentinel_pool(client)
    refusal = None
    for sentinel in pool.sentinel_manager.sentinels if pool else ():
        try:
            if pool.service_name in sentinel.sentinel_masters():
                return
            refusal = "Sentinel knows no master of that name: check the end of the Redis URL"
        except (exceptions.AuthenticationError, exceptions.NoPermissionError):
            refusal = "Sentinel refused the user or password: check ?sentinel_password= in the Redis URL"
        except exceptions.ResponseError:
            refusal = "the Redis URL does not lead to a Sentinel: check its port, which is usually 26379"
        except exceptions.RedisError as error:
            _raise_if_lasting(error)
    if refusal:
        raise InvalidArgument(refusal)


def _raise_if_lasting(error: BaseException) -> None:
    """Raises if the error comes from the URL or from Redis's settings, and so will not pass."""
    for cause in _causes(error):
        reason = str(cause)
        if isinstance(cause, exceptions.AuthenticationError):
            raise Unauthenticated("Redis refused the user or password: check the Redis URL") from None
        if isinstance(cause, exceptions.NoPermissionError):
            raise Unauthenticated(
                f"the Redis user lacks a permission ({reason}): give it the ACL line in docs/redis.md"
            ) from None
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise InvalidArgument(
                f"Redis's certificate is not trusted ({cause.verify_message}): "
                "check the host's name, and ?ssl_ca_certs= in the Redis URL"
            ) from None
        if "DB index is out of range" in reason or "SELECT is not allowed" in reason:
            raise InvalidArgument("Redis has no database of that number: check the Redis URL") from None
        if "cluster support disabled" in reason:
            raise InvalidArgument("this Redis is not a Cluster: write its URL as redis://HOST:PORT") from None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
