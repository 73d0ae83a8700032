"""What recall returns: one `Result`, or a `Batch` of them by column."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from itertools import accumulate, starmap
from typing import Any, Self, overload

import numpy as np

from hopfield import notebook
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.columns import COLUMNS, ColumnReader
from hopfield.wire.enums import Choice, Familiarity, Match, Outcome
from hopfield.wire.packing import Array, take_rows, unpack, unpack_all

_TRACE_FIELDS = ("trace_states", "trace_energies", "flips", "flip_energies", "flip_counts")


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
    distance: float
    """How many known neurons differ, as an int. For real values it is Euclidean, or 1 - cos."""
    index: int
    """The pattern's place in the order stored."""


@dataclass(frozen=True, eq=False, repr=False)
class Trace(Brief):
    """A run, step by step: the probe, then the state after each iteration."""

    states: Array
    energies: Array
    flips: Array | None = None
    """With `trace="flips"`: the neurons that flipped, in order, by their places in a flat state."""
    flip_energies: Array | None = None
    """The energy after each flip. Where neurons flip together, it is that after all of them."""
    flip_counts: Array | None = None
    """How many flips led to each of `states` from the one before."""


@dataclass(frozen=True, eq=False, repr=False)
class Result(Brief):
    """How one probe's run ended. States have the probe's shape, spelling and dtype, or are float32."""

    outcome: Outcome
    match: Match | None
    """What the last state is. None if the network has no patterns."""
    familiarity: Familiarity | None
    """How well the network knows the probe. None if it has no patterns."""
    label: str | None
    """The label of the pattern that was recalled. None for an unfamiliar probe."""
    metadata: dict[str, Any] | None
    """What was stored with that pattern."""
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
    """The nearest patterns tie, and differ in their labels (for pairs, in their outputs)."""
    above_noise: float | None
    """The chance that coin flips would be further from every pattern than the probe is.

    None for real values.
    """
    activations: Array | None
    """The real values of graded neurons."""
    trace: Trace | None
    shift: tuple[int, int] | None
    """With `max_shift`: how many pixels the probe was moved down, and to the right."""

    @classmethod
    def read(cls, reader: ColumnReader, row: int) -> Self:
        values = reader.result(row)
        values["nearest"] = list(starmap(Neighbour, values["nearest"]))
        trace = list(map(values.pop, _TRACE_FIELDS))
        return cls(**values, trace=None if trace[0] is None else Trace(*trace))

    def to_dict(self) -> dict[str, Any]:
        """Every field, in the types that JSON has."""
        return {name: _for_json(value) for name, value in vars(self).items()}

    def _repr_html_(self) -> str:
        return notebook.result_html(self)


def _for_json(value: Any) -> Any:
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    if is_dataclass(value):
        return {name: _for_json(each) for name, each in vars(value).items()}
    return value.value if isinstance(value, Choice) else value


class Batch(Sequence[Result]):
    """The results of many probes, as arrays. `batch[i]` is the whole `Result` of probe i."""

    def __init__(self, columns: Sequence[pb.Columns], dtype: np.dtype[Any] | None = None) -> None:
        self._columns = columns
        self._dtype = dtype
        self._starts = [0, *accumulate(len(message.outcomes) for message in columns)]

    @cached_property
    def states(self) -> Array:
        first = self._readers[0]
        sent = [message.states for message in self._columns]
        starts = [0, *accumulate(states.count for states in sent)]
        if 2 * starts[-1] >= len(self):
            packed = bytearray().join(reader.raw("states") for reader in self._readers)
            return unpack(packed, first.shape, first.spelling, self._dtype)
        # Most runs share their states, and copying a whole row is several times faster than unpacking it.
        rows = [start + reader.state_rows for start, reader in zip(starts, self._readers, strict=False)]
        return take_rows(unpack_all(sent, self._dtype), np.concatenate(rows))

    @cached_property
    def outputs(self) -> Array | None:
        """The other sides of pairs."""
        if not self._columns[0].HasField("outputs"):
            return None
        return unpack_all([message.outputs for message in self._columns], self._dtype)

    @cached_property
    def labels(self) -> Array:
        """None where a result has no label."""
        return self._labels_of(self._numbers("named"))

    @cached_property
    def metadata(self) -> Array:
        """What was stored with the pattern that gives each label, or None."""
        found = np.full(len(self), None)
        for start, message, reader in zip(self._starts, self._columns, self._readers, strict=False):
            if message.metadata:
                named = np.frombuffer(reader.raw("named"), "<i4").tolist()
                found[start : start + len(named)] = list(map(reader.metadata, named))
        return found

    @cached_property
    def familiarities(self) -> Array:
        return self._choices("familiarities")

    @cached_property
    def outcomes(self) -> Array:
        return self._choices("outcomes")

    @cached_property
    def matches(self) -> Array:
        return self._choices("matches")

    @cached_property
    def iterations(self) -> Array:
        return self._numbers("iterations")

    @cached_property
    def energies(self) -> Array:
        return self._numbers("energies")

    @cached_property
    def periods(self) -> Array:
        """0 where a run did not oscillate."""
        return self._numbers("periods")

    @cached_property
    def ambiguous(self) -> Array:
        return self._numbers("ambiguous")

    @cached_property
    def above_noise(self) -> Array:
        """NaN for real values."""
        return np.full(len(self), np.nan) if self._readers[0].real else self._numbers("above_noise")

    @cached_property
    def distances(self) -> Array:
        """Probes × `top`: how far each probe is from its nearest patterns."""
        return self._by_probe("distances")

    @cached_property
    def nearest_indices(self) -> Array:
        """Probes × `top`: those patterns' places in the order stored, or -1 where none was near enough."""
        return self._by_probe("nearest")

    @cached_property
    def nearest_labels(self) -> Array:
        """Probes × `top`: those patterns' labels."""
        return self._labels_of(self.nearest_indices)

    @cached_property
    def shifts(self) -> Array | None:
        """Probes × 2, with `max_shift`: how far each probe was moved down, and to the right."""
        shifts = self._by_probe("shifts")
        return shifts if shifts.size else None

    def to_dict(self) -> dict[str, list[Any]]:
        """A flat table of all but the states, for `pandas.DataFrame` or JSON: a list for each column."""
        table = {
            "label": self.labels.tolist(),
            "familiarity": self._names("familiarities"),
            "outcome": self._names("outcomes"),
            "match": self._names("matches"),
            "iterations": self.iterations.tolist(),
            "energy": self.energies.tolist(),
            "period": [period or None for period in self.periods.tolist()],
            "ambiguous": self.ambiguous.tolist(),
            "above_noise": [None] * len(self) if self._readers[0].real else self.above_noise.tolist(),
            "metadata": self.metadata.tolist(),
        }
        if self.shifts is not None:
            table["shift_down"], table["shift_right"] = self.shifts.T.tolist()
        for rank in range(self.distances.shape[1]):
            table[f"nearest_label_{rank + 1}"] = self.nearest_labels[:, rank].tolist()
            table[f"distance_{rank + 1}"] = self.distances[:, rank].tolist()
        return table

    @cached_property
    def _readers(self) -> list[ColumnReader]:
        return [ColumnReader(message, self._dtype) for message in self._columns]

    def _raw(self, name: str) -> bytes:
        return b"".join(reader.raw(name) for reader in self._readers)

    def _numbers(self, name: str) -> Array:
        """A column as an array of its own. Whole numbers become int64, whose differences are safe."""
        column = COLUMNS[name]
        numbers = np.frombuffer(
            self._raw(name), (self._readers[0].real and column.real_dtype) or column.dtype
        )
        return numbers.astype(np.int64 if numbers.dtype.kind in "iu" else numbers.dtype)

    def _by_probe(self, name: str) -> Array:
        numbers = self._numbers(name)
        return numbers.reshape(len(self), len(numbers) // max(1, len(self)))

    def _choices(self, name: str) -> Array:
        # A column that a reply leaves out reads as zeros, as everything in protobuf does.
        numbers = np.frombuffer(self._raw(name) or bytes(len(self)), np.uint8)
        meaning = COLUMNS[name].meaning or int
        return np.array(list(map(meaning, range(int(numbers.max(initial=0)) + 1))), object).take(numbers)

    def _names(self, name: str) -> list[str | None]:
        return [choice and str(choice) for choice in self._choices(name).tolist()]

    def _labels_of(self, indices: Array) -> Array:
        labels = {index: label for reader in self._readers for index, label in reader.labels.items()}
        return np.array(list(map(labels.get, indices.ravel().tolist())), object).reshape(indices.shape)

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
        message = bisect_right(self._starts, row) - 1
        return Result.read(self._readers[message], row - self._starts[message])

    def _repr_html_(self) -> str:
        return notebook.batch_html(self)

    def __repr__(self) -> str:
        counts = sorted(Counter(self._raw("outcomes")).items())
        outcomes = ", ".join(f"{count:,} {Outcome.of(number)}" for number, count in counts)
        return f"<Batch of {len(self):,}: {outcomes or 'empty'}>"
