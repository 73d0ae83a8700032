"""Callers' arguments, checked for type and turned into the contract's terms."""

import numbers as abstract
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from hopfield.wire import limits
from hopfield.wire.errors import InvalidArgument, quoted
from hopfield.wire.packing import numbers

Labels = Iterable[str | int]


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


def thresholds_of(values: ArrayLike | None, width: int) -> list[float]:
    """One threshold for each neuron. A single number stands for all of them."""
    given = vector(values, "thresholds")
    return given * width if values is not None and np.ndim(values) == 0 else given


def one_or_more(labels: Labels | str | int) -> list[str]:
    return label_list([labels] if isinstance(labels, str | int | np.integer) else labels)
