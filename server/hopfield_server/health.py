"""The standard health service, which tells whether calls can succeed."""

import asyncio

import structlog
from grpc_health.v1 import health, health_pb2

from hopfield.wire import Conflict, HopfieldError
from hopfield.wire.service import SERVICE
from hopfield_server.settings import Settings
from hopfield_storage.queue.workers import WorkerRegistry
from hopfield_storage.redis.checks import check
from hopfield_storage.redis.connection import Redis
from hopfield_storage.redis.replication import Replication

CHECK_SECONDS = 1.0
# These RPCs add data that is meant to last. The others stay open, so that data can be got out.
STORING_METHODS = {"Store", "Forget", "Retrain", "SetWeights", "SubmitJob"}

log = structlog.get_logger()


class Health:
    """Answers under these names:

    - none, or the service's: Redis takes changes and jobs.
    - `recalls`: a worker is alive. Its heartbeat is a write, so Redis takes tasks too.
    - `liveness`: this process answers.
    """

    def __init__(self, settings: Settings, redis: Redis, replication: Replication) -> None:
        self.servicer = health.aio.HealthServicer()
        self._settings = settings
        self._redis = redis
        self._replication = replication
        self._workers = WorkerRegistry(redis)
        self._problem: HopfieldError | None = None
        self._draining = False

    def guard(self, method: str) -> None:
        """Refuses to store in a Redis that has since been set to evict, or to keep nothing."""
        if isinstance(self._problem, Conflict) and method in STORING_METHODS:
            raise Conflict(str(self._problem))

    async def run(self) -> None:
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            await self.update()
            if self._settings.heartbeat_file and not (self._problem or self._draining):
                self._settings.heartbeat_file.touch()

    async def update(self) -> None:
        problem, can_recall = await asyncio.gather(
            asyncio.to_thread(self._find_problem), asyncio.to_thread(self._has_workers)
        )
        if problem and type(problem) is not type(self._problem):
            log.error("Redis is unfit", reason=str(problem))
        elif self._problem and not problem:
            log.info("Redis is fit again")
        self._problem = problem
        statuses = health_pb2.HealthCheckResponse
        serving = {"": not problem, SERVICE: not problem, "recalls": can_recall, "liveness": True}
        for name, is_serving in serving.items():
            await self.servicer.set(name, statuses.SERVING if is_serving else statuses.NOT_SERVING)

    async def start_draining(self) -> None:
        self._draining = True
        await self.servicer.enter_graceful_shutdown()

    def _find_problem(self) -> HopfieldError | None:
        try:
            check(self._redis, self._replication, allow_volatile=self._settings.allow_volatile_redis)
        except HopfieldError as problem:
            return problem
        return None

    def _has_workers(self) -> bool:
        try:
            return self._workers.stats().workers > 0
        except HopfieldError:
            return False
