"""The routes that solve problems, at once or as jobs."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request, Response

from hopfield import AsyncClient, InvalidArgument, Ising, JobStatus, MaxCut, Qubo, Solution
from hopfield.problems import Problem
from hopfield_app.files.problems import read_problem
from hopfield_app.web import limits, schemas
from hopfield_app.web.answers import JsonAnswer, ResultList, large_answer
from hopfield_app.web.bodies import form_body, is_upload, json_body
from hopfield_app.web.forms import SolveForm
from hopfield_app.web.openapi import described
from hopfield_app.web.routes.recalls import results_answer
from hopfield_app.web.uploads import read_files
from hopfield_app.web.upstream import check_access, client_for, while_connected

PROBLEMS = {"maxcut": MaxCut, "qubo": Qubo, "ising": Ising}

router = APIRouter(prefix="/v1", tags=["solve"])


@router.post("/solve", **described(Solution, json=schemas.SolveBody, form=SolveForm))
async def solve(request: Request) -> Response:
    """Anneals a Max-Cut, QUBO or Ising problem, and answers with the best states found."""
    client = await client_for(request)
    problem, options = await _read_solve(request, client)
    return await _solution_answer(await while_connected(request, client.solve(problem, **options)))


@router.post("/jobs/solve", **described(JobStatus, json=schemas.SolveBody, form=SolveForm, status=202))
async def submit_solve(request: Request) -> Response:
    """Starts a solve as a job."""
    client = await client_for(request)
    problem, options = await _read_solve(request, client)
    job = await client.submit_solve(problem, **options)
    return JsonAnswer(await job.status(), 202)


@router.get("/jobs/{id}", **described(JobStatus))
async def job_status(request: Request, id: str) -> Response:
    """Where a job stands, with a solve's best value so far."""
    client = await client_for(request)
    return JsonAnswer(await (await client.job(id)).status())


@router.get("/jobs/{id}/result", **described(Solution, ResultList))
async def job_result(request: Request, id: str) -> Response:
    """Waits for a job, and answers with its solution, or with its results if it is a recall."""
    client = await client_for(request)
    result = await while_connected(request, (await client.job(id)).result())
    if isinstance(result, Solution):
        return await _solution_answer(result)
    limits.PROBES.check(len(result))
    return await asyncio.to_thread(results_answer, result)


@router.delete("/jobs/{id}", **described(status=204))
async def delete_job(request: Request, id: str) -> Response:
    """Stops a job if it is still running, and drops its results."""
    client = await client_for(request)
    await (await client.job(id)).delete()
    return Response(status_code=204)


async def _read_solve(request: Request, client: AsyncClient) -> tuple[Problem | str, dict[str, Any]]:
    if not is_upload(request):
        body = await json_body(request, schemas.SolveBody)
        options = body.keywords(without=("problem",))
        if isinstance(body.problem, str):
            return body.problem, options
        terms = {name: value for name, value in body.problem if name != "kind"}
        return await asyncio.to_thread(PROBLEMS[body.problem.kind], **terms), options
    await check_access(client)
    async with form_body(request, SolveForm) as form:
        if len(form.files) > 1:
            raise InvalidArgument(f"there are {len(form.files):,} files: send one problem at a time")
        problem, _ = await read_files(form, lambda paths: read_problem(paths[0], form.format, form.maximize))
    return problem, form.keywords(without=("files", "format", "maximize"))


async def _solution_answer(solution: Solution) -> Response:
    limits.ANSWER_VALUES.check(solution.states.size)
    return await large_answer(solution.to_dict())
