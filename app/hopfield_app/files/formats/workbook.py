"""Excel's .xlsx and OpenDocument's .ods workbooks, measured before python-calamine reads them.

That library keeps a sheet as a full grid, so one cell far from the rest could cost gigabytes.
"""

import functools
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.parsers import expat

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from hopfield import InvalidArgument
from hopfield.wire import limits
from hopfield_app.files.arrays import choose
from hopfield_app.files.cells import CellKind, CellKinds, RawTable, TableRow
from hopfield_app.files.formats import PARSED_BYTES, PARSED_VALUES
from hopfield_app.files.patterns import note

CELLS = limits.Limit(
    PARSED_VALUES.most,
    "cells from A1 to the last one in use",
    "delete any stray cell far from the rest, or save the sheet as CSV",
)
CELL_NAME = re.compile(r"([A-Za-z]+)(\d+)")


def open_sheet(path: Path, chosen: str | None) -> RawTable:
    """The `chosen` sheet, or else the only visible one that holds values."""
    _check_size(path)
    with CalamineWorkbook.from_path(path) as workbook:
        sheets = {
            each.name: workbook.get_sheet_by_name(each.name, load_merged_cells=False)
            for each in workbook.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet
            and (each.visible == SheetVisibleEnum.Visible or each.name == chosen)
        }
    tables = {name: RawTable(path.name, functools.partial(_rows, sheet)) for name, sheet in sheets.items()}
    names = [name for name, sheet in sheets.items() if sheet.height]
    if (
        chosen is None
        and len(names) > 1
        and (with_values := [name for name in names if _has_values(tables[name])])
    ):
        if len(with_values) == 1:
            note(f"{path.name!r}: read the sheet {with_values[0]!r}, the only one with values")
        names = with_values
    return tables[choose(names, chosen, "sheet", default="patterns")]


def _has_values(table: RawTable) -> bool:
    """A sheet of notes has only text."""
    kinds = CellKinds()
    cells = (cell for row in table.sample() for cell in row.cells)
    return any(kinds[cell] not in (CellKind.TEXT, CellKind.UNKNOWN) for cell in cells)


def _rows(sheet: CalamineSheet) -> Iterator[TableRow]:
    # The library leaves out the empty columns on the left, but columns are numbered from A.
    margin = [""] * (sheet.start or (0, 0))[1]
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for line, values in enumerate(rows, 1):
        cells = list(map(_text, values))
        if any(map(str.strip, cells)):
            yield TableRow(line, margin + cells)


def _text(value: object) -> str:
    """A cell as the spreadsheet would save it in a CSV file."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.value if isinstance(value, CellError) else str(value)


def _check_size(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        raise InvalidArgument("this is not a workbook, or it is damaged or has a password: save it again")
    with zipfile.ZipFile(path) as archive:
        PARSED_BYTES.check(sum(member.file_size for member in archive.infolist()))
        meter = WorkbookMeter()
        # The shared texts come first, since cells refer to them.
        for name in sorted(archive.namelist(), key=lambda name: "sharedstrings" not in name.lower()):
            if name.lower().endswith(".xml") and archive.getinfo(name).file_size:
                parser = expat.ParserCreate()
                parser.StartElementHandler, parser.CharacterDataHandler = meter.on_element, meter.on_text
                parser.buffer_text = True
                with archive.open(name) as member:
                    while block := member.read(limits.MIB):
                        parser.Parse(block)
                parser.Parse(b"", True)


class WorkbookMeter:
    """Follows a workbook's XML, and raises as soon as its cells or their text are past a limit.

    An .xlsx names each cell's place, and keeps text in a shared list. An .ods repeats rows and cells.
    """

    def __init__(self) -> None:
        self._cells_in_earlier_sheets = self._height = self._width = 0
        # The place of the last cell that was seen, from 1.
        self._row = self._column = 0
        self._row_repeats = self._copies = 1
        self._text_bytes = 0
        self._shared_text_lengths: list[int] = []
        self._in_shared_text = self._refers_to_shared_text = False

    def on_element(self, tag: str, attributes: dict[str, str]) -> None:
        match tag.rpartition(":")[2]:
            case "c":
                self._column += 1
                if place := CELL_NAME.fullmatch(attributes.get("r", "")):
                    self._column, self._row = _column_number(place[1]), int(place[2])
                self._refers_to_shared_text = attributes.get("t") == "s"
            case "v" | "is":
                self._use_cell()
            case "row":
                self._row, self._column = int(attributes.get("r", self._row + 1)), 0
            case "si":
                self._in_shared_text = True
                self._shared_text_lengths.append(0)
                PARSED_VALUES.check(len(self._shared_text_lengths))
            case "table-row":
                self._row_repeats = int(attributes.get("table:number-rows-repeated", 1))
                self._row, self._column = self._row + self._row_repeats, 0
            case "table-cell" | "covered-table-cell":
                repeats = int(attributes.get("table:number-columns-repeated", 1))
                self._column += repeats
                self._copies = repeats * self._row_repeats
                if any(key.startswith("office:") or key == "table:formula" for key in attributes):
                    self._use_cell()
                    self._add_text(len(attributes.get("office:string-value", "")))
            case "s":
                self._add_text(int(attributes.get("text:c", 1)))
            case "sheetData" | "table":
                self._cells_in_earlier_sheets += self._height * self._width
                self._height = self._width = self._row = self._column = 0
                self._in_shared_text = False

    def on_text(self, text: str) -> None:
        if self._in_shared_text:
            self._shared_text_lengths[-1] += len(text)
        elif self._refers_to_shared_text and text.strip().isdecimal():
            # The library gives each cell a copy of the text that it refers to.
            index = int(text)
            self._add_text(sum(self._shared_text_lengths[index : index + 1]))
        self._add_text(len(text))

    def _use_cell(self) -> None:
        if self._row > self._height or self._column > self._width:
            self._height, self._width = max(self._height, self._row), max(self._width, self._column)
            CELLS.check(self._cells_in_earlier_sheets + self._height * self._width)

    def _add_text(self, length: int) -> None:
        self._text_bytes += length * self._copies
        PARSED_BYTES.check(self._text_bytes)


@functools.lru_cache(maxsize=2**14)
def _column_number(letters: str) -> int:
    """A is 1, Z is 26 and AA is 27."""
    return functools.reduce(lambda number, letter: 26 * number + ord(letter) - 64, letters[:8].upper(), 0)
