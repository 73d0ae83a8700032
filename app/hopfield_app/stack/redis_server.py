"""Finds a real Redis, installing conda-forge's into the user's cache if there is none."""

import asyncio
import fcntl
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs

from hopfield import Unavailable

OLDEST_MAJOR = 7
DURABLE = [
    *("--appendonly", "yes"),
    *("--appendfsync", "always"),
    # Any Redis or Valkey can open a file of plain commands. A snapshot needs a release as new.
    *("--aof-use-rdb-preamble", "no"),
    *("--save", ""),
    *("--maxmemory-policy", "noeviction"),
]


def redis_server() -> str:
    """The path of a `redis-server` or `valkey-server`, 7 or later."""
    for name in ("redis-server", "valkey-server"):
        if (program := shutil.which(name)) and _major_version(program) >= OLDEST_MAJOR:
            return program
    return str(_installed(platformdirs.user_cache_path("hopfield", ensure_exists=True)))


def _major_version(program: str) -> int:
    banner = subprocess.run([program, "--version"], capture_output=True, text=True, check=False).stdout
    return int(found[1]) if (found := re.search(r"v=(\d+)", banner)) else 0


def _installed(cache: Path) -> Path:
    prefix = cache / "redis"
    complete = prefix / "complete"
    with (cache / "redis.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            try:
                # On a thread of its own, since the caller's may already run an event loop.
                with ThreadPoolExecutor() as thread:
                    thread.submit(asyncio.run, _install(prefix)).result()
            except Exception as error:
                raise Unavailable(
                    f"there is no redis-server {OLDEST_MAJOR} or later on PATH, and fetching one from "
                    f"conda-forge failed ({error}): install Redis or Valkey"
                ) from error
            complete.touch()
    return prefix / "bin" / "redis-server"


async def _install(prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"], [f"redis-server >={OLDEST_MAJOR}"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=False)
