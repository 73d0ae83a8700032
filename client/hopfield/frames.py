"""Data frames, known by their `columns` alone, so that the client imports no library of them.

Their names travel with the states. The server matches them to the very version that it uses, which
a look-up by the client could not promise.
"""

import contextlib
import math
from dataclasses import replace
from inspect import getattr_static
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hopfield.arguments import text
from hopfield.wire.packing import Array, NotBits, Packed, numbers, pack
from hopfield.wire.real_values import pack_real


def column_names(values: Any) -> tuple[str, ...]:
    """The names along the last axis, as text."""
    if isinstance(values, np.ndarray | list):
        return ()
    return tuple(text(str(label), "a column's name") for label in column_labels(values))


def column_labels(values: Any) -> list[Any]:
    # Arrow's `columns` are the data, and one row of a pandas frame has the names as its `index`.
    return _labels(values, "column_names", "columns", "index")


def rows_in_column_order(frame: Any, matrix: Array) -> Array | None:
    """The `matrix` of a frame's values, or None unless its rows and columns have the same labels."""
    rows, columns = _labels(frame, "index"), column_labels(frame)
    if not (rows or columns):
        return None
    # A frame that was read from a CSV file has numbers as its index, but as text above its columns.
    rows = list(map(str, rows or range(len(matrix))))
    columns = list(map(str, columns or range(matrix.shape[1])))
    places = {label: place for place, label in enumerate(rows)}
    is_alike = len(places) == len(rows) == len(columns) and places.keys() == set(columns)
    return matrix[[places[label] for label in columns]] if is_alike else None


def _labels(values: Any, *attributes: str) -> list[Any]:
    """Arrays have none, and nor do frames with the default 0, 1, 2, ..."""
    # The static look-up passes over pandas' habit of showing columns as attributes.
    found = (getattr(values, each) for each in attributes if getattr_static(values, each, None) is not None)
    labels = list(next((each for each in found if each is not None and not callable(each)), ()))
    return [] if labels == list(range(len(labels))) else labels


def named_numbers(values: Any, what: str, *, single: bool) -> tuple[Array, tuple[str, ...]]:
    """The values as an array, and a name for each neuron if they have one."""
    if isinstance(values, np.ndarray | list):
        return numbers(values, what), ()
    # A frame that mixes booleans with numbers, or has nullable columns, would become an array of objects.
    if hasattr(values, "astype") and np.asarray(values).dtype == object:
        if hasattr(values, "notna"):
            # pandas' own mark for a gap cannot be made a float, where None can.
            values = values.where(values.notna(), None)
        with contextlib.suppress(TypeError, ValueError):
            values = values.astype(float)
    array, names = numbers(values, what), column_names(values)
    # The columns of a frame that is one whole picture do not name its neurons.
    return array, names if len(names) == math.prod(array.shape[0 if single else 1 :]) else ()


def pack_named(values: ArrayLike, what: str, *, single: bool = False, real: bool | None = None) -> Packed:
    """`real` says whether the network is real-valued, where the caller has told."""
    array, names = named_numbers(values, what, single=single)
    not_bits = ""
    if not real:
        try:
            return with_names(pack(array, what, single=single), names)
        except NotBits as refusal:
            if real is False:
                raise
            not_bits = str(refusal)
    return with_names(pack_real(array, what, single=single, not_bits=not_bits), names)


def is_table(values: Any) -> bool:
    return getattr(values, "columns", None) is not None


def with_names(states: Packed, names: tuple[str, ...]) -> Packed:
    return replace(states, names=names) if names else states
