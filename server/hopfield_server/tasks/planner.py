"""What every kind of task provides, so that calls, streams and jobs need not know which kind they carry."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from hopfield.v1 import hopfield_pb2 as pb
from hopfield_storage.networks.versions import Version
from hopfield_storage.redis.keys import Lane
from hopfield_storage.v1 import records_pb2 as records

Request = TypeVar("Request")


@dataclass(slots=True)
class CallContext:
    """What a planner knows of a call, besides its messages."""

    version: Version
    request_id: str
    announced_total: int
    """How many states a stream says that it has, or 0."""
    names: pb.Names
    """The network's, if `Planner.needs_names` asked for them, and otherwise empty."""


class Planner(ABC, Generic[Request]):
    """Plans one call. Making a planner checks the call's first message."""

    lane = Lane.BULK
    total = 0
    """How many units of work there are, such as probes. A job reports its progress in them."""
    least_result_bytes = 0
    """The size that all the results will have. A call that is sure to pass a limit is refused by it."""
    most_result_bytes = 0
    """The size that they can have at worst."""

    def __init__(self, context: CallContext, first: Request) -> None:
        self.version = context.version
        self._request_id = context.request_id

    @staticmethod
    def needs_names(first: Request) -> bool:
        """Whether to read the names of the network's neurons before planning."""
        return False

    @abstractmethod
    def tasks(self, request: Request, workers: int, most_tasks: int | None = None) -> Iterator[bytes]:
        """Checks one message, the first included, and cuts it into serialised tasks.

        Tasks may grow past their usual length to keep the whole call within `most_tasks`.
        """

    def check_complete(self) -> None:
        """Called after the last message, to refuse a stream that was cut short."""

    def merge(self, responses: Sequence[bytes]) -> bytes:
        """One response from those to all the tasks.

        Joining serialised messages appends their repeated fields, which is all that most kinds need.
        """
        return b"".join(responses)

    def _new_task(self) -> records.Task:
        return records.Task(version=self.version.raw, request_id=self._request_id)
