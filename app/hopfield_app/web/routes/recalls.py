"""The routes that put states to a network."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from fastapi import APIRouter, Request, Response

from hopfield import AsyncClient, Evaluation, Network, Result
from hopfield_app.files.patterns import Patterns
from hopfield_app.web import limits, schemas
from hopfield_app.web.answers import EnergyList, JsonAnswer, ProbeList, ResultList, large_answer
from hopfield_app.web.bodies import form_body, is_upload, json_body
from hopfield_app.web.forms import ReadForm, RecallForm
from hopfield_app.web.openapi import described
from hopfield_app.web.routes import NameInPath
from hopfield_app.web.uploads import FILE_OPTIONS, expected_format, read_patterns
from hopfield_app.web.upstream import client_for, while_connected

# A run under only these options is short, and its result small.
QUICK_OPTIONS = {"update", "reverse", "top", "max_distance"}

router = APIRouter(prefix="/v1/networks", tags=["recall"])


@router.post("/{name}/recall", **described(ResultList, json=schemas.RecallBody, form=RecallForm))
async def recall(request: Request, name: NameInPath) -> Response:
    """Runs the network from each probe until it is stable, oscillates or reaches the cap."""
    client = await client_for(request)
    probes: Any
    notes: list[str] = []
    if is_upload(request):
        network = await client.describe(name)
        async with form_body(request, RecallForm) as form:
            patterns, notes = await _read_probes(client, network, form)
        probes = patterns.with_nan_where_unknown()
        options = form.keywords(without=("files", *FILE_OPTIONS))
    else:
        body = await json_body(request, schemas.RecallBody)
        probes, options = body.probes, body.keywords(without=("probes",))
    limits.PROBES.check(len(probes))
    if len(probes) == 1 and isinstance(probes[0], np.ndarray) and options.keys() <= QUICK_OPTIONS:
        return results_answer([await client.recall(name, probes[0], **options)], notes)
    batch = await while_connected(request, client.recall_batch(name, probes, **options))
    return await asyncio.to_thread(results_answer, batch, notes)


def results_answer(results: Iterable[Result], notes: Sequence[str] = ()) -> Response:
    """A batch unpacks one result at a time, so it can be refused before it fills the memory."""
    converted, values = [], 0
    for result in results:
        arrays = [*vars(result).values(), *(vars(result.trace).values() if result.trace else ())]
        values += sum(each.size for each in arrays if isinstance(each, np.ndarray)) + 3 * len(result.nearest)
        limits.ANSWER_VALUES.check(values)
        converted.append(result.to_dict())
    return JsonAnswer({"results": converted, "notes": notes})


@router.post("/{name}/read", **described(ProbeList, form=ReadForm))
async def read(request: Request, name: NameInPath) -> Response:
    """Reads files as this network's probes, without running it."""
    client = await client_for(request)
    network = await client.describe(name)
    async with form_body(request, ReadForm) as form:
        probes, notes = await _read_probes(client, network, form)
    limits.ANSWER_VALUES.check(probes.states.size)
    return await large_answer(ProbeList(probes.with_nan_where_unknown(), probes.labels, notes))


async def _read_probes(client: AsyncClient, network: Network, form: ReadForm) -> tuple[Patterns, list[str]]:
    expected = await expected_format(client, network, reverse=form.reverse)
    return await read_patterns(form, expected, allow_unknown=True)


@router.post("/{name}/energy", **described(EnergyList, json=schemas.EnergyBody))
async def energy(request: Request, name: NameInPath) -> Response:
    """The energy of each state."""
    client, body = await client_for(request), await json_body(request, schemas.EnergyBody)
    return JsonAnswer(
        EnergyList(await while_connected(request, client.energy_batch(name, **body.keywords())))
    )


@router.post("/{name}/evaluate", **described(Evaluation, json=schemas.EvaluateBody))
async def evaluate(request: Request, name: NameInPath) -> Response:
    """How much damage the network takes, and whether it turns strangers away."""
    client, body = await client_for(request), await json_body(request, schemas.EvaluateBody)
    return JsonAnswer(await while_connected(request, client.evaluate(name, **body.keywords())))
