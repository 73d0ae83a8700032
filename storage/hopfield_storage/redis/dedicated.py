"""An asyncio connection that is kept for one purpose.

redis-py's pool and timeouts cost as much as a small command does, so a line does without them.
A Cluster client needs both to follow its slots.
"""

import asyncio
from typing import Any

import redis.asyncio

from hopfield_storage.redis.connection import (
    SOCKET_TIMEOUT,
    Redis,
    is_cluster,
    make_client,
    sentinel_pool,
    translated,
)

LISTEN_SECONDS = 1.0


class DedicatedConnection:
    """Leads to the Redis that the blocking `client` uses. One call at a time."""

    def __init__(self, url: str, client: Redis) -> None:
        self._client = make_client(redis.asyncio, url)
        self._sentinel = sentinel_pool(client)
        self._subscribed = False
        self._connection: Any = None
        if not is_cluster(client):
            self._connection = self._client.connection_pool.make_connection()
            self._connection.socket_timeout = None

    async def call(self, *command: Any) -> Any:
        with translated:
            if self._connection is None:
                return await self._client.execute_command(*command)
            try:
                async with asyncio.timeout(SOCKET_TIMEOUT):
                    if self._sentinel:
                        await self._follow_leader()
                    await self._connection.send_command(*command)
                    return await self._connection.read_response()
            except BaseException:
                # An answer may still come, or another node may lead by now: start afresh.
                await self._connection.disconnect(nowait=True)
                raise

    async def listen(self, channel: str) -> bytes | None:
        """The channel's next message, if one comes soon. After a silence or an error it subscribes
        again, which proves that the connection still lives."""
        if self._connection is None:
            await asyncio.sleep(LISTEN_SECONDS)
            return None
        subscribed, self._subscribed = self._subscribed, False
        if subscribed:
            with translated:
                frame = await self._connection.read_response(timeout=LISTEN_SECONDS)
        else:
            frame = await self.call("SUBSCRIBE", channel)
        self._subscribed = frame is not None
        return frame[2] if frame and frame[0] == b"message" else None

    async def _follow_leader(self) -> None:
        if (self._connection.host, self._connection.port) != self._sentinel.master_address:
            await self._connection.disconnect(nowait=True)
        # Sending would connect too, but without asking Sentinel where to.
        await self._connection.connect()

    async def close(self) -> None:
        if self._connection:
            await self._connection.disconnect(nowait=True)
        await self._client.aclose()
