"""Keeps compiled kernels on disk. This is the only code that reaches into Numba's cache.

Numba's own `cache=True` has two faults here. It watches only the file that defines a kernel, so it would
load a stale one after a change to any kernel that it calls. And it numbers its files in an index that
processes share without a lock, so workers that compile at once could load each other's kernels.
"""

import hashlib
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

_PACKAGE = Path(__file__).parents[1]
_KERNEL_FILES = sorted([*_PACKAGE.glob("compiler/*.py"), *_PACKAGE.glob("engine/*.py")])
_SOURCE_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _KERNEL_FILES)).hexdigest()[:16]


def cache_on_disk(dispatcher: Any) -> None:
    cache = dispatcher._cache = caching.FunctionCache(dispatcher.py_func)
    cache._cache_file = _CacheFiles(cache.cache_path, dispatcher.__name__)


class _CacheFiles:
    """A file for each compiled kernel, named after the source of all kernels, its signature and the CPU."""

    def __init__(self, folder: str, name: str) -> None:
        self._folder, self._name = folder, name

    def load(self, key: object) -> Any:
        return self._file(key).load(key)

    def save(self, key: object, data: object) -> None:
        for path in Path(self._folder).glob(f"{self._name}-*.nb[ic]"):
            if _SOURCE_DIGEST not in path.name:
                path.unlink(missing_ok=True)
        self._file(key).save(key, data)

    def _file(self, key: object) -> Any:
        variant = hashlib.sha256(repr((key, numba.__version__)).encode()).hexdigest()[:16]
        return caching.IndexDataCacheFile(self._folder, f"{self._name}-{_SOURCE_DIGEST}-{variant}", None)
