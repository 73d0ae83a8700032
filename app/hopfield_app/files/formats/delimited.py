"""Tables in text files, with commas, semicolons, tabs or spaces between the cells."""

import codecs
import csv
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from hopfield import InvalidArgument
from hopfield.wire import limits
from hopfield.wire.packing import Array
from hopfield_app.files.cells import COLUMNS, CellKind, CellKinds, RawTable, TableRow
from hopfield_app.files.formats import suffix
from hopfield_app.files.formats.separators import find_separator, lacks_title_for_row_names
from hopfield_app.files.numerals import is_number

LINE_LENGTH = limits.Limit(2**27, "characters in a line", "give each pattern a line of its own")
# Twice the limit on patterns leaves room for a blank line or a name above each.
LINES = limits.Limit(2 * limits.BATCH.most + 100, "lines", "split the file")

LINE_BREAK = re.compile(r"\r\n?|\n")
ROW_END = re.compile(r";(?=\s*$)")
CHECKSUM = re.compile(r'([0-9a-f]{8,}) [ *](?!")([^\r\n]+)', re.IGNORECASE)
SAMPLE_LINES = 20
SAMPLE_CHARACTERS = 2**16

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def open_table(path: Path) -> RawTable:
    sample = _sample_lines(path)
    separator = find_separator(sample, is_csv=suffix(path) == ".csv")
    with path.open("rb") as file:
        has_mark = file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
    lacks_corner = lacks_title_for_row_names(sample, separator)

    def rows() -> Iterator[TableRow]:
        found = _rows(path, separator)
        if lacks_corner:
            line, titles = next(found)
            yield TableRow(line, ["", *titles])
        yield from found

    return RawTable(path.name, rows, separator, has_mark)


def open_checksums(path: Path) -> RawTable | None:
    """The output of `sha256sum` and its kin, whose file names may hold any separator. None for other text."""
    if not all(map(CHECKSUM.match, _sample_lines(path))):
        return None

    def rows() -> Iterator[TableRow]:
        for number, line in enumerate(text_lines(path), 1):
            if line.strip():
                yield TableRow(number, list(found.groups()) if (found := CHECKSUM.match(line)) else [line])

    return RawTable(path.name, rows)


def _sample_lines(path: Path) -> list[str]:
    check_line_count(path)
    lines = itertools.islice(filter(str.strip, text_lines(path)), SAMPLE_LINES)
    return [line[:SAMPLE_CHARACTERS] for line in lines]


def check_line_count(path: Path) -> None:
    """Counting is far quicker than parsing, so a file with too many lines is refused at once."""
    if path.stat().st_size > LINES.most:
        with path.open("rb") as file:
            counts = (block.count(b"\n") for block in iter(lambda: file.read(limits.MIB), b""))
            for count in itertools.accumulate(counts):
                LINES.check(count)


def text_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, each with its line break."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        for line in iter(functools.partial(file.readline, LINE_LENGTH.most + 1), ""):
            LINE_LENGTH.check(len(line))
            # UTF-16 with no byte-order mark is valid UTF-8, in which every other character is NUL.
            if "\0" in line and line.count("\0") > len(line) // 3:
                raise UnicodeDecodeError("utf-8", b"\0", 0, 1, "NUL characters")
            yield line


def _rows(path: Path, separator: str) -> Iterator[TableRow]:
    past_the_end = False

    def lines() -> Iterator[str]:
        nonlocal past_the_end
        for line in text_lines(path):
            if len(line) > COLUMNS.most:
                # Splitting such a line could take gigabytes. Aligned columns have a few spaces each.
                COLUMNS.check(line.count(separator) // (3 if separator == " " else 1))
            # Among spaces a tab is one more, and MATLAB ends each row with a semicolon.
            yield ROW_END.sub("", line.replace("\t", " ")) if separator == " " else line
        past_the_end = True

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            # The reader looks past the last line for a row's end only while a quote is open.
            if past_the_end or (reader.line_num > start and _swallows_rows(cells, separator)):
                raise _open_quote(start)
            if any(map(str.strip, cells)):
                yield TableRow(start, cells)
            start = reader.line_num + 1
    except csv.Error:
        # The reader gives up on a very long cell. If that spans lines, a quote was left open.
        if reader.line_num > start:
            raise _open_quote(start) from None
        raise InvalidArgument(
            f"line {start:,} has a cell of over {csv.field_size_limit():,} characters: "
            "put commas, semicolons, tabs or spaces between the values"
        ) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """A quoted cell may hold line breaks, but one that also holds a row's worth of values is a mistake."""
    kind_of = CellKinds()
    for cell in cells:
        lines = LINE_BREAK.split(cell)
        pieces = [piece for line in lines for piece in line.split(separator)]
        values = sum(kind_of[piece] != CellKind.TEXT for piece in pieces)
        if len(lines) > 1 and len(pieces) > len(cells) and values >= len(cells) // 2:
            return True
    return False


def _open_quote(line: int) -> InvalidArgument:
    return InvalidArgument(
        f"line {line:,} opens a quote that it does not close, which would swallow the rows after it: "
        'close the quote or remove it. A cell that holds one quote mark is written """"'
    )


def write_table(
    file: IO[bytes],
    separator: str,
    header: Sequence[str],
    leading_cells: Iterable[Sequence[object]],
    states: Array,
) -> None:
    """Writes a row for each flat state: its leading cells, then its neurons."""
    file.write(f"{separator.join(map(_cell, header))}\n".encode(errors="backslashreplace"))
    off = b"-1" if states.min(initial=0) < 0 else b"0"
    text = np.full((len(states), 2 * states.shape[1]), ord(separator), np.uint8)
    text[:, 1::2] = (states > 0).view(np.uint8) + ord("0")
    for cells, neurons in zip(leading_cells, text, strict=True):
        leading = separator.join(map(_cell, cells)).encode(errors="backslashreplace")
        file.write(leading + neurons.tobytes().replace(b"0", off) + b"\n")


def write_rows(file: IO[bytes], separator: str, rows: Iterable[Sequence[object]]) -> None:
    """Writes any cells. A number in text, such as -1.5, or a lone sign is no formula, and stays as it is."""

    def written(cell: object) -> str:
        if not isinstance(cell, str) or not (is_number(cell) or cell in ("+", "-")) or not cell.isprintable():
            return _cell(cell)
        return f'"{cell}"' if separator in cell else cell

    for row in rows:
        file.write(f"{separator.join(map(written, row))}\n".encode(errors="backslashreplace"))


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = f"'{value}" if FORMULA.match(value) else value
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def without_formula_guard(cell: str) -> str:
    """Removes the apostrophe that `write_table` puts before text that looks like a formula."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
