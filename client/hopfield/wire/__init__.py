"""The wire format that client, server and worker share: enums, errors, limits, packed states and results."""

from hopfield.wire.enums import Familiarity, JobState, Match, Neurons, Outcome, Rule, Similarity, Update
from hopfield.wire.errors import (
    Conflict,
    DeadlineExceeded,
    HopfieldError,
    InvalidArgument,
    LimitExceeded,
    NotFound,
    Unauthenticated,
    Unavailable,
)

__all__ = [
    "Conflict",
    "DeadlineExceeded",
    "Familiarity",
    "HopfieldError",
    "InvalidArgument",
    "JobState",
    "LimitExceeded",
    "Match",
    "Neurons",
    "NotFound",
    "Outcome",
    "Rule",
    "Similarity",
    "Unauthenticated",
    "Unavailable",
    "Update",
]
