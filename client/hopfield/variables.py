"""Finds a problem's variables, and gives its terms by their places among them."""

import math
from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from hopfield.terms import EXACT_BELOW, GivenTerms, renumbered
from hopfield.wire import limits
from hopfield.wire.errors import InvalidArgument, quoted
from hopfield.wire.packing import TERM, Array


def find_variables(given: int | Iterable[Hashable] | None, parts: Sequence[GivenTerms]) -> Sequence[Hashable]:
    """Those that were given, or else those that the terms number or mention."""
    sizes = [part.size for part in parts if part.size is not None]
    variables: Sequence[Hashable]
    if isinstance(given, range):
        variables = given
    elif isinstance(given, Iterable):
        listed = list(given)
        variables = _distinct(listed)
        if len(variables) != len(listed):
            raise InvalidArgument("variables has a repeat: name each variable once")
    elif given is not None:
        if not isinstance(given, Integral):
            raise InvalidArgument(f"variables cannot be {quoted(given)}: give their number, or a list")
        limits.VARIABLES.check(int(given))
        variables = range(int(given))
    elif sizes:
        variables = next((part.names for part in parts if part.names), range(sizes[0]))
    elif any(isinstance(part.first, list) and part.first for part in parts):
        ends = (zip(_listed(part.first), _listed(part.second), strict=True) for part in parts)
        variables = _distinct([end for part in ends for pair in part for end in pair])
        if all(isinstance(each, int | np.integer) for each in variables):
            variables = sorted(variables)  # type: ignore[type-var]
    else:
        columns = [np.asarray(column, float) for part in parts for column in (part.first, part.second)]
        highest = max(column.max(initial=-1, where=np.isfinite(column)) for column in columns)
        limits.VARIABLES.check(math.floor(highest) + 1)
        variables = range(math.floor(highest) + 1)
    limits.VARIABLES.check(len(variables))
    for part in parts:
        if part.size not in (None, len(variables)):
            raise InvalidArgument(
                f"{part.what} is for {part.size:,} variables, but the problem has {len(variables):,}: "
                "give them one size"
            )
    return variables


def _listed(column: Array | list[Any]) -> list[Any]:
    """Indices that were held as floats become whole numbers again."""
    if isinstance(column, list):
        return column
    if column.dtype.kind == "f" and (np.isfinite(column) & (np.abs(column) >= EXACT_BELOW)).any():
        raise InvalidArgument(
            "a variable's number is too large to be exact as a float: give the rows as tuples of integers"
        )
    return [int(x) if x % 1 == 0 else x for x in column.tolist()]


def _distinct(variables: list[Any]) -> list[Hashable]:
    try:
        return list(dict.fromkeys(variables))
    except TypeError as error:
        raise InvalidArgument(f"a variable is of an {error}: use numbers, text or tuples") from None


def _in_order_of(variables: Sequence[Hashable], terms: GivenTerms) -> GivenTerms:
    """Terms whose names are all unlike the variables' count by position."""
    places = {variable: place for place, variable in enumerate(variables)}
    strangers = [name for name in terms.names if name not in places]
    if not strangers:
        return renumbered(terms, [places[name] for name in terms.names])
    if len(strangers) < len(terms.names):
        raise InvalidArgument(
            f"{terms.what} has the label {quoted(strangers[0])}, which is no variable: name them alike"
        )
    return terms


def numbered(terms: GivenTerms, variables: Sequence[Hashable]) -> Array:
    """The terms as they travel, checked."""
    limits.TERMS.check(len(terms.weights))
    table = np.empty(len(terms.weights), TERM)
    table["weight"] = terms.weights
    if not (fine := np.abs(table["weight"]) <= limits.MAGNITUDE).all():
        term = int(fine.argmin())
        raise InvalidArgument(
            f"{terms.entry(term)} is {terms.weights[term]}: "
            f"give finite numbers, no larger than {limits.MAGNITUDE:g}"
        )
    if terms.names:
        terms = _in_order_of(variables, terms)
    by_index = terms.by_place or (isinstance(terms.first, np.ndarray) and variables == range(len(variables)))
    places = {} if by_index else {variable: place for place, variable in enumerate(variables)}
    for field, column in (("first", terms.first), ("second", terms.second)):
        if not by_index:
            _distinct(column := _listed(column))
        indices = np.asarray(column if by_index else [places.get(variable, -1) for variable in column])
        if not (fine := (indices >= 0) & (indices < len(variables)) & (indices == np.floor(indices))).all():
            [variable] = _listed(column[(term := int(fine.argmin())) : term + 1])
            known = (
                f"0 to {len(variables) - 1:,}" if variables == range(len(variables)) else "one of `variables`"
            )
            raise InvalidArgument(
                f"entry {term:,} of {terms.what} has the variable {quoted(variable)}, which the problem "
                f"does not: use {known}"
            )
        table[field] = indices
    return table
