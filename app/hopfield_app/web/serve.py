"""The HTTP server's process, from start-up to draining."""

import asyncio
import contextlib
import socket
from pathlib import Path

import structlog
import uvicorn
import uvloop

from hopfield import InvalidArgument, Unavailable
from hopfield_app.stack.processes import listener
from hopfield_app.web.application import application
from hopfield_app.web.settings import WebSettings
from hopfield_app.web.upstream import ServerIsOpen, Upstream
from hopfield_server.listening import address, check_certificate

DRAIN_SECONDS = 10
HEARTBEAT_SECONDS = 1

log = structlog.get_logger()


def serve(settings: WebSettings) -> None:
    """Serves until SIGTERM or SIGINT, then lets the requests under way finish."""
    check_certificate(settings.tls_cert, settings.tls_key)
    uvloop.run(_serve(settings))


async def _serve(settings: WebSettings) -> None:
    async with contextlib.aclosing(Upstream(settings)) as upstream:
        try:
            # A server that is not up yet is checked when the first request comes.
            with contextlib.suppress(Unavailable):
                await upstream.check_tokens()
        except ServerIsOpen as error:
            raise InvalidArgument(str(error)) from None
        config = uvicorn.Config(
            application(settings, upstream),
            http="httptools",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        listening = _listen(settings)
        scheme = "https" if settings.tls_cert else "http"
        log.info("listening", address=f"{scheme}://{address(settings.host, settings.port)}")
        heartbeat = asyncio.create_task(_keep_touching(settings.heartbeat_file, upstream))
        await uvicorn.Server(config).serve([listening])
        heartbeat.cancel()


def _listen(settings: WebSettings) -> socket.socket:
    try:
        return listener(settings.host, settings.port)
    except OSError as error:
        raise InvalidArgument(
            f"cannot listen on {address(settings.host, settings.port)} ({error.strerror}): "
            "stop what uses that port, or choose another with --http-port"
        ) from None


async def _keep_touching(file: Path | None, upstream: Upstream) -> None:
    while file:
        if await upstream.is_serving():
            file.touch()
        await asyncio.sleep(HEARTBEAT_SECONDS)
