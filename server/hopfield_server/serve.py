"""A server process, from start-up to draining."""

import asyncio
import gc
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import structlog
import uvloop
from grpc_health.v1 import health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server
from threadpoolctl import threadpool_limits

from hopfield.wire import InvalidArgument, limits
from hopfield.wire.service import SERVICE
from hopfield_core import warm_up_learning
from hopfield_server import boundary
from hopfield_server.access import OPEN_SERVICES, TokenCheck
from hopfield_server.backend import Backend
from hopfield_server.change_rpcs import ChangeRpcs
from hopfield_server.cores import usable_cores
from hopfield_server.health import Health
from hopfield_server.job_rpcs import JobRpcs
from hopfield_server.listening import unix_address
from hopfield_server.metrics import CallMetrics
from hopfield_server.read_rpcs import ReadRpcs
from hopfield_server.settings import Settings
from hopfield_server.solve_rpcs import SolveRpcs
from hopfield_server.task_rpcs import TaskRpcs
from hopfield_storage.allocator import return_freed_memory_promptly
from hopfield_storage.queue.workers import WorkerRegistry
from hopfield_storage.redis.checks import connect
from hopfield_storage.redis.connection import Redis
from hopfield_storage.redis.failover import follow_failovers

DRAIN_SECONDS = 10
LOOKUP_THREADS = 16
SERVER_OPTIONS = [
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    # Otherwise a second server on the port would start, and silently take half the calls.
    ("grpc.so_reuseport", 0),
    # gRPC would otherwise grow its buffers until they held the whole upload of a call that waits for memory.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 2 * limits.PART_BYTES),
    # Allow the clients' keep-alive pings, and notice a client that has vanished.
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
    ("grpc.keepalive_time_ms", 60_000),
]

log = structlog.get_logger()


def serve(settings: Settings) -> None:
    """Serves until SIGTERM or SIGINT, then lets the calls under way finish."""
    redis = connect(settings.redis_url, allow_volatile=settings.allow_volatile_redis)
    follow_failovers(settings.redis_url, redis)
    return_freed_memory_promptly()
    warm_up_learning()
    # Learning gets half the cores, and threads switch often, so that other calls are not held up.
    threadpool_limits(max(1, usable_cores() // 2))
    sys.setswitchinterval(0.0005)
    # Numba leaves many objects, and each full collection would stall the calls to walk them.
    gc.freeze()
    uvloop.run(_serve(settings, redis))


async def _serve(settings: Settings, redis: Redis) -> None:
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(LOOKUP_THREADS, "lookup"))
    backend, metrics = Backend(settings, redis), CallMetrics(WorkerRegistry(redis))
    health = Health(settings, redis, backend.networks.replication)
    await health.update()
    server = _server(backend, health, metrics)
    _listen(server, metrics, settings)

    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stopping.set)
    # If one of these loops fails, the group ends the process, and its supervisor starts a sound one.
    async with asyncio.TaskGroup() as group:
        loops = [health.run(), *(dispatcher.run() for dispatcher in backend.dispatchers.values())]
        background = list(map(group.create_task, loops))
        await server.start()
        log.info("listening", address=settings.address, tls=bool(settings.tls_cert))
        await stopping.wait()
        log.info("draining")
        await health.start_draining()
        await server.stop(DRAIN_SECONDS)
        for task in background:
            task.cancel()
    await backend.close()


def _server(backend: Backend, health: Health, metrics: CallMetrics) -> grpc.aio.Server:
    settings = backend.settings
    guarded = settings.token or settings.read_token
    jobs = JobRpcs(backend)
    rpcs = [ChangeRpcs(backend), ReadRpcs(backend), TaskRpcs(backend), jobs, SolveRpcs(backend, jobs)]
    server = grpc.aio.server(
        handlers=[boundary.handlers(rpcs, metrics, health.guard)],
        interceptors=[TokenCheck(settings.token, settings.read_token)] if guarded else None,
        # A client looks its target's name up again only when a connection ends. Calls under way go on.
        options=[*SERVER_OPTIONS, ("grpc.max_connection_age_ms", settings.connection_seconds * 1000)],
    )
    health_pb2_grpc.add_HealthServicer_to_server(health.servicer, server)
    reflection.enable_server_reflection([SERVICE, *OPEN_SERVICES, reflection.SERVICE_NAME], server)
    return server


def _listen(server: grpc.aio.Server, metrics: CallMetrics, settings: Settings) -> None:
    credentials = _credentials(settings)
    try:
        if credentials:
            server.add_secure_port(settings.address, credentials)
        else:
            server.add_insecure_port(settings.address)
    except RuntimeError:
        raise InvalidArgument(
            f"cannot listen on {settings.address}: stop what uses that port, or choose another with --port"
        ) from None
    if settings.unix_socket:
        try:
            server.add_insecure_port(unix_address(settings.unix_socket))
        except RuntimeError:
            raise InvalidArgument(f"cannot listen on {settings.unix_socket}: choose another path") from None
    if settings.metrics_port:
        try:
            start_http_server(settings.metrics_port, settings.host, metrics.registry)
        except OSError as error:
            raise InvalidArgument(
                f"cannot serve metrics on port {settings.metrics_port} ({error.strerror}): choose another"
            ) from None


def _credentials(settings: Settings) -> grpc.ServerCredentials | None:
    if not (settings.tls_cert and settings.tls_key):
        return None
    return grpc.ssl_server_credentials([(settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())])
