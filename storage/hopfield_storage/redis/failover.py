"""Moves a process's connections to the new master after a failover.

An open connection stays with the node that it first reached. That node may since have become a replica,
which refuses writes, or may have been cut off and still believe that it is the master.
"""

import contextlib
import threading
import time
from weakref import WeakKeyDictionary

import redis
import structlog

from hopfield.wire import HopfieldError
from hopfield_storage.redis.connection import Redis, is_cluster, make_client, sentinel_pool, translated

POLL_SECONDS = 0.5
POLL_TIMEOUT = 2.0

_master_ids: WeakKeyDictionary[Redis, object] = WeakKeyDictionary()

log = structlog.get_logger()


def master_id(client: Redis) -> object:
    """A value that changes when the client's URL comes to lead to another Redis process."""
    return _master_ids.get(client)


def follow_failovers(url: str, client: Redis) -> None:
    """Starts a thread that runs for the rest of the process. A Cluster's client needs none."""
    if not is_cluster(client):
        threading.Thread(target=_follow, args=(url, client), name="failover", daemon=True).start()


def _follow(url: str, client: Redis) -> None:
    poller = make_client(redis, url, socket_timeout=POLL_TIMEOUT, socket_connect_timeout=POLL_TIMEOUT)
    sentinels = sentinel_pool(client)
    while True:
        # While nothing answers, the master that we know is the best guess.
        with contextlib.suppress(HopfieldError), translated:
            found = sentinels.get_master_address() if sentinels else _process_behind_address(poller)
            if found != master_id(client):
                if master_id(client):
                    log.warning("Redis has restarted or failed over: connecting again")
                client.connection_pool.update_active_connections_for_reconnect()
                client.connection_pool.disconnect(inuse_connections=False)
                _master_ids[client] = found
        time.sleep(POLL_SECONDS)


def _process_behind_address(poller: Redis) -> object:
    """Only a new connection shows where a DNS name or a proxy now leads. So the poller hangs up
    whenever its node shows a sign of having been replaced."""
    info = poller.info("server", "replication")
    lost_its_replicas = info.get("repl_backlog_active") and not info.get("connected_slaves")
    if info.get("role", "master") != "master" or lost_its_replicas:
        poller.connection_pool.disconnect()
    return info.get("run_id"), info.get("role")
