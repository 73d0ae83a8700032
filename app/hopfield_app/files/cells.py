"""The rows of a CSV or TSV file, and what each cell means."""

import csv
import itertools
import math
from collections.abc import Iterator
from enum import IntEnum, auto
from pathlib import Path
from typing import NamedTuple

# On a tie the earlier one wins, so that `0,5;1,5` is two numbers.
SEPARATORS = "\t;, "
SAMPLE_LINES = 20
SAMPLE_CELLS = 1000


class Kind(IntEnum):
    """The first three are a neuron's values."""

    ZERO = 0
    ONE = auto()
    MINUS_ONE = auto()
    GAP = auto()
    NUMBER = auto()
    WORD = auto()


WORDS = {
    **dict.fromkeys(["true", "yes", "y", "on"], Kind.ONE),
    **dict.fromkeys(["false", "no", "n", "off"], Kind.ZERO),
    **dict.fromkeys(["", "?", "na", "n/a", "#n/a", "nan", "null"], Kind.GAP),
}
VALUES = {0.0: Kind.ZERO, 1.0: Kind.ONE, -1.0: Kind.MINUS_ONE}


class Row(NamedTuple):
    line: int
    cells: list[str]


class Kinds(dict[str, Kind]):
    """Each cell's kind. A table has few spellings, so each is worked out once."""

    def __missing__(self, cell: str) -> Kind:
        kind = WORDS.get(cell.strip().casefold())
        if kind is None:
            value = number(cell.replace(",", "."))
            kind = Kind.WORD if value is None else VALUES.get(value, Kind.NUMBER)
        self[cell] = kind
        return kind


def number(cell: str) -> float | None:
    try:
        value = float(cell.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def counts_up(cells: list[str]) -> bool:
    """Whether the cells are consecutive whole numbers, as in an index."""
    texts = [cell.strip() for cell in cells]
    return all(map(str.isdecimal, texts)) and all(int(b) - int(a) == 1 for a, b in itertools.pairwise(texts))


class Sheet:
    """A table's rows, less the blank ones. Each pass reads the file afresh."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.kinds = Kinds()
        sample = list(itertools.islice(filter(str.strip, self._lines()), SAMPLE_LINES))
        self.separator = max(SEPARATORS, key=lambda separator: self._numbers_in(sample, separator))

    def __iter__(self) -> Iterator[Row]:
        reader = csv.reader(self._lines(), delimiter=self.separator, skipinitialspace=True)
        return (Row(reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))

    def _lines(self) -> Iterator[str]:
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            yield from file

    def _numbers_in(self, lines: list[str], separator: str) -> tuple[int, int]:
        """The right separator is the one that sets the most numbers free, or else the most cells."""
        rows = [line.split(separator, SAMPLE_CELLS)[:SAMPLE_CELLS] for line in lines]
        kinds = [self.kinds[cell.strip().strip('"')] for row in rows for cell in row]
        return sum(kind not in (Kind.GAP, Kind.WORD) for kind in kinds), len(kinds) * (separator != " ")
