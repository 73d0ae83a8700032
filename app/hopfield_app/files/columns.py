"""Works out, from a table's first rows, where its header is and what each column holds."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hopfield import InvalidArgument
from hopfield_app.files.cells import CellKind, CellKinds, RawTable, TableRow, counts_up
from hopfield_app.files.patterns import ReadOptions, as_label, note
from hopfield_app.wording import listed

# A column with one of these names holds no neuron, even if it is all 0 and 1. The best comes first.
LABEL_NAMES = ("label", "labels", "name", "class", "target", "category", "id")
INDEX_NAMES = ("", "#", "index", "row", "unnamed: 0")
# `recall --out` writes these ahead of the neurons, then the verdict, then any shift that it looked for.
RESULT_COLUMNS = ("probe", "label", "outcome", "iterations", "energy", "nearest", "distance")
VERDICT_COLUMN = "verdict"
SHIFT_COLUMNS = ("shift_down", "shift_right")


@dataclass(frozen=True)
class ColumnRoles:
    """Which columns hold the labels, the neurons and the outputs. Columns count from 0."""

    header_line: int
    """0 if there is no header."""
    titles: list[str]
    """Each column's name, or else its number from 1."""
    label: int | None
    neurons: list[int]
    outputs: list[int]
    is_result: bool
    """The table was written by `recall --out`."""


def find_roles(table: RawTable, options: ReadOptions) -> ColumnRoles:
    sample, kinds = table.sample(), CellKinds()
    header = _header(sample, kinds, has_threshold=options.threshold is not None)
    body = [row.cells for row in sample if not header or row.line > header.line]
    if not body:
        raise InvalidArgument("it has no rows of values: give a pattern a row, in 0/1, -1/+1 or TRUE/FALSE")
    columns = ColumnSample(kinds, header.cells if header else [], body)

    outputs = columns.find(options.outputs)
    chosen = columns.find(options.columns)
    # In a probe with no header, an empty first column is an unknown neuron and no margin.
    margin = 0 if options.allow_unknown or header else columns.margin
    free = sorted(set(range(margin, columns.count)).difference(outputs, chosen))
    free = [column for column in free if not columns.is_filler(column)]
    texts = [column for column in free if columns.is_text(column, options.threshold)]
    label = columns.one(options.label) if options.label else columns.label_among(texts)
    neurons = [column for column in chosen or sorted(set(free).difference(texts)) if column != label]
    if not neurons:
        raise InvalidArgument("no column holds neurons: write them as 0/1, -1/+1 or TRUE/FALSE")
    if not chosen and (unused := [columns.titles[column] for column in texts if column != label]):
        note(f"{table.file_name!r}: left out {listed(unused)}, as neither neurons nor the labels")
    if options.threshold is not None and not (header or chosen or label == 0) and columns.is_filler(0):
        note(f"{table.file_name!r}: left out column 1, which counts up like an index. --columns keeps it")

    count = columns.count
    if options.allow_unknown and options.shape and not header and not chosen:
        # Empty cells at the end of every row are unknown neurons if the network needs them, and
        # otherwise stray separators.
        empty = min(map(len, body)) - count
        missing = (width - len(neurons) for width in (math.prod(options.shape), options.shape[-1]))
        count += next((each for each in missing if 0 <= each <= empty), 0)
        neurons += range(columns.count, count)
    titles = columns.titles + [str(column + 1) for column in range(columns.count, count)]
    return ColumnRoles(header.line if header else 0, titles, label, neurons, outputs, columns.is_result)


def _header(sample: list[TableRow], kinds: CellKinds, *, has_threshold: bool) -> TableRow | None:
    """The first row of names that spans the table, if no values come before it. Titles are narrower."""
    rows = [[cell for cell in row.cells if kinds[cell] != CellKind.UNKNOWN] for row in sample]
    width = max(map(len, rows), default=0)
    # Numbers such as years may be the names of columns, unless the rows below hold such numbers too.
    is_grey = has_threshold or len(sample) == 1 or _has_grey_levels(sample[1:], kinds)
    first_non_value = CellKind.TEXT if is_grey else CellKind.UNKNOWN
    for row, cells in zip(sample, rows, strict=True):
        values = sum(kinds[cell] < first_non_value for cell in cells)
        numerals = [cell for cell in cells if kinds[cell] != CellKind.TEXT]
        # pandas calls columns 0, 1, 2 and so on.
        is_numbered = len(numerals) > 2 and counts_up(numerals)
        if is_numbered and has_threshold and len(numerals) == len(row.cells):
            is_numbered = int(numerals[0]) <= 1
        if values and 2 * values >= len(cells) and not is_numbered:
            return row if LABEL_NAMES[0] in map(_key, cells) else None
        if 2 * len(cells) > width:
            return row
    return None


def _has_grey_levels(rows: list[TableRow], kinds: CellKinds) -> bool:
    """An index and numbered labels explain other numbers than 0 and 1 in two columns, but not in more."""
    columns = {
        column
        for row in rows[1:] or rows
        for column, cell in enumerate(row.cells)
        if kinds[cell] == CellKind.OTHER_NUMBER
    }
    return len(columns) > 2


def _blank(cells: Iterable[str]) -> bool:
    return not any(map(str.strip, cells))


def _key(name: str) -> str:
    return as_label(name.strip()).casefold()


class ColumnSample:
    """The first cells of each column, up to the last column that has a name or a value."""

    def __init__(self, kinds: CellKinds, header: list[str], body: list[list[str]]) -> None:
        self._kinds = kinds
        self._has_header = bool(header)
        rows = itertools.zip_longest(header, *body, fillvalue="")
        columns = list(itertools.islice(rows, len(header) or None))
        while columns and _blank(columns[-1]):
            columns.pop()
        self.count = len(columns)
        self.margin = len(list(itertools.takewhile(_blank, columns)))
        """How many empty columns come first."""
        self.titles = [as_label(column[0].strip()) or str(n) for n, column in enumerate(columns, 1)]
        self._cells = [list(column[1:]) for column in columns]
        self._keys = [_key(column[0]) for column in columns]
        self._result_columns = self._count_result_columns()
        self.is_result = bool(self._result_columns)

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
        choices = f"one of {listed(self.titles)}, or " if self._has_header else ""
        raise InvalidArgument(f"it has no column {title!r}: use {choices}a number from 1 to {self.count}")

    def is_filler(self, column: int) -> bool:
        """Whether the column is an index, a spacer, or one that `recall --out` wrote about the run."""
        if self.is_result:
            return column < self._result_columns and self._keys[column] != "label"
        cells = self._cells[column]
        if self._has_header and not self._keys[column] and _blank(cells):
            return True
        if self._has_header and self._keys[column] in INDEX_NAMES:
            return counts_up(cells) or (column == 0 and all(cell.strip().isdecimal() for cell in cells))
        # With no name to go by, a column of just 0 and 1 could as well be a neuron.
        return column == 0 and not self._has_header and len(cells) > 2 and counts_up(cells)

    def is_text(self, column: int, threshold: float | None = None) -> bool:
        """Whether most of its cells are words. A few words among neurons are slips, and are refused."""
        if self._keys[column] in LABEL_NAMES:
            return True
        kinds = [self._kinds[cell] for cell in self._cells[column]]
        values = sum(kind < CellKind.UNKNOWN for kind in kinds)
        if threshold is not None:
            values += kinds.count(CellKind.OTHER_NUMBER)
        return kinds.count(CellKind.TEXT) > values

    def label_among(self, texts: list[int]) -> int | None:
        named = [column for name in LABEL_NAMES for column in texts if self._keys[column] == name]
        if not named and len(texts) > 1:
            raise InvalidArgument(
                f"the columns {listed([self.titles[each] for each in texts])} hold text: "
                "name the labels' one with --label, or write neurons as 0/1, -1/+1 or TRUE/FALSE"
            )
        if not named and texts and self._has_header and self._keys[texts[0]]:
            note(f"took the labels from the column {self.titles[texts[0]]!r}, since it holds text")
        return next(iter(named or texts), None)

    def _count_result_columns(self) -> int:
        """How many of the first columns describe a recall. 0 if `recall --out` did not write the table."""
        count = len(RESULT_COLUMNS)
        if tuple(self._keys[:count]) != RESULT_COLUMNS:
            return 0
        # A neuron may be called "verdict" too, but then its cells hold values.
        if (
            self._keys[count : count + 1] != [VERDICT_COLUMN]
            or self._kinds[self._cells[count][0]] < CellKind.UNKNOWN
        ):
            return count
        count += 1
        has_shift = tuple(self._keys[count : count + len(SHIFT_COLUMNS)]) == SHIFT_COLUMNS
        return count + len(SHIFT_COLUMNS) * has_shift
