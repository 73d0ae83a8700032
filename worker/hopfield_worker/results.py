"""The core's runs as the contract's results: packed columns, or number lists for callers that want those."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.columns import COLUMNS, PACKED, ColumnReader, Entries
from hopfield.wire.enums import Choice
from hopfield.wire.packing import reordered
from hopfield_core import Bits, Runs, bits_to_bytes
from hopfield_storage.networks.cache import LoadedNetwork
from hopfield_storage.v1 import records_pb2 as records

# With fewer runs, looking for equal states costs more than sending them.
FEWEST_SHARED = 200

_BYTE_COLUMNS = [
    column
    for column in COLUMNS.values()
    if not pb.Columns.DESCRIPTOR.fields_by_name[column.name].message_type
]
"""All but `states` and `outputs`, which are messages with a shape and a spelling."""


def write_columns(
    columns: pb.Columns, network: LoadedNetwork, task: records.Task, runs: Runs, width: int
) -> None:
    request, version = task.recall, network.version
    callers_order = np.argsort(task.column_order) if task.column_order else None

    def packed(states: Bits) -> bytes:
        data = bits_to_bytes(states, width)
        return data if callers_order is None else reordered(data, callers_order)

    for column in _BYTE_COLUMNS:
        values = getattr(runs, column.name)
        if values is None or not len(values):
            continue
        if column.entries is Entries.NEURONS and callers_order is not None:
            values = values.take(callers_order, axis=1)
        setattr(columns, column.name, packed(values) if column.dtype == PACKED else values.tobytes())
    if columns.named == columns.indices:
        columns.named = b""
    labels, label = columns.labels, network.table.label
    for index in _mentioned_patterns(runs, len(network.table)):
        labels[index] = label(index)

    states = runs.states
    # Under a mask, runs that reach one pattern can still differ in their known neurons.
    if request.share_states and len(states) >= FEWEST_SHARED and not request.HasField("known"):
        states, rows = _distinct_states(runs)
        columns.state_rows = rows.tobytes()
    columns.states.count = len(states)
    columns.states.shape.extend(request.probes.shape)
    columns.states.spelling = request.probes.spelling
    columns.states.packed = packed(states)
    if runs.outputs is not None:
        columns.outputs.count = request.probes.count
        columns.outputs.shape.extend(version.shape if request.options.reverse else version.output_shape)
        columns.outputs.spelling = request.probes.spelling
        columns.outputs.packed = bits_to_bytes(runs.outputs, version.width + version.output_width - width)


def _distinct_states(runs: Runs) -> tuple[Bits, NDArray[np.uint32]]:
    """The final states with each stored pattern only once, and the row of each run among them."""
    own = -1 - np.arange(len(runs.indices), dtype=np.int32)
    _, firsts, rows = np.unique(
        np.where(runs.indices < 0, own, runs.indices), return_index=True, return_inverse=True
    )
    return runs.states[firsts], rows.astype(np.uint32)


def _mentioned_patterns(runs: Runs, pattern_count: int) -> Sequence[int] | set[int]:
    """The patterns whose labels a response needs: all of them, if sending those is less work than looking."""
    if pattern_count <= runs.nearest.size // 8:
        return range(pattern_count)
    return {*runs.indices.tolist(), *runs.named.tolist(), *runs.nearest.ravel().tolist()} - {-1}


def plain_results(columns: pb.Columns) -> list[pb.Result]:
    reader = ColumnReader(columns, np.dtype(np.int8))
    return [
        pb.Result(**{field: _plain(field, value) for field, value in reader.result(row).items()})
        for row in range(reader.count)
    ]


def _plain(field: str, value: Any) -> Any:
    if field == "nearest":
        return [pb.Neighbour(label=label, distance=distance, index=index) for label, distance, index in value]
    if isinstance(value, Choice):
        return value.number(value)
    if not isinstance(value, np.ndarray):
        return value
    if pb.Result.DESCRIPTOR.fields_by_name[field].message_type:
        return [pb.Row(values=state.ravel().tolist()) for state in value]
    return value.ravel().tolist()
