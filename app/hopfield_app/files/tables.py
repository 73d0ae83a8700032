"""Turns the cells of a table, from a text file, a workbook or JSON, into neurons or into numbers."""

import itertools
import re
from array import array
from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from hopfield import InvalidArgument
from hopfield.wire.packing import Array
from hopfield_app.files.captions import block_labels, split_off_captions
from hopfield_app.files.cells import CellKind, CellKinds, RawTable, TableRow, counts_up, number
from hopfield_app.files.columns import ColumnRoles, find_roles
from hopfield_app.files.formats.delimited import without_formula_guard
from hopfield_app.files.patterns import (
    GREY_LEVELS_MEND,
    THRESHOLD_MEND,
    FileValues,
    Patterns,
    ReadOptions,
    as_label,
    note_if_uniform,
    signed,
)
from hopfield_app.wording import counted

# As in 7.0 or 7.000e+00. The point is required, since 7e5 may be a product's code.
FLOAT = re.compile(r"[+-]?\d{1,18}[.,]\d{0,30}(?:[eE][+-]?\d{1,2})?")


def read_table(table: RawTable, options: ReadOptions) -> FileValues:
    table, captions = split_off_captions(table, allow_unknown=options.allow_unknown)
    roles = find_roles(table, options)
    body = TableBody(table, roles, options)
    states, known = body.neurons()
    outputs = body.outputs() if roles.outputs else None
    labels = body.labels()
    if options.threshold is not None:
        note_if_uniform(table.file_name, states > 0, THRESHOLD_MEND)
    if roles.header_line:
        columns, titles = ([roles.titles[each] for each in side] for side in (roles.neurons, roles.outputs))
        if labels is None and outputs is not None:
            labels = ["+".join(itertools.compress(titles, row)) or "none" for row in (outputs > 0).tolist()]
        return FileValues(Patterns(states, labels, outputs, known, columns, titles or None))
    first_lines, heights = body.blocks()
    return FileValues(
        Patterns(states, labels, outputs, known),
        block_heights=heights,
        labels=block_labels(captions, first_lines) if captions else None,
    )


class TableBody:
    """The rows below the header: the kind of each cell, and the text of the labels."""

    def __init__(self, table: RawTable, roles: ColumnRoles, options: ReadOptions) -> None:
        self._table, self._roles, self._options = table, roles, options
        width = len(roles.titles)
        kinds, kind_of = bytearray(), CellKinds(options.threshold, table.separator).__getitem__
        # The threshold is for grey levels, which outputs never are.
        output_kinds, output_kind_of = bytearray(), CellKinds().__getitem__
        self._labels: list[str] = []
        self._lines = array("q")
        for row in self._rows():
            cells = row.cells if len(row.cells) == width else _cut_to_width(row, width)
            kinds.extend(map(kind_of, cells))
            self._lines.append(row.line)
            if roles.outputs:
                output_kinds.extend([output_kind_of(cells[column]) for column in roles.outputs])
            if roles.label is not None:
                self._labels.append(cells[roles.label])
        self._kinds = np.frombuffer(kinds, np.uint8).reshape(-1, width)
        self._output_kinds = np.frombuffer(output_kinds, np.uint8)

    def neurons(self) -> tuple[Array, Array | None]:
        """The states and, if any neuron is unknown, where they are known."""
        columns = self._roles.neurons
        return self._states(self._kinds.take(columns, axis=1), columns, self._options.allow_unknown)

    def outputs(self) -> Array:
        columns = self._roles.outputs
        return self._states(self._output_kinds.reshape(-1, len(columns)), columns, allow_unknown=False)[0]

    def labels(self) -> list[str] | None:
        labels = [_as_cell_label(cell) for cell in self._labels]
        if self._roles.label is None or not any(labels):
            return None
        if self._roles.is_result:
            # A probe that recalled nothing has no label, but its own name stands in the first column.
            return [
                label or _as_cell_label(row.cells[0]) for label, row in zip(labels, self._rows(), strict=True)
            ]
        if not self._options.allow_unknown and not all(labels):
            empty = np.array([[not label] for label in labels])
            raise self._first_fault(empty, [self._roles.label], "the other rows have labels. Fill it in")
        return _as_whole_numbers(labels)

    def blocks(self) -> tuple[list[int], list[int]]:
        """The first line and the height of each run of rows on consecutive lines."""
        lines = np.frombuffer(self._lines, np.int64)
        starts = np.flatnonzero(np.diff(lines, prepend=-1) > 1)
        return lines[starts].tolist(), np.diff(starts, append=len(lines)).tolist()

    def _states(self, kinds: Array, columns: list[int], allow_unknown: bool) -> tuple[Array, Array | None]:
        highest = kinds.max()
        if highest > CellKind.UNKNOWN:
            raise self._first_fault(kinds > CellKind.UNKNOWN, columns, self._why_no_neuron(kinds))
        if highest == CellKind.UNKNOWN and not allow_unknown:
            reason = "only a probe may have unknown neurons. Fill it in"
            raise self._first_fault(kinds == CellKind.UNKNOWN, columns, reason)
        known = kinds != CellKind.UNKNOWN if highest == CellKind.UNKNOWN else None
        on = kinds == CellKind.ONE
        if highest < CellKind.MINUS_ONE or not (minus := kinds == CellKind.MINUS_ONE).any():
            return on.view(np.int8), known
        if not (zero := kinds == CellKind.ZERO).any():
            return signed(on), known
        raise self._first_fault(
            min(zero, minus, key=np.count_nonzero),
            columns,
            "the table has both 0 and -1. Use one of them for off, and leave a probe's unknown neurons empty",
        )

    def _why_no_neuron(self, kinds: Array) -> str:
        choose = "name the labels' column with --label, or the neurons' with --columns"
        if not (kinds == CellKind.OTHER_NUMBER).any():
            return f"a neuron is 0/1, -1/+1 or TRUE/FALSE. Mend the cell, or {choose}"
        if self._options.threshold is None:
            return f"a neuron is 0/1, -1/+1 or TRUE/FALSE. {GREY_LEVELS_MEND}. Otherwise {choose}"
        return "an output is 0/1, and a grey level is a plain number, such as 1234 or 1.234. Mend the cell"

    def _rows(self) -> Iterator[TableRow]:
        return itertools.dropwhile(lambda row: row.line <= self._roles.header_line, self._table.rows())

    def _first_fault(self, faulty: Array, columns: list[int], reason: str) -> InvalidArgument:
        index, place = divmod(int(faulty.argmax()), len(columns))
        row, column = next(itertools.islice(self._rows(), index, None)), columns[place]
        return _bad_cell(row, column, self._roles.titles[column], reason)


def _as_cell_label(cell: str) -> str:
    return as_label(without_formula_guard(cell.strip()))


def _as_whole_numbers(labels: list[str]) -> list[str]:
    """Turns 7.0 into 7 if every label is such a number, as when NumPy saves classes beside their patterns."""
    digits = {"": ""}
    for label in set(labels) - {""}:
        if not FLOAT.fullmatch(label) or (value := Decimal(label.replace(",", "."))) != int(value):
            return labels
        digits[label] = str(int(value))
    return [digits[label] for label in labels]


def _cut_to_width(row: TableRow, width: int) -> list[str]:
    if len(row.cells) < width or any(map(str.strip, row.cells[width:])):
        raise InvalidArgument(
            f"line {row.line:,} has {counted(len(row.cells), 'cell')}, but the table has {width:,}: "
            "give each row a cell for each column, and remove titles and notes"
        )
    return row.cells[:width]


def _bad_cell(row: TableRow, column: int, title: str, reason: str) -> InvalidArgument:
    cell = row.cells[column].strip()[:40]
    return InvalidArgument(
        f"line {row.line:,}, column {title!r} is {repr(cell) if cell else 'empty'}, but {reason}"
    )


def read_matrix(table: RawTable) -> Array:
    """A table of any numbers, less the names or indices above it and to its left."""
    rows = list(table.rows())
    if not rows:
        raise InvalidArgument("it holds no numbers")
    width = max(column + 1 for row in rows[:2] for column, cell in enumerate(row.cells) if cell.strip())
    corner, *top = (cell.strip() for cell in rows[0].cells[:width])
    named = _are_names([corner, *top] if corner else top)
    # pandas numbers the columns from 0, and leaves the corner empty if it numbers the rows too.
    indexed = not corner and (named or (top[0] == "0" and counts_up(top)))
    numbered = corner == "0" and counts_up([corner, *top]) and len(rows) == width + 1 > 2
    body = rows[named or indexed or numbered :]
    start = int(width > 1 and (indexed or _are_names([row.cells[0] for row in body])))
    return np.array([_numbers(row, start, width, table.separator) for row in body])


def _are_names(cells: list[str]) -> bool:
    return all(cell.strip() and number(cell.replace(",", ".")) is None for cell in cells)


def _numbers(row: TableRow, start: int, width: int, separator: str | None) -> Array:
    cells = _cut_to_width(row, width)[start:]
    if separator == ";":
        # Spreadsheets use semicolons where the comma is the decimal point.
        cells = [cell.replace(",", ".") for cell in cells]
    values = list(map(number, cells))
    if None in values:
        column = start + values.index(None)
        raise _bad_cell(row, column, str(column + 1), "it must be a finite number, such as -0.5")
    return np.array(values)
