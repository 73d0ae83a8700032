"""The core's runs as the contract's results: packed columns, or number lists for callers that want those."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.columns import COLUMNS, PACKED, ColumnReader, Entries
from hopfield.wire.enums import Choice
from hopfield.wire.packing import plain_rows, reordered
from hopfield_core import Bits, Options, Runs, bits_to_bytes
from hopfield_storage.networks.cache import LoadedNetwork
from hopfield_storage.v1 import records_pb2 as records

# With fewer runs, looking for equal states costs more than sending them.
FEWEST_SHARED = 200
# Marking patterns in an array is faster than making a set of them, unless the marks are few or far apart.
FEWEST_MARKED, PATTERNS_FOR_EACH_MARK = 200, 1000

_BYTE_COLUMNS = [
    column
    for column in COLUMNS.values()
    if not pb.Columns.DESCRIPTOR.fields_by_name[column.name].message_type
]
"""All but `states` and `outputs`, which are messages with a shape and a spelling."""

_REAL_FIELDS = {"state": "real_state", "output": "real_output", "distance": "real_distance"}
"""The fields of plain results that hold whole numbers, and those that take their place for real values."""


def write_columns(
    columns: pb.Columns, network: LoadedNetwork, task: records.Task, runs: Runs, options: Options
) -> None:
    request, version = task.recall, network.version
    bits, other_bits = version.layout.bits, version.layout.output_bits
    if options.reverse:
        bits, other_bits = other_bits, bits
    spelling = pb.SPELLING_REAL if version.real else request.probes.spelling
    callers_order = np.argsort(task.column_order) if task.column_order else None

    def packed(states: Bits) -> bytes:
        data = bits_to_bytes(states, bits)
        return data if callers_order is None else reordered(data, callers_order, version.real)

    for column in _BYTE_COLUMNS:
        values = getattr(runs, column.name)
        if values is None or not len(values):
            continue
        if column.entries is Entries.NEURONS and callers_order is not None:
            values = values.take(callers_order, axis=1)
        if column.name == "flips" and callers_order is not None:
            values = np.array(task.column_order, np.uint32).take(values)
        setattr(columns, column.name, packed(values) if column.dtype == PACKED else values.tobytes())
    if columns.named == columns.indices:
        columns.named = b""
    if version.real:
        columns.above_noise = b""
    labels, mentioned = columns.labels, _mentioned_patterns(runs, len(network.table))
    for index, label in zip(mentioned, network.table.labels_of(mentioned), strict=True):
        labels[index] = label
    if version.metadata_bytes:
        for index, text in network.read_metadata(set(runs.named.tolist()) - {-1}).items():
            columns.metadata[index] = text.decode()

    states = runs.states
    # Runs that reach one pattern can still differ: in their known neurons, or slightly under a finite beta.
    if (
        request.share_states
        and len(states) >= FEWEST_SHARED
        and options.known is None
        and options.beta is None
    ):
        states, rows = _distinct_states(runs)
        columns.state_rows = rows.tobytes()
    columns.states.count = len(states)
    columns.states.shape.extend(request.probes.shape)
    columns.states.spelling = spelling
    columns.states.packed = packed(states)
    if runs.outputs is not None:
        columns.outputs.count = request.probes.count
        columns.outputs.shape.extend(version.shape if request.options.reverse else version.output_shape)
        columns.outputs.spelling = spelling
        columns.outputs.packed = bits_to_bytes(runs.outputs, other_bits)


def _distinct_states(runs: Runs) -> tuple[Bits, NDArray[np.uint32]]:
    """The final states with each stored pattern only once, and the row of each run among them."""
    reached, own = runs.indices, np.arange(len(runs.indices), dtype=np.uint32)
    # One run stands for all that reached its pattern. The last entry is for index -1, and is not used.
    run_of_pattern = np.empty(int(reached.max()) + 2, np.uint32)
    run_of_pattern[reached] = own
    stand_ins = np.where(reached < 0, own, run_of_pattern.take(reached))
    sent = stand_ins == own
    return runs.states.compress(sent, axis=0), (sent.cumsum(dtype=np.uint32) - 1).take(stand_ins)


def _mentioned_patterns(runs: Runs, pattern_count: int) -> Sequence[int] | set[int]:
    """The patterns whose labels a response needs: all of them, if sending those is less work than looking."""
    mentions = runs.nearest.size
    if pattern_count <= mentions // 8:
        return range(pattern_count)
    if mentions < FEWEST_MARKED or pattern_count > PATTERNS_FOR_EACH_MARK * mentions:
        return {*runs.indices.tolist(), *runs.named.tolist(), *runs.nearest.ravel().tolist()} - {-1}
    marks = np.zeros(pattern_count + 1, bool)
    marks[runs.indices] = marks[runs.named] = marks[runs.nearest] = True
    return list(np.flatnonzero(marks[:-1]).tolist())


def plain_results(columns: pb.Columns) -> list[pb.Result]:
    reader = ColumnReader(columns, np.dtype(np.int8))
    names = _REAL_FIELDS if reader.real else {}
    return [
        pb.Result(
            **{
                names.get(field, field): _plain(field, value, names)
                for field, value in reader.result(row).items()
            }
        )
        for row in range(reader.count)
    ]


def _plain(field: str, value: Any, names: dict[str, str]) -> Any:
    if field == "nearest":
        fields = "label", names.get("distance", "distance"), "index"
        return [dict(zip(fields, neighbour, strict=True)) for neighbour in value]
    if field == "metadata":
        return None if value is None else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if isinstance(value, Choice):
        return value.number(value)
    if not isinstance(value, np.ndarray):
        return value
    if pb.Result.DESCRIPTOR.fields_by_name[field].message_type:
        return plain_rows(value)
    return value.ravel().tolist()
