"""Puts a table's columns in the order of the network's neurons, by their names."""

from collections.abc import Sequence
from dataclasses import replace

from hopfield import InvalidArgument, Names
from hopfield.wire.packing import Array
from hopfield_app.files.patterns import Patterns, Wanted
from hopfield_app.wording import listed


def matched(part: Patterns, names: Names, wanted: Wanted) -> Patterns:
    """Where either has no names, the columns count by position."""
    if part.columns and names.neurons:
        order = _order(part.columns, names.neurons, "--columns", chosen=bool(wanted.columns))
        known = None if part.known is None else _ordered(part.known, order)
        part = replace(part, states=_ordered(part.states, order), known=known, columns=list(names.neurons))
    if part.outputs is not None and part.output_columns and names.outputs:
        order = _order(part.output_columns, names.outputs, "--outputs", chosen=True)
        part = replace(part, outputs=_ordered(part.outputs, order), output_columns=list(names.outputs))
    return part


def _order(columns: Sequence[str], names: Sequence[str], option: str, *, chosen: bool) -> list[int] | None:
    """Where each name is among the columns, or None if they stay as they are."""
    own, wanted = ([name.casefold() for name in each] for each in (columns, names))
    if own == wanted:
        return None
    if sorted(own) == sorted(set(wanted)):
        place = {name: index for index, name in enumerate(own)}
        return [place[name] for name in wanted]
    # Columns that the user picked may go by other names, as long as none of them is out of its place.
    shared = set(own).intersection(wanted)
    if (
        chosen
        and len(own) == len(wanted)
        and all(a == b for a, b in zip(own, wanted, strict=True) if a in shared)
    ):
        return None
    odd = sorted(set(own).symmetric_difference(wanted)) or own
    raise InvalidArgument(
        f"its columns differ from the neurons' names in {listed(odd)}: name them alike, "
        f"or list them with {option} in the order {listed(list(names))}"
    )


def _ordered(array: Array, order: list[int] | None) -> Array:
    return array if order is None else array.take(order, axis=1)
