"""Run in a bare install, against the server whose address is the first argument."""

import asyncio
import subprocess
import sys
from importlib.util import find_spec

import numpy as np

import hopfield

assert not find_spec("numba")
assert not find_spec("redis")

patterns = np.random.default_rng(0).choice([-1, 1], (5, 256))
probes = np.tile(patterns, (10_000, 1))
with hopfield.Client(sys.argv[1]) as client:
    assert client.store("bare", patterns).unstable == []
    assert client.recall("bare", patterns[3]).label == "3"
    assert (client.recall_batch("bare", probes).states == probes).all()
    assert (client.submit("bare", patterns).result().states == patterns).all()
    assert client.energy_batch("bare", patterns).shape == (5,)
    assert client.get_weights("bare").matrix.shape == (len(patterns), 256)


async def awaited() -> None:
    async with hopfield.AsyncClient(sys.argv[1]) as client:
        assert (await client.recall_batch("bare", probes)).labels[1] == "1"
        try:
            await client.describe("absent")
        except hopfield.NotFound:
            return
    raise AssertionError("an absent network was found")


asyncio.run(awaited())

command = subprocess.run([sys.executable, "-m", "hopfield_app", "list"], capture_output=True, text=True)
assert "hopfield-service[cli]" in command.stderr
