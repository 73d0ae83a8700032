"""Problems in the formats in which they are published: rudy and Gset, Biq Mac, qbsolv and Matrix Market."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterator
from enum import StrEnum, auto
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from hopfield import InvalidArgument, MaxCut, Problem, Qubo
from hopfield.wire import limits
from hopfield.wire.errors import quoted
from hopfield.wire.packing import TERM, Array
from hopfield_app.files.formats import reading, suffix

BLOCK_CHARACTERS = 2**20
LONGEST_LINE = 2**16
COMMENT_MARKS = ("c", "#", "%")
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


class ProblemFormat(StrEnum):
    MAXCUT = auto()
    BIQMAC = auto()
    QUBO = auto()
    MTX = auto()


BY_SUFFIX = {
    ".rud": "maxcut",
    ".rudy": "maxcut",
    ".mc": "maxcut",
    ".sparse": "biqmac",
    ".qubo": "qubo",
    ".mtx": "mtx",
}


class _Header(NamedTuple):
    line: int
    """The number of its last line."""
    variables: int
    terms: int
    """How many lines follow."""
    fields: str = "i j weight"
    first_index: int = 1
    one_triangle: bool = False
    """Each line off the diagonal stands for its mirror image too."""


def read_problem(path: Path, format: str | None = None, maximize: bool = False) -> Problem:
    """Its variables have the file's own numbers. The file may be compressed, as .gz, .bz2 or .xz."""
    if format not in (None, *ProblemFormat):
        raise InvalidArgument(f"there is no format {quoted(format)}: use {', '.join(ProblemFormat)}")
    opener = OPENERS.get(suffix(path))
    with reading(path), (opener or open)(path, "rt", encoding="utf-8-sig") as file:
        banner, line, words = _start(file)
        if not format and (banner or words[0] == "p"):
            format = "mtx" if banner else "qubo"
        format = format or BY_SUFFIX.get(suffix(path.with_suffix("") if opener else path))
        if format == "mtx":
            header = _matrix_market_header(banner, line, words)
        elif format == "qubo":
            _, size, nodes, couplers = _counts(line, words, "p qubo 0 variables nodes couplers", skip=2)
            header = _Header(line, size, nodes + couplers, first_index=0)
        else:
            size, count = _counts(line, words, "variables lines")
            header = _Header(line, size, count, one_triangle=format == "biqmac")
        terms = _terms(file, header)
        diagonal = terms["first"] == terms["second"]
        if not format and diagonal.any():
            raise InvalidArgument(
                "it has lines with i = j, so it may be a QUBO or a graph with loops: "
                "say which, with --format biqmac or --format maxcut"
            )
        if header.one_triangle:
            terms["weight"][~diagonal] *= 2
        variables = range(header.first_index, header.first_index + header.variables)
        if format in ("maxcut", None):
            return MaxCut(terms, variables=variables)
        return Qubo(terms, maximize=maximize, variables=variables)


def _start(file: IO[str]) -> tuple[list[str], int, list[str]]:
    """The words of any Matrix Market banner, then the number and words of the first line of data."""
    banner: list[str] = []
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 1):
        if line.lower().startswith("%%matrixmarket"):
            banner = line.lower().split()
        elif _has_data(line):
            return banner, number, line.split()
    raise InvalidArgument("it holds no problem: give a file with a header, and a line for each term")


def _has_data(line: str) -> bool:
    return bool(line := line.lstrip()) and not line.startswith(COMMENT_MARKS)


def _counts(line: int, words: list[str], layout: str, skip: int = 0) -> list[int]:
    # qbsolv's files may name their topology, where the layout has 0.
    numbers = ["0", *words[skip + 1 :]] if skip else words
    if len(words) != len(layout.split()) or not all(word.isdecimal() and len(word) < 20 for word in numbers):
        raise InvalidArgument(
            f"line {line:,} is {quoted(' '.join(words))}, but should be the header `{layout}`: check --format"
        )
    return list(map(int, numbers))


def _matrix_market_header(banner: list[str], line: int, words: list[str]) -> _Header:
    layout, field, symmetry = [*banner, "", "", "", "", ""][2:5]
    if not (
        layout in ("coordinate", "array")
        and field in ("real", "double", "integer", "pattern")
        and symmetry in ("general", "symmetric")
    ):
        raise InvalidArgument(
            "line 1 should be like `%%MatrixMarket matrix coordinate real general`: "
            "give a real, integer or pattern matrix that is general or symmetric"
        )
    size, columns, *count = _counts(line, words, "rows columns" + " entries" * (layout == "coordinate"))
    if size != columns:
        raise InvalidArgument(f"line {line:,} gives a matrix of {size:,}×{columns:,}: give a square one")
    symmetric = symmetry == "symmetric"
    if layout == "array":
        return _Header(line, size, size * (size + 1) // 2 if symmetric else size**2, "weight", 1, symmetric)
    return _Header(line, size, count[0], "i j" if field == "pattern" else "i j weight", 1, symmetric)


def _terms(file: IO[str], header: _Header) -> Array:
    limits.VARIABLES.check(header.variables)
    limits.TERMS.check(header.terms)
    terms, done = np.empty(header.terms, TERM), 0
    for numbers, lines in _blocks(file, header.line + 1):
        if done + len(lines) > header.terms:
            raise InvalidArgument(
                f"line {numbers[header.terms - done]:,} is one more than the {header.terms:,} that the "
                f"header on line {header.line:,} announces: correct its count"
            )
        rows, block = _parsed(numbers, lines, header), terms[done : done + len(lines)]
        block["weight"] = rows[:, -1] if "weight" in header.fields else 1
        if header.fields != "weight":
            block["first"], block["second"] = rows[:, :2].T - header.first_index
        done += len(lines)
    if done < header.terms:
        raise InvalidArgument(
            f"the header on line {header.line:,} announces {header.terms:,} lines, but only {done:,} follow: "
            "get the whole file, or correct its count"
        )
    if header.fields == "weight":
        # A full matrix is listed column by column.
        size = header.variables
        columns_and_rows = (
            np.triu_indices(size) if header.one_triangle else np.divmod(np.arange(size**2), size)
        )
        terms["second"], terms["first"] = columns_and_rows
    return terms


def _blocks(file: IO[str], number: int) -> Iterator[tuple[list[int], list[str]]]:
    """The lines that hold data, some thousands at a time, with their numbers."""
    while text := file.read(BLOCK_CHARACTERS):
        lines = (text + file.readline(LONGEST_LINE)).removesuffix("\n").split("\n")
        if kept := [index for index, line in enumerate(lines) if _has_data(line)]:
            yield [number + index for index in kept], [lines[index] for index in kept]
        number += len(lines)


def _parsed(numbers: list[int], lines: list[str], header: _Header) -> Array:
    """A row of numbers for each line."""

    def refusal(index: int, mend: str) -> InvalidArgument:
        return InvalidArgument(f"line {numbers[index]:,} is {quoted(lines[index].strip())}: {mend}")

    width = len(header.fields.split())
    if (rows := _table(lines, width)) is None:
        wrong = next(index for index, line in enumerate(lines) if _table([line], width) is None)
        raise refusal(wrong, f"write it as `{header.fields}`, in numbers")
    if not (fine := (np.abs(rows) <= limits.MAGNITUDE).all(axis=1)).all():
        raise refusal(int(fine.argmin()), f"give finite numbers, no larger than {limits.MAGNITUDE:g}")
    indices = rows[:, : 2 if width > 1 else 0]
    lowest, highest = header.first_index, header.first_index + header.variables - 1
    if not (fine := (indices == np.rint(indices).clip(lowest, highest)).all(axis=1)).all():
        raise refusal(
            int(fine.argmin()), f"number the variables from {lowest} to {highest:,}, as the header does"
        )
    return rows


def _table(lines: list[str], width: int) -> Array | None:
    try:
        rows = np.loadtxt(lines, ndmin=2)
    except ValueError:
        return None
    return rows if rows.shape[1] == width else None
