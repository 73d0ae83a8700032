"""The standard health service, which follows the state of Redis."""

import asyncio

import structlog
from grpc_health.v1 import health, health_pb2

from hopfield.wire import Conflict, HopfieldError
from hopfield.wire.service import SERVICE
from hopfield_storage.redis.connection import Redis, check

CHECK_SECONDS = 1.0
# What these RPCs write is meant to last. The others still work, so that data can be got out.
KEEPING_METHODS = {"Store", "Forget", "Retrain", "SetWeights", "SubmitJob"}

log = structlog.get_logger()


class Health:
    def __init__(self, redis: Redis) -> None:
        self.servicer = health.aio.HealthServicer()
        self._redis = redis
        self._problem: HopfieldError | None = None

    def guard(self, method: str) -> None:
        """Refuses to write into a Redis that has been set to evict."""
        if isinstance(self._problem, Conflict) and method in KEEPING_METHODS:
            raise Conflict(str(self._problem))

    async def run(self) -> None:
        statuses = health_pb2.HealthCheckResponse
        while True:
            for service in ("", SERVICE):
                await self.servicer.set(service, statuses.NOT_SERVING if self._problem else statuses.SERVING)
            await asyncio.sleep(CHECK_SECONDS)
            await self._look()

    async def _look(self) -> None:
        try:
            await asyncio.to_thread(check, self._redis)
        except HopfieldError as problem:
            if not self._problem:
                log.error("Redis is unfit", reason=str(problem))
            self._problem = problem
        else:
            if self._problem:
                log.info("Redis is fit again")
            self._problem = None
