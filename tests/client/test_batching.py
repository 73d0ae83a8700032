"""Concurrent recalls on one AsyncClient."""

import asyncio

import numpy as np
import pytest

import hopfield
from tests.rig import metrics
from tests.samples import signs


def recalls_served(service):
    return metrics(service.servers[0]).get("hopfield_calls_total{code=OK}{method=Recall}", 0)


def together(service, work):
    async def run():
        async with hopfield.AsyncClient(service.target) as client:
            return await work(client)

    return asyncio.run(run())


def test_callers_share_round_trips_and_each_gets_its_own_result(service, name, rng):
    client = service.client()
    client.store(name, signs(rng, 9, 30), rule="hebb")
    spellings = [lambda probe: probe, lambda probe: probe > 0, lambda probe: probe.reshape(5, 6) * 1.0]
    asked = [
        (spellings[index % 3](probe), {"update": "sync"} if index % 2 else {})
        for index, probe in enumerate(signs(rng, 420, 30))
    ]
    before = recalls_served(service)
    results = together(service, lambda c: asyncio.gather(*(c.recall(name, p, **o) for p, o in asked)))
    assert recalls_served(service) - before == 12
    for result, (probe, options) in zip(results, asked, strict=True):
        alone = client.recall(name, probe, **options)
        assert repr(result) == repr(alone)
        assert np.array_equal(result.state, alone.state)


def test_one_callers_error_or_cancellation_leaves_the_others_alone(service, name):
    service.client().store(name, [[1, 0, 1]])

    async def work(client):
        probes = [(name, [1, 0, 1]), (name, [1, 0, 1]), (name, [1, 0]), (name, [1, 0]), ("absent", [1, 0, 1])]
        calls = [asyncio.create_task(client.recall(*each)) for each in probes]
        await asyncio.sleep(0)
        calls[0].cancel()
        first = await asyncio.gather(*calls, return_exceptions=True)

        lone = asyncio.create_task(client.recall(name, [1, 0, 1]))
        await asyncio.sleep(0)
        lone.cancel()
        return [*first, await client.recall(name, [1, 0, 1])]

    kinds = [type(each).__name__ for each in together(service, work)]
    assert kinds == ["CancelledError", "Result", "InvalidArgument", "InvalidArgument", "NotFound", "Result"]


def test_a_client_belongs_to_the_first_loop_that_uses_it(service, name):
    service.client().store(name, [[1, 0, 1]])
    client = hopfield.AsyncClient(service.target)
    assert asyncio.run(client.recall(name, [1, 0, 1])).label == "0"
    for call in (client.recall(name, [1, 0, 1]), client.describe(name)):
        with pytest.raises(hopfield.HopfieldError, match="another event loop"):
            asyncio.run(call)
    asyncio.run(client.close())
