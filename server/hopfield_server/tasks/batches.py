"""What recall and energy have in common: a batch of states, which is cut into runs of rows."""

import math

import numpy as np

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.packing import Array, reordered, row_bytes
from hopfield_server import checks
from hopfield_server.tasks.planner import CallContext, Planner, Request
from hopfield_storage.redis.keys import Lane

# A call takes the quick lane if it would be this short even with every run reaching its cap.
QUICK_BATCH_SECONDS = 0.1
QUICK_FEW_SECONDS = 0.5
# Long enough to hide a task's round trip, and short enough to keep the workers evenly loaded.
TASK_SECONDS = 0.05
# Sharing less work than this among the workers would take longer than leaving it to one.
SHORTEST_TASK_SECONDS = 0.002
# The patterns are read from memory once for all the states of a task, so tasks should not be tiny.
FEWEST_ROWS = 128


class BatchPlanner(Planner[Request]):
    def __init__(self, context: CallContext, first: Request, first_states: pb.States) -> None:
        super().__init__(context, first)
        self.total = context.announced_total or checks.count(first_states)
        self._counter = checks.StreamCounter(self.total, "states")
        self._usual_seconds = 0.0
        self._most_rows = 1

    def _set_costs(self, usual_seconds: float, worst_seconds: float, most_rows: int) -> None:
        """The seconds are for one state. `most_rows` states have results that fit in one message."""
        allowed = QUICK_FEW_SECONDS if self.total <= limits.FEW_PROBES else QUICK_BATCH_SECONDS
        self.lane = Lane.QUICK if self.total * worst_seconds <= allowed else Lane.BULK
        self._usual_seconds = usual_seconds
        self._most_rows = max(1, most_rows)

    def check_complete(self) -> None:
        self._counter.check_complete()

    def _spans(self, count: int, workers: int, most_tasks: int | None) -> list[tuple[int, int]]:
        """Cuts a message's rows evenly. An empty call still gets a task, whose answer gives the shapes."""
        self._counter.add(count)
        rows = self._most_rows
        if self.lane != Lane.QUICK:
            by_time = max(FEWEST_ROWS, int(TASK_SECONDS / self._usual_seconds))
            by_number = self.total // most_tasks if most_tasks else 0
            two_for_each_worker = math.ceil(self.total / max(1, 2 * workers))
            shared = max(two_for_each_worker, int(SHORTEST_TASK_SECONDS / self._usual_seconds))
            rows = min(rows, max(by_time, by_number), shared)
        tasks = math.ceil(count / rows) if self.total else 1
        return [(count * task // tasks, count * (task + 1) // tasks) for task in range(tasks)]


class RowCutter:
    """Copies runs of rows from a message into tasks, with the neurons in the network's order."""

    def __init__(self, states: pb.States, order: list[int] | None, packed: bytes | None = None) -> None:
        """`packed` is the message's data, if the caller has read it already. Each reading copies it."""
        self._packed = states.packed if packed is None else packed
        self._real = states.spelling == pb.SPELLING_REAL
        self._row_size = row_bytes(states.shape, self._real)
        self._order: Array | None = np.array(order) if order else None

    def copy(self, into: pb.States, start: int, stop: int) -> None:
        packed = self._packed[start * self._row_size : stop * self._row_size]
        into.count = stop - start
        into.packed = packed if self._order is None else reordered(packed, self._order, self._real)
