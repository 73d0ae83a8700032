"""Works out, from a table's first lines, what stands between its cells."""

import re
import statistics

from hopfield_app.files.cells import CellKind, CellKinds
from hopfield_app.files.numerals import is_number

# On a tie the earlier one wins, so that `0,5;1,5` is two numbers.
MARKS = "\t;,"
LONG_CODE = re.compile(r"(0x)?[0-9a-f]{8,}", re.IGNORECASE)
COMMA_AMONG_TEXT = re.compile(r"(?<!\d),|,(?!\d)")
QUOTED = re.compile(r'"[^"]*"')
SAMPLE_CELLS = 1000


def find_separator(lines: list[str], *, is_csv: bool) -> str:
    """Spaces also stand within cells, as in `4 Jan 2024`, so they count only if no mark makes a table."""
    marks = MARKS.removesuffix(",") if _commas_may_be_decimal(lines, is_csv=is_csv) else MARKS
    if any(_makes_table(lines, mark) for mark in marks):
        return max(MARKS, key=lambda each: _score(lines, each))
    # Commas cannot be the separator if spaces alone give nothing but numbers, as in `1,234.5 -4,1`.
    words = [word for line in lines for word in line.split()[:SAMPLE_CELLS]]
    are_numbers = len(words) > len(lines) and all(map(is_number, words))
    if are_numbers and not any("\t" in line for line in lines):
        return " "
    return max(f"{MARKS} ", key=lambda each: _score(lines, each))


def lacks_title_for_row_names(lines: list[str], separator: str) -> bool:
    """R's `write.table` starts each row with its name in quotes, and gives that column no title."""
    if len(lines) < 2 or not all(line.startswith('"') for line in lines):
        return False
    titles, *rows = (_cells(line, separator) for line in lines)
    return set(titles) == {'"'} and all(len(row) == len(titles) + 1 and row[-1] for row in rows)


def _cells(line: str, separator: str) -> list[str]:
    """The first cells of a line, with each quoted text shrunk to a quote mark."""
    return QUOTED.sub('"', line).strip("\r\n").split(separator, SAMPLE_CELLS)[:SAMPLE_CELLS]


def _commas_may_be_decimal(lines: list[str], *, is_csv: bool) -> bool:
    """As in `fig 1,5`. In a file called CSV they are not, if they part a number from every line."""
    if any(COMMA_AMONG_TEXT.search(QUOTED.sub("", line)) for line in lines):
        return False
    rows = [_cells(line, ",") for line in lines]
    return not (is_csv and all(len(row) > 1 and any(map(is_number, row)) for row in rows))


def _makes_table(lines: list[str], mark: str) -> bool:
    """Whether the mark cuts most lines into as many cells, and not just the numbers of `0,5 1,5` in two."""
    rows = [_cells(line, mark) for line in lines]
    width = statistics.mode(map(len, rows)) if rows else 0
    alike = [row for row in rows if len(row) == width]
    return (
        width > 1
        and 2 * len(alike) > len(rows)
        and not all(any(map(_has_spaced_values, row)) for row in alike)
    )


def _has_spaced_values(cell: str) -> bool:
    """Whether the cell starts or ends with two values."""
    kind_of = CellKinds()
    are_values = [kind_of[word] != CellKind.TEXT for word in cell.split()]
    return len(are_values) > 1 and (all(are_values[:2]) or all(are_values[-2:]))


def _score(lines: list[str], separator: str) -> tuple[int, int]:
    """The right separator is the one that yields the most numbers, or else the most cells."""
    kind_of = CellKinds()
    rows = [line.split(separator, SAMPLE_CELLS)[:SAMPLE_CELLS] for line in lines]
    cells = [cell.strip().strip('"') for row in rows for cell in row]
    numbers = sum(
        kind_of[cell] not in (CellKind.UNKNOWN, CellKind.TEXT) or bool(LONG_CODE.fullmatch(cell))
        for cell in cells
    )
    if separator in "\t;" and len(cells) > len(rows):
        # A comma or a space would make several numbers of 1,234.5 or 1 234,5.
        numerals = list(filter(is_number, cells))
        numbers += sum(
            cell.count(",") + cell.count(" ") + (kind_of[cell] == CellKind.TEXT) for cell in numerals
        )
    return numbers, len(cells) * (separator != " ")
