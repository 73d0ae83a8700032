"""An asyncio connection to the queue's Redis that is kept for one purpose.

redis-py's pool and timeouts cost as much as a small command does, so this does without them.
A Cluster's client needs both to follow its slots, and is used as it is.
"""

import asyncio
import contextlib
import time
from typing import Any

import redis.asyncio
import structlog
from redis import exceptions

from hopfield.wire import Unavailable
from hopfield_storage.redis import keys
from hopfield_storage.redis.connection import SOCKET_TIMEOUT, Redis, is_cluster, make_client, translated
from hopfield_storage.redis.failover import master_id

LISTEN_SECONDS = 1.0
# Redis and proxies close idle connections. Redis's shortest `timeout` setting is one second.
IDLE_SECONDS = 1.0

log = structlog.get_logger()


class DedicatedConnection:
    """Leads to the Redis that the blocking `client` uses. One call at a time."""

    def __init__(self, url: str, client: Redis) -> None:
        self._client = make_client(redis.asyncio, url)
        self._blocking_client = client
        self._master_id = master_id(client)
        self._last_used = time.monotonic()
        self._subscribed = False
        self._may_subscribe = not is_cluster(client)
        self._connection: Any = None
        if not is_cluster(client):
            self._connection = self._client.connection_pool.make_connection()
            self._connection.socket_timeout = None

    async def call(self, *command: Any) -> Any:
        with translated:
            if time.monotonic() - self._last_used > IDLE_SECONDS:
                # If the connection was closed meanwhile, a harmless command finds that out.
                with contextlib.suppress(exceptions.ConnectionError):
                    await self._send("EXISTS", keys.WORKERS)
            response = await self._send(*command)
        self._last_used = time.monotonic()
        return response

    async def _send(self, *command: Any) -> Any:
        if self._connection is None:
            return await self._client.execute_command(*command)
        try:
            async with asyncio.timeout(SOCKET_TIMEOUT):
                if self._master_id != (current := master_id(self._blocking_client)):
                    self._master_id = current
                    await self._connection.disconnect(nowait=True)
                if not self._connection.is_connected:
                    # Sending would connect too, but without asking Sentinel where to.
                    await self._connection.connect()
                await self._connection.send_command(*command)
                return await self._connection.read_response()
        except BaseException:
            # An answer may still come, or another node may be the master by now: start afresh.
            await self._connection.disconnect(nowait=True)
            raise

    async def listen(self, channel: str) -> bytes | None:
        """The channel's next message, if one comes soon. After a silence or an error it subscribes
        again, which proves that the connection still lives."""
        if not self._may_subscribe:
            await asyncio.sleep(LISTEN_SECONDS)
            return None
        subscribed, self._subscribed = self._subscribed, False
        if subscribed:
            with translated:
                frame = await self._connection.read_response(timeout=LISTEN_SECONDS)
        else:
            frame = await self._subscribe(channel)
        self._subscribed = frame is not None
        return frame[2] if frame and frame[0] == b"message" else None

    async def _subscribe(self, channel: str) -> Any:
        try:
            with translated:
                return await self._send("SUBSCRIBE", channel)
        except Unavailable as error:
            if not isinstance(error.__cause__, exceptions.NoPermissionError):
                raise
        self._may_subscribe = False
        log.warning(
            "the Redis user may not use Pub/Sub, so each recall waits for one more disk sync: "
            "add &hopfield:* to its ACL, and restart the server"
        )
        return None

    async def close(self) -> None:
        if self._connection:
            await self._connection.disconnect(nowait=True)
        await self._client.aclose()
