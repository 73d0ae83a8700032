"""The recall of some probes."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, Outcome, Update, limits
from hopfield.wire.columns import Entries, entry_bytes
from hopfield.wire.packing import unpack
from hopfield_core import Bits, Memory, Options, Stop, bits_from_bytes
from hopfield_storage.defaults import max_iterations
from hopfield_storage.networks.cache import LoadedNetwork
from hopfield_storage.v1 import records_pb2 as records
from hopfield_worker.real_probes import real_probes
from hopfield_worker.results import plain_results, write_columns

DEFAULT_OPTIONS = Options(max_cycle_states=limits.CYCLE_STATES)
OUTCOME_NUMBERS = {outcome.value: Outcome.number(outcome) for outcome in Outcome}


def run(network: LoadedNetwork, task: records.Task, stop: Stop, counts: Counter[str]) -> pb.RecallResponse:
    request, version = task.recall, network.version
    reverse = request.options.reverse
    shape, width = (version.output_shape, version.output_width) if reverse else (version.shape, version.width)
    options = _core_options(request, shape, width)
    if version.real:
        probes, options = real_probes(request, options, width)
    elif request.HasField("start_values"):
        probes, options = _from_start_values(request, options, binary=version.binary)
    else:
        probes = bits_from_bytes(request.probes.packed, width)
    if options.trace_flips and not version.real:
        _check_flips(network.memory, probes, options, stop, entry_bytes(width, 0, plain=task.plain))
    runs = network.memory.recall(probes, options, stop)
    outcomes = runs.outcomes.tobytes()
    for outcome, number in OUTCOME_NUMBERS.items():
        counts[outcome] += outcomes.count(number)

    response = pb.RecallResponse()
    write_columns(response.columns.add(), network, task, runs, options)
    return pb.RecallResponse(results=plain_results(response.columns[0])) if task.plain else response


def size(task: records.Task) -> int:
    return task.recall.probes.count


def _core_options(request: pb.RecallRequest, shape: tuple[int, ...], width: int) -> Options:
    """The core's options have the contract's names, and the defaults for what is left out."""
    given: dict[str, Any] = {field.name: value for field, value in request.options.ListFields()}
    if request.HasField("known"):
        given["known"] = bits_from_bytes(request.known.packed, width)
    if request.seeds:
        given["seed"] = np.array(request.seeds, np.uint64)
    if not given:
        return DEFAULT_OPTIONS
    if "update" in given:
        given["update"] = Update.of(given["update"]).value
        if given["update"] not in set(Update):
            raise InvalidArgument(
                f"update {request.options.update} is an option that this worker does not know: "
                "choose another, or upgrade every server and worker"
            )
    if "external_input" in given:
        given["external_input"] = np.array(given["external_input"], np.float64)
    if "temperatures" in given:
        given["temperature"] = list(given.pop("temperatures"))
    if "gains" in given:
        given["gain"] = [*given.pop("gains"), given["gain"]]
    given["max_iterations"] = max_iterations(request.options)
    return Options(**given, shape=shape, max_cycle_states=limits.CYCLE_STATES)


def _check_flips(
    memory: Memory, probes: Bits, options: Options, stop: Stop, sizes: dict[Entries, int]
) -> None:
    """Where the flips could pass the limit on a trace, counts them in a run that does not keep them."""

    def trace_bytes(states: int, flips: int) -> int:
        return states * (sizes[Entries.TRACE] + sizes[Entries.FLIP_COUNTS]) + flips * sizes[Entries.FLIPS]

    cap = options.max_iterations
    if trace_bytes(cap + 1, cap * math.prod(options.shape)) <= limits.TRACE_BYTES.most:
        return
    runs = memory.recall(probes, replace(options, trace_flips=False), stop)
    assert runs.trace_states is not None
    for states in np.split(runs.trace_states, (runs.iterations[:-1] + 1).cumsum()):
        flips = int.from_bytes((states[1:] ^ states[:-1]).tobytes()).bit_count()
        limits.TRACE_BYTES.check(trace_bytes(len(states), flips))


def _from_start_values(request: pb.RecallRequest, options: Options, *, binary: bool) -> tuple[Bits, Options]:
    """A neuron without a value starts from its bit, and one with a value gets the bit that is nearer."""
    width = math.prod(request.probes.shape)
    values = np.frombuffer(request.start_values.packed, "<f8").reshape(-1, width)
    from_bits = unpack(request.probes.packed, [width], pb.SPELLING_ZERO_ONE if binary else pb.SPELLING_SIGNED)
    values = np.where(np.isnan(values), from_bits, values)
    packed = np.packbits(values > (0.5 if binary else 0), axis=1, bitorder="little").tobytes()
    return bits_from_bytes(packed, width), replace(options, start_values=values)
