"""Who compiles a kernel that is not ready, and who waits for it.

Compiling takes seconds, and Numba compiles or loads only one kernel at a time in a process. A thread that
others depend on therefore works `without_compiling`, and hands its work to another if that fails.
"""

import fcntl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import NotCompiled


class _Thread(threading.local):
    may_wait = True


_this_thread = _Thread()
_compiler = threading.RLock()


@contextmanager
def without_compiling() -> Iterator[None]:
    """Within this, a kernel that cannot be loaded at once raises `NotCompiled`."""
    _this_thread.may_wait = False
    try:
        yield
    finally:
        _this_thread.may_wait = True


def allow_compiling() -> None:
    if not _this_thread.may_wait:
        raise NotCompiled


@contextmanager
def file_lock(path: Path) -> Iterator[None]:
    """Excludes other threads and processes. A process that dies lets go of it."""
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def turn_at(kernel_lock: Path) -> Iterator[None]:
    """A turn to load or compile one kernel. Waiting for another process holds up nobody in this one."""
    if _this_thread.may_wait:
        with file_lock(kernel_lock), _compiler:
            yield
    elif _compiler.acquire(blocking=False):
        try:
            yield
        finally:
            _compiler.release()
    else:
        raise NotCompiled
