"""What any file is read into, and the options that steer the reading."""

import logging
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import TYPE_CHECKING, Any

import numpy as np

from hopfield import Names
from hopfield.results import Brief
from hopfield.wire.packing import Array
from hopfield_app.files.levels import Levels
from hopfield_app.files.numerals import DecimalMark

if TYPE_CHECKING:
    from hopfield_app.files.real_tables import ProbeTable

Shape = tuple[int, ...]
Metadata = dict[str, Any] | None

# Tells the user what was left out of a file, or assumed about it. Unless logging is set up, that goes to
# standard error.
note = logging.getLogger("hopfield_app").warning

OTHER_VALUES_MEND = (
    "To keep grey levels or measurements, store them in a new network with --neurons real. "
    "To make bits of them, give --threshold, the level from which a neuron is on"
)
UNKNOWN_MEND = "only a probe may have unknown neurons. Fill it in"
LAYOUT_MEND = "give the pictures' size with --size WxH, or the layout with --layout rows, columns or grids"
THRESHOLD_MEND = "give a --threshold that lies among its values"


@dataclass(frozen=True, eq=False, repr=False)
class Patterns(Brief):
    """Patterns or probes from files. Pass it to a client wherever an array is wanted."""

    states: Array
    """The first axis counts them. Off is -1 if the files spell it so, and 0 or False otherwise.

    Real values, and only they, are floats. Their unknown neurons are NaN.
    """
    labels: list[str] | None = None
    outputs: Array | None = None
    known: Array | None = None
    """False at the unknown neurons, if these are probes that have any."""
    columns: list[str] | None = None
    """The neurons' names, from a table's header."""
    output_columns: list[str] | None = None
    metadata: list[Metadata] | None = None
    is_table: bool = False
    """They came from tables, whose columns may each have a unit of their own."""
    source: "ProbeTable | None" = None
    """The table that they came from, if they are real-valued probes and each is a row of it."""

    @property
    def is_real(self) -> bool:
        return self.states.dtype.kind == "f"

    @property
    def header(self) -> Names:
        """The columns' names, for a new network to keep."""
        return Names(self.columns or [], self.output_columns or [])

    def with_nan_where_unknown(self) -> Array:
        """Under a mask, a probe that is all known could not move. Marked with NaN, it runs freely."""
        if self.known is None:
            return self.states
        return np.where(self.known, self.states, np.float16("nan"))

    def __len__(self) -> int:
        return len(self.states)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self.states.astype(dtype or self.states.dtype, copy=bool(copy))

    @property
    def names(self) -> list[str]:
        """What to call each pattern: its label, or else its number, from 1. `header` names the neurons."""
        return [label or str(row) for row, label in enumerate(self.labels or [""] * len(self), 1)]


class Layout(StrEnum):
    """How a file arranges its patterns."""

    ROWS = auto()
    """A pattern in each row. In an array, the first axis counts the patterns."""
    COLUMNS = auto()
    """A pattern in each column. In an array, the last axis counts the patterns."""
    GRIDS = auto()
    """Each pattern is a picture with a value for each pixel, and the pictures stand one below another."""


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read`."""

    shape: Shape | None = None
    scale: bool = False
    crop: bool = False
    layout: Layout | None = None
    array: str | None = None
    threshold: float | None = None
    allow_unknown: bool = False
    label: str | None = None
    columns: Sequence[str] = ()
    outputs: Sequence[str] = ()
    names: Names = field(default_factory=Names)
    real: bool = False
    colour: bool | None = None
    levels: Levels = field(default_factory=Levels)
    metadata: Sequence[str] = ()
    hex: bool = False
    header: bool | None = None
    decimal: DecimalMark | None = None

    @property
    def makes_categories(self) -> bool:
        """Whether a column of text may become new neurons, which it cannot once their number is fixed."""
        return self.shape is None and self.layout in (None, Layout.ROWS)


@dataclass(frozen=True)
class FileValues:
    """What the reader of a format found in a file, before `layout.py` cuts it into patterns."""

    rows: Patterns
    """The values, as if each row were a pattern."""
    is_final: bool = False
    """The format itself says where each pattern begins, so `rows` needs no layout."""
    usual_layout: Layout | None = None
    """The format's own layout, if it has one. It wins wherever it fits."""
    block_heights: Sequence[int] = ()
    """How many rows each block has, where blank lines or names part the rows into blocks."""
    labels: list[str] | None = None
    """Labels that stand apart from the rows: one for each pattern, whatever the layout."""
    is_ragged: bool = False
    """Spaces stand for off, so the rows may have lost neurons at their ends."""


def as_label(text: str) -> str:
    """Joins accents to their letters, as a keyboard types them. File names on macOS keep them apart."""
    return unicodedata.normalize("NFC", text)


def name_key(name: str) -> str:
    """What two spellings of a column's name have in common."""
    return as_label(name.strip()).casefold()


def note_if_uniform(file_name: str, on: Array, mend: str) -> None:
    """Warns if turning a file's levels into on and off has left nothing of it."""
    if on.all() or not on.any():
        note(f"{file_name!r} reads as all {'on' if on.any() else 'off'}: {mend}")


def signed(on: Array) -> Array:
    """Booleans as -1 and +1."""
    return 2 * on.view(np.int8) - 1
