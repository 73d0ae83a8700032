"""CSV and TSV files: a pattern a row, or a grid of numbers."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from hopfield import InvalidArgument
from hopfield.wire.packing import Array
from hopfield_app.files.cells import Kind, Row, Sheet, counts_up, number
from hopfield_app.files.layout import Layout, find_layout
from hopfield_app.files.patterns import Patterns, Wanted, as_label, signed
from hopfield_app.wording import counted

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def read_table(path: Path, wanted: Wanted) -> Patterns:
    sheet = Sheet(path)
    table = Table(sheet, find_layout(sheet, wanted))
    layout = table.layout
    states, known = table.states(layout.neurons, gaps=wanted.gaps)
    outputs = table.states(layout.outputs, gaps=False)[0] if layout.outputs else None
    labels = table.labels(gaps=wanted.gaps)
    if states.shape == wanted.shape and labels is None and outputs is None:
        # The whole table is one picture, a cell for each pixel.
        return Patterns(
            states[np.newaxis], [as_label(path.stem)], known=known if known is None else known[np.newaxis]
        )
    if not layout.header_line:
        return Patterns(states, labels, outputs, known)
    columns, titles = ([layout.titles[each] for each in side] for side in (layout.neurons, layout.outputs))
    if labels is None and outputs is not None:
        labels = ["+".join(itertools.compress(titles, row)) or "none" for row in (outputs > 0).tolist()]
    return Patterns(states, labels, outputs, known, columns, titles or None)


class Table:
    """The kind of every cell below the header, and the text of the labels."""

    def __init__(self, sheet: Sheet, layout: Layout) -> None:
        self._sheet, self.layout = sheet, layout
        width = len(layout.titles)
        kinds, kind_of = bytearray(), sheet.kinds.__getitem__
        self._labels: list[str] = []
        for row in self._body():
            cells = row.cells if len(row.cells) == width else _fitted(row, width)
            kinds.extend(map(kind_of, cells))
            if layout.label is not None:
                self._labels.append(cells[layout.label])
        self._kinds = np.frombuffer(kinds, np.uint8).reshape(-1, width)

    def states(self, columns: list[int], *, gaps: bool) -> tuple[Array, Array | None]:
        """The columns' states and, if they have gaps, where they are known."""
        kinds = self._kinds.take(columns, axis=1)
        highest = kinds.max()
        if highest > Kind.GAP:
            raise self._fault(
                kinds > Kind.GAP,
                columns,
                "a neuron is 0/1, -1/+1 or TRUE/FALSE. Mend the cell, or name the labels' column with "
                "--label, or the neurons' with --columns",
            )
        if highest == Kind.GAP and not gaps:
            raise self._fault(kinds == Kind.GAP, columns, "only a probe may have gaps. Fill it in")
        known = kinds != Kind.GAP if highest == Kind.GAP else None
        on = kinds == Kind.ONE
        if highest < Kind.MINUS_ONE or not (minus := kinds == Kind.MINUS_ONE).any():
            return on.view(np.int8), known
        if (zero := kinds == Kind.ZERO).any():
            raise self._fault(
                min(zero, minus, key=np.count_nonzero),
                columns,
                "the table has both 0 and -1. Use one of them for off, and leave a probe's gaps empty",
            )
        return signed(on), known

    def labels(self, *, gaps: bool) -> list[str] | None:
        labels = [as_label(_unguarded(cell.strip())) for cell in self._labels]
        if self.layout.label is None or not any(labels):
            return None
        if not gaps and not all(labels):
            empty = np.array([[not label] for label in labels])
            raise self._fault(empty, [self.layout.label], "the other rows have labels. Fill it in")
        return labels

    def _body(self) -> Iterator[Row]:
        return itertools.dropwhile(lambda row: row.line <= self.layout.header_line, self._sheet)

    def _fault(self, faulty: Array, columns: list[int], reason: str) -> InvalidArgument:
        index, place = divmod(int(faulty.argmax()), len(columns))
        row, column = next(itertools.islice(self._body(), index, None)), columns[place]
        return _bad_cell(row, column, self.layout.titles[column], reason)


def _fitted(row: Row, width: int) -> list[str]:
    if len(row.cells) < width or any(map(str.strip, row.cells[width:])):
        raise InvalidArgument(
            f"line {row.line:,} has {counted(len(row.cells), 'cell')}, but the table has {width:,}: "
            "give each row a cell for each column, and remove titles and notes"
        )
    return row.cells[:width]


def _bad_cell(row: Row, column: int, title: str, reason: str) -> InvalidArgument:
    cell = row.cells[column].strip()[:40]
    return InvalidArgument(
        f"line {row.line:,}, column {title!r} is {repr(cell) if cell else 'empty'}, but {reason}"
    )


def read_grid(path: Path) -> Array:
    """A table of any numbers, less the names or indices above it and to its left."""
    sheet = Sheet(path)
    rows = list(sheet)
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
    return np.array([_numbers(row, start, width, sheet.separator) for row in body])


def _are_names(cells: list[str]) -> bool:
    return all(cell.strip() and number(cell.replace(",", ".")) is None for cell in cells)


def _numbers(row: Row, start: int, width: int, separator: str) -> Array:
    cells = _fitted(row, width)[start:]
    if separator == ";":
        # Spreadsheets use semicolons where the comma is the decimal point.
        cells = [cell.replace(",", ".") for cell in cells]
    values = list(map(number, cells))
    if None in values:
        column = start + values.index(None)
        raise _bad_cell(row, column, str(column + 1), "it must be a finite number, such as -0.5")
    return np.array(values)


def write_table(
    file: IO[bytes], separator: str, header: Sequence[str], facts: Iterable[Sequence[object]], states: Array
) -> None:
    """A row for each flat state: its `facts`, then its neurons."""
    file.write(f"{separator.join(map(_cell, header))}\n".encode(errors="backslashreplace"))
    off = b"-1" if states.min(initial=0) < 0 else b"0"
    text = np.full((len(states), 2 * states.shape[1]), ord(separator), np.uint8)
    text[:, 1::2] = (states > 0).view(np.uint8) + ord("0")
    for cells, neurons in zip(facts, text, strict=True):
        ahead = separator.join(map(_cell, cells)).encode(errors="backslashreplace")
        file.write(ahead + neurons.tobytes().replace(b"0", off) + b"\n")


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = f"'{value}" if FORMULA.match(value) else value
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
