"""Looks after a running stack: restarts what dies, says why it died, and watches the disk."""

import contextlib
import shutil
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from hopfield import HopfieldError
from hopfield.wire.limits import MIB
from hopfield_app.stack.processes import Child
from hopfield_storage.redis.disk import DiskGuard, clear_rewrite_files

# A child that keeps dying is started no more often than this.
RESTART_SECONDS = 2.0


@contextlib.contextmanager
def supervising(redis: Child, redis_url: str, data_dir: Path, others: Sequence[Child]) -> Iterator[None]:
    done = threading.Event()
    disk = _DiskWatch(redis_url, data_dir)

    def supervise() -> None:
        while not done.wait(disk.guard.adjust_seconds):
            if _is_due(redis):
                _say(f"Redis stopped, with {_free_space(data_dir)}. Its last words:\n{redis.last_words()}")
                clear_rewrite_files(data_dir)
                redis.start()
            for child in filter(_is_due, others):
                child.start()
            disk.check()

    disk.check()
    thread = threading.Thread(target=supervise, name="supervisor", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        disk.guard.close()


def _is_due(child: Child) -> bool:
    return not child.running and time.monotonic() - child.started_at > RESTART_SECONDS


class _DiskWatch:
    def __init__(self, redis_url: str, data_dir: Path) -> None:
        self.guard = DiskGuard(redis_url, data_dir)
        self._data_dir = data_dir
        self._has_room = True

    def check(self) -> None:
        try:
            has_room = self.guard.adjust()
        except HopfieldError:
            # Redis is down or still loading, which is reported elsewhere.
            return
        if has_room and not self._has_room:
            _say("the disk has room for new data again")
        elif self._has_room and not has_room:
            _say(
                f"the disk is nearly full, with {_free_space(self._data_dir)}, so new data is refused. "
                "Recalls and deletes still work: free some of the disk, or delete networks or jobs"
            )
        self._has_room = has_room


def _free_space(folder: Path) -> str:
    return f"{shutil.disk_usage(folder).free // MIB:,} MiB free for {folder}"


def _say(message: str) -> None:
    # Standard error may be a file on the very disk that is full.
    with contextlib.suppress(OSError):
        print(f"hopfield: {message}", file=sys.stderr, flush=True)
