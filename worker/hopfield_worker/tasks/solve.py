"""One turn of one search of a solve."""

from collections import Counter

from hopfield_core import Stop
from hopfield_core.annealing import Annealer, advance
from hopfield_storage.solves import PROGRESS_STEPS, read_plan, read_search, write_search
from hopfield_storage.v1 import records_pb2 as records

TURN_SECONDS = 0.05
# A search with large states takes longer turns, so that passing them on stays a small part of its time.
SECONDS_PER_BYTE = 5e-8


def run(annealer: Annealer, task: records.Task, stop: Stop, counts: Counter[str]) -> records.SolveTask:
    """Moves the task's own search on, and so makes the task that of the next turn."""
    turn = task.solve
    if not turn.options.temperatures:
        turn.options.temperatures.extend(annealer.temperatures)
    search = read_search(turn)
    carried_bytes = 4 * annealer.objective.size + len(turn.findings.states.packed)
    advance(annealer, read_plan(turn), search, TURN_SECONDS + SECONDS_PER_BYTE * carried_bytes, stop)
    write_search(turn, search)
    return turn


def size(task: records.Task) -> int:
    return PROGRESS_STEPS
