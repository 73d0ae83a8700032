"""Real numbers as people write them, with a decimal point or comma, and perhaps their thousands marked."""

import math
import re
from collections.abc import Iterable

import numpy as np

from hopfield.wire.packing import Array

GAPS = ",.' \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
GROUPED = re.compile(
    rf"[+-]?[1-9]\d{{0,2}}(?P<gap>[{GAPS}])\d{{3}}(?:(?P=gap)\d{{3}})*(?:(?!(?P=gap))[.,]\d*)?"
)
# An amount of money, a percentage, or a fraction with its unit. 4GB and 3rd may well be categories.
WITH_UNIT = re.compile(
    r"[-+(]?\s?[$€£¥]\s?-?[\d.,' ]+\)?|[-+]?[\d.,' ]+\s?[$€£¥%]|[-+]?\d+[.,]\d+\s?[^\W\d]\S*"
)


def readings(cell: str) -> tuple[float | None, float | None]:
    """What the cell means where the decimal mark is a point, and where it is a comma."""
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    gap = grouped["gap"] if (grouped := GROUPED.fullmatch(text)) else ""
    with_point = text if gap == "." else text.replace(gap, "")
    with_comma = text if gap == "," else text.replace(gap, "")
    return _float(with_point), None if "." in with_comma else _float(with_comma.replace(",", "."))


def is_number(cell: str) -> bool:
    return _float(cell) is not None or readings(cell) != (None, None)


def decimal_mark(cells: Iterable[str], separator: str | None) -> str | None:
    """The mark that a table's numbers show it to use, or None if they leave that open."""
    marked = {cell for cell in cells if "," in cell or "." in cell}
    # A workbook or JSON file has no separator, and its numbers always reach us with a point.
    if separator is None or not any("," in cell and is_number(cell) for cell in marked):
        return None
    possible = {tuple(each is not None for each in readings(cell)) for cell in marked}
    point, comma = (True, False) in possible, (False, True) in possible
    if point != comma:
        return "." if point else ","
    # Spreadsheets use semicolons where the comma is the decimal mark.
    return "," if separator == ";" and not point else None


def value_of(cell: str, mark: str | None) -> float:
    """The cell's number. Infinity stands for a cell that holds none, or that could mean two."""
    with_point, with_comma = readings(cell)
    if with_point is None:
        return math.inf if with_comma is None else with_comma
    if with_comma is None or with_comma == with_point:
        return with_point
    if mark == ",":
        return with_comma
    return with_point if mark or "." in cell else math.inf


def shortest_texts(values: Array) -> list[str]:
    """The fewest digits that read back as each float32: 5.1, and not 5.099999904. NaN is left empty."""
    texts = (values.astype(np.float32) + np.float32(0)).astype(str).tolist()
    return ["" if text == "nan" else text.removesuffix(".0") for text in texts]


def _float(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
