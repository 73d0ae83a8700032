"""Tells a header of numbers, such as years or wavelengths, from the first row of a table of real values."""

import math

import numpy as np

from hopfield.wire.packing import Array
from hopfield_app.files.cells import TableRow, counts_up, filled, is_unknown
from hopfield_app.files.numerals import Notation, is_number

YEARS = range(1800, 2200)
# A row that counts 0, 1, 2, ... for this long is pandas' header, whatever stands below it.
LEAST_COUNTING_HEADER = 5
# Measurements seldom rise or fall all along a row of this length, or by equal steps along one of that.
LEAST_UNEVEN_SCALE = 8
LEAST_EVEN_SCALE = 4
ROWS_COMPARED, CELLS_COMPARED = 20, 1000


def numbers_the_columns(row: TableRow, below: list[list[str]], titles: list[str]) -> bool:
    """Whether the row's numbers are surely names: the network's `titles`, years, or pandas' 0, 1, 2."""
    numerals = _numerals(row.cells)
    cells = [cell for each in below[:ROWS_COMPARED] for cell in _numerals(each[:CELLS_COMPARED])]
    if len(numerals) < 2 or not below:
        return False
    if titles:
        # Some columns may be missing, but 0, 1, 2 are likely values too, so all of those must be there.
        has_own_names = len(set(numerals)) == len(numerals) and set(numerals) <= set(titles)
        return numerals == titles or (has_own_names and all(map(_is_year, numerals)))
    if all(map(_is_year, numerals)) and _only_rises_or_falls(_values(numerals)):
        return 2 * sum(map(_is_year, cells)) < len(cells)
    if numerals[0] != "0" or not counts_up(numerals) or not cells:
        return False
    if len(numerals) >= LEAST_COUNTING_HEADER or not row.cells[0].strip():
        return True
    # pandas writes every float with a point, so whole numbers above those are names.
    fractions = [not cell.lstrip("-").isdecimal() for cell in cells]
    return any(fractions) if len(numerals) > 2 else all(fractions)


def may_be_a_scale(row: TableRow, below: list[list[str]]) -> bool:
    """Whether the row's numbers run as wavelengths or months do, and those of the rows below do not."""
    values = _values(_numerals(row.cells[:CELLS_COMPARED]))
    if not _is_scale(values):
        return False
    rows = (_values(_numerals(cells[:CELLS_COMPARED])) for cells in below[:ROWS_COMPARED])
    others = list(filter(len, rows))
    if not others or any(map(_is_scale, others)):
        return False
    return len(values) >= LEAST_EVEN_SCALE or bool(values.min() > max(map(max, others)))


def _is_scale(values: Array) -> bool:
    if len(values) < 3 or not _only_rises_or_falls(values):
        return False
    steps = np.diff(values)
    return len(values) >= LEAST_UNEVEN_SCALE or np.allclose(steps, steps[0], atol=0)


def _only_rises_or_falls(values: Array) -> bool:
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())


def _numerals(cells: list[str]) -> list[str]:
    return [cell for cell in filled(cells) if is_number(cell) and not is_unknown(cell)]


def _values(numerals: list[str]) -> Array:
    return np.array(list(filter(math.isfinite, map(Notation(True, True).value, numerals))))


def _is_year(cell: str) -> bool:
    return len(cell) == 4 and cell.isdecimal() and int(cell) in YEARS
