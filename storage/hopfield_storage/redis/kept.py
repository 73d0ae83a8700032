"""Blocking commands that skip redis-py's pool, which costs as much as a small command does."""

from typing import Any

from hopfield_storage.redis.connection import Redis, is_cluster


def with_kept_connection(client: Redis) -> Redis:
    """Something with the client's `execute_command`. A Cluster's client needs its pools to follow slots."""
    return client if is_cluster(client) else KeptConnection(client)


class KeptConnection:
    """Keeps one of the pool's connections between commands. Any number of threads may use it at once.

    It suits a caller that is never idle for long, since only the pool checks that a connection still lives.
    After an error or a failover the connection goes back, and the pool then finds the master again.
    """

    def __init__(self, client: Redis) -> None:
        self._client = client
        self._pool = client.connection_pool
        self._kept: list[Any] = []

    def execute_command(self, *command: Any) -> Any:
        try:
            connection = self._kept.pop()
        except IndexError:
            connection = self._pool.get_connection()
        keep = False
        try:
            connection.send_command(*command)
            response = self._client.parse_response(connection, command[0])
            keep = not (self._kept or connection.should_reconnect())
            return response
        finally:
            if keep:
                self._kept.append(connection)
            else:
                self._pool.release(connection)
