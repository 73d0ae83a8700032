"""A table as rows of text, whichever format it came from, and what each cell means."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

from hopfield.wire import limits
from hopfield_app.files.numerals import Notation, is_number, plain_number

COLUMNS = limits.Limit(2 * limits.NEURONS.most, "columns", "give each pattern a row of its own")
SAMPLE_CELLS = 200_000
LEAST_SAMPLE_ROWS = 20
MOST_CACHED_CELLS = 2**16


class CellKind(IntEnum):
    """What a cell holds. The kinds below UNKNOWN are a neuron's values."""

    ZERO = 0
    ONE = auto()
    MINUS_ONE = auto()
    UNKNOWN = auto()
    OTHER_NUMBER = auto()
    TEXT = auto()


WORDS = {
    **dict.fromkeys(["true", "yes", "y", "on"], CellKind.ONE),
    **dict.fromkeys(["false", "no", "n", "off"], CellKind.ZERO),
    **dict.fromkeys(["", "?", "na", "n/a", "#n/a", "nan", "null"], CellKind.UNKNOWN),
}
VALUES = {0.0: CellKind.ZERO, 1.0: CellKind.ONE, -1.0: CellKind.MINUS_ONE}


class TableRow(NamedTuple):
    line: int
    """The line on which the row starts, from 1."""
    cells: list[str]


@dataclass(frozen=True)
class RawTable:
    """A table whose header, labels and neurons have not been told apart yet."""

    file_name: str
    rows: Callable[[], Iterator[TableRow]]
    """Yields the rows that are not blank. Each call starts again, so a large file is never held as text."""
    separator: str | None = None
    """What stands between the cells of a text file."""
    has_byte_order_mark: bool = False
    """Excel knows a UTF-8 file by it, so a table that is written back keeps it."""

    def sample(self) -> list[TableRow]:
        """Enough of the first rows to tell what each column holds."""
        rows = self.rows()
        sample: list[TableRow] = []
        cells = 0
        while (len(sample) < LEAST_SAMPLE_ROWS or cells < SAMPLE_CELLS) and (row := next(rows, None)):
            COLUMNS.check(len(row.cells))
            sample.append(row)
            cells += len(row.cells)
        return sample


class CellKinds(dict[str, CellKind]):
    """Maps a cell's text to its kind. Most tables have few spellings, so each is worked out once.

    With a `threshold`, every number is a neuron's value: ONE from the threshold up, and ZERO below it.
    """

    def __init__(self, threshold: float | None = None, notation: Notation | None = None) -> None:
        self._threshold, self._notation = threshold, notation or Notation()

    def __missing__(self, cell: str) -> CellKind:
        kind = self._kind_of(cell.strip())
        if len(self) < MOST_CACHED_CELLS:
            self[cell] = kind
        return kind

    def _kind_of(self, cell: str) -> CellKind:
        if (kind := WORDS.get(cell.casefold())) is not None:
            return kind
        if self._threshold is None:
            value = plain_number(cell)
            return CellKind.TEXT if value is None else VALUES.get(value, CellKind.OTHER_NUMBER)
        if not math.isfinite(value := self._notation.value(cell)):
            return CellKind.OTHER_NUMBER if is_number(cell) else CellKind.TEXT
        return CellKind.ONE if value >= self._threshold else CellKind.ZERO


def is_unknown(cell: str) -> bool:
    return WORDS.get(cell.strip().casefold()) == CellKind.UNKNOWN


def filled(cells: list[str]) -> list[str]:
    """The cells that are not empty, without the spaces around them."""
    return [text for cell in cells if (text := cell.strip())]


def counts_up(cells: list[str]) -> bool:
    """Whether the cells are consecutive whole numbers, as in an index."""
    texts = [cell.strip() for cell in cells]
    return all(map(str.isdecimal, texts)) and all(int(b) - int(a) == 1 for a, b in itertools.pairwise(texts))
