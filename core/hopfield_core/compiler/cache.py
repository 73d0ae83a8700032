"""Keeps compiled kernels on disk. This and `inner.py` alone reach into Numba's private parts.

Numba's own `cache=True` has two faults here. It watches only the file that defines a kernel, so it would
load a stale one after a change to any kernel that it calls. And it numbers its files in an index that
processes share without a lock, so workers that compile at once could load each other's kernels.
"""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

from . import waiting

_PACKAGE = Path(__file__).parents[1]
_SHARED_FOLDERS = {_PACKAGE / "compiler", _PACKAGE / "engine"}


def cache_on_disk(dispatcher: Any) -> None:
    cache = dispatcher._cache = caching.FunctionCache(dispatcher.py_func)
    digest = _source_digest(Path(dispatcher.py_func.__code__.co_filename).parent)
    cache._cache_file = _CacheFiles(cache.cache_path, dispatcher.__name__, digest)
    dispatcher.compile = _once_for_all(dispatcher.compile, cache.cache_path, dispatcher.__name__)


def _once_for_all(compile_or_load: Callable[[Any], Any], folder: str, name: str) -> Callable[[Any], Any]:
    """The first process to need a kernel compiles it, while any other waits and then loads it."""

    def take_turn(signature: Any) -> Any:
        with waiting.turn_at(Path(folder, f"{name}-{_short_digest(str(signature))}.lock")):
            return compile_or_load(signature)

    return take_turn


def _short_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@functools.cache
def _source_digest(folder: Path) -> str:
    """Of all that a kernel may call: the files of its own folder, and of those that all kernels share."""
    files = sorted(path for each in {folder, *_SHARED_FOLDERS} for path in each.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


class _CacheFiles:
    """A file for each compiled kernel, named after its sources, its signature and the CPU."""

    def __init__(self, folder: str, name: str, digest: str) -> None:
        self._folder, self._name, self._digest = folder, name, digest

    def load(self, key: object) -> Any:
        kernel = self._file(key).load(key)
        if kernel is None:
            waiting.allow_compiling()
        return kernel

    def save(self, key: object, data: object) -> None:
        for path in Path(self._folder).glob(f"{self._name}-*.nb[ic]"):
            if self._digest not in path.name:
                path.unlink(missing_ok=True)
        self._file(key).save(key, data)

    def _file(self, key: object) -> Any:
        variant = _short_digest(repr((key, numba.__version__)))
        return caching.IndexDataCacheFile(self._folder, f"{self._name}-{self._digest}-{variant}", None)
