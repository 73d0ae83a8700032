"""Redis, a server and workers, started together and restarted when they die."""

import contextlib
import fcntl
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import quote

from hopfield import Conflict, InvalidArgument, Unavailable
from hopfield_app.stack.processes import Child, ProcessGroup, accepts, free_port, stop
from hopfield_app.stack.redis_server import DURABLE, redis_server
from hopfield_app.stack.supervisor import supervising
from hopfield_server.listening import unix_address
from hopfield_storage.redis.disk import clear_rewrite_files

# -P keeps the current folder off the import path, where a user's hopfield.py would shadow ours.
HOPFIELD = [sys.executable, "-P", "-m", "hopfield_app"]
# The first start compiles the kernels, and a later one may replay a long append-only file.
START_SECONDS = 900
LOCK_SECONDS = 2
LOOPBACK = "127.0.0.1"
# The other settings in the environment are the gRPC server's, even where `hopfield web` has their names.
WEB_SETTINGS = ("HOPFIELD_ALLOW_HOST", "HOPFIELD_ALLOW_ORIGIN", "HOPFIELD_LOG_LEVEL")


@dataclass(frozen=True)
class LocalStack:
    port: int
    redis_url: str
    redis: Child
    server: Child
    workers: list[Child]
    http_port: int | None


@contextlib.contextmanager
def running(
    *,
    host: str,
    port: int,
    data_dir: Path | None,
    workers: int,
    env: Mapping[str, str],
    server_options: Sequence[str] = (),
    http_port: int | None = None,
    capture: bool,
) -> Iterator[LocalStack]:
    """Yields once the stack can answer. Port 0 is any free one; with no `data_dir`, nothing is kept.

    With an `http_port`, the HTTP API and the page are served too, on loopback whatever the `host`.
    """
    port = _usable_port(host, port)
    http_port = None if http_port is None else _usable_port(LOOPBACK, http_port)
    with ProcessGroup() as group, _locked(data_dir or group.folder) as lock:
        data_dir = data_dir or group.folder
        redis, url = _start_redis(group, data_dir, lock)
        # No replica can reach this Redis, so the server need not look for one at each write.
        env = {**env, "HOPFIELD_REDIS_URL": url, "HOPFIELD_MIN_REPLICAS": "0"}
        serve = [*HOPFIELD, "server", "--host", host, "--port", str(port), *server_options]
        web = []
        if http_port is not None:
            # A private socket reaches the server whatever its address and its certificate's name.
            private = group.folder / "server.sock"
            serve += ["--unix-socket", str(private)]
            web.append(group.spawn(_web_command(private, http_port), env=_for_web(env), capture=capture))
        server = group.spawn(serve, env=env, capture=capture)
        heartbeats = [group.folder / f"worker-{number}" for number in range(workers)]
        worker_children = [
            group.spawn([*HOPFIELD, "worker", "--heartbeat-file", str(each)], env=env, capture=capture)
            for each in heartbeats
        ]
        children = [redis, server, *worker_children, *web]
        try:
            wait_until(lambda: accepts((host, port)), children)
            wait_until(lambda: all(each.exists() for each in heartbeats), children)
            wait_until(lambda: not http_port or accepts((LOOPBACK, http_port)), children)
            with supervising(redis, url, data_dir, [server, *worker_children, *web]):
                yield LocalStack(port, url, redis, server, worker_children, http_port)
        finally:
            for layer in (web, [server], worker_children, [redis]):
                stop(layer)


def _usable_port(host: str, port: int) -> int:
    try:
        return free_port(host, port)
    except OSError as error:
        raise InvalidArgument(
            f"cannot listen on {host}:{port} ({error.strerror}): stop what uses it, or choose another port"
        ) from None


def _web_command(server_socket: Path, port: int) -> list[str]:
    return [*HOPFIELD, "web", "--http-port", str(port), "--target", unix_address(server_socket)]


def _for_web(env: Mapping[str, str]) -> dict[str, str]:
    return {
        key: value for key, value in env.items() if key in WEB_SETTINGS or not key.startswith("HOPFIELD_")
    }


def wait_until(ready: Callable[[], bool], children: Sequence[Child]) -> None:
    """Raises if a child stops first."""
    deadline = time.monotonic() + START_SECONDS
    while not ready():
        for child in children:
            if not child.running:
                last_words = " ".join(child.last_words().splitlines())
                raise Unavailable(f"the service could not start: {last_words}")
        if time.monotonic() > deadline:
            raise Unavailable(f"the service did not start within {START_SECONDS} s: check the machine's load")
        time.sleep(0.02)


@contextlib.contextmanager
def _locked(data_dir: Path) -> Iterator[IO[str]]:
    """Two Redis servers would corrupt one append-only file."""
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (data_dir / "lock").open("w")
    except OSError as error:
        raise InvalidArgument(
            f"cannot keep data in {data_dir} ({error.strerror}): choose another folder"
        ) from None
    with lock:
        # The Redis of a stack that was just killed takes a moment to go.
        deadline = time.monotonic() + LOCK_SECONDS
        while not _try_lock(lock):
            if time.monotonic() > deadline:
                raise Conflict(f"another stack is using {data_dir}: stop it, or choose another --data-dir")
            time.sleep(0.05)
        yield lock


def _try_lock(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _start_redis(group: ProcessGroup, data_dir: Path, lock: IO[str]) -> tuple[Child, str]:
    clear_rewrite_files(data_dir)
    path = group.folder / "redis.sock"
    private = ["--port", "0", "--unixsocket", str(path), "--unixsocketperm", "700"]
    redis = group.spawn(
        [redis_server(), *private, "--dir", str(data_dir.resolve()), *DURABLE], keep=[lock.fileno()]
    )
    wait_until(lambda: accepts(path), [redis])
    return redis, f"unix://{quote(str(path))}"
