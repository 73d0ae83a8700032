"""What the core raises. Messages are written for the service's users."""


class Refused(ValueError):
    """The rule cannot learn these patterns."""


class TooLarge(ValueError):
    """The weights, or the matrices needed to learn them, would pass the limit."""


class Stopped(Exception):
    """The work was abandoned because its `Stop` was set."""


class NotCompiled(Stopped):
    """The work needs a kernel that is not ready, on a thread that must not wait for one."""


def require_room(floats: int, max_bytes: int, what: str, mend: str) -> None:
    """Raise `TooLarge` unless that many float64 numbers fit into `max_bytes`."""
    if 8 * floats > max_bytes:
        raise TooLarge(f"{what} would take {8 * floats:,} bytes, and the limit is {max_bytes:,}; {mend}")
