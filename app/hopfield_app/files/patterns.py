"""What any file is read into, and the options that steer the reading."""

import logging
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hopfield import Names
from hopfield.results import Brief
from hopfield.wire.packing import Array

Shape = tuple[int, ...]

# Says what was left out of a file or folder. Unless logging is set up, that goes to standard error.
note = logging.getLogger("hopfield_app").warning


@dataclass(frozen=True, eq=False, repr=False)
class Patterns(Brief):
    """Patterns or probes from files. Pass it to a client wherever an array is wanted."""

    states: Array
    """The first axis counts them. Off is -1 if the files spell it so, and 0 or False otherwise."""
    labels: list[str] | None = None
    outputs: Array | None = None
    known: Array | None = None
    """False at the gaps of probes that have any."""
    columns: list[str] | None = None
    """The neurons' names, from a table's header."""
    output_columns: list[str] | None = None

    @property
    def header(self) -> Names:
        """The columns' names, for a new network to keep."""
        return Names(self.columns or [], self.output_columns or [])

    def __len__(self) -> int:
        return len(self.states)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self.states.astype(dtype or self.states.dtype, copy=bool(copy))

    @property
    def names(self) -> list[str]:
        """What to call each one: its label, or else its number, from 1."""
        return [label or str(row) for row, label in enumerate(self.labels or [""] * len(self), 1)]


@dataclass(frozen=True)
class Wanted:
    """The keywords of `read`."""

    shape: Shape | None = None
    scale: bool = False
    gaps: bool = False
    label: str | None = None
    columns: Sequence[str] = ()
    outputs: Sequence[str] = ()


def as_label(text: str) -> str:
    """macOS keeps accents apart from their letters, where a keyboard types them as one."""
    return unicodedata.normalize("NFC", text)


def signed(on: Array) -> Array:
    """Booleans as -1 and +1."""
    return 2 * on.view(np.int8) - 1
