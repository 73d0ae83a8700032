"""A solve's options, its requests and its solution."""

import copy
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from hopfield import notebook
from hopfield.arguments import network_name, real, vector, whole
from hopfield.problems import Problem
from hopfield.results import Brief
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.errors import InvalidArgument
from hopfield.wire.packing import TERM, Array, spans, unpack_all


class SolveOptions(TypedDict, total=False):
    """The keyword options of a solve. None means the default."""

    time_limit: float | None
    """Seconds of searching, after the problem is loaded. The default is 1, unless `runs` is given."""
    target: float | None
    """Stop on reaching this value, or a better one."""
    runs: int | None
    """How many random states to anneal."""
    sweeps: int | None
    """How often a run offers each variable a flip: 1,000 with `runs`, and else fitted to the time limit."""
    temperatures: ArrayLike | None
    """A run passes through these at even intervals, as from (hot, cold). They are found from the weights."""
    seed: int | None
    keep: int | None
    """How many of the best distinct states to return."""


_READERS: dict[str, Any] = {
    "time_limit": real,
    "target": real,
    "runs": lambda value, what: whole(value, what, limits.RUNS),
    "sweeps": lambda value, what: whole(value, what, limits.SWEEPS),
    "temperatures": vector,
    "seed": whole,
    "keep": lambda value, what: whole(value, what, limits.KEPT_STATES),
}


class SolveRequests:
    """The messages of one solve: `part` makes one for each of `spans`."""

    def __init__(self, problem: Problem | str, options: SolveOptions) -> None:
        if unknown := sorted(options.keys() - _READERS.keys()):
            raise TypeError(f"solve takes no option {unknown[0]!r}: use {', '.join(_READERS)}")
        given = {name: _READERS[name](value, name) for name, value in options.items() if value is not None}
        self._header = pb.SolveRequest(options=pb.SolveOptions(**given))
        self.time_limit = max(0.0, self._header.options.time_limit)
        self.variables: Sequence[Hashable] | None = None
        self._terms: Array = np.empty(0, TERM)
        if isinstance(problem, str):
            self._header.name = network_name(problem)
        elif isinstance(problem, Problem):
            self.variables, self._terms = problem.variables, problem.terms
            head = self._header.problem
            head.kind, head.variables, head.total = problem.kind, len(problem.variables), len(problem.terms)
            head.offset, head.maximize = problem.offset, problem.maximize
        else:
            raise InvalidArgument(
                f"a bare {type(problem).__name__} does not say what to seek: "
                "give a MaxCut, a Qubo, an Ising or the name of a network"
            )
        self.spans = spans(len(self._terms), TERM.itemsize)

    def part(self, start: int, stop: int) -> pb.SolveRequest:
        request = copy.copy(self._header) if start == 0 else pb.SolveRequest()
        if len(self._terms):
            request.problem.terms.packed = self._terms[start:stop].tobytes()
        return request


@dataclass(frozen=True, repr=False, eq=False)
class Solution(Brief):
    """The best states that a solve found. No single flip improves any of them."""

    value: float
    state: Array
    """0/1 for a `Qubo`, -1/+1 for the other problems, and like its patterns for a network."""
    values: Array
    states: Array
    """Up to `keep` distinct ones, the best first."""
    hits: int
    """How many runs reached `value`. If it is 1, a longer search may well do better."""
    runs: int
    sweeps: int
    """Of the longest run."""
    temperatures: tuple[float, ...]
    seconds: float
    history: Array
    """A row of seconds and value for each time that the best value improved."""
    variables: Sequence[Hashable]

    @property
    def assignment(self) -> dict[Hashable, int]:
        """The best state, by variable."""
        return dict(zip(self.variables, self.state.ravel().tolist(), strict=True))

    def _repr_html_(self) -> str:
        return notebook.solution_html(self)

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON, and so without the variables, which may be any objects."""
        fields = {name: value for name, value in vars(self).items() if name != "variables"}
        return {name: np.asarray(value).tolist() for name, value in fields.items()}

    @classmethod
    def read(
        cls, variables: Sequence[Hashable] | None, responses: Sequence[pb.SolveResponse | pb.ReadJobResponse]
    ) -> Self:
        solution = responses[0].solution
        # Wide integers, since sums and products of narrow ones would overflow in the caller's hands.
        boolean = solution.states.spelling == pb.SPELLING_BOOLEAN
        states = unpack_all([solution.states], np.dtype(bool if boolean else np.int64))
        return cls(
            value=solution.values[0],
            state=states[0],
            values=np.array(solution.values),
            states=states,
            hits=solution.hits,
            runs=solution.runs,
            sweeps=solution.sweeps,
            temperatures=tuple(solution.temperatures),
            seconds=solution.seconds,
            history=np.column_stack([solution.history_seconds, solution.history_values]),
            variables=variables or range(states[0].size),
        )
