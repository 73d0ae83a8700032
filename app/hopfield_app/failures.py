"""The ways in which a command fails, and the exit code of each."""

from hopfield import (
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


class UsageError(HopfieldError):
    """The command line itself is wrong."""


FAILED = 1
EXIT_CODES: dict[type[HopfieldError], int] = {
    UsageError: 2,
    InvalidArgument: 3,
    NotFound: 4,
    Conflict: 5,
    LimitExceeded: 6,
    Unauthenticated: 7,
    ReadOnlyToken: 7,
    Unavailable: 8,
    DeadlineExceeded: 9,
}
# These are the codes that a shell reports for a program ended by SIGINT or SIGPIPE.
INTERRUPTED = 130
PIPE_CLOSED = 141
