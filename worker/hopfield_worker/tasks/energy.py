"""The energies of some states."""

from collections import Counter

import numpy as np

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.real_values import values_of
from hopfield_core import Stop, bits_from_bytes, real_rows
from hopfield_storage.networks.cache import LoadedNetwork
from hopfield_storage.v1 import records_pb2 as records


def run(network: LoadedNetwork, task: records.Task, stop: Stop, counts: Counter[str]) -> pb.EnergyResponse:
    request, version = task.energy, network.version
    if version.real:
        states = real_rows(values_of(request.states.packed, version.width, request.states.spelling))
    else:
        states = bits_from_bytes(request.states.packed, version.width)
    outputs = None
    if request.HasField("outputs"):
        outputs = bits_from_bytes(request.outputs.packed, version.output_width)
    external_input = np.array(request.external_input, np.float64) if request.external_input else None
    beta = request.beta if request.HasField("beta") else None
    return pb.EnergyResponse(
        energies=network.memory.energy(states, outputs, external_input, stop, beta).tolist()
    )


def size(task: records.Task) -> int:
    return task.energy.states.count
