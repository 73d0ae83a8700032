"""The RPCs of submitted jobs."""

import asyncio
import hashlib
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

import structlog

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import Conflict, limits
from hopfield.wire.errors import quoted
from hopfield_server import checks
from hopfield_server.answers import COPIES, as_stream_message, requests_of
from hopfield_server.backend import Backend
from hopfield_server.tasks.planner import Planner
from hopfield_server.tasks.recall import RecallPlanner
from hopfield_server.tasks.solve import SolvePlanner, solution_of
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
        async with self._backend.held(first.part.name) as version:
            planner = await self._backend.plan(RecallPlanner, version, first.part, request_id, first.total)
            job = await self.submit(
                planner, self._tasks(planner, requests_of(first.part, requests)), request_id
            )
        return pb.SubmitJobResponse(job=job)

    async def submit(
        self, planner: Planner[Any] | SolvePlanner, tasks: AsyncIterator[bytes], request_id: str
    ) -> pb.Job:
        """Makes a job of any kind of task. A repeat of the request gives the same job."""
        job_id = hashlib.sha256(f"{request_id} {planner.version.name}".encode()).hexdigest()[:32]
        upload_id = f"upload-{new_id()}"
        settings = self._backend.settings
        try:
            parts = await self._upload(upload_id, tasks)
            await asyncio.to_thread(
                self._jobs.start,
                upload_id,
                job_id,
                planner.version,
                parts=parts,
                total=planner.total,
                keep=settings.result_seconds,
                max_depth=settings.max_queue,
            )
        finally:
            await asyncio.to_thread(self._jobs.discard, upload_id)
        log.info("job submitted", request_id=request_id, job_id=job_id, probes=planner.total, parts=parts)
        return (await self._record(job_id)).job

    async def _tasks(self, planner: Planner[Any], requests: AsyncIterator[Any]) -> AsyncIterator[bytes]:
        async for request in requests:
            for task in planner.tasks(request, self._backend.workers, USUAL_MOST_PARTS):
                yield task
        planner.check_complete()

    async def _upload(self, upload_id: str, tasks: AsyncIterator[bytes]) -> int:
        parts = 0
        async for task in tasks:
            limits.JOB_PARTS.check(parts + 1)
            with await self._backend.budget.reserve(COPIES * len(task)):
                await asyncio.to_thread(self._jobs.stage, upload_id, parts, task)
            parts += 1
        return parts

    async def get_job(self, request: pb.GetJobRequest, _request_id: str) -> pb.GetJobResponse:
        return pb.GetJobResponse(job=(await self._record(request.id)).job)

    async def cancel_job(self, request: pb.CancelJobRequest, request_id: str) -> pb.CancelJobResponse:
        await asyncio.to_thread(self._jobs.cancel, checks.name(request.id, "the job's id"))
        job = (await self._record(request.id)).job
        log.info("job cancelled", request_id=request_id, job_id=job.id)
        return pb.CancelJobResponse(job=job)

    async def delete_job(self, request: pb.DeleteJobRequest, request_id: str) -> pb.DeleteJobResponse:
        await asyncio.to_thread(self._jobs.delete, checks.name(request.id, "the job's id"))
        log.info("job deleted", request_id=request_id, job_id=request.id)
        return pb.DeleteJobResponse()

    async def list_jobs(
        self, _: pb.ListJobsRequest, _request_id: str
    ) -> AsyncGenerator[pb.ListJobsResponse, None]:
        pages = self._jobs.pages()
        while (page := await asyncio.to_thread(next, pages, None)) is not None:
            yield pb.ListJobsResponse(jobs=page)

    async def read_job(self, request: pb.ReadJobRequest, _request_id: str) -> AsyncGenerator[bytes, None]:
        pause = 0.001
        while (record := await self._record(request.id)).job.state <= pb.JOB_STATE_RUNNING:
            await asyncio.sleep(pause)
            pause = min(1.3 * pause, LONGEST_POLL_SECONDS)
        if record.failure:
            raise from_failure(record.failure)
        if record.job.state == pb.JOB_STATE_CANCELLED:
            raise Conflict(f"job {quoted(request.id)} was cancelled, and has no results: submit it again")
        if record.job.HasField("best_value"):
            with await self._backend.budget.reserve(COPIES * record.job.result_bytes):
                searches = await asyncio.to_thread(self._jobs.searches, request.id, record.parts)
                solution = await asyncio.to_thread(solution_of, searches)
                yield pb.ReadJobResponse(solution=solution).SerializeToString()
            return
        for part in range(record.parts):
            with await self._backend.budget.reserve(
                COPIES * min(record.job.result_bytes, limits.REPLY_BYTES)
            ):
                yield as_stream_message(await asyncio.to_thread(self._jobs.result, request.id, part))

    async def _record(self, job_id: str) -> JobRecord:
        return await asyncio.to_thread(self._jobs.record, checks.name(job_id, "the job's id"))
