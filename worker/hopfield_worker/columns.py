"""The core's runs as the contract's columns."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield_core import Bits, Runs, bits_to_bytes
from hopfield_storage.networks.cache import Loaded

# With fewer runs, looking for equal states costs more than sending them.
FEWEST_SHARED = 200


def write_columns(
    columns: pb.Columns, loaded: Loaded, request: pb.RecallRequest, runs: Runs, width: int
) -> None:
    probes, version = request.probes, loaded.version
    states = runs.states
    if request.share_states and len(states) >= FEWEST_SHARED:
        states, rows = _shared(runs)
        columns.state_rows = rows.tobytes()
    columns.states.count = len(states)
    columns.states.shape.extend(probes.shape)
    columns.states.spelling = probes.spelling
    columns.states.packed = bits_to_bytes(states, width)
    columns.outcomes = runs.outcomes.tobytes()
    columns.iterations = runs.iterations.tobytes()
    columns.energies = runs.energies.tobytes()
    columns.periods = runs.periods.tobytes()
    columns.matches = runs.matches.tobytes()
    columns.indices = runs.indices.tobytes()
    columns.nearest = runs.nearest.tobytes()
    columns.distances = runs.distances.tobytes()
    columns.ambiguous = runs.ambiguous.tobytes()
    columns.above_noise = runs.above_noise.tobytes()
    labels, label = columns.labels, loaded.table.label
    for index in _named(runs, len(loaded.table)):
        labels[index] = label(index)

    if len(runs.cycles):
        columns.cycles = bits_to_bytes(runs.cycles, width)
    if runs.outputs is not None:
        network = version.record.network
        columns.outputs.count = probes.count
        columns.outputs.spelling = probes.spelling
        columns.outputs.shape.extend(network.shape if request.options.reverse else network.output_shape)
        columns.outputs.packed = bits_to_bytes(runs.outputs, version.width + version.output_width - width)
    if runs.activations is not None:
        columns.activations = runs.activations.tobytes()
    if runs.trace_states is not None and runs.trace_energies is not None:
        columns.trace_states = bits_to_bytes(runs.trace_states, width)
        columns.trace_energies = runs.trace_energies.tobytes()


def _shared(runs: Runs) -> tuple[Bits, NDArray[np.uint32]]:
    """The final states with each stored pattern only once, and the row of each run among them."""
    own = -1 - np.arange(len(runs.indices), dtype=np.int32)
    _, firsts, rows = np.unique(
        np.where(runs.indices < 0, own, runs.indices), return_index=True, return_inverse=True
    )
    return runs.states[firsts], rows.astype(np.uint32)


def _named(runs: Runs, pattern_count: int) -> Sequence[int] | set[int]:
    """The patterns whose labels a response needs: all of them, if sending those is less work than looking."""
    if pattern_count <= runs.nearest.size // 8:
        return range(pattern_count)
    return {*runs.indices.tolist(), *runs.nearest.ravel().tolist()} - {-1}
