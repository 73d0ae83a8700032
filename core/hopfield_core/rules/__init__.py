"""The learning rules that produce weights. A new one is a file here and a row in `RULES`."""

from collections.abc import Callable
from dataclasses import dataclass

from . import hebb, inverse, logistic, storkey
from .lesson import Lesson, Taught


@dataclass(frozen=True)
class Rule:
    teach: Callable[[Lesson], Taught]
    takes_pairs: bool = False
    classical: bool = False  # whether binary neurons keep θ = 0, rather than acting as bipolar ones


RULES = {
    "hebb": Rule(hebb.hebb, takes_pairs=True, classical=True),
    "storkey": Rule(storkey.storkey),
    "pseudo_inverse": Rule(inverse.pseudo_inverse, takes_pairs=True),
    "generalized_inverse": Rule(inverse.generalized_inverse, takes_pairs=True),
    "ridge": Rule(inverse.ridge),
    "logistic": Rule(logistic.logistic),
}
