"""What a client method comes down to: the messages to send, and how to read the answer."""

import uuid
from collections.abc import Callable, Iterator
from itertools import starmap
from typing import Any, Generic, NamedTuple, TypeVar

from google.protobuf.message import Message

T = TypeVar("T")

SHORT_TIMEOUT = 30.0
LONG_TIMEOUT = 600.0


class Call(NamedTuple, Generic[T]):
    method: str
    request: Message | Callable[[], Iterator[Message]]
    """The only message, or what makes several afresh for each attempt."""
    read: Callable[[list[Any]], T]
    timeout: float = SHORT_TIMEOUT
    not_bits: str = ""
    """As in `Packed`."""


def upload(
    method: str,
    part: Callable[[int, int], Message],
    cuts: list[tuple[int, int]],
    read: Callable[[list[Any]], T],
    not_bits: str = "",
) -> Call[T]:
    """A call with a message for each span of rows."""
    request = part(*cuts[0]) if len(cuts) == 1 else lambda: starmap(part, cuts)
    return Call(method, request, read, LONG_TIMEOUT, not_bits)


def new_request_id() -> str:
    return uuid.uuid4().hex
