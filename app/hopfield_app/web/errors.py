"""Failures as HTTP answers. Each keeps its message, and gets the status that fits it."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

import hopfield
from hopfield_app.web.answers import JsonAnswer
from hopfield_app.wording import shortened

STATUSES: dict[type[hopfield.HopfieldError], int] = {
    hopfield.InvalidArgument: 400,
    hopfield.Unauthenticated: 401,
    hopfield.ReadOnlyToken: 403,
    hopfield.NotFound: 404,
    hopfield.Conflict: 409,
    hopfield.LimitExceeded: 413,
    hopfield.HopfieldError: 502,
    hopfield.Unavailable: 503,
    hopfield.DeadlineExceeded: 504,
}
LONGEST_PLACE = 80


@dataclass(frozen=True)
class Failure:
    """The body of every answer that is not a success."""

    error: str
    """Its kind, such as `not_found` or `invalid_argument`."""
    message: str
    """The cause, and how to mend it."""


def failure(status: int, kind: str, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return JsonAnswer(Failure(kind, message), status, headers)


def invalid(problems: Sequence[Mapping[str, Any]]) -> hopfield.InvalidArgument:
    """Words the deepest of pydantic's complaints. Where several types are allowed, it has one for each."""

    def indices(problem: Mapping[str, Any]) -> list[int]:
        return [part for part in problem["loc"] if isinstance(part, int)]

    problem = max(problems, key=lambda each: (len(indices(each)), each["type"] == "float_type"))
    names = [part for part in problem["loc"] if part not in ("query", "path")]
    place = f"{names[0]}{''.join(f'[{index}]' for index in indices(problem))}" if names else "the body"
    if problem["type"] in ("missing", "extra_forbidden"):
        place = str(names[-1])
    return hopfield.InvalidArgument(
        f"{shortened(place, LONGEST_PLACE)}: {shortened(problem['msg'], 200)} (see /openapi.json)"
    )


def _service_failure(error: hopfield.HopfieldError) -> Response:
    # The client has finer kinds of error than the API names.
    kind = next(each for each in type(error).__mro__ if each in STATUSES)
    status, headers = STATUSES[kind], {}
    if status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    if error.retry_after is not None:
        headers["Retry-After"] = str(math.ceil(error.retry_after))
        if isinstance(error, hopfield.LimitExceeded):
            status = HTTPStatus.TOO_MANY_REQUESTS
    return failure(status, re.sub("(?<=.)([A-Z])", r"_\1", kind.__name__).lower(), str(error), headers)


async def _answer(_: Request, error: Exception) -> Response:
    match error:
        case hopfield.HopfieldError():
            return _service_failure(error)
        case RequestValidationError():
            return _service_failure(invalid(error.errors()))
        case HTTPException(status_code=status):
            message = f"{error.detail.rstrip('.')} (see /openapi.json)"
            return failure(status, HTTPStatus(status).name.lower(), message, error.headers)
        case ClientDisconnect():
            return Response(status_code=HTTPStatus.BAD_REQUEST)
    return failure(500, "internal", "this is a fault in `hopfield web`: its log has the details")


def handle_errors(app: FastAPI) -> None:
    for kind in (hopfield.HopfieldError, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _answer)
