"""The ways in which a command fails, and the exit code of each."""

from hopfield import (
    Conflict,
    DeadlineExceeded,
    HopfieldError,
    InvalidArgument,
    LimitExceeded,
    NotFound,
    Unauthenticated,
    Unavailable,
)


class Misuse(HopfieldError):
    """The command line itself is wrong."""


FAILED = 1
EXIT_CODES: dict[type[HopfieldError], int] = {
    Misuse: 2,
    InvalidArgument: 3,
    NotFound: 4,
    Conflict: 5,
    LimitExceeded: 6,
    Unauthenticated: 7,
    Unavailable: 8,
    DeadlineExceeded: 9,
}
# As shells report a program that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
PIPE_CLOSED = 141
