"""A solve: one search for each worker, which goes on from turn to turn until it ends."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, limits
from hopfield.wire.packing import row_bytes, unpack
from hopfield_core.annealing import batch_count
from hopfield_server import checks
from hopfield_storage.networks.versions import Version
from hopfield_storage.solves import PROGRESS_STEPS, merged_solution
from hopfield_storage.v1 import records_pb2 as records

DEFAULT_SECONDS = 1.0


def checked_options(given: pb.SolveOptions, variables: int) -> pb.SolveOptions:
    """With the defaults filled in."""
    options = pb.SolveOptions(keep=1, time_limit=None if given.HasField("runs") else DEFAULT_SECONDS)
    options.MergeFrom(given)
    for name in ("time_limit", "runs", "sweeps", "keep"):
        if options.HasField(name) and not 0 < (value := getattr(options, name)) < math.inf:
            raise InvalidArgument(f"{name} is {value}: give a finite number above 0")
    limits.SOLVE_SECONDS.check(math.ceil(options.time_limit))
    limits.RUNS.check(options.runs)
    limits.SWEEPS.check(options.sweeps)
    limits.KEPT_STATES.check(options.keep)
    limits.KEPT_BYTES.check(options.keep * row_bytes([variables]))
    if not math.isfinite(options.target):
        raise InvalidArgument(f"target is {options.target}: give the value at which to stop, or leave it out")
    checks.schedule(options.temperatures, "temperatures")
    if len(options.temperatures) == 1:
        options.temperatures.append(options.temperatures[0])
    return options


class SolvePlanner:
    """`first_turn` is what all the searches share, and `version` holds the objective."""

    def __init__(
        self, version: Version, first_turn: records.SolveTask, request_id: str, workers: int
    ) -> None:
        self.version = version
        self._request_id = request_id
        self._first_turn = first_turn
        runs = first_turn.options.runs
        first_turn.searches = max(1, min(workers, batch_count(runs)) if runs else workers)
        self.total = PROGRESS_STEPS * first_turn.searches
        variables = math.prod(first_turn.form.shape)
        if first_turn.plain:
            # A number list takes at least a byte for each variable.
            limits.KEPT_BYTES.check(first_turn.options.keep * variables)
        self.turn_bytes = 4 * variables + first_turn.options.keep * (row_bytes([variables]) + 8)

    def first_turns(self) -> Iterator[records.SolveTask]:
        for number in range(self._first_turn.searches):
            turn = records.SolveTask(batch=number)
            turn.MergeFrom(self._first_turn)
            yield turn

    def task(self, turn: records.SolveTask) -> bytes:
        return records.Task(
            version=self.version.raw, request_id=self._request_id, solve=turn
        ).SerializeToString()


def solution_of(searches: Sequence[records.SolveTask]) -> pb.Solution:
    """From the latest turn of each search."""
    solution = merged_solution(searches)
    if searches[0].plain:
        states = solution.states
        rows = unpack(states.packed, states.shape, states.spelling, np.dtype(np.int8))
        states.CopyFrom(
            pb.States(shape=states.shape, rows=[pb.Row(values=row.ravel().tolist()) for row in rows])
        )
    return solution
