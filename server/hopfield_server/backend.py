"""What a server's RPCs share: its Redis clients, caches, threads and memory budget."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import HopfieldError, limits
from hopfield_server import checks
from hopfield_server.budget import MemoryBudget
from hopfield_server.cores import usable_cores
from hopfield_server.dispatcher import Dispatcher
from hopfield_server.settings import Settings
from hopfield_server.tasks.planner import CallContext, Planner
from hopfield_server.time_sharing import Slots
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
# Most of these threads only wait: `learning_slots` bounds how many compute for long.
WORK_THREADS = 256
CACHED_HEADS = 1000
CACHED_NAME_LISTS = 32
LARGEST_CACHED_NAMES = 2**20
NO_NAMES = pb.Names()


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
        self.calls_with_tasks: dict[Lane, set[object]] = {lane: set() for lane in self.dispatchers}
        """The calls that have tasks in each lane."""
        self.budget = MemoryBudget(settings.memory_bytes, self.cache.shrink_to)
        self.learning_slots = Slots(max(1, usable_cores() // 2))
        self._threads = ThreadPoolExecutor(WORK_THREADS, "work")
        self._names: dict[str, pb.Names] = {}
        self.cached_heads: dict[str, Version] = {}
        """The versions last read. The script that queues a task checks that its version is still current."""
        # On a Cluster that script cannot see the network, which may be on another node.
        self._can_cache_heads = not is_cluster(redis)
        self._renewers: set[asyncio.Task[None]] = set()

    @property
    def workers(self) -> int:
        return self.dispatchers[Lane.BULK].workers

    async def head(self, name: str) -> Version:
        self.cached_heads.pop(name, None)
        version = await asyncio.to_thread(self.networks.current, checks.name(name))
        if self._can_cache_heads:
            self.cached_heads[name] = version
            if len(self.cached_heads) > CACHED_HEADS:
                del self.cached_heads[next(iter(self.cached_heads))]
        return version

    async def names(self, version: Version) -> pb.Names:
        chunks = version.record.names.chunks
        if not chunks:
            return NO_NAMES
        if (names := self._names.get(chunks[0].id)) is None:
            names = await asyncio.to_thread(self.networks.read_names, version)
            if chunks[0].size <= LARGEST_CACHED_NAMES:
                self._names[chunks[0].id] = names
                if len(self._names) > CACHED_NAME_LISTS:
                    del self._names[next(iter(self._names))]
        return names

    async def plan(
        self, kind: type[Planner[Any]], version: Version, first: Any, request_id: str, total: int = 0
    ) -> Planner[Any]:
        """Checks a call's first message. `total` is what its stream announced."""
        names = await self.names(version) if kind.needs_names(first) else NO_NAMES
        planner = kind(CallContext(version, request_id, total, names), first)
        limits.RESULT_BYTES.check(planner.least_result_bytes)
        return planner

    async def in_thread(self, work: Callable[[], T]) -> T:
        """Runs learning or loading on threads of their own, so that look-ups never queue behind them."""
        return await asyncio.wrap_future(self._threads.submit(work))

    @contextlib.asynccontextmanager
    async def held(self, name: str) -> AsyncIterator[Version]:
        """The current version, which stays readable for as long as the block runs."""
        holder = new_id()
        version = await asyncio.to_thread(self.networks.hold_current, checks.name(name), holder, HOLD_SECONDS)
        with self.renewing(version, holder):
            yield version

    @contextlib.contextmanager
    def renewing(self, version: Version, holder: str) -> Iterator[None]:
        """Keeps up a hold while the block runs, and then releases it."""
        done = asyncio.Event()
        renewer = asyncio.create_task(self._renew_hold(version, holder, done))
        self._renewers.add(renewer)
        renewer.add_done_callback(self._renewers.discard)
        try:
            yield
        finally:
            done.set()

    async def _renew_hold(self, version: Version, holder: str, done: asyncio.Event) -> None:
        while not done.is_set():
            try:
                await asyncio.wait_for(done.wait(), HOLD_SECONDS / 3)
            except TimeoutError:
                # If the hold is lost, the call that reads the version says so.
                with contextlib.suppress(HopfieldError, VersionExpired):
                    await asyncio.to_thread(self.networks.hold, version, holder, HOLD_SECONDS)
        await asyncio.to_thread(self.networks.release, version, holder)

    async def close(self) -> None:
        await asyncio.gather(*self._renewers)
        for dispatcher in self.dispatchers.values():
            await dispatcher.close()
