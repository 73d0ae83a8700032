"""Runs one task on the core, and writes its response."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import Outcome, Rule, Update, limits
from hopfield_core import Options, Stop, bits_from_bytes, evaluate_slice, merge_evaluation, plan_evaluation
from hopfield_storage import defaults
from hopfield_storage.networks.cache import Loaded, NetworkCache
from hopfield_storage.networks.versions import read_version
from hopfield_storage.v1 import records_pb2 as records
from hopfield_worker.columns import write_columns
from hopfield_worker.plain import plain_results

DEFAULT_OPTIONS = Options(max_cycle_states=limits.CYCLE_STATES)
OUTCOME_NUMBERS = [(outcome.value, Outcome.number(outcome)) for outcome in Outcome]


class Performer:
    def __init__(self, cache: NetworkCache, tally: Counter[str]) -> None:
        self._cache = cache
        self._tally = tally

    def perform(self, task: records.Task, stop: Stop) -> bytes:
        """The serialised response to the task's request."""
        version = read_version(task.version)
        loaded = self._cache.find(version)
        self._tally["cache_hits" if loaded else "cache_misses"] += 1
        loaded = loaded or self._cache.load(version)
        self._tally["tasks"] += 1
        match task.WhichOneof("work"):
            case "recall":
                return self._recall(loaded, task.recall, stop, plain=task.plain).SerializeToString()
            case "energy":
                return _energy(loaded, task.energy, stop).SerializeToString()
            case _:
                return _evaluate(loaded, task.evaluate, stop).SerializeToString()

    def _recall(
        self, loaded: Loaded, request: pb.RecallRequest, stop: Stop, *, plain: bool
    ) -> pb.RecallResponse:
        version = loaded.version
        width = version.output_width if request.options.reverse else version.width
        runs = loaded.memory.recall(
            bits_from_bytes(request.probes.packed, width), _options(request, width), stop
        )
        outcomes = runs.outcomes.tobytes()
        for outcome, number in OUTCOME_NUMBERS:
            self._tally[outcome] += outcomes.count(number)

        response = pb.RecallResponse()
        write_columns(response.columns.add(), loaded, request, runs, width)
        return pb.RecallResponse(results=plain_results(response.columns)) if plain else response


def _options(request: pb.RecallRequest, width: int) -> Options:
    """The core's options have the contract's names, and the defaults for what is left out."""
    given: dict[str, Any] = {field.name: value for field, value in request.options.ListFields()}
    if request.HasField("known"):
        given["known"] = bits_from_bytes(request.known.packed, width)
    if not given:
        return DEFAULT_OPTIONS
    if "update" in given:
        given["update"] = Update.of(given["update"]).value
    if "external_input" in given:
        given["external_input"] = _vector(given["external_input"])
    return Options(max_cycle_states=limits.CYCLE_STATES, **given)


def _vector(values: Sequence[float]) -> NDArray[np.float64] | None:
    return np.array(values, np.float64) if values else None


def _energy(loaded: Loaded, request: pb.EnergyRequest, stop: Stop) -> pb.EnergyResponse:
    version = loaded.version
    states = bits_from_bytes(request.states.packed, version.width)
    outputs = (
        bits_from_bytes(request.outputs.packed, version.output_width) if request.HasField("outputs") else None
    )
    energies = loaded.memory.energy(states, outputs, _vector(request.external_input), stop)
    return pb.EnergyResponse(energies=energies.tolist())


def _evaluate(loaded: Loaded, request: pb.EvaluateRequest, stop: Stop) -> pb.EvaluateResponse:
    noise = list(request.noise or defaults.NOISE)
    probes = request.probes or defaults.EVALUATION_PROBES
    memory, shape = loaded.memory, tuple(loaded.version.network.shape)
    counts = [
        evaluate_slice(memory, part, noise=noise, probes=probes, seed=request.seed, shape=shape, stop=stop)
        for part in plan_evaluation(memory.patterns.width, len(memory.patterns), len(noise), probes, 1e-6)
    ]
    found = merge_evaluation(
        counts, memory.model, noise=noise, unstable=bool(loaded.version.record.unstable.chunks)
    )

    def couple(first: int, second: int, distance: int = 0) -> pb.EvaluateResponse.Couple:
        label = loaded.table.label
        return pb.EvaluateResponse.Couple(first=label(first), second=label(second), distance=distance)

    return pb.EvaluateResponse(
        network=loaded.version.record.network,
        levels=[
            pb.EvaluateResponse.Level(noise=level, recall=recall, optimum=optimum)
            for level, recall, optimum in zip(noise, found.recall, found.optimum, strict=True)
        ],
        near_duplicates=[couple(*each) for each in found.near_duplicates],
        conflicts=[couple(*each) for each in found.conflicts],
        suggestion=Rule.number(found.suggestion),
    )
