"""Keeps a Redis on this machine from filling its disk. If it did, it could not even record a delete.

Redis appends every write to a file, tasks included, and now and then rewrites that file to hold the
data alone. The old file stays until the new one is whole. So the disk must keep room for a second copy
of the data, plus a margin for the writes that come meanwhile. Redis's `maxmemory` holds the data to that:
a full Redis refuses networks, jobs and their results, and still takes recalls and deletes.
"""

import contextlib
import shutil
from pathlib import Path

import redis

from hopfield.wire.limits import MIB
from hopfield_storage.redis.connection import make_client, translated

MARGIN_BYTES = 256 * MIB
FASTEST_BYTES_PER_SECOND = 1024 * MIB
# Redis's own default: rewrite when the file has doubled.
REWRITE_PERCENTAGE = 100


class DiskGuard:
    def __init__(self, url: str, folder: Path) -> None:
        self._redis = make_client(redis, url)
        self._folder = folder
        self._margin = min(MARGIN_BYTES, shutil.disk_usage(folder).total // 4)
        self.adjust_seconds = max(0.01, self._margin / FASTEST_BYTES_PER_SECOND)
        """How often to call `adjust`, so that writes cannot use the margin up in between."""

    def adjust(self) -> bool:
        """Fits Redis's limits to the space that is free now. Returns whether new data has any room."""
        with translated:
            info = self._redis.info("memory", "persistence")
            disk, margin = shutil.disk_usage(self._folder), self._margin
            data = info["used_memory"] - info["used_memory_startup"]
            spare = disk.free + _size_of_rewrite_files(self._folder) - data - margin
            can_rewrite = spare > -margin
            # Each new byte is written now, and again by the next rewrite. A limit of 0 would mean none.
            limit = info["used_memory"] + spare // 2 if spare > 0 else 1
            percentage = REWRITE_PERCENTAGE if can_rewrite else 0
            self._redis.config_set("maxmemory", limit, "auto-aof-rewrite-percentage", percentage)
            obsolete = info.get("aof_current_size", 0) - data
            # Rewrite early if that would add much to the room that is left.
            worth_rewriting = obsolete > max(spare // 4, margin // 8)
            if can_rewrite and worth_rewriting and not info["aof_rewrite_in_progress"]:
                self._redis.bgrewriteaof()
        return bool(spare > 0)

    def close(self) -> None:
        self._redis.close()


def clear_rewrite_files(folder: Path) -> None:
    """A Redis that is killed during a rewrite leaves the unfinished file for good. Call this only while
    no Redis uses the folder."""
    for path in _rewrite_files(folder):
        path.unlink(missing_ok=True)


def _size_of_rewrite_files(folder: Path) -> int:
    # A rewrite that ends meanwhile takes its file away.
    with contextlib.suppress(FileNotFoundError):
        return sum(path.stat().st_size for path in _rewrite_files(folder))
    return 0


def _rewrite_files(folder: Path) -> list[Path]:
    return list(folder.glob("temp-rewriteaof-*.aof"))
