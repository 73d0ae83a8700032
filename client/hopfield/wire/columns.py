"""The results of a recall, as columns.

`COLUMNS` is the one description of them. Workers encode by it, clients and the plain form decode by
it, and the server estimates the size of a reply by it.
"""

import json
import math
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from typing import Any

import numpy as np

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.enums import Familiarity, Match, Outcome
from hopfield.wire.packing import Array, row_bytes, unpack

PACKED = "packed"
"""In place of a dtype: each entry is a packed state."""


class Entries(Enum):
    """How many entries a column has for each probe."""

    ONE = auto()
    NEAREST = auto()
    """`top`, or as many as there are patterns."""
    AXES = auto()
    """Two: down and right."""
    NEURONS = auto()
    CYCLE = auto()
    """The run's period, up to a limit."""
    TRACE = auto()
    """One more than the run's iterations."""
    FLIP_COUNTS = auto()
    """As many as the trace has, if flips were asked for."""
    FLIPS = auto()
    """The sum of the run's flip counts."""
    OUTPUT = auto()
    """One state of the side of a pair that was not probed."""


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    """Its field in `pb.Columns` and in the core's `Runs`."""
    field: str | None
    """Its field in `pb.Result`, if it has one of its own."""
    dtype: str
    entries: Entries = Entries.ONE
    meaning: Callable[[Any], Any] | None = None
    """Turns a number into the value that a result shows, where that is not the number itself."""
    real_dtype: str | None = None
    """Its dtype for real-valued neurons, if that is another."""


COLUMNS = {
    column.name: column
    for column in (
        Column("states", "state", PACKED),
        Column("outputs", "output", PACKED, Entries.OUTPUT),
        Column("outcomes", "outcome", "u1", meaning=Outcome.of),
        Column("matches", "match", "u1", meaning=lambda number: Match.of(number) if number else None),
        Column(
            "familiarities",
            "familiarity",
            "u1",
            meaning=lambda number: Familiarity.of(number) if number else None,
        ),
        Column("iterations", "iterations", "<u4"),
        Column("energies", "energy", "<f8"),
        Column("periods", "period", "<u4", meaning=lambda period: period or None),
        Column("ambiguous", "ambiguous", "?"),
        Column("above_noise", "above_noise", "<f8"),
        Column("shifts", "shift", "<i4", Entries.AXES),
        Column("cycles", "cycle", PACKED, Entries.CYCLE),
        Column("activations", "activations", "<f8", Entries.NEURONS),
        Column("trace_states", "trace_states", PACKED, Entries.TRACE),
        Column("trace_energies", "trace_energies", "<f8", Entries.TRACE),
        Column("flip_counts", "flip_counts", "<u4", Entries.FLIP_COUNTS),
        Column("flips", "flips", "<u4", Entries.FLIPS),
        Column("flip_energies", "flip_energies", "<f8", Entries.FLIPS),
        # A result shows these four through the patterns' labels, as `label` and `nearest`.
        Column("indices", None, "<i4"),
        Column("named", None, "<i4"),
        Column("nearest", None, "<i4", Entries.NEAREST),
        Column("distances", None, "<u4", Entries.NEAREST, real_dtype="<f8"),
    )
}


def _meaning(column: Column) -> Callable[[Any], Any] | None:
    """A byte has few values, so their meanings are remembered."""
    return cache(column.meaning) if column.meaning and column.dtype == "u1" else column.meaning


_FIELDS = [column for column in COLUMNS.values() if column.field]
_SCALARS = [
    (column.name, str(column.field), struct.Struct(f"<{np.dtype(column.dtype).char}"), _meaning(column))
    for column in _FIELDS
    if column.entries is Entries.ONE and column.dtype != PACKED
]
_ARRAYS = [column for column in _FIELDS if column.entries is not Entries.ONE or column.dtype == PACKED]
_EMPTY_RESULT = dict.fromkeys(str(column.field) for column in _FIELDS)
_NAMES = {field: field.name for field in pb.Columns.DESCRIPTOR.fields}
_INT32 = struct.Struct("<i").unpack_from
_FLOAT64 = struct.Struct("<d").unpack_from
# In a pb.Result each value has a tag beside it, and sometimes a length.
_PLAIN_OVERHEAD = 4


def entry_bytes(width: int, output_width: int, *, plain: bool, real: bool = False) -> dict[Entries, int]:
    """How many bytes one entry of each kind adds to a reply, over all the columns that have such entries."""
    sizes = dict.fromkeys(Entries, 0)
    for column in COLUMNS.values():
        if column.dtype == PACKED:
            neurons = output_width if column.entries is Entries.OUTPUT else width
            size = neurons if plain and not real else row_bytes([neurons], real)
        else:
            size = np.dtype((real and column.real_dtype) or column.dtype).itemsize
        tagged = plain and column.entries is not Entries.NEURONS
        sizes[column.entries] += size + (_PLAIN_OVERHEAD if tagged else 0)
    return sizes


class ColumnReader:
    """Reads one message of columns. States come out as `unpack` gives them for `dtype`."""

    def __init__(self, columns: pb.Columns, dtype: np.dtype[Any] | None) -> None:
        self._columns = columns
        self._dtype = dtype
        states = columns.states
        self.shape, self.spelling = tuple(states.shape), states.spelling
        self.real = self.spelling == pb.SPELLING_REAL
        # Each reading of a bytes field copies it, so all are read once, here. Empty ones are absent.
        self._data: dict[str, Any] = {_NAMES[field]: value for field, value in columns.ListFields()}
        self._data["states"] = states.packed
        if "outputs" in self._data:
            self._data["outputs"] = columns.outputs.packed
        self._data.setdefault("named", self._data.get("indices", b""))
        if "flip_counts" in self._data:
            self._data = {"flips": b"", "flip_energies": b"", **self._data}
        self.count = len(self._data.get("outcomes", b""))

    @property
    def labels(self) -> Mapping[int, str]:
        """By pattern index."""
        return self._columns.labels

    @property
    def state_rows(self) -> Array:
        """For each probe, the row of its state among those in the message."""
        rows = self._data.get("state_rows")
        return np.arange(self.count) if rows is None else np.frombuffer(rows, "<u4")

    def metadata(self, index: int) -> dict[str, Any] | None:
        """That of the pattern at an index, as a new object."""
        text = self._columns.metadata.get(index) if "metadata" in self._data else None
        return json.loads(text) if text else None

    def raw(self, name: str) -> bytes:
        """A whole column."""
        data: bytes = self._data.get(name, b"")
        if name == "states" and "state_rows" in self._data:
            shared = np.frombuffer(data, np.uint8).reshape(-1, row_bytes(self.shape, self.real))
            return shared.take(self.state_rows, axis=0).tobytes()
        return data

    def result(self, row: int) -> dict[str, Any]:
        """One probe's result, by the fields of `pb.Result`. `nearest` has (label, distance, index) tuples."""
        data, labels = self._data, self._columns.labels
        result = _EMPTY_RESULT.copy()
        for name, field, layout, meaning in _SCALARS:
            if name in data:
                [number] = layout.unpack_from(data[name], row * layout.size)
                result[field] = meaning(number) if meaning else number
        for column in _ARRAYS:
            if column.name in data:
                result[str(column.field)] = self._entries(column, row)
        [named] = _INT32(data["named"], 4 * row)
        result["label"], result["metadata"] = labels.get(named), self.metadata(named)
        distance_at, scale = (_FLOAT64, 2) if self.real else (_INT32, 1)
        size = len(data.get("nearest", b"")) // self.count
        result["nearest"] = [
            (labels[index], distance_at(data["distances"], scale * offset)[0], index)
            for offset in range(row * size, (row + 1) * size, 4)
            for index in _INT32(data["nearest"], offset)
            if index >= 0
        ]
        return result

    def _entries(self, column: Column, row: int) -> Any:
        """One probe's share of a column: an array, a pair of numbers, or None if it has no entries."""
        match column.entries:
            case Entries.ONE:
                if "state_rows" in self._data:
                    [row] = _INT32(self._data["state_rows"], 4 * row)
                return self._slice(column, row, row + 1)[0]
            case Entries.OUTPUT:
                return self._slice(column, row, row + 1)[0]
            case Entries.AXES:
                return tuple(self._slice(column, 2 * row, 2 * row + 2).tolist())
            case Entries.NEURONS:
                width = math.prod(self.shape)
                return self._slice(column, row * width, (row + 1) * width).reshape(self.shape)
            case Entries.FLIPS:
                return self._slice(column, *self._flip_starts[row : row + 2])
            case _:
                starts = self._cycle_starts if column.entries is Entries.CYCLE else self._trace_starts
                start, stop = starts[row : row + 2]
                return self._slice(column, start, stop) if stop > start else None

    def _slice(self, column: Column, start: int, stop: int) -> Array:
        data = self._data[column.name]
        if column.dtype != PACKED:
            return np.frombuffer(data, column.dtype)[start:stop].copy()
        shape = self._columns.outputs.shape if column.entries is Entries.OUTPUT else self.shape
        size = row_bytes(shape, self.real)
        return unpack(data[start * size : stop * size], shape, self.spelling, self._dtype)

    @cached_property
    def _cycle_starts(self) -> list[int]:
        periods = np.frombuffer(self._data["periods"], "<u4")
        return [0, *np.minimum(periods, limits.CYCLE_STATES).cumsum().tolist()]

    @cached_property
    def _trace_starts(self) -> list[int]:
        return [0, *(np.frombuffer(self._data["iterations"], "<u4") + 1).cumsum().tolist()]

    @cached_property
    def _flip_starts(self) -> list[int]:
        ends = np.frombuffer(self._data["flip_counts"], "<u4").cumsum()
        return [0, *ends[np.array(self._trace_starts[1:]) - 1].tolist()]
