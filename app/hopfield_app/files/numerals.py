"""Real numbers as people write them, with a decimal point or comma, and perhaps their thousands marked."""

import contextlib
import math
import re
from collections.abc import Iterable
from enum import StrEnum, auto
from typing import NamedTuple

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
AMBIGUOUS_REASON = "that may be a fraction, or thousands: give --decimal point or --decimal comma"


class DecimalMark(StrEnum):
    POINT = auto()
    COMMA = auto()


class Notation(NamedTuple):
    """How a table means its *ambiguous* numbers, such as 1.234 and 1,234.

    Each is a little over one in some countries, and over a thousand in others. None refuses them.
    """

    point_is_decimal: bool | None = True
    comma_is_decimal: bool | None = None

    def value(self, cell: str) -> float:
        """Infinity stands for a cell that holds no number, or that could mean two."""
        with_point, with_comma = _readings(cell)
        if with_point is None:
            return math.inf if with_comma is None else with_comma
        if with_comma is None or with_comma == with_point:
            return with_point
        has_point = "." in cell
        is_decimal = self.point_is_decimal if has_point else self.comma_is_decimal
        if is_decimal is None:
            return math.inf
        return with_point if is_decimal == has_point else with_comma

    def plain_values(self, cells: list[str]) -> list[float] | None:
        """The quick way, for cells that are all numbers as Python reads them. Otherwise None."""
        text = "".join(cells)
        if "_" not in text and (self.point_is_decimal or "." not in text):
            with contextlib.suppress(ValueError):
                return list(map(float, cells))
        return None


def find_notation(cells: Iterable[str], separator: str | None, given: DecimalMark | None = None) -> Notation:
    """What the user has `given`, or else what the table's unambiguous numbers show."""
    if separator is None:
        # A workbook or JSON file has no separator, and its numbers always reach us with a point.
        return Notation(True, given == DecimalMark.COMMA if given else None)
    if given:
        return Notation(given == DecimalMark.POINT, given == DecimalMark.COMMA)
    distinct = set(cells)
    marked = {cell for cell in distinct if "," in cell or "." in cell}
    # Spreadsheets use semicolons where the comma is the decimal mark.
    expects_comma = separator == ";"
    if not expects_comma and not any("," in cell or cell.count(".") > 1 for cell in marked):
        return Notation()
    possible = {tuple(each is not None for each in _readings(cell)) for cell in marked}
    shows_point, shows_comma = (True, False) in possible, (False, True) in possible
    if shows_point or shows_comma:
        return Notation(None, None) if shows_point and shows_comma else Notation(shows_point, shows_comma)
    if any(GROUPED.fullmatch(cell.strip()) for cell in distinct - marked):
        # Spaces or apostrophes mark the thousands, so neither a point nor a comma does.
        return Notation(True, True)
    if not expects_comma:
        return Notation()
    return Notation(False if any("," in cell and is_number(cell) for cell in marked) else None, True)


def is_number(cell: str) -> bool:
    return _float(cell) is not None or _readings(cell) != (None, None)


def plain_number(cell: str) -> float | None:
    """A finite number with either decimal mark, and no mark for its thousands."""
    value = _float(cell.replace("\N{MINUS SIGN}", "-").replace(",", "."))
    return value if value is not None and math.isfinite(value) else None


def is_ambiguous(cell: str) -> bool:
    return ("." in cell or "," in cell) and None not in _readings(cell)


def shortest_texts(values: Array) -> list[str]:
    """The fewest digits that read back as each float32: 5.1, and not 5.099999904. NaN is left empty."""
    texts = (values.astype(np.float32) + np.float32(0)).astype(str).tolist()
    # NumPy writes 12500000 as 1.25e+07, where Python spells it out.
    texts = [repr(float(text)) if "e+" in text else text for text in texts]
    return ["" if text == "nan" else text.removesuffix(".0") for text in texts]


def _readings(cell: str) -> tuple[float | None, float | None]:
    """What the cell means where the decimal mark is a point, and where it is a comma."""
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    gap = grouped["gap"] if (grouped := GROUPED.fullmatch(text)) else ""
    with_point = text if gap == "." else text.replace(gap, "")
    with_comma = text if gap == "," else text.replace(gap, "")
    return _float(with_point), None if "." in with_comma else _float(with_comma.replace(",", "."))


def _float(text: str) -> float | None:
    # Python allows underscores in numbers, but in a table 2024_01 is a name.
    try:
        return None if "_" in text else float(text)
    except ValueError:
        return None
