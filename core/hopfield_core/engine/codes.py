"""The numbers with which kernels report. The contract uses the same ones, and 0 for none."""

from enum import IntEnum


class OutcomeCode(IntEnum):
    STABLE = 1
    OSCILLATING = 2
    UNSTABLE = 3


class MatchCode(IntEnum):
    STORED = 1
    INVERSE = 2
    SPURIOUS = 3


class FamiliarityCode(IntEnum):
    FAMILIAR = 1
    SIMILAR = 2
    UNFAMILIAR = 3
