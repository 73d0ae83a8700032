"""The gRPC service behind the HTTP API."""

import asyncio
import contextlib
import math
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

import grpc
from fastapi import Request
from grpc_health.v1 import health_pb2, health_pb2_grpc
from starlette.requests import ClientDisconnect

from hopfield import AsyncClient, NotFound, Unauthenticated, Unavailable
from hopfield.connection import Connection
from hopfield_app.web.settings import WebSettings
from hopfield_server.listening import is_loopback

T = TypeVar("T")

HEALTH_SECONDS = 2
# The server logs each anonymous call that it refuses, so it is asked no more often than this.
TOKEN_CHECK_SECONDS = 5


class ServerIsOpen(Exception):
    """The server needs no token, so it must not be offered beyond loopback."""


class Upstream:
    def __init__(self, settings: WebSettings) -> None:
        self._settings = settings
        self._anonymous = AsyncClient(settings.target, tls=settings.target_tls)
        self._channel = Connection(grpc.aio, settings.target, None, settings.target_tls, None).channel
        self._needs_tokens = not (settings.allow_anonymous or is_loopback(settings.host))
        self._checked_at = -math.inf

    async def client(self, authorization: str) -> AsyncClient:
        """A client that passes on the bearer token of this header, if it has one."""
        await self.check_tokens()
        scheme, _, token = authorization.partition(" ")
        return self._anonymous.with_token(token.strip()) if scheme.lower() == "bearer" else self._anonymous

    async def check_tokens(self) -> None:
        """Beyond loopback, the server must refuse anonymous calls. A restart can change that at any time."""
        if not self._needs_tokens or time.monotonic() < self._checked_at + TOKEN_CHECK_SECONDS:
            return
        try:
            await check_access(self._anonymous)
        except Unauthenticated:
            self._checked_at = time.monotonic()
        else:
            raise ServerIsOpen(
                f"on {self._settings.host} anyone who can reach this machine could read and delete networks: "
                "give the server a token, or pass --allow-anonymous to `hopfield web`"
            )

    async def is_serving(self) -> bool:
        check = health_pb2_grpc.HealthStub(self._channel).Check
        try:
            answer = await check(health_pb2.HealthCheckRequest(), timeout=HEALTH_SECONDS)
        except grpc.RpcError:
            return False
        return bool(answer.status == health_pb2.HealthCheckResponse.SERVING)

    async def aclose(self) -> None:
        await self._anonymous.close()
        await self._channel.close()


async def client_for(request: Request) -> AsyncClient:
    upstream: Upstream = request.app.state.upstream
    try:
        return await upstream.client(request.headers.get("authorization", ""))
    except ServerIsOpen as error:
        raise Unavailable(str(error)) from None


async def check_access(client: AsyncClient) -> None:
    """Raises `Unauthenticated` if the client may not even read. Any network's name will do for that."""
    with contextlib.suppress(NotFound):
        await client.describe("any")


async def while_connected(request: Request, call: Coroutine[Any, Any, T]) -> T:
    """Awaits a long call, and stops its work if the caller leaves. Any body must have been read."""

    async def wait_for_departure() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    answer, departure = asyncio.create_task(call), asyncio.create_task(wait_for_departure())
    try:
        await asyncio.wait([answer, departure], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise ClientDisconnect
        return answer.result()
    finally:
        answer.cancel()
        departure.cancel()
