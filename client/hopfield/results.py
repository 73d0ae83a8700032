"""What recall returns: one `Result`, or a `Batch` of them by column."""

import struct
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import accumulate
from typing import Any, overload

import numpy as np

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.enums import Choice, Match, Outcome
from hopfield.wire.packing import Array, row_bytes, unpack, unpack_all

_COLUMN_NAMES = {field: field.name for field in pb.Columns.DESCRIPTOR.fields}
_INT32, _UINT32, _FLOAT64 = (struct.Struct(layout).unpack_from for layout in ("<i", "<I", "<d"))


class Brief:
    """Gives a dataclass a repr that shows arrays by shape and leaves out what is None."""

    def __repr__(self) -> str:
        values = ((field.name, getattr(self, field.name)) for field in fields(self))  # type: ignore[arg-type]
        shown = (f"{name}={_brief(value)}" for name, value in values if value is not None)
        return f"{type(self).__name__}({', '.join(shown)})"


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"<{'×'.join(map(str, value.shape))} {value.dtype}>"
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list):
        more = [f"... {len(value) - 8:,} more"] if len(value) > 8 else []
        return f"[{', '.join([*map(_brief, value[:8]), *more])}]"
    if isinstance(value, tuple) and value and isinstance(value[0], np.ndarray):
        return f"({', '.join(map(_brief, value))})"
    return repr(value)


@dataclass(frozen=True)
class Neighbour:
    """A stored pattern near a probe."""

    label: str
    distance: int
    """How many known neurons differ."""
    index: int
    """The pattern's place in the order stored."""


@dataclass(frozen=True, eq=False, repr=False)
class Trace(Brief):
    """A run, step by step: the probe, then the state after each iteration."""

    states: Array
    energies: Array


@dataclass(frozen=True, eq=False, repr=False)
class Result(Brief):
    """How one probe's run ended. States have the probe's shape, spelling and dtype."""

    outcome: Outcome
    match: Match
    label: str | None
    """Set if the state is a stored pattern."""
    iterations: int
    """Counts the iteration that changed nothing, so a fixed point reports 1."""
    energy: float
    state: Array
    output: Array | None
    """The other side of a pair."""
    period: int | None
    cycle: Array | None
    """The first 64 states of an oscillation."""
    nearest: list[Neighbour]
    """Stored patterns by distance to the probe."""
    ambiguous: bool
    """The two nearest patterns tie."""
    above_noise: float
    """The chance that coin flips would be further from every pattern than the probe is."""
    activations: Array | None
    """The real values of graded neurons."""
    trace: Trace | None


def _packed_states(columns: pb.Columns) -> bytes:
    """One state for each probe."""
    if not (rows := columns.state_rows):
        return columns.states.packed
    shared = np.frombuffer(columns.states.packed, np.uint8).reshape(columns.states.count, -1)
    return shared.take(np.frombuffer(rows, "<u4"), axis=0).tobytes()


class Part:
    """Reads single results out of one message of columns."""

    def __init__(self, columns: pb.Columns, dtype: np.dtype[Any] | None) -> None:
        self._columns = columns
        self._dtype = dtype
        states = columns.states
        self._count, self._shape, self._spelling = len(columns.outcomes), tuple(states.shape), states.spelling
        # Each reading of a bytes field copies it, so all are read once. Empty ones are absent.
        self._data: dict[str, Any] = {_COLUMN_NAMES[field]: value for field, value in columns.ListFields()}
        self._data["states"] = _packed_states(columns)
        if "outputs" in self._data:
            self._data["outputs"] = columns.outputs.packed

    def result(self, row: int) -> Result:
        data, labels = self._data, self._columns.labels
        [period] = _UINT32(data["periods"], 4 * row)
        return Result(
            outcome=Outcome.of(data["outcomes"][row]),
            match=Match.of(data["matches"][row]),
            label=labels.get(*_INT32(data["indices"], 4 * row)),
            iterations=_UINT32(data["iterations"], 4 * row)[0],
            energy=_FLOAT64(data["energies"], 8 * row)[0],
            state=self._states("states", self._shape, row, row + 1)[0],
            output=self._output(row) if "outputs" in data else None,
            period=period or None,
            cycle=self._states("cycles", self._shape, *self._cycle_starts[row : row + 2]) if period else None,
            nearest=self._nearest(row) if "nearest" in data else [],
            ambiguous=bool(data["ambiguous"][row]),
            above_noise=_FLOAT64(data["above_noise"], 8 * row)[0],
            activations=self._activations(row) if "activations" in data else None,
            trace=self._trace(row) if "trace_states" in data else None,
        )

    def _states(self, column: str, shape: Sequence[int], start: int, stop: int) -> Array:
        size = row_bytes(shape)
        return unpack(self._data[column][start * size : stop * size], shape, self._spelling, self._dtype)

    def _output(self, row: int) -> Array:
        output: Array = self._states("outputs", self._columns.outputs.shape, row, row + 1)[0]
        return output

    def _nearest(self, row: int) -> list[Neighbour]:
        indices, distances, labels = self._data["nearest"], self._data["distances"], self._data["labels"]
        size = len(indices) // self._count
        return [
            Neighbour(labels[index], _UINT32(distances, offset)[0], index)
            for offset in range(row * size, (row + 1) * size, 4)
            for index in _INT32(indices, offset)
        ]

    def _activations(self, row: int) -> Array:
        return np.array(np.frombuffer(self._data["activations"], "<f8").reshape(-1, *self._shape)[row])

    def _trace(self, row: int) -> Trace:
        start, stop = self._trace_starts[row : row + 2]
        energies = np.frombuffer(self._data["trace_energies"], "<f8")[start:stop].copy()
        return Trace(self._states("trace_states", self._shape, start, stop), energies)

    @cached_property
    def _cycle_starts(self) -> list[int]:
        periods = np.frombuffer(self._data["periods"], "<u4")
        return [0, *np.minimum(periods, limits.CYCLE_STATES).cumsum().tolist()]

    @cached_property
    def _trace_starts(self) -> list[int]:
        return [0, *(np.frombuffer(self._data["iterations"], "<u4") + 1).cumsum().tolist()]


class Batch(Sequence[Result]):
    """The results of many probes, as arrays. `batch[i]` is the whole `Result` of probe i."""

    def __init__(self, columns: Sequence[pb.Columns], dtype: np.dtype[Any] | None = None) -> None:
        self._columns = columns
        self._dtype = dtype
        self._starts = [0, *accumulate(len(part.outcomes) for part in columns)]
        self._parts: dict[int, Part] = {}

    @cached_property
    def states(self) -> Array:
        first = self._columns[0].states
        return unpack(b"".join(map(_packed_states, self._columns)), first.shape, first.spelling, self._dtype)

    @cached_property
    def outputs(self) -> Array | None:
        """The other sides of pairs."""
        if not self._columns[0].HasField("outputs"):
            return None
        return unpack_all([part.outputs for part in self._columns], self._dtype)

    @cached_property
    def outcomes(self) -> Array:
        return self._choices("outcomes", Outcome)

    @cached_property
    def matches(self) -> Array:
        return self._choices("matches", Match)

    @cached_property
    def iterations(self) -> Array:
        return self._column("iterations", "<u4").astype(np.int64)

    @cached_property
    def energies(self) -> Array:
        return self._column("energies", "<f8").copy()

    @cached_property
    def labels(self) -> Array:
        """A label where the state is a stored pattern, and None elsewhere."""
        labels = {index: part.labels[index] for part in self._columns for index in part.labels}
        return np.array(list(map(labels.get, self._column("indices", "<i4").tolist())), dtype=object)

    def _column(self, name: str, dtype: str) -> Array:
        return np.frombuffer(b"".join(getattr(part, name) for part in self._columns), dtype)

    def _choices(self, name: str, choice: type[Choice]) -> Array:
        members = np.array([None, *map(choice.of, range(1, len(choice) + 1))], dtype=object)
        return members.take(self._column(name, "u1"))

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        row = range(len(self))[index]
        part = bisect_right(self._starts, row) - 1
        if part not in self._parts:
            self._parts[part] = Part(self._columns[part], self._dtype)
        return self._parts[part].result(row - self._starts[part])

    def __repr__(self) -> str:
        counts = np.bincount(self._column("outcomes", "u1")).tolist()
        tally = (f"{count:,} {Outcome.of(number)}" for number, count in enumerate(counts) if count)
        return f"<Batch of {len(self):,}: {', '.join(tally) or 'empty'}>"
