"""The RPCs of submitted jobs."""

import asyncio
import hashlib
from collections.abc import AsyncGenerator, AsyncIterator

import structlog

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import Conflict, limits
from hopfield.wire.errors import quoted
from hopfield_server import checks
from hopfield_server.backend import Backend
from hopfield_server.plans import RecallPlan
from hopfield_server.recall_rpcs import as_part, parts
from hopfield_storage.failures import from_failure
from hopfield_storage.networks.versions import new_id
from hopfield_storage.queue.jobs import JobRecord

# A long job's parts grow so that there are about this many.
USUAL_MOST_PARTS = 2048
LONGEST_POLL_SECONDS = 0.1

log = structlog.get_logger()


class JobRpcs:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._jobs = backend.jobs

    async def submit_job(
        self, requests: AsyncIterator[pb.SubmitJobRequest], request_id: str
    ) -> pb.SubmitJobResponse:
        first = await checks.first_of(requests)
        request_id = checks.request_id(first.request_id, request_id)
        job_id = hashlib.sha256(f"{request_id} {first.part.name}".encode()).hexdigest()[:32]
        upload_id = f"upload-{new_id()}"
        settings = self._backend.settings
        async with self._backend.held(first.part.name) as version:
            plan = RecallPlan(version, first.part, first.total, request_id)
            try:
                count = await self._upload(upload_id, plan, parts(first.part, requests))
                await asyncio.to_thread(
                    self._jobs.start,
                    upload_id,
                    job_id,
                    version,
                    parts=count,
                    total=plan.total,
                    keep=settings.result_seconds,
                    max_depth=settings.max_queue,
                )
            finally:
                await asyncio.to_thread(self._jobs.discard, upload_id)
        log.info("job submitted", request_id=request_id, job_id=job_id, probes=plan.total, parts=count)
        return pb.SubmitJobResponse(job=(await self._standing(job_id)).job)

    async def _upload(
        self, upload_id: str, plan: RecallPlan, requests: AsyncIterator[pb.RecallRequest]
    ) -> int:
        rows = plan.task_rows(self._backend.workers, USUAL_MOST_PARTS)
        count = 0
        async for request in requests:
            for task in plan.tasks(request, rows):
                limits.JOB_PARTS.check(count + 1)
                await asyncio.to_thread(self._jobs.stage, upload_id, count, task)
                count += 1
        plan.tally.close()
        return count

    async def get_job(self, request: pb.GetJobRequest, _request_id: str) -> pb.GetJobResponse:
        return pb.GetJobResponse(job=(await self._standing(request.id)).job)

    async def cancel_job(self, request: pb.CancelJobRequest, request_id: str) -> pb.CancelJobResponse:
        await asyncio.to_thread(self._jobs.cancel, checks.name(request.id, "the job's id"))
        job = (await self._standing(request.id)).job
        log.info("job cancelled", request_id=request_id, job_id=job.id)
        return pb.CancelJobResponse(job=job)

    async def read_job(self, request: pb.ReadJobRequest, _request_id: str) -> AsyncGenerator[bytes, None]:
        pause = 0.001
        while (standing := await self._standing(request.id)).job.state <= pb.JOB_STATE_RUNNING:
            await asyncio.sleep(pause)
            pause = min(1.3 * pause, LONGEST_POLL_SECONDS)
        if standing.failure:
            raise from_failure(standing.failure)
        if standing.job.state == pb.JOB_STATE_CANCELLED:
            raise Conflict(f"job {quoted(request.id)} was cancelled, and has no results: submit it again")
        for part in range(standing.parts):
            yield as_part(await asyncio.to_thread(self._jobs.result, request.id, part))

    async def _standing(self, job_id: str) -> JobRecord:
        return await asyncio.to_thread(self._jobs.record, checks.name(job_id, "the job's id"))
