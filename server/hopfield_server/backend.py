"""What a server's RPCs share: its Redis clients, its cache and its threads."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from hopfield.wire import HopfieldError
from hopfield_server import checks
from hopfield_server.dispatcher import Dispatcher
from hopfield_server.settings import Settings
from hopfield_storage.networks.cache import NetworkCache
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.networks.versions import Version, VersionExpired, new_id
from hopfield_storage.queue.jobs import Jobs
from hopfield_storage.queue.producer import Producer
from hopfield_storage.redis.connection import Redis, is_cluster
from hopfield_storage.redis.keys import Lane
from hopfield_storage.redis.replication import Replication

T = TypeVar("T")

HOLD_SECONDS = 15
HEAVY_THREADS = 32
PRESUMED_HEADS = 1000


class Backend:
    def __init__(self, settings: Settings, redis: Redis) -> None:
        self.settings = settings
        self.networks = NetworkStore(
            redis, Replication(redis, settings.min_replicas, allow_volatile=settings.allow_volatile_redis)
        )
        self.jobs = Jobs(redis, self.networks)
        self.cache = NetworkCache(self.networks, settings.cache_bytes)
        self.dispatchers = {
            lane: Dispatcher(Producer(settings.redis_url, redis, lane, settings.max_queue))
            for lane in (Lane.QUICK, Lane.BULK)
        }
        self._heavy = ThreadPoolExecutor(HEAVY_THREADS, "heavy")
        self.presumed: dict[str, Version] = {}
        """The heads last read. The queue checks one as it takes a task, unless it is on another node."""
        self._can_presume = not is_cluster(redis)
        self._keepers: set[asyncio.Task[None]] = set()

    @property
    def workers(self) -> int:
        return self.dispatchers[Lane.BULK].workers

    async def head(self, name: str) -> Version:
        self.presumed.pop(name, None)
        version = await asyncio.to_thread(self.networks.current, checks.name(name))
        if self._can_presume:
            self.presumed[name] = version
            if len(self.presumed) > PRESUMED_HEADS:
                del self.presumed[next(iter(self.presumed))]
        return version

    async def heavy(self, work: Callable[[], T]) -> T:
        """Runs learning or loading on threads of their own, so that look-ups never queue behind them."""
        return await asyncio.wrap_future(self._heavy.submit(work))

    @contextlib.asynccontextmanager
    async def held(self, name: str) -> AsyncIterator[Version]:
        """The current version, which stays readable for as long as the block runs."""
        holder = new_id()
        version = await asyncio.to_thread(self.networks.hold_current, checks.name(name), holder, HOLD_SECONDS)
        done = asyncio.Event()
        keeper = asyncio.create_task(self._keep(version, holder, done))
        self._keepers.add(keeper)
        keeper.add_done_callback(self._keepers.discard)
        try:
            yield version
        finally:
            done.set()

    async def _keep(self, version: Version, holder: str, done: asyncio.Event) -> None:
        while not done.is_set():
            try:
                await asyncio.wait_for(done.wait(), HOLD_SECONDS / 3)
            except TimeoutError:
                # If the hold is lost, the call that reads the version says so.
                with contextlib.suppress(HopfieldError, VersionExpired):
                    await asyncio.to_thread(self.networks.hold, version, holder, HOLD_SECONDS)
        await asyncio.to_thread(self.networks.release, version, holder)

    async def close(self) -> None:
        await asyncio.gather(*self._keepers)
        for dispatcher in self.dispatchers.values():
            await dispatcher.close()
