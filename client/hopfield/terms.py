"""The terms of a problem, from whichever form the caller has them in."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hopfield.frames import column_labels, is_table, named_numbers, rows_in_column_order
from hopfield.wire import limits
from hopfield.wire.errors import InvalidArgument, quoted
from hopfield.wire.packing import TERM, Array, numbers

# From here on, float64 cannot hold every whole number.
EXACT_BELOW = 2**53
FORMS = "give a square matrix, a dictionary {(i, j): weight}, or rows (i, j, weight)"


class GivenTerms(NamedTuple):
    what: str
    """What the caller calls them."""
    first: Array | list[Any]
    """Indices in an array, or any variables in a list."""
    second: Array | list[Any]
    weights: Array
    size: int | None = None
    """Set if their form says how many variables there are."""
    by_place: bool = False
    """The indices are places in the list of variables, whatever those are called. So are a matrix's."""
    names: Sequence[Hashable] = ()
    """What a data frame or series calls those places."""

    def entry(self, term: int) -> str:
        ends = (column[term] for column in (self.first, self.second))
        names = [quoted(end.item() if isinstance(end, np.generic) else end) for end in ends]
        return f"{self.what}[{names[0] if self.first is self.second else ', '.join(names)}]"


def is_sparse(matrix: object) -> bool:
    """Whether it is a matrix from scipy.sparse, which the client does not import."""
    return hasattr(matrix, "tocoo")


def couplings(given: Any, what: str, *, graph: bool = False) -> GivenTerms:
    """A `graph` may leave out its weights, which are then 1."""
    if is_sparse(given):
        matrix = given.tocoo()
        size = _side(matrix.shape, what)
        return GivenTerms(what, matrix.row, matrix.col, numbers(matrix.data, what), size, by_place=True)
    if isinstance(given, np.ndarray) and given.dtype == TERM:
        # These are another problem's `terms`, which give variables by their places.
        return GivenTerms(what, given["first"], given["second"], given["weight"], by_place=True)
    if isinstance(given, Mapping):
        if odd := [key for key in given if not isinstance(key, tuple) or len(key) != 2]:
            raise InvalidArgument(f"{what} has the key {quoted(odd[0])}: give pairs of variables, (i, j)")
        return _named(what, [key[0] for key in given], [key[1] for key in given], list(given.values()))
    if not hasattr(given, "__array__"):
        if isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise InvalidArgument(f"{what} cannot be {quoted(given)}: {FORMS}")
        given = list(given)
        # Tuples are always rows, which tells three edges from a 3×3 matrix.
        if not given or isinstance(given[0], tuple) or not _is_numeric(given[0]):
            return _rows(given, what, graph=graph)
    if is_table(given):
        return _from_frame(given, what, graph=graph)
    return _from_array(numbers(given, what), what, graph=graph)


def _from_array(table: Array, what: str, *, graph: bool) -> GivenTerms:
    if table.shape == (0,):
        return _rows([], what, graph=graph)
    if _could_be_rows(table, graph=graph) and (
        len(table) != table.shape[1] or (graph and table.diagonal().any())
    ):
        weights = table[:, 2] if table.shape[1] == 3 else np.ones(len(table))
        return GivenTerms(what, table[:, 0], table[:, 1], weights)
    return _from_matrix(table, what)


def _could_be_rows(table: Array, *, graph: bool) -> bool:
    return table.ndim == 2 and table.shape[1] in ((2, 3) if graph else (3,))


def _from_matrix(matrix: Array, what: str) -> GivenTerms:
    size = _side(matrix.shape, what)
    limits.TERMS.check(int(np.count_nonzero(matrix)))
    first, second = matrix.nonzero()
    return GivenTerms(what, first, second, matrix[first, second], size, by_place=True)


def _from_frame(frame: Any, what: str, *, graph: bool) -> GivenTerms:
    cells, labels = np.asarray(frame), column_labels(frame)
    could_be_rows = _could_be_rows(cells, graph=graph)
    if could_be_rows and cells.dtype == object and any(isinstance(cell, str) for cell in cells.flat):
        return _rows(cells.tolist(), what, graph=graph)
    table, _ = named_numbers(frame, what, single=False)
    # Sorted rows of terms have a shuffled index, which says nothing unless the columns have labels too.
    if (labels or not could_be_rows) and (matrix := rows_in_column_order(frame, table)) is not None:
        return _labelled(_from_matrix(matrix, what), labels)
    terms = _from_array(table, what, graph=graph)
    if terms.by_place and could_be_rows and labels:
        raise InvalidArgument(
            f"{what} may be a {terms.size}×{terms.size} matrix, or rows of terms: give the frame's "
            "to_numpy() for a matrix, or its itertuples(index=False) for rows"
        )
    return _labelled(terms, labels) if terms.by_place else terms


def _labelled(terms: GivenTerms, labels: list[Any]) -> GivenTerms:
    """Labels name the places, unless they only number them, in any order."""
    if not labels or len(set(labels)) < len(labels):
        return terms
    if set(map(str, labels)) != set(map(str, range(len(labels)))):
        return terms._replace(names=labels)
    return renumbered(terms, list(map(int, labels)))


def renumbered(terms: GivenTerms, places: list[int]) -> GivenTerms:
    first = np.take(places, terms.first)
    return terms._replace(
        first=first, second=first if terms.first is terms.second else np.take(places, terms.second)
    )


def biases(given: Any, what: str) -> GivenTerms:
    """From one number for each variable, or a dictionary of them."""
    if isinstance(given, Mapping):
        variables = list(given)
        return _named(what, variables, variables, list(given.values()))
    values = numbers([] if given is None else given, what)
    if values.ndim != 1:
        raise InvalidArgument(f"{what} has shape {values.shape}: give one number for each variable")
    indices = np.arange(len(values))
    terms = GivenTerms(what, indices, indices, values, len(values) or None, by_place=True)
    return _labelled(terms, column_labels(given))


def _side(shape: tuple[int, ...], what: str) -> int:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InvalidArgument(f"{what} has shape {shape}: {FORMS}")
    return shape[0]


def _is_numeric(row: object) -> bool:
    return not isinstance(row, Iterable) or all(isinstance(cell, Real | np.bool_) for cell in row)


def _rows(rows: list[Any], what: str, *, graph: bool) -> GivenTerms:
    for index, row in enumerate(rows):
        if not isinstance(row, tuple | list) or not 3 - graph <= len(row) <= 3:
            raise InvalidArgument(f"{what}[{index}] is {quoted(row)}: give each row as (i, j, weight)")
    weights = [row[2] if len(row) == 3 else 1 for row in rows]
    terms = _named(what, [row[0] for row in rows], [row[1] for row in rows], weights)
    ends = [*terms.first, *terms.second]
    are_numbers = all(issubclass(kind, Real) for kind in set(map(type, ends)))
    if are_numbers and not EXACT_BELOW <= max(map(abs, ends), default=0) < math.inf:
        return terms._replace(first=np.array(terms.first, float), second=np.array(terms.second, float))
    return terms


def _named(what: str, first: list[Any], second: list[Any], weights: list[Any]) -> GivenTerms:
    terms = GivenTerms(what, first, second, np.empty(0))
    if not all(issubclass(kind, Real | np.bool_) for kind in set(map(type, weights))):
        term = next(index for index, weight in enumerate(weights) if not isinstance(weight, Real | np.bool_))
        raise InvalidArgument(f"{terms.entry(term)} is {quoted(weights[term])}: give a number")
    try:
        return terms._replace(weights=np.array(weights, np.float64))
    except OverflowError:
        raise InvalidArgument(f"{what} has a number past {limits.MAGNITUDE:g}: scale them down") from None
