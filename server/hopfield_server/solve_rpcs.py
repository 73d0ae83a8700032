"""The RPCs that solve a problem, while the caller waits or as a job."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator

from hopfield.v1 import hopfield_pb2 as pb
from hopfield_core.annealing import Objective
from hopfield_server import checks
from hopfield_server.answers import COPIES, abandon
from hopfield_server.backend import HOLD_SECONDS, Backend
from hopfield_server.dispatcher import PendingReply
from hopfield_server.downloads import WeightReader
from hopfield_server.job_rpcs import JobRpcs
from hopfield_server.objectives import NetworkEnergy, ProblemUpload
from hopfield_server.tasks.solve import SolvePlanner, checked_options, solution_of
from hopfield_storage.networks.versions import Version, new_id
from hopfield_storage.redis.keys import Lane
from hopfield_storage.solves import objective_draft
from hopfield_storage.v1 import records_pb2 as records

# When one search has run out of time, the others get this many seconds more, and this share of what it
# took. One that is later than that has lost its worker, and counts with what it had found before.
GRACE_SECONDS = 0.3
GRACE_SHARE = 0.1


class SolveRpcs:
    def __init__(self, backend: Backend, jobs: JobRpcs) -> None:
        self._backend = backend
        self._jobs = jobs

    async def solve(self, requests: AsyncIterator[pb.SolveRequest], request_id: str) -> pb.SolveResponse:
        async with self._planned(await checks.first_of(requests), requests, request_id) as planner:
            turns = list(planner.first_turns())
            with await self._backend.budget.reserve(2 * COPIES * len(turns) * planner.turn_bytes):
                searches = await self._search(planner, turns)
                return pb.SolveResponse(solution=await asyncio.to_thread(solution_of, searches))

    async def submit_solve(
        self, requests: AsyncIterator[pb.SubmitSolveRequest], request_id: str
    ) -> pb.SubmitSolveResponse:
        first = await checks.first_of(requests)
        request_id = checks.request_id(first.request_id, request_id)
        async with self._planned(first.part, (each.part async for each in requests), request_id) as planner:

            async def tasks() -> AsyncIterator[bytes]:
                for turn in planner.first_turns():
                    yield planner.task(turn)

            job = await self._jobs.submit(planner, tasks(), request_id)
        return pb.SubmitSolveResponse(job=job)

    @contextlib.asynccontextmanager
    async def _planned(
        self, first: pb.SolveRequest, rest: AsyncIterator[pb.SolveRequest], request_id: str
    ) -> AsyncIterator[SolvePlanner]:
        """Puts the objective into Redis, where it stays while the block runs or a job holds it."""
        holder = new_id()
        stage = self._stage_network if first.HasField("name") else self._stage_problem
        version, first_turn = await stage(first, rest, holder)
        first_turn.plain |= first.plain
        with self._backend.renewing(version, holder):
            workers = await self._backend.dispatchers[Lane.BULK].count_workers()
            yield SolvePlanner(version, first_turn, request_id, workers)

    async def _stage_problem(
        self, first: pb.SolveRequest, rest: AsyncIterator[pb.SolveRequest], holder: str
    ) -> tuple[Version, records.SolveTask]:
        upload = ProblemUpload(first)
        upload.first_turn.options.CopyFrom(checked_options(first.options, first.problem.variables))
        with await self._backend.budget.reserve(upload.working_bytes):
            terms = await upload.receive(rest)
            version = await self._backend.in_thread(lambda: self._stage(upload.objective(*terms), "", holder))
        return version, upload.first_turn

    async def _stage_network(
        self, first: pb.SolveRequest, _: AsyncIterator[pb.SolveRequest], holder: str
    ) -> tuple[Version, records.SolveTask]:
        backend = self._backend
        async with backend.held(first.name) as network:
            energy = NetworkEnergy(network, WeightReader(backend.networks, backend.cache, network))
            energy.first_turn.options.CopyFrom(checked_options(first.options, network.width))
            with await backend.budget.reserve(energy.working_bytes):
                version = await backend.in_thread(lambda: self._stage(energy.objective(), first.name, holder))
        return version, energy.first_turn

    def _stage(self, objective: Objective, name: str, holder: str) -> Version:
        return self._backend.networks.hold_draft(objective_draft(objective, name), holder, HOLD_SECONDS)

    async def _search(self, planner: SolvePlanner, turns: list[records.SolveTask]) -> list[records.SolveTask]:
        """Passes each search's answer on as its next turn. Returns the last answer of each."""
        dispatcher = self._backend.dispatchers[Lane.BULK]
        pending: dict[PendingReply, int] = {dispatcher.ask(planner.task(turn)): turn.batch for turn in turns}
        latest: dict[int, records.SolveTask] = {}
        began = give_up = math.inf
        try:
            while pending and (patience := give_up - time.monotonic()) > 0:
                timeout = patience if patience < math.inf else None
                done, _ = await asyncio.wait(pending, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
                for reply in done:
                    number = pending.pop(reply)
                    turn = latest[number] = records.SolveTask.FromString(reply.result())
                    # The clock starts once a worker has loaded the problem, and runs on between turns.
                    now = time.monotonic()
                    began = min(began, now - turn.findings.seconds)
                    turn.findings.seconds = now - began
                    if turn.reached:
                        return list(latest.values())
                    if not turn.ended:
                        pending[dispatcher.ask(planner.task(turn))] = number
                    elif limit := turn.options.time_limit:
                        seconds = max(limit, now - began)
                        give_up = min(give_up, began + seconds + GRACE_SECONDS + GRACE_SHARE * seconds)
            return list(latest.values())
        finally:
            for reply in pending:
                abandon(reply)
