"""Puts a table's columns in the order of the network's neurons, by their names."""

from collections.abc import Sequence
from dataclasses import replace

from hopfield import Names
from hopfield.wire.naming import column_order
from hopfield.wire.packing import Array
from hopfield_app.files.patterns import Patterns, ReadOptions


def matched(part: Patterns, names: Names, options: ReadOptions) -> Patterns:
    """If the table or the network has no names, the columns count by position."""
    if part.columns and names.neurons:
        order = _order(part.columns, names.neurons, "--columns", chosen=bool(options.columns))
        known = None if part.known is None else _ordered(part.known, order)
        part = replace(part, states=_ordered(part.states, order), known=known, columns=list(names.neurons))
        part = part if order is None else replace(part, source=None)
    if part.outputs is not None and part.output_columns and names.outputs:
        order = _order(part.output_columns, names.outputs, "--outputs", chosen=True)
        part = replace(part, outputs=_ordered(part.outputs, order), output_columns=list(names.outputs))
    return part


def _order(columns: Sequence[str], names: Sequence[str], option: str, *, chosen: bool) -> list[int] | None:
    """Where each name is among the columns, or None if they stay as they are."""
    return column_order(columns, names, mend=f"list them with {option}", may_rename=chosen)


def _ordered(array: Array, order: list[int] | None) -> Array:
    return array if order is None else array.take(order, axis=1)
