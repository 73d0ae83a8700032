"""The one error tree, and its mapping to gRPC status codes."""

from typing import ClassVar

from grpc import StatusCode

# gRPC's own trailer for "try again in so many milliseconds".
RETRY_AFTER_TRAILER = "grpc-retry-pushback-ms"


class HopfieldError(Exception):
    """The root of every error that the service or a client raises."""

    code: ClassVar[StatusCode] = StatusCode.INTERNAL

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """Seconds after which the same call may succeed, where the server knows."""


class InvalidArgument(HopfieldError, ValueError):
    """The request is malformed, or does not fit the network."""

    code = StatusCode.INVALID_ARGUMENT


class NotFound(HopfieldError):
    """There is no such network, label or job."""

    code = StatusCode.NOT_FOUND


class Conflict(HopfieldError):
    """The request clashes with what is stored."""

    code = StatusCode.FAILED_PRECONDITION


class LimitExceeded(HopfieldError):
    """The request is past a stated limit, or the queue or Redis is full."""

    code = StatusCode.RESOURCE_EXHAUSTED


class Unauthenticated(HopfieldError):
    """The token is missing or wrong, or does not allow this call."""

    code = StatusCode.UNAUTHENTICATED


class ReadOnlyToken(Unauthenticated):
    """The token may read, and this call would change something."""

    code = StatusCode.PERMISSION_DENIED


class Unavailable(HopfieldError):
    """The server, its Redis or its workers cannot be reached."""

    code = StatusCode.UNAVAILABLE


class DeadlineExceeded(HopfieldError):
    """The call's timeout ran out."""

    code = StatusCode.DEADLINE_EXCEEDED


ERRORS: dict[StatusCode, type[HopfieldError]] = {
    **{kind.code: kind for kind in HopfieldError.__subclasses__()},
    StatusCode.PERMISSION_DENIED: ReadOnlyToken,
    # A client never sees its own cancellation as a status: this is a server that is stopping.
    StatusCode.CANCELLED: Unavailable,
}


def quoted(value: object) -> str:
    """A user's value as it should appear in a message: escaped, and cut if it is long."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def one_each(count: int, what: str, wanted: int, of: str) -> None:
    if count != wanted:
        raise InvalidArgument(f"there are {count:,} {what} for {wanted:,} {of}: give one for each")
