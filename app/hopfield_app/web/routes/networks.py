"""The routes that look at networks and change them."""

import contextlib
import math
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from hopfield import AsyncClient, InvalidArgument, Network, Neurons, NotFound, Report, Rule, Stored
from hopfield.wire.packing import check_shape
from hopfield_app.commands.input_format import InputFormat
from hopfield_app.commands.store_keywords import store_keywords
from hopfield_app.web import limits, schemas
from hopfield_app.web.answers import JsonAnswer, NetworkList, SampledWeights, StoreReport, large_answer
from hopfield_app.web.bodies import form_body, is_upload, json_body
from hopfield_app.web.forms import StoreForm
from hopfield_app.web.openapi import described
from hopfield_app.web.routes import NameInPath
from hopfield_app.web.uploads import expected_format, read_patterns
from hopfield_app.web.upstream import client_for

USUAL_PAGE = 100

router = APIRouter(prefix="/v1/networks", tags=["networks"])


@router.get("", **described(NetworkList))
async def list_networks(request: Request) -> Response:
    """Every network, by name."""
    client = await client_for(request)
    return JsonAnswer(NetworkList(await client.list_networks()))


@router.get("/{name}", **described(Network))
async def describe(request: Request, name: NameInPath) -> Response:
    """A network's rule, shape and version."""
    client = await client_for(request)
    return JsonAnswer(await client.describe(name))


@router.delete("/{name}", **described(status=204))
async def delete(request: Request, name: NameInPath) -> Response:
    """Deletes a network for good."""
    client = await client_for(request)
    await client.delete(name)
    return Response(status_code=204)


@router.post("/{name}/store", **described(StoreReport, json=schemas.StoreBody, form=StoreForm))
async def store(request: Request, name: NameInPath) -> Response:
    """Creates a network or adds to it, atomically, and reports the patterns that do not hold."""
    client = await client_for(request)
    notes: list[str] = []
    if is_upload(request):
        report, notes = await _store_files(request, client, name)
    else:
        body = await json_body(request, schemas.StoreBody)
        patterns = body.patterns if body.shape is None else _in_shape(body.patterns, body.shape)
        report = await client.store(name, patterns, **body.keywords(without=("patterns", "shape")))
    return JsonAnswer(StoreReport(report.network, report.unstable, notes))


def _in_shape(patterns: Any, shape: list[int]) -> Any:
    """JSON has no way to write an array of no rows that still has a shape."""
    check_shape(shape, len(patterns), "patterns")
    try:
        return patterns.reshape(len(patterns), *shape)
    except (AttributeError, ValueError):
        raise InvalidArgument(f"shape is {shape}: give each pattern {math.prod(shape):,} values") from None


async def _store_files(request: Request, client: AsyncClient, name: str) -> tuple[Report, list[str]]:
    # This comes first so that a caller with no token is refused before any file is taken.
    before = None
    with contextlib.suppress(NotFound):
        before = await client.describe(name)
    async with form_body(request, StoreForm) as form:
        expected = InputFormat(real=form.neurons == Neurons.REAL)
        if before and form.exist_ok:
            expected = await expected_format(client, before)
        patterns, notes = await read_patterns(form, expected, outputs=form.outputs, metadata=form.metadata)
    keywords = store_keywords(
        patterns, before, replace=form.replace, similarity=form.similarity, crop=form.crop
    )
    keywords.update(neurons=form.neurons or keywords["neurons"], rule=form.rule, exist_ok=form.exist_ok)
    return await client.store(name, **keywords), notes


@router.post("/{name}/forget", **described(Report, json=schemas.ForgetBody))
async def forget(request: Request, name: NameInPath) -> Response:
    """Removes every pattern that has one of the labels."""
    client, body = await client_for(request), await json_body(request, schemas.ForgetBody)
    return JsonAnswer(await client.forget(name, **body.keywords()))


@router.post("/{name}/retrain", **described(Report, json=schemas.RetrainBody))
async def retrain(request: Request, name: NameInPath) -> Response:
    """Learns the patterns afresh with another rule, or another similarity."""
    client, body = await client_for(request), await json_body(request, schemas.RetrainBody)
    return JsonAnswer(await client.retrain(name, **body.keywords()))


@router.get("/{name}/patterns", **described(Stored))
async def patterns(
    request: Request,
    name: NameInPath,
    start: int = 0,
    count: int = USUAL_PAGE,
    labels: Annotated[list[str] | None, Query(description="Only the patterns with these labels.")] = None,
) -> Response:
    """A page of patterns, in the order stored."""
    client = await client_for(request)
    network = await client.describe(name)
    rows = min(count, network.pattern_count)
    limits.ANSWER_VALUES.check(rows * (math.prod(network.shape) + math.prod(network.output_shape or [0])))
    return await large_answer(await client.patterns(name, labels=labels, start=start, count=count))


@router.get("/{name}/weights", **described(SampledWeights))
async def get_weights(
    request: Request,
    name: NameInPath,
    most_across: Annotated[
        int | None,
        Query(ge=1, description="Sample the matrix evenly, to this many rows and columns at most."),
    ] = None,
) -> Response:
    """The weights and thresholds in force."""
    client = await client_for(request)
    network = await client.describe(name)
    is_dense = network.rule_in_force == Rule.DENSE
    rows = network.pattern_count if is_dense else math.prod(network.output_shape or network.shape)
    limits.ANSWER_VALUES.check(rows * math.prod(network.shape))
    weights = await client.get_weights(name)
    step = -(-max(weights.matrix.shape) // most_across) if most_across else 1
    backward = None if weights.backward is None else weights.backward[::step, ::step]
    sampled = SampledWeights(weights.rule, weights.matrix[::step, ::step], weights.thresholds, backward, step)
    return await large_answer(sampled)


@router.put("/{name}/weights", **described(Network, json=schemas.SetWeightsBody))
async def set_weights(request: Request, name: NameInPath) -> Response:
    """Makes a network from a square matrix, or replaces such a network's weights."""
    client, body = await client_for(request), await json_body(request, schemas.SetWeightsBody)
    return JsonAnswer(await client.set_weights(name, **body.keywords()))
