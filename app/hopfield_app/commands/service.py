"""The commands that run the service: up, server, worker and web."""

import contextlib
import os
import signal
import sys
import threading
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from hopfield.connection import DEFAULT_TARGET
from hopfield.wire.limits import MIB
from hopfield_app.commands.options import setting
from hopfield_app.extras import needs

MOST_DEFAULT_WORKERS = 8
HTTP_PORT = 8051


class LogLevel(StrEnum):
    INFO = auto()
    WARNING = auto()
    ERROR = auto()


Host = Annotated[str, setting("host", "Address to listen on. Beyond loopback it needs a token.")]
Port = Annotated[int, setting("port", "Port to listen on.", min=1, max=65535)]
RedisUrl = Annotated[
    str, setting("redis-url", "redis://, rediss://, unix://, redis+sentinel:// or redis+cluster:// URL.")
]
CacheMib = Annotated[int, setting("cache-mib", "Memory for loaded networks.", min=1)]
HeartbeatFile = Annotated[
    Path | None, setting("heartbeat-file", "File to keep touching while healthy, for health checks.")
]
TlsCert = Annotated[Path | None, setting("tls-cert", "PEM certificate chain to serve TLS with.")]
TlsKey = Annotated[Path | None, setting("tls-key", "The certificate's PEM key.")]
AllowAnonymous = Annotated[bool, setting("allow-anonymous", "Listen beyond loopback with no token.")]
AllowHost = Annotated[
    list[str] | None, setting("allow-host", "Another name for HTTP to answer to. Repeatable.")
]
AllowOrigin = Annotated[
    list[str] | None, setting("allow-origin", "A site whose pages may call the HTTP API. Repeatable.")
]
Level = Annotated[LogLevel, setting("log-level", "Least severe level to log.")]


def up(
    context: typer.Context,
    port: Port = 50051,
    host: Host = "127.0.0.1",
    http_port: Annotated[
        int | None,
        setting(
            "http-port",
            "Loopback port for the page and the HTTP API.",
            min=1,
            max=65535,
            show_default=f"{HTTP_PORT}, or else a free one",
        ),
    ] = None,
    data_dir: Annotated[
        Path | None, setting("data-dir", "Where networks are kept.", show_default="the user's data folder")
    ] = None,
    workers: Annotated[
        int | None, setting("workers", "How many workers.", min=1, show_default="one a core")
    ] = None,
    cache_mib: CacheMib = 1024,
    allow_host: AllowHost = None,
    allow_origin: AllowOrigin = None,
    log_level: Level = LogLevel.WARNING,
) -> None:
    """Run Redis, a server, workers and the page until Ctrl-C. Other options go to `hopfield server`.

    Example: hopfield up --workers 2 --data-dir ./memories
    """
    with needs("server"):
        import platformdirs

        from hopfield_app.stack.processes import free_port
        from hopfield_app.stack.stack import running
        from hopfield_server.cores import usable_cores

    data_dir = data_dir or platformdirs.user_data_path("hopfield")
    workers = workers or min(usable_cores(), MOST_DEFAULT_WORKERS)
    if http_port is None and port != HTTP_PORT:
        with contextlib.suppress(OSError):
            http_port = free_port(port=HTTP_PORT)
    passed_on = {
        "HOPFIELD_CACHE_MIB": str(cache_mib),
        "HOPFIELD_LOG_LEVEL": log_level,
        "HOPFIELD_ALLOW_HOST": " ".join(allow_host or []),
        "HOPFIELD_ALLOW_ORIGIN": " ".join(allow_origin or []),
    }
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, SIGHUP stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    print(
        "Starting. The first start compiles kernels for some seconds, and more behind its work.",
        file=sys.stderr,
    )
    with (
        contextlib.suppress(KeyboardInterrupt),
        running(
            host=host,
            port=port,
            data_dir=data_dir,
            workers=workers,
            env={**os.environ, **passed_on},
            server_options=context.args,
            http_port=http_port or 0,
            capture=False,
        ) as stack,
    ):
        print(f"Ready on {host}:{port}. Workers: {workers}. Data: {data_dir}. Ctrl-C stops it.", flush=True)
        print(f"The page and the HTTP API are at http://127.0.0.1:{stack.http_port}", flush=True)
        threading.Event().wait()


def server(
    host: Host = "127.0.0.1",
    port: Port = 50051,
    unix_socket: Annotated[
        Path | None, setting("unix-socket", "Also listen here, with the same tokens but no TLS.")
    ] = None,
    redis_url: RedisUrl = "redis://localhost:6379",
    token: Annotated[str | None, setting("token", "Bearer token that may read and write.")] = None,
    read_token: Annotated[
        str | None, setting("read-token", "Bearer token that may change no network.")
    ] = None,
    allow_anonymous: AllowAnonymous = False,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    metrics_port: Annotated[
        int | None, setting("metrics-port", "Port for Prometheus.", min=1, max=65535)
    ] = None,
    max_weight_mib: Annotated[int, setting("max-weight-mib", "Largest weights of a network.", min=1)] = 2048,
    max_queue: Annotated[int, setting("max-queue", "Most tasks in a lane of the queue.", min=1)] = 100_000,
    result_seconds: Annotated[
        int, setting("result-seconds", "How long a job's results are kept.", min=1)
    ] = 3600,
    min_replicas: Annotated[
        int | None,
        setting(
            "min-replicas",
            "Replicas of Redis that must have a write before it is acknowledged.",
            min=0,
            show_default="1 if Redis has replicas",
        ),
    ] = None,
    allow_volatile_redis: Annotated[
        bool, setting("allow-volatile-redis", "Accept a Redis with no append-only file and no replica.")
    ] = False,
    connection_seconds: Annotated[
        int,
        setting("connection-seconds", "How often clients reconnect, to find new servers.", min=1, max=10**6),
    ] = 30,
    memory_mib: Annotated[
        int, setting("memory-mib", "Memory for uploads, learning and replies under way.", min=1)
    ] = 1024,
    cache_mib: CacheMib = 1024,
    heartbeat_file: HeartbeatFile = None,
    log_level: Level = LogLevel.INFO,
) -> None:
    """Run a gRPC server on an existing Redis.

    Example: HOPFIELD_TOKEN=... hopfield server --host 0.0.0.0 --redis-url redis://redis:6379
    """
    with needs("server"):
        _prepare(log_level)
        from hopfield_server.serve import serve
        from hopfield_server.settings import Settings

    serve(
        Settings(
            redis_url=redis_url,
            host=host,
            port=port,
            unix_socket=unix_socket,
            metrics_port=metrics_port,
            token=token,
            read_token=read_token,
            allow_anonymous=allow_anonymous,
            tls_cert=tls_cert,
            tls_key=tls_key,
            max_weight_bytes=max_weight_mib * MIB,
            max_queue=max_queue,
            cache_bytes=cache_mib * MIB,
            result_seconds=result_seconds,
            memory_bytes=memory_mib * MIB,
            min_replicas=min_replicas,
            allow_volatile_redis=allow_volatile_redis,
            connection_seconds=connection_seconds,
            heartbeat_file=heartbeat_file,
        )
    )


def worker(
    redis_url: RedisUrl = "redis://localhost:6379",
    cache_mib: CacheMib = 1024,
    heartbeat_file: HeartbeatFile = None,
    log_level: Level = LogLevel.INFO,
) -> None:
    """Run a worker on the server's Redis. Start one for each core.

    Example: hopfield worker --redis-url redis://redis:6379
    """
    with needs("server"):
        _prepare(log_level)
        from hopfield_worker.work import work

    work(redis_url, cache_bytes=cache_mib * MIB, heartbeat_file=heartbeat_file)


def web(
    host: Host = "127.0.0.1",
    http_port: Annotated[int, setting("http-port", "Port to listen on.", min=1, max=65535)] = HTTP_PORT,
    target: Annotated[str, setting("target", "The gRPC server's address.")] = DEFAULT_TARGET,
    tls: Annotated[bool, setting("tls", "Reach it over TLS, trusting the system's roots.")] = False,
    tls_ca: Annotated[Path | None, setting("tls-ca", "Reach it over TLS, trusting this PEM file.")] = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    allow_anonymous: AllowAnonymous = False,
    allow_host: AllowHost = None,
    allow_origin: AllowOrigin = None,
    heartbeat_file: HeartbeatFile = None,
    log_level: Level = LogLevel.INFO,
) -> None:
    """Serve the page and the HTTP API, for a running gRPC server.

    Example: hopfield web --target memory.internal:50051 --tls
    """
    with needs("server"):
        _prepare(log_level)
        from hopfield_app.web.serve import serve
        from hopfield_app.web.settings import WebSettings

    serve(
        WebSettings(
            host=host,
            port=http_port,
            target=target,
            target_tls=tls_ca or tls,
            tls_cert=tls_cert,
            tls_key=tls_key,
            allow_anonymous=allow_anonymous,
            allowed_hosts=allow_host or [],
            allowed_origins=allow_origin or [],
            heartbeat_file=heartbeat_file,
        )
    )


def _prepare(log_level: LogLevel) -> None:
    from hopfield_app.logs import log_as_json

    log_as_json(log_level)
    # Until it has anything to drain, a process exits on SIGTERM. It needs a handler for that, because
    # the first process of a container ignores signals that it does not handle.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    # Once glibc has freed a block this large, it reuses smaller ones instead of faulting in fresh pages
    # for each message.
    bytes(16 * MIB)


def _drop_service_links() -> None:
    """For a Service named `hopfield`, Kubernetes sets HOPFIELD_PORT=tcp://IP:PORT in every pod, and
    likewise for `hopfield-metrics`. Those are not our settings."""
    for name, value in list(os.environ.items()):
        if name.startswith("HOPFIELD_") and name.endswith("_PORT") and "://" in value:
            del os.environ[name]


def register(app: typer.Typer) -> None:
    _drop_service_links()
    panel = "Run the service"
    passing_on = {"allow_extra_args": True, "ignore_unknown_options": True}
    app.command(rich_help_panel=panel, context_settings=passing_on)(up)
    app.command(rich_help_panel=panel)(server)
    app.command(rich_help_panel=panel)(worker)
    app.command(rich_help_panel=panel)(web)
