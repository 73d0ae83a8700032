"""Works out, from a table's first rows, where its header is and what each column holds."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hopfield import InvalidArgument
from hopfield_app.files.cells import CellKind, CellKinds, RawTable, TableRow, counts_up, filled
from hopfield_app.files.numbered_headers import YEARS
from hopfield_app.files.patterns import ReadOptions, as_label, name_key, note
from hopfield_app.wording import listed

# A column with one of these names holds no neuron, even if it is all 0 and 1. The best comes first.
LABEL_NAMES = ("label", "labels", "name", "class", "target", "category", "id")
INDEX_NAMES = ("", "#", "index", "row", "unnamed: 0")
# `recall --out` writes these ahead of the neurons, then the verdict, then any shift that it looked for.
RESULT_COLUMNS = ("probe", "label", "outcome", "iterations", "energy", "nearest", "distance")
VERDICT_COLUMN = "verdict"
SHIFT_COLUMNS = ("shift_down", "shift_right")
# It writes these after the columns of a table whose gaps it has filled.
FILLED_COLUMNS = (VERDICT_COLUMN, "nearest", "distance")
METADATA_PREFIX = "metadata."


@dataclass(frozen=True)
class ColumnRoles:
    """Which columns hold the labels, the neurons, the outputs and the metadata. Columns count from 0."""

    header_line: int
    """0 if there is no header."""
    titles: list[str]
    """Each column's name, or else its number from 1."""
    label: int | None
    neurons: list[int]
    outputs: list[int]
    metadata: list[int]
    is_result: bool
    """The table was written by `recall --out`."""
    about_run: Sequence[int] = ()
    """The columns that `recall --out` added when it filled the table's gaps."""


def find_roles(table: RawTable, options: ReadOptions) -> ColumnRoles:
    sample, kinds = table.sample(), CellKinds()
    if options.header is None:
        header = _header(sample, kinds, has_threshold=options.threshold is not None)
    else:
        header = first_full_row(sample) if options.header else None
    body = [row.cells for row in sample if not header or row.line > header.line]
    if not body:
        raise InvalidArgument("it has no rows of values: give a pattern a row, in 0/1, -1/+1 or TRUE/FALSE")
    columns = ColumnSample(kinds, header.cells if header else [], body)

    outputs, metadata = columns.find(options.outputs), columns.metadata(options.metadata)
    chosen = columns.find(options.columns)
    free = columns.free([*outputs, *chosen, *metadata], keep_margin=options.allow_unknown)
    texts = [column for column in free if columns.is_text(column, options.threshold)]
    # A probe that has all the network's neurons may have other columns too, such as those of metadata.
    wanted = set(map(name_key, options.names.neurons))
    is_complete = options.allow_unknown and wanted and wanted <= {columns.keys[column] for column in free}
    unused = [column for column in free if columns.keys[column] not in wanted] if is_complete else texts
    if options.label:
        label: int | None = columns.one(options.label)
    elif is_complete and len(texts := sorted(set(texts).intersection(unused))) > 1:
        label = columns.named_label(texts, otherwise=texts[0])
    else:
        label = columns.label_among(texts)
    neurons = [column for column in chosen or sorted(set(free).difference(unused)) if column != label]
    if not neurons:
        raise InvalidArgument(
            "no column holds neurons: write them as 0/1, -1/+1 or TRUE/FALSE, or give --hex for codes in hex"
        )
    if not chosen:
        note_left_out(table, [columns.titles[column] for column in unused if column != label])
    if options.threshold is not None and not (header or chosen or label == 0) and columns.is_filler(0):
        note_index(table)
    if options.allow_unknown and options.shape and not header and not chosen:
        neurons += columns.add_empty_columns(len(neurons), [math.prod(options.shape), options.shape[-1]])
    line = header.line if header else 0
    return ColumnRoles(line, columns.titles, label, neurons, outputs, metadata, columns.is_result)


def note_left_out(table: RawTable, titles: list[str]) -> None:
    if titles:
        note(f"{table.file_name!r}: left out {listed(titles)}, as neither neurons nor the labels")


def note_index(table: RawTable) -> None:
    note(f"{table.file_name!r}: left out column 1, which counts up like an index. --columns keeps it")


def first_full_row(sample: list[TableRow]) -> TableRow | None:
    """The first row that spans the table. Titles above it are narrower."""
    width = max((len(filled(row.cells)) for row in sample), default=0)
    return next((row for row in sample if 2 * len(filled(row.cells)) > width), None)


def _header(sample: list[TableRow], kinds: CellKinds, *, has_threshold: bool) -> TableRow | None:
    """The first row of names that spans the table, if no values come before it. Titles are narrower."""
    rows = [[cell for cell in row.cells if kinds[cell] != CellKind.UNKNOWN] for row in sample]
    width = max(map(len, rows), default=0)
    # Numbers such as years may be the names of columns, unless the rows below hold such numbers too.
    is_grey = has_threshold or len(sample) == 1 or _has_grey_levels(sample[1:], kinds)
    first_non_value = CellKind.TEXT if is_grey else CellKind.UNKNOWN
    for at, (row, cells) in enumerate(zip(sample, rows, strict=True)):
        values = sum(kinds[cell] < first_non_value for cell in cells)
        numerals = [cell for cell in cells if kinds[cell] != CellKind.TEXT]
        # pandas calls columns 0, 1, 2 and so on.
        is_numbered = len(numerals) > 2 and counts_up(numerals)
        if is_numbered and has_threshold and len(numerals) == len(row.cells):
            is_numbered = int(numerals[0]) <= 1 or int(numerals[0]) in YEARS
        if values and 2 * values >= len(cells) and not is_numbered:
            is_header = LABEL_NAMES[0] in map(name_key, cells) or _has_words_above_digits(rows[at:], kinds)
            return row if is_header else None
        if 2 * len(cells) > width:
            return row
    return None


def _has_words_above_digits(rows: list[list[str]], kinds: CellKinds) -> bool:
    """Columns may be called y, n, on or off, if the rows below spell their values in digits."""

    def spellings(cells: Iterable[str]) -> set[bool]:
        return {cell.strip().isalpha() for cell in set(cells) if kinds[cell] < CellKind.UNKNOWN}

    return (
        len(set(rows[0])) == len(rows[0])
        and spellings(rows[0]) == {True}
        and spellings(itertools.chain(*rows[1:])) == {False}
    )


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


class ColumnSample:
    """The first cells of each column, up to the last column that has a name or a value."""

    def __init__(self, kinds: CellKinds, header: list[str], body: list[list[str]]) -> None:
        self.kinds = kinds
        self.has_header = bool(header)
        rows = itertools.zip_longest(header, *body, fillvalue="")
        columns = list(itertools.islice(rows, len(header) or None))
        while columns and _blank(columns[-1]):
            columns.pop()
        self.count = len(columns)
        self.margin = len(list(itertools.takewhile(_blank, columns)))
        """How many empty columns come first."""
        self.titles = [as_label(column[0].strip()) or str(n) for n, column in enumerate(columns, 1)]
        self._cells = [list(column[1:]) for column in columns]
        self.keys = [name_key(column[0]) for column in columns]
        self._result_columns = self._count_result_columns()
        self.is_result = bool(self._result_columns)
        self.filled_columns = self._find_filled_columns()
        self._spare_cells = min(map(len, body), default=0) - self.count

    def given(self, column: int) -> list[str]:
        """The column's cells that are not unknown."""
        return [cell.strip() for cell in self._cells[column] if self.kinds[cell] != CellKind.UNKNOWN]

    def metadata(self, titles: Sequence[str]) -> list[int]:
        """The columns with those titles, and those that an earlier command wrote metadata to."""
        written = (column for column, title in enumerate(self.titles) if title.startswith(METADATA_PREFIX))
        return list(dict.fromkeys([*self.find(titles), *written]))

    def free(self, taken: Iterable[int], *, keep_margin: bool) -> list[int]:
        """The columns that may be neurons or labels.

        In a probe with no header, an empty first column is an unknown neuron and no margin.
        """
        margin = 0 if keep_margin or self.has_header else self.margin
        return sorted(
            each for each in set(range(margin, self.count)).difference(taken) if not self.is_filler(each)
        )

    def add_empty_columns(self, found: int, widths: Iterable[int]) -> range:
        """Takes back the empty cells at the end of every row, if they bring the neurons to one of the widths.

        They are then unknown neurons, and otherwise stray separators.
        """
        missing = next((width - found for width in widths if 0 <= width - found <= self._spare_cells), 0)
        added = range(self.count, self.count + missing)
        self.count += missing
        self.titles += [str(column + 1) for column in added]
        self.keys += [""] * missing
        self._cells += [[]] * missing
        return added

    def find(self, titles: Sequence[str]) -> list[int]:
        """Each title is a column's name, its number from 1, or a span of them, as in `first:last`."""
        found: list[int] = []
        for title in titles:
            first, colon, last = title.partition(":")
            if colon and name_key(title) not in self.keys:
                start, stop = sorted((self.one(first), self.one(last)))
                found += range(start, stop + 1)
            else:
                found.append(self.one(title))
        return found

    def one(self, title: str) -> int:
        if (matches := self.keys.count(name_key(title))) > 1:
            raise InvalidArgument(f"{matches} columns are called {title!r}: give the number of one")
        if matches:
            return self.keys.index(name_key(title))
        if title.strip().isdecimal() and 1 <= int(title) <= self.count:
            return int(title) - 1
        choices = f"one of {listed(self.titles)}, or " if self.has_header else ""
        raise InvalidArgument(f"it has no column {title!r}: use {choices}a number from 1 to {self.count}")

    def is_filler(self, column: int) -> bool:
        """Whether the column is an index, a spacer, or one that `recall --out` wrote about the run."""
        if self.is_result:
            return column < self._result_columns and self.keys[column] != "label"
        if column in self.filled_columns:
            return True
        cells = self._cells[column]
        if self.has_header and not self.keys[column] and _blank(cells):
            return True
        if self.has_header and self.keys[column] in INDEX_NAMES:
            return counts_up(cells) or (column == 0 and all(cell.strip().isdecimal() for cell in cells))
        # With no name to go by, a column of just 0 and 1 could as well be a neuron.
        return column == 0 and not self.has_header and len(cells) > 2 and counts_up(cells)

    def is_text(self, column: int, threshold: float | None = None) -> bool:
        """Whether most of its cells are words. A few words among neurons are slips, and are refused."""
        if self.keys[column] in LABEL_NAMES:
            return True
        kinds = [self.kinds[cell] for cell in self._cells[column]]
        values = sum(kind < CellKind.UNKNOWN for kind in kinds)
        if threshold is not None:
            values += kinds.count(CellKind.OTHER_NUMBER)
        return kinds.count(CellKind.TEXT) > values

    def named_label(self, columns: list[int], otherwise: int | None = None) -> int | None:
        """The one of these columns whose name says best that it holds labels."""
        return next((each for name in LABEL_NAMES for each in columns if self.keys[each] == name), otherwise)

    def label_among(self, texts: list[int]) -> int | None:
        if (named := self.named_label(texts)) is not None:
            return named
        if len(texts) > 1:
            raise InvalidArgument(
                f"the columns {listed([self.titles[each] for each in texts])} hold text: "
                "name the labels' one with --label, or keep categories with --neurons real"
            )
        if texts and self.has_header and self.keys[texts[0]]:
            note(f"took the labels from the column {self.titles[texts[0]]!r}, since it holds text")
        return next(iter(texts), None)

    def _find_filled_columns(self) -> range:
        for start in (column for column, key in enumerate(self.keys) if key == VERDICT_COLUMN):
            stop = start + len(FILLED_COLUMNS)
            if tuple(self.keys[start:stop]) == FILLED_COLUMNS and self.is_text(start):
                return range(start, stop)
        return range(0)

    def _count_result_columns(self) -> int:
        """How many of the first columns describe a recall. 0 if `recall --out` did not write the table."""
        count = len(RESULT_COLUMNS)
        if tuple(self.keys[:count]) != RESULT_COLUMNS:
            return 0
        # A neuron may be called "verdict" too, but then its cells hold values.
        if (
            self.keys[count : count + 1] != [VERDICT_COLUMN]
            or self.kinds[self._cells[count][0]] < CellKind.UNKNOWN
        ):
            return count
        count += 1
        has_shift = tuple(self.keys[count : count + len(SHIFT_COLUMNS)]) == SHIFT_COLUMNS
        return count + len(SHIFT_COLUMNS) * has_shift
