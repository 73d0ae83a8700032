"""One module for each kind of task. Each has `run`, which gives the response, and `size`, for progress.

The server has a module of the same name, which makes such tasks.
"""

from collections import Counter
from typing import Any, Protocol

from google.protobuf.message import Message

from hopfield.wire.unknown import refuse_unknown_fields
from hopfield_core import Stop
from hopfield_storage.v1 import records_pb2 as records
from hopfield_worker.tasks import energy, evaluate, recall, solve


class TaskKind(Protocol):
    def run(self, loaded: Any, /, task: records.Task, stop: Stop, counts: Counter[str]) -> Message:
        """`loaded` is the task's version: a LoadedNetwork or, for a solve, an Annealer.

        Adds to `counts` whatever the metrics should show.
        """

    def size(self, task: records.Task) -> int:
        """How many of its call's units of work, such as probes, the task holds."""


KINDS: dict[str | None, TaskKind] = {"recall": recall, "energy": energy, "evaluate": evaluate, "solve": solve}
"""By the task's field that is set."""


def kind_of(task: records.Task) -> TaskKind:
    """Refuses a task from a newer server, if it is of a new kind or has a new option."""
    refuse_unknown_fields(task, "worker")
    return KINDS[task.WhichOneof("work")]
