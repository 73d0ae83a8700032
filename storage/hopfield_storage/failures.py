"""Turns the core's errors into the client's, and carries a worker's errors through Redis."""

from hopfield.wire import HopfieldError, InvalidArgument, LimitExceeded
from hopfield.wire.errors import ERRORS
from hopfield_core import Refused, TooLarge
from hopfield_storage.v1 import records_pb2 as records

_BY_NUMBER = {code.value[0]: kind for code, kind in ERRORS.items()}


def for_callers(error: Exception) -> HopfieldError | None:
    """The error as a caller should see it, or None if it is a fault of ours."""
    match error:
        case HopfieldError():
            return error
        case Refused():
            return InvalidArgument(str(error))
        case TooLarge():
            return LimitExceeded(str(error))
        case MemoryError():
            return LimitExceeded("the service ran out of memory: ask for less, or give it more")
    return None


def to_failure(error: HopfieldError) -> records.Failure:
    return records.Failure(code=error.code.value[0], message=str(error))


def from_failure(failure: records.Failure) -> HopfieldError:
    return _BY_NUMBER.get(failure.code, HopfieldError)(failure.message)
