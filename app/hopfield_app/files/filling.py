"""Writes a table of real-valued probes back as it came in, with its gaps filled."""

import codecs
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hopfield.wire.packing import Array
from hopfield_app.files.cells import is_unknown
from hopfield_app.files.formats import suffix
from hopfield_app.files.formats.delimited import without_formula_guard, write_rows
from hopfield_app.files.patterns import Patterns
from hopfield_app.files.real_tables import ProbeTable
from hopfield_app.files.writing import BLOCK_VALUES, whole_file


def write_filled(
    path: Path,
    table: ProbeTable,
    recalled: Patterns,
    trusted: Array | bool,
    added_titles: Sequence[str],
    added_cells: Iterator[Sequence[object]],
) -> None:
    """A cell keeps its text, unless it is a gap or its neurons are not `trusted`.

    The network's columns that the table lacks follow its own, and the added columns come last.
    A table with no header could not say what those are, so it gets none.
    """
    roles = table.body.roles
    # Where the comma is the decimal mark, spreadsheets expect semicolons in a CSV file.
    usual = ";" if table.body.table.separator == ";" else ","
    lacking = [column.title for column, place in table.neurons + table.outputs if place is None]

    # A table that was filled before has the added columns already.
    titles = roles.titles
    stale = {titles[at]: at for at in (*roles.about_run, *roles.metadata)}
    places = [stale.get(title) for title in added_titles]

    def in_its_notation(cell: object) -> object:
        is_fraction = isinstance(cell, float) and table.notation.comma_is_decimal
        return str(cell).replace(".", ",") if is_fraction else cell

    def rows() -> Iterator[Sequence[object]]:
        if roles.header_line:
            header = next(row for row in table.body.table.rows() if row.line == roles.header_line)
            yield _with_added([*_own_text(header.cells[: len(titles)]), *lacking], added_titles, places)
        filled = _filled_rows(table, recalled, trusted)
        for cells, added, blanks in zip(filled, added_cells, table.body.blank_rows(), strict=True):
            row = (
                _with_added(cells, list(map(in_its_notation, added)), places) if roles.header_line else cells
            )
            # Blank rows are no probes, but they stay, so that the others line up with the table that came in.
            yield from [[""] * len(row)] * blanks
            yield row

    with whole_file(path) as file:
        if table.body.table.has_byte_order_mark:
            file.write(codecs.BOM_UTF8)
        write_rows(file, usual if suffix(path) == ".csv" else "\t", rows())


def _filled_rows(table: ProbeTable, recalled: Patterns, trusted: Array | bool) -> Iterator[list[str]]:
    label, rows = table.body.roles.label, map(_own_text, table.body.cells())
    trusted = np.broadcast_to(trusted, recalled.states.shape)
    step = max(1, BLOCK_VALUES // recalled.states.shape[1])
    for start in range(0, len(recalled), step):
        block = slice(start, start + step)
        states = recalled.states[block]
        filled = [next(rows) for _ in states]
        columns = [(*each, states, trusted[block][:, each[0].neurons].min(axis=1)) for each in table.neurons]
        if recalled.outputs is not None:
            columns += [
                (*each, recalled.outputs[block], np.ones(len(states), bool)) for each in table.outputs
            ]
        for column, place, values, keep in columns:
            texts = column.cells(values)
            if table.notation.comma_is_decimal and not column.categories:
                texts = [text.replace(".", ",") for text in texts]
            for cells, text, is_kept in zip(filled, texts, keep.tolist(), strict=True):
                if place is None:
                    cells.append(text)
                elif not is_kept or is_unknown(cells[place]):
                    cells[place] = text
        if label is not None and recalled.labels:
            for cells, text in zip(filled, recalled.labels[block], strict=True):
                cells[label] = text if text and cells[label].strip() in ("", "?") else cells[label]
        yield from filled


def _with_added(cells: Sequence[object], added: Sequence[object], places: list[int | None]) -> list[object]:
    row = list(cells)
    for cell, place in zip(added, places, strict=True):
        if place is None:
            row.append(cell)
        else:
            row[place] = cell
    return row


def _own_text(cells: list[str]) -> list[str]:
    return list(map(without_formula_guard, cells))
