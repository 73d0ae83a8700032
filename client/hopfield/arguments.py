"""Callers' arguments, checked for type and turned into the contract's terms."""

import numbers as abstract
from collections.abc import Iterable
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.enums import Update
from hopfield.wire.errors import InvalidArgument, quoted
from hopfield.wire.packing import numbers

Labels = Iterable[str | int]


class RecallOptions(TypedDict, total=False):
    """The keywords of `recall`, `recall_batch` and `submit`. None means the default."""

    update: Update | str | None
    """`strongest` (the default), `sync`, `sequential` or `random`."""
    max_iterations: int | None
    """The cap on a run; 100 by default."""
    seed: int | None
    """Draws the orders of the `random` update; 0 by default."""
    known: ArrayLike | None
    """True where a neuron is known, and so clamped: one mask, or one for each probe."""
    external_input: ArrayLike | None
    """A constant that is added to each neuron's field."""
    tolerance: float | None
    """How many neurons a stable iteration may change; with a gain, how far any may move."""
    gain: float | None
    """Makes the neurons graded: s = tanh(gain · field)."""
    reverse: bool | None
    """The probe is the output of a pair."""
    top: int | None
    """How many nearest patterns to list; 3 by default."""
    trace: bool | None
    """Keep the state and energy after every iteration."""


def recall_options(given: RecallOptions) -> pb.RecallOptions | None:
    """All the options but `known`, which travels with the probes."""
    options: dict[str, Any] = {}
    for key, value in given.items():
        if key not in RecallOptions.__optional_keys__:
            raise TypeError(f"recall takes no option {key!r}: use {', '.join(RecallOptions.__annotations__)}")
        if value is not None and key != "known":
            options[key] = _CONVERTERS[key](value, key)
    return pb.RecallOptions(**options) if options else None


def text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise InvalidArgument(f"{what} must be text, not {quoted(value)}")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InvalidArgument(f"{what} {quoted(value)} is not valid Unicode: rename it") from None
    return value


def network_name(name: str) -> str:
    return text(name, "a network's name")


def label_list(labels: Labels) -> list[str]:
    """Labels as text. Whole numbers, such as class numbers, become their digits."""
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise InvalidArgument(f"labels must be a list, with one for each pattern: use [{quoted(labels)}]")
    return [str(label) if isinstance(label, int | np.integer) else text(label, "a label") for label in labels]


def whole(value: object, what: str, limit: limits.Limit | None = None) -> int:
    if not isinstance(value, abstract.Integral) or int(value) < 0:
        raise InvalidArgument(f"{what} must be a whole number that is not negative, not {quoted(value)}")
    if limit:
        limit.check(int(value))
    if int(value) >= 2**64:
        raise InvalidArgument(f"{what} must be below 2**64, not {quoted(value)}")
    return int(value)


def real(value: object, what: str) -> float:
    if not isinstance(value, abstract.Real):
        raise InvalidArgument(f"{what} must be a number, not {quoted(value)}")
    return float(value)


def flag(value: object, what: str) -> bool:
    if value not in (False, True):
        raise InvalidArgument(f"{what} must be True or False, not {quoted(value)}")
    return bool(value)


def vector(values: ArrayLike | None, what: str) -> list[float]:
    """One number for each neuron, flat or in the patterns' shape."""
    if values is None:
        return []
    array = numbers(values, what)
    if not array.size:
        raise InvalidArgument(f"{what} is empty: give numbers, or leave it out")
    limits.NEURONS.check(array.size)
    flat: list[float] = array.astype(np.float64).ravel().tolist()
    return flat


_CONVERTERS: dict[str, Any] = {
    "update": lambda value, _: Update.number(value),
    "max_iterations": lambda value, what: whole(value, what, limits.ITERATIONS),
    "seed": whole,
    "external_input": vector,
    "tolerance": real,
    "gain": real,
    "reverse": flag,
    "top": lambda value, what: whole(value, what, limits.TOP),
    "trace": flag,
}
