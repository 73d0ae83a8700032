"""The client of hopfield-service: store patterns, and recall them from noisy or partial probes."""

from hopfield.async_client import AsyncClient, AsyncJob
from hopfield.client import Client, Job
from hopfield.codes import unpack
from hopfield.options import RecallOptions
from hopfield.problems import Ising, MaxCut, Problem, Qubo
from hopfield.reports import Couple, Evaluation, JobStatus, Names, Network, Report, Stored, Weights
from hopfield.results import Batch, Neighbour, Result, Trace
from hopfield.solving import Solution, SolveOptions
from hopfield.wire.enums import Familiarity, JobState, Match, Neurons, Outcome, Rule, Similarity, Update
from hopfield.wire.errors import (
    Conflict,
    DeadlineExceeded,
    HopfieldError,
    InvalidArgument,
    LimitExceeded,
    NotFound,
    ReadOnlyToken,
    Unauthenticated,
    Unavailable,
)

__all__ = [
    "AsyncClient",
    "AsyncJob",
    "Batch",
    "Client",
    "Conflict",
    "Couple",
    "DeadlineExceeded",
    "Evaluation",
    "Familiarity",
    "HopfieldError",
    "InvalidArgument",
    "Ising",
    "Job",
    "JobState",
    "JobStatus",
    "LimitExceeded",
    "Match",
    "MaxCut",
    "Names",
    "Neighbour",
    "Network",
    "Neurons",
    "NotFound",
    "Outcome",
    "Problem",
    "Qubo",
    "ReadOnlyToken",
    "RecallOptions",
    "Report",
    "Result",
    "Rule",
    "Similarity",
    "Solution",
    "SolveOptions",
    "Stored",
    "Trace",
    "Unauthenticated",
    "Unavailable",
    "Update",
    "Weights",
    "unpack",
]
