"""Tells a header of numbers, such as years or wavelengths, from the first row of a table of real values."""

import math
import statistics
from enum import IntEnum, auto

import numpy as np

from hopfield.wire.packing import Array
from hopfield_app.files.cells import TableRow, counts_up, filled, is_unknown
from hopfield_app.files.numerals import Notation, is_number
from hopfield_app.files.patterns import Shape

YEARS = range(1800, 2200)
# A row that counts 0, 1, 2, ... for this long is pandas' header, whatever stands below it.
LEAST_COUNTING_HEADER = 5
# Measurements seldom rise or fall all along a row of this length, or by equal steps along one of that.
LEAST_UNEVEN_SCALE = 8
LEAST_EVEN_SCALE = 4
ROWS_COMPARED, CELLS_COMPARED = 20, 1000


class Order(IntEnum):
    """How much a row's numbers look like a scale."""

    NONE = auto()
    UNEVEN = auto()
    EVEN = auto()


def numbers_the_columns(
    row: TableRow, below: list[list[str]], titles: list[str], shape: Shape | None
) -> bool:
    """Whether the row's numbers are surely names: the network's `titles`, years, or pandas' 0, 1, 2."""
    numerals = _numerals(row.cells)
    if len(numerals) < 2 or not below:
        return False
    if titles:
        return _are_titles(numerals, titles)
    cells = [cell for each in below[:ROWS_COMPARED] for cell in _numerals(each[:CELLS_COMPARED])]
    if all(map(_is_year, numerals)):
        return bool(cells) and _are_years(numerals, cells)
    if numerals[0] != "0" or not counts_up(numerals) or not cells:
        return False
    # pandas writes every float with a point, so whole numbers above those are names.
    fractions = [not cell.lstrip("-").isdecimal() for cell in cells]
    has_index = not row.cells[0].strip()
    if len(numerals) == 2:
        return filled(row.cells) == numerals and shape in (None, (2,)) and (has_index or all(fractions))
    return has_index or any(fractions) or len(numerals) >= LEAST_COUNTING_HEADER


def may_be_a_scale(row: TableRow, below: list[list[str]]) -> bool:
    """Whether the row's numbers run as wavelengths or months do, and most of the rows below do not."""
    numerals = _numerals(row.cells[:CELLS_COMPARED])
    if (order := _order(values := _values(numerals))) == Order.NONE:
        return False
    rows = (_values(_numerals(cells[:CELLS_COMPARED])) for cells in below[:ROWS_COMPARED])
    others = list(filter(len, rows))
    if not others or order <= statistics.median_low(map(_order, others)):
        return False
    stands_apart = all(map(_is_year, numerals)) or bool(values.min() > max(map(max, others)))
    return len(values) >= LEAST_EVEN_SCALE or stands_apart


def _are_titles(numerals: list[str], titles: list[str]) -> bool:
    """Columns may be missing or in another order, except that 0, 1, 2 are likely values too."""
    if titles[0] in ("0", "1"):
        return numerals == titles
    return len(set(numerals)) == len(numerals) and set(numerals) <= set(titles)


def _are_years(numerals: list[str], cells_below: list[str]) -> bool:
    if len(numerals) > 2 and counts_up(numerals):
        return not all(map(_is_year, cells_below))
    # Values such as calories may happen to look like years, but then those below are of that size too.
    alike = np.abs(_values(cells_below) - YEARS.start) < YEARS.start / 2
    return _only_rises_or_falls(_values(numerals)) and 4 * int(alike.sum()) <= len(alike)


def _order(values: Array) -> Order:
    if len(values) < 3 or not _only_rises_or_falls(values):
        return Order.NONE
    steps = np.diff(values)
    if np.allclose(steps, steps[0], atol=0):
        return Order.EVEN
    return Order.UNEVEN if len(values) >= LEAST_UNEVEN_SCALE else Order.NONE


def _only_rises_or_falls(values: Array) -> bool:
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())


def _numerals(cells: list[str]) -> list[str]:
    return [cell for cell in filled(cells) if is_number(cell) and not is_unknown(cell)]


def _values(numerals: list[str]) -> Array:
    return np.array(list(filter(math.isfinite, map(Notation(True, True).value, numerals))))


def _is_year(cell: str) -> bool:
    return len(cell) == 4 and cell.isdecimal() and int(cell) in YEARS
