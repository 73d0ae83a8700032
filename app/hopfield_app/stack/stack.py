"""Redis, a server and workers, started together and restarted when they die."""

import contextlib
import fcntl
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import quote

from hopfield import Conflict, InvalidArgument, Unavailable
from hopfield_app.stack.processes import Child, Family, accepts, free_port, stop
from hopfield_app.stack.redis_server import DURABLE, redis_server

# -P keeps the current folder off the import path, where a user's hopfield.py would shadow ours.
HOPFIELD = [sys.executable, "-P", "-m", "hopfield_app"]
# The first start compiles the kernels, and a later one may replay a long append-only file.
START_SECONDS = 900
RESTART_SECONDS = 0.5
LOCK_SECONDS = 2


@dataclass(frozen=True)
class Stack:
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
) -> Iterator[Stack]:
    """Yields once the stack can answer. Port 0 is any free one; with no `data_dir`, nothing is kept."""
    try:
        port = free_port(host, port)
    except OSError as error:
        raise InvalidArgument(
            f"cannot listen on {host}:{port} ({error.strerror}): stop what uses it, or choose another port"
        ) from None
    with Family() as family, _locked(data_dir or family.folder) as lock:
        redis, url = _start_redis(family, data_dir or family.folder, lock)
        env = {**env, "HOPFIELD_REDIS_URL": url}
        serve = [*HOPFIELD, "server", "--host", host, "--port", str(port), *server_options]
        server = family.spawn(serve, env=env, capture=capture)
        heartbeats = [family.folder / f"worker-{number}" for number in range(workers)]
        crew = [
            family.spawn([*HOPFIELD, "worker", "--heartbeat-file", str(each)], env=env, capture=capture)
            for each in heartbeats
        ]
        children = [redis, server, *crew]
        try:
            wait_until(lambda: accepts((host, port)), children)
            wait_until(lambda: all(each.exists() for each in heartbeats), children)
            with _restarting(children):
                yield Stack(port, url, redis, server, crew)
        finally:
            for layer in ([server], crew, [redis]):
                stop(layer)


def wait_until(ready: Callable[[], bool], children: Sequence[Child]) -> None:
    """Raises if a child stops first."""
    deadline = time.monotonic() + START_SECONDS
    while not ready():
        for child in children:
            if not child.running:
                raise Unavailable(f"the service could not start: {child.last_words()}")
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


def _start_redis(family: Family, data_dir: Path, lock: IO[str]) -> tuple[Child, str]:
    path = family.folder / "redis.sock"
    private = ["--port", "0", "--unixsocket", str(path), "--unixsocketperm", "700"]
    redis = family.spawn(
        [redis_server(), *private, "--dir", str(data_dir.resolve()), *DURABLE], keep=[lock.fileno()]
    )
    wait_until(lambda: accepts(path), [redis])
    return redis, f"unix://{quote(str(path))}"


@contextlib.contextmanager
def _restarting(children: Sequence[Child]) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        while not done.wait(RESTART_SECONDS):
            for child in children:
                if not child.running:
                    child.start()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
