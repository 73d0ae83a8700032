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
from hopfield_storage.redis.disk import clear_rewrite_files

# -P keeps the current folder off the import path, where a user's hopfield.py would shadow ours.
HOPFIELD = [sys.executable, "-P", "-m", "hopfield_app"]
# The first start compiles the kernels, and a later one may replay a long append-only file.
START_SECONDS = 900
LOCK_SECONDS = 2


@dataclass(frozen=True)
class LocalStack:
    port: int
    redis_url: str
    redis: Child
    server: Child
    workers: list[Child]


@contextlib.contextmanager
def running(
    *,
    host: str,
    port: int,
    data_dir: Path | None,
    workers: int,
    env: Mapping[str, str],
    server_options: Sequence[str] = (),
    capture: bool,
) -> Iterator[LocalStack]:
    """Yields once the stack can answer. Port 0 is any free one; with no `data_dir`, nothing is kept."""
    try:
        port = free_port(host, port)
    except OSError as error:
        raise InvalidArgument(
            f"cannot listen on {host}:{port} ({error.strerror}): stop what uses it, or choose another port"
        ) from None
    with ProcessGroup() as group, _locked(data_dir or group.folder) as lock:
        data_dir = data_dir or group.folder
        redis, url = _start_redis(group, data_dir, lock)
        # No replica can reach this Redis, so the server need not look for one at each write.
        env = {**env, "HOPFIELD_REDIS_URL": url, "HOPFIELD_MIN_REPLICAS": "0"}
        serve = [*HOPFIELD, "server", "--host", host, "--port", str(port), *server_options]
        server = group.spawn(serve, env=env, capture=capture)
        heartbeats = [group.folder / f"worker-{number}" for number in range(workers)]
        worker_children = [
            group.spawn([*HOPFIELD, "worker", "--heartbeat-file", str(each)], env=env, capture=capture)
            for each in heartbeats
        ]
        children = [redis, server, *worker_children]
        try:
            wait_until(lambda: accepts((host, port)), children)
            wait_until(lambda: all(each.exists() for each in heartbeats), children)
            with supervising(redis, url, data_dir, [server, *worker_children]):
                yield LocalStack(port, url, redis, server, worker_children)
        finally:
            for layer in ([server], worker_children, [redis]):
                stop(layer)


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
