"""The Lua scripts. Each is one atomic step."""

import hashlib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from redis.exceptions import NoScriptError

from hopfield.wire import Unavailable
from hopfield_storage.redis.connection import Redis, translated
from hopfield_storage.redis.dedicated import DedicatedConnection


class _Source:
    """A script, with its folder's shared functions after its first line."""

    def __init__(self, folder: str, name: str) -> None:
        sources = files("hopfield_storage") / folder / "lua"
        flags, _, body = (sources / f"{name}.lua").read_bytes().partition(b"\n")
        self.text = b"\n".join([flags, (sources / "shared.lua").read_bytes(), body])
        self.sha = hashlib.sha1(self.text, usedforsecurity=False).hexdigest().encode()


class Script:
    def __init__(self, redis: Redis, folder: str, name: str) -> None:
        self._redis = redis
        self._source = _Source(folder, name)

    def __call__(self, keys: Sequence[str | bytes], arguments: Sequence[Any] = ()) -> Any:
        with translated:
            try:
                return self._redis.execute_command("EVALSHA", self._source.sha, len(keys), *keys, *arguments)
            except NoScriptError:
                return self._redis.execute_command("EVAL", self._source.text, len(keys), *keys, *arguments)

    def add_to(self, pipeline: Redis, keys: Sequence[str], arguments: Sequence[Any] = ()) -> None:
        pipeline.execute_command("EVAL", self._source.text, len(keys), *keys, *arguments)


class AsyncScript:
    def __init__(self, connection: DedicatedConnection, folder: str, name: str) -> None:
        self._connection = connection
        self._source = _Source(folder, name)

    async def __call__(self, keys: Sequence[str | bytes], arguments: Sequence[Any] = ()) -> Any:
        try:
            return await self._connection.call("EVALSHA", self._source.sha, len(keys), *keys, *arguments)
        except Unavailable as error:
            if not isinstance(error.__cause__, NoScriptError):
                raise
        return await self._connection.call("EVAL", self._source.text, len(keys), *keys, *arguments)
