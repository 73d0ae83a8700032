"""Answers as JSON. Most are the client's own dataclasses, and the rest are here."""

import asyncio
from dataclasses import dataclass
from typing import Any

import numpy as np
import pydantic_core
from fastapi import Response

from hopfield import Network, Report, Result, Weights
from hopfield.wire.packing import Array


class JsonAnswer(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return pydantic_core.to_json(content, inf_nan_mode="null", fallback=np.ndarray.tolist)


async def large_answer(content: object) -> Response:
    """Encodes on a thread, so that other requests are not held up for the whole of it."""
    return await asyncio.to_thread(JsonAnswer, content)


@dataclass(frozen=True)
class NetworkList:
    networks: list[Network]


@dataclass(frozen=True)
class ResultList:
    results: list[Result]
    """One for each probe, in their order."""
    notes: list[str]
    """What was left out of uploaded files, or assumed about them."""


@dataclass(frozen=True)
class EnergyList:
    energies: Array


@dataclass(frozen=True)
class ProbeList:
    probes: Array
    """Ready to be sent to recall. An unknown neuron is null."""
    labels: list[str] | None
    notes: list[str]
    """What was left out of the files, or assumed about them."""


@dataclass(frozen=True)
class StoreReport(Report):
    """A network after a store."""

    notes: list[str]
    """What was left out of uploaded files, or assumed about them."""


@dataclass(frozen=True, eq=False)
class SampledWeights(Weights):
    """The weights in force, or an even sample of them."""

    step: int
    """The matrices hold one row and one column in so many."""


@dataclass(frozen=True)
class ServiceHealth:
    serving: bool
