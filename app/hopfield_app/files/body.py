"""The rows below a table's header, with all that they hold beside the neurons: labels and metadata."""

import itertools
import re
from array import array
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

import numpy as np

from hopfield import InvalidArgument
from hopfield.wire.packing import Array
from hopfield_app.files.captions import block_labels
from hopfield_app.files.cells import RawTable, TableRow
from hopfield_app.files.columns import METADATA_PREFIX, ColumnRoles
from hopfield_app.files.formats.delimited import without_formula_guard
from hopfield_app.files.numerals import AMBIGUOUS_REASON, is_ambiguous
from hopfield_app.files.patterns import FileValues, Metadata, Patterns, as_label
from hopfield_app.wording import counted

# As in 7.0 or 7.000e+00. The point is required, since 7e5 may be a product's code.
FLOAT = re.compile(r"[+-]?\d{1,18}[.,]\d{0,30}(?:[eE][+-]?\d{1,2})?")


class TableBody:
    """A reader goes through `scan` once for the neurons. The rest is gathered on the way."""

    def __init__(self, table: RawTable, roles: ColumnRoles, *, allow_unknown: bool) -> None:
        self.table, self.roles, self._allow_unknown = table, roles, allow_unknown
        self._labels: list[str] = []
        self._metadata: list[Metadata] = []
        self._lines = array("q")

    def scan(self) -> Iterator[list[str]]:
        """Each row's cells, one for each column."""
        roles, width = self.roles, len(self.roles.titles)
        keys = {column: roles.titles[column].removeprefix(METADATA_PREFIX) for column in roles.metadata}
        for row in self._rows():
            cells = row.cells if len(row.cells) == width else cut_to_width(row, width)
            self._lines.append(row.line)
            if roles.label is not None:
                self._labels.append(cells[roles.label])
            if keys:
                texts = ((key, without_formula_guard(cells[column].strip())) for column, key in keys.items())
                self._metadata.append({key: text for key, text in texts if text} or None)
            yield cells

    def cells(self) -> Iterator[list[str]]:
        """As `scan`, but it gathers nothing, and so can be called again."""
        return (cut_to_width(row, len(self.roles.titles)) for row in self._rows())

    def blank_rows(self) -> Iterator[int]:
        """How many blank rows were skipped between each row and the one before it."""
        next_line = None
        for row in self.table.rows():
            if row.line > self.roles.header_line:
                yield max(0, row.line - (next_line or row.line))
            next_line = row.line + 1 + (self.table.separator is not None) * "".join(row.cells).count("\n")

    def file_values(self, patterns: Patterns, captions: dict[int, str]) -> FileValues:
        """The neurons that a reader found, with their labels and metadata, ready to be laid out."""
        rows = replace(
            patterns,
            labels=self._row_labels() or patterns.labels,
            metadata=self._metadata or None,
            is_table=True,
        )
        if self.roles.header_line:
            return FileValues(rows)
        # A block is a run of rows on consecutive lines.
        lines = np.frombuffer(self._lines, np.int64)
        starts = np.flatnonzero(np.diff(lines, prepend=-1) > 1)
        return FileValues(
            rows,
            block_heights=np.diff(starts, append=len(lines)).tolist(),
            labels=block_labels(captions, lines[starts].tolist()) if captions else None,
        )

    def first_fault(
        self, faulty: Array, columns: list[int], reason: str, *, wants_number: bool = False
    ) -> InvalidArgument:
        """The refusal of the first faulty cell. `faulty` has a value for each row and each of the columns."""
        index, place = divmod(int(faulty.argmax()), len(columns))
        row, column = next(itertools.islice(self._rows(), index, None)), columns[place]
        if wants_number and is_ambiguous(row.cells[column]):
            reason = AMBIGUOUS_REASON
        return bad_cell(row, column, self.roles.titles[column], reason)

    def _row_labels(self) -> list[str] | None:
        labels = [cell_text(cell) for cell in self._labels]
        if self.roles.label is None or not any(labels):
            return None
        if self.roles.is_result:
            # A probe that recalled nothing has no label, but its own name stands in the first column.
            return [label or cell_text(row.cells[0]) for label, row in zip(labels, self._rows(), strict=True)]
        if not self._allow_unknown and not all(labels):
            empty = np.array([[not label] for label in labels])
            raise self.first_fault(empty, [self.roles.label], "the other rows have labels. Fill it in")
        return _as_whole_numbers(labels)

    def _rows(self) -> Iterator[TableRow]:
        return itertools.dropwhile(lambda row: row.line <= self.roles.header_line, self.table.rows())


def cell_text(cell: str) -> str:
    return as_label(without_formula_guard(cell.strip()))


def cut_to_width(row: TableRow, width: int) -> list[str]:
    if len(row.cells) < width or any(map(str.strip, row.cells[width:])):
        raise InvalidArgument(
            f"line {row.line:,} has {counted(len(row.cells), 'cell')}, but the table has {width:,}: "
            "give each row a cell for each column, and remove titles and notes"
        )
    return row.cells[:width]


def bad_cell(row: TableRow, column: int, title: str, reason: str) -> InvalidArgument:
    cell = row.cells[column].strip()[:40]
    return InvalidArgument(
        f"line {row.line:,}, column {title!r} is {repr(cell) if cell else 'empty'}, but {reason}"
    )


def _as_whole_numbers(labels: list[str]) -> list[str]:
    """Turns 7.0 into 7 if every label is such a number, as when NumPy saves classes beside their patterns."""
    digits = {"": ""}
    for label in set(labels) - {""}:
        if not FLOAT.fullmatch(label) or (value := Decimal(label.replace(",", "."))) != int(value):
            return labels
        digits[label] = str(int(value))
    return [digits[label] for label in labels]
