"""Works out, from a table's first rows, where its header is and what each column holds."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hopfield import InvalidArgument
from hopfield.wire import limits
from hopfield_app.files.cells import Kind, Row, Sheet, counts_up
from hopfield_app.files.patterns import Wanted, as_label, note
from hopfield_app.wording import listed

COLUMNS = limits.Limit(2 * limits.NEURONS.most, "columns", "give each pattern a row of its own")
SAMPLE_CELLS = 200_000
LEAST_SAMPLE_ROWS = 20
# A column with one of these names holds no neuron, even if it is all 0 and 1. The best comes first.
LABEL_NAMES = ("label", "labels", "name", "class", "target", "category", "id")
INDEX_NAMES = ("", "#", "index", "row", "unnamed: 0")
# What `recall --out` writes ahead of the neurons.
RESULT_COLUMNS = ("probe", "label", "outcome", "iterations", "energy", "nearest", "distance")


@dataclass(frozen=True)
class Layout:
    """Columns count from 0."""

    header_line: int
    """0 if there is no header."""
    titles: list[str]
    """Each column's name, or else its number from 1."""
    label: int | None
    neurons: list[int]
    outputs: list[int]


def find_layout(sheet: Sheet, wanted: Wanted) -> Layout:
    sample = _sample(sheet)
    header = _header(sheet, sample)
    body = [row.cells for row in sample if not header or row.line > header.line]
    if not body:
        raise InvalidArgument("it has no rows of values: give a pattern a row, in 0/1, -1/+1 or TRUE/FALSE")
    columns = Columns(sheet, header.cells if header else [], body)

    outputs = columns.find(wanted.outputs)
    chosen = columns.find(wanted.columns)
    free = sorted(set(range(columns.count)).difference(outputs, chosen))
    free = [column for column in free if not columns.is_filler(column)]
    aside = [column for column in free if columns.is_text(column)]
    label = columns.one(wanted.label) if wanted.label else columns.label_among(aside)
    neurons = [column for column in chosen or sorted(set(free).difference(aside)) if column != label]
    if not neurons:
        raise InvalidArgument("no column holds neurons: write them as 0/1, -1/+1 or TRUE/FALSE")
    if not chosen and (unused := [columns.titles[column] for column in aside if column != label]):
        note(f"{sheet.path.name!r}: left out {listed(unused)}, as neither neurons nor the labels")

    count = columns.count
    if wanted.gaps and wanted.shape and not header and not chosen:
        # With no header, only the network tells gaps at the end of each row from stray separators.
        count += max(0, min(math.prod(wanted.shape) - len(neurons), min(map(len, body)) - count))
        neurons += range(columns.count, count)
    titles = columns.titles + [str(column + 1) for column in range(columns.count, count)]
    return Layout(header.line if header else 0, titles, label, neurons, outputs)


def _sample(sheet: Sheet) -> list[Row]:
    rows = iter(sheet)
    sample = list(itertools.islice(rows, LEAST_SAMPLE_ROWS))
    width = max((len(row.cells) for row in sample), default=1)
    COLUMNS.check(width)
    return sample + list(itertools.islice(rows, SAMPLE_CELLS // width))


def _header(sheet: Sheet, sample: list[Row]) -> Row | None:
    """The first row of names that spans the table, if no values come before it. Titles are narrower."""
    rows = [[cell for cell in row.cells if sheet.kinds[cell] != Kind.GAP] for row in sample]
    width = max(map(len, rows), default=0)
    for row, cells in zip(sample, rows, strict=True):
        values = sum(sheet.kinds[cell] < Kind.GAP for cell in cells)
        numerals = [cell for cell in cells if sheet.kinds[cell] != Kind.WORD]
        # pandas calls columns 0, 1, 2 and so on.
        numbered = len(numerals) > 2 and counts_up(numerals)
        if values and 2 * values >= len(cells) and not numbered:
            return row if LABEL_NAMES[0] in map(_key, cells) else None
        if 2 * len(cells) > width:
            return row
    return None


def _blank(cells: Iterable[str]) -> bool:
    return not any(map(str.strip, cells))


def _key(name: str) -> str:
    return as_label(name.strip()).casefold()


class Columns:
    """The sampled columns, up to the last one that has a name or a value."""

    def __init__(self, sheet: Sheet, header: list[str], body: list[list[str]]) -> None:
        self._kinds = sheet.kinds
        self._headed = bool(header)
        rows = itertools.zip_longest(header, *body, fillvalue="")
        columns = list(itertools.islice(rows, len(header) or None))
        while columns and _blank(columns[-1]):
            columns.pop()
        self.count = len(columns)
        self.titles = [as_label(column[0].strip()) or str(n) for n, column in enumerate(columns, 1)]
        self._cells = [list(column[1:]) for column in columns]
        self._keys = [_key(column[0]) for column in columns]
        self._is_result = tuple(self._keys[: len(RESULT_COLUMNS)]) == RESULT_COLUMNS

    def find(self, titles: Sequence[str]) -> list[int]:
        """Each title is a column's name, its number from 1, or a span of them, as in `first:last`."""
        found: list[int] = []
        for title in titles:
            first, colon, last = title.partition(":")
            if colon and _key(title) not in self._keys:
                start, stop = sorted((self.one(first), self.one(last)))
                found += range(start, stop + 1)
            else:
                found.append(self.one(title))
        return found

    def one(self, title: str) -> int:
        if (matches := self._keys.count(_key(title))) > 1:
            raise InvalidArgument(f"{matches} columns are called {title!r}: give the number of one")
        if matches:
            return self._keys.index(_key(title))
        if title.strip().isdecimal() and 1 <= int(title) <= self.count:
            return int(title) - 1
        choices = f"one of {listed(self.titles)}, or " if self._headed else ""
        raise InvalidArgument(f"it has no column {title!r}: use {choices}a number from 1 to {self.count}")

    def is_filler(self, column: int) -> bool:
        """An index, a spacer, or a part of recall's report."""
        if self._is_result:
            return column < len(RESULT_COLUMNS) and self._keys[column] != "label"
        cells = self._cells[column]
        if self._headed and not self._keys[column] and _blank(cells):
            return True
        # With no name to go by, 0, 1 could as well be a neuron.
        named = self._headed and self._keys[column] in INDEX_NAMES
        if named and column == 0 and all(cell.strip().isdecimal() for cell in cells):
            return True
        return (named or (column == 0 and not self._headed and len(cells) > 2)) and counts_up(cells)

    def is_text(self, column: int) -> bool:
        """Most of its cells are words. Fewer are slips in a neuron's column, and are refused as such."""
        if self._keys[column] in LABEL_NAMES:
            return True
        kinds = [self._kinds[cell] for cell in self._cells[column]]
        return kinds.count(Kind.WORD) > sum(kind < Kind.GAP for kind in kinds)

    def label_among(self, texts: list[int]) -> int | None:
        named = [column for name in LABEL_NAMES for column in texts if self._keys[column] == name]
        if not named and len(texts) > 1:
            raise InvalidArgument(
                f"the columns {listed([self.titles[each] for each in texts])} hold text: "
                "name the labels' one with --label, or write neurons as 0/1, -1/+1 or TRUE/FALSE"
            )
        if not named and texts and self._headed and self._keys[texts[0]]:
            note(f"took the labels from the column {self.titles[texts[0]]!r}, since it holds text")
        return next(iter(named or texts), None)
