"""The service's named choices. Each member equals its lower-case name."""

from enum import StrEnum, auto
from functools import cache
from typing import Any, Self

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.errors import InvalidArgument, quoted

UNKNOWN_PREFIX = "unknown_"


class Choice(StrEnum):
    """An enum that mirrors the contract's enum of the same name."""

    @classmethod
    def number(cls, name: str | None) -> Any:
        """The contract's number for `name`; None is UNSPECIFIED."""
        if name is None:
            return 0
        if not isinstance(name, str) or name not in _numbers(cls):
            raise InvalidArgument(
                f"{quoted(name)} is not a choice for {cls.__name__.lower()}: use one of {', '.join(cls)}"
            )
        return _numbers(cls)[name]

    @classmethod
    def of(cls, number: int) -> Self:
        """The member for one of the contract's numbers.

        A newer server may send a number that this release does not know. It reads as "unknown_N".
        """
        member: Self = _members(cls).get(number) or cls(f"{UNKNOWN_PREFIX}{number}")
        return member

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        if not (isinstance(value, str) and value.startswith(UNKNOWN_PREFIX)):
            return None
        member = str.__new__(cls, value)
        member._name_, member._value_ = value.upper(), value
        return member

    def __repr__(self) -> str:
        return repr(self.value)


@cache
def _numbers(choice: type[Choice]) -> dict[str, int]:
    unspecified, *values = pb.DESCRIPTOR.enum_types_by_name[choice.__name__].values
    prefix = unspecified.name.removesuffix("UNSPECIFIED")
    return {value.name.removeprefix(prefix).lower(): value.number for value in values}


@cache
def _members(choice: type[Choice]) -> dict[int, Any]:
    return {number: choice(name) for name, number in _numbers(choice).items()}


class Rule(Choice):
    """How weights are learnt. `given` marks a network made by `set_weights`."""

    AUTO = auto()
    HEBB = auto()
    STORKEY = auto()
    PSEUDO_INVERSE = auto()
    GENERALIZED_INVERSE = auto()
    RIDGE = auto()
    LOGISTIC = auto()
    DENSE = auto()
    GIVEN = auto()


class Neurons(Choice):
    """Whether off is -1 or 0 in fields and energies, or neurons take any value."""

    BIPOLAR = auto()
    BINARY = auto()
    REAL = auto()


class Similarity(Choice):
    """How a real-valued network compares a state with a pattern."""

    EUCLIDEAN = auto()
    SCALED = auto()
    COSINE = auto()
    DOT = auto()


class Update(Choice):
    """What one iteration does."""

    SYNC = auto()
    SEQUENTIAL = auto()
    RANDOM = auto()
    STRONGEST = auto()


class Outcome(Choice):
    """How a run ended."""

    STABLE = auto()
    OSCILLATING = auto()
    UNSTABLE = auto()


class Match(Choice):
    """Whether a run ended on a stored pattern, on the negative of one, or elsewhere."""

    STORED = auto()
    INVERSE = auto()
    SPURIOUS = auto()


class Familiarity(Choice):
    """Whether a probe is a damaged copy of a pattern, only looks most like one, or resembles none."""

    FAMILIAR = auto()
    SIMILAR = auto()
    UNFAMILIAR = auto()


class JobState(Choice):
    """Where a job stands. The last three are final."""

    QUEUED = auto()
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    CANCELLED = auto()
