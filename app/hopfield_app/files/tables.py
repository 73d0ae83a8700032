"""Turns the cells of a table, from a text file, a workbook or JSON, into neurons or into numbers."""

import itertools
from dataclasses import replace

import numpy as np

from hopfield import InvalidArgument
from hopfield.wire.packing import Array
from hopfield_app.files.body import TableBody, bad_cell, cut_to_width
from hopfield_app.files.captions import split_off_captions
from hopfield_app.files.cells import CellKind, CellKinds, RawTable, TableRow, counts_up
from hopfield_app.files.codes import read_codes
from hopfield_app.files.columns import find_roles
from hopfield_app.files.numerals import Notation, find_notation, plain_number
from hopfield_app.files.patterns import (
    OTHER_VALUES_MEND,
    THRESHOLD_MEND,
    UNKNOWN_MEND,
    FileValues,
    Patterns,
    ReadOptions,
    note_if_uniform,
    signed,
)
from hopfield_app.files.real_tables import read_real_table


def read_table(table: RawTable, options: ReadOptions) -> FileValues:
    if options.real:
        return read_real_table(table, options)
    if options.hex:
        return read_codes(table, options)
    table, captions = split_off_captions(table, allow_unknown=options.allow_unknown)
    roles = find_roles(table, options)
    body = TableBody(table, roles, allow_unknown=options.allow_unknown)
    cells = BinaryCells(body, options)
    states, known = cells.neurons()
    outputs = cells.outputs() if roles.outputs else None
    if options.threshold is not None:
        note_if_uniform(table.file_name, states > 0, THRESHOLD_MEND)
    patterns = Patterns(states, None, outputs, known)
    if roles.header_line:
        columns, titles = ([roles.titles[each] for each in side] for side in (roles.neurons, roles.outputs))
        patterns = replace(patterns, columns=columns, output_columns=titles or None)
        if outputs is not None:
            labels = ["+".join(itertools.compress(titles, row)) or "none" for row in (outputs > 0).tolist()]
            patterns = replace(patterns, labels=labels)
    return body.file_values(patterns, captions)


class BinaryCells:
    """The kind of each cell below the header, from which the neurons are on or off."""

    def __init__(self, body: TableBody, options: ReadOptions) -> None:
        self._body, self._roles, self._options = body, body.roles, options
        notation = None
        if options.threshold is not None:
            sample = (row.cells for row in body.table.sample() if row.line > body.roles.header_line)
            levels = (cell for row in sample for at, cell in enumerate(row) if at != body.roles.label)
            notation = find_notation(levels, body.table.separator, options.decimal)
        kinds, kind_of = bytearray(), CellKinds(options.threshold, notation).__getitem__
        # The threshold is for grey levels, which outputs never are.
        output_kinds, output_kind_of = bytearray(), CellKinds().__getitem__
        outputs = body.roles.outputs
        for cells in body.scan():
            kinds.extend(map(kind_of, cells))
            if outputs:
                output_kinds.extend([output_kind_of(cells[column]) for column in outputs])
        self._kinds = np.frombuffer(kinds, np.uint8).reshape(-1, len(body.roles.titles))
        self._output_kinds = np.frombuffer(output_kinds, np.uint8)

    def neurons(self) -> tuple[Array, Array | None]:
        """The states and, if any neuron is unknown, where they are known."""
        columns = self._roles.neurons
        return self._states(self._kinds.take(columns, axis=1), columns, self._options.allow_unknown)

    def outputs(self) -> Array:
        columns = self._roles.outputs
        return self._states(self._output_kinds.reshape(-1, len(columns)), columns, allow_unknown=False)[0]

    def _states(self, kinds: Array, columns: list[int], allow_unknown: bool) -> tuple[Array, Array | None]:
        highest = kinds.max()
        if highest > CellKind.UNKNOWN:
            reason, is_grey = self._why_no_neuron(kinds), self._options.threshold is not None
            raise self._body.first_fault(kinds > CellKind.UNKNOWN, columns, reason, wants_number=is_grey)
        if highest == CellKind.UNKNOWN and not allow_unknown:
            raise self._body.first_fault(kinds == CellKind.UNKNOWN, columns, UNKNOWN_MEND)
        known = kinds != CellKind.UNKNOWN if highest == CellKind.UNKNOWN else None
        on = kinds == CellKind.ONE
        if highest < CellKind.MINUS_ONE or not (minus := kinds == CellKind.MINUS_ONE).any():
            return on.view(np.int8), known
        if not (zero := kinds == CellKind.ZERO).any():
            return signed(on), known
        raise self._body.first_fault(
            min(zero, minus, key=np.count_nonzero),
            columns,
            "the table has both 0 and -1. Use one of them for off, and leave a probe's unknown neurons empty",
        )

    def _why_no_neuron(self, kinds: Array) -> str:
        choose = "name the labels' column with --label, or the neurons' with --columns"
        if not (kinds == CellKind.OTHER_NUMBER).any():
            return f"a neuron is 0/1, -1/+1 or TRUE/FALSE. Mend the cell, or {choose}"
        if self._options.threshold is None:
            return f"a neuron is 0/1, -1/+1 or TRUE/FALSE. {OTHER_VALUES_MEND}. Otherwise {choose}"
        return "an output is 0/1, and a grey level is a plain number, such as 1234 or 1.234. Mend the cell"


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
    notation = find_notation((cell for row in body for cell in row.cells[start:]), table.separator)
    return np.array([_numbers(row, start, width, notation) for row in body])


def _are_names(cells: list[str]) -> bool:
    return all(cell.strip() and plain_number(cell) is None for cell in cells)


def _numbers(row: TableRow, start: int, width: int, notation: Notation) -> Array:
    cells = cut_to_width(row, width)[start:]
    values = np.array(notation.plain_values(cells) or list(map(notation.value, cells)))
    if not (finite := np.isfinite(values)).all():
        column = start + int(finite.argmin())
        reason = "it must be a finite number that reads in one way only, such as -0.5, 1234 or 1.2340"
        raise bad_cell(row, column, str(column + 1), reason)
    return values
