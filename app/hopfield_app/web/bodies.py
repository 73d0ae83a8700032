"""Reads a request's body, counting its bytes as they arrive."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any, TypeVar

import pydantic_core
from fastapi import Request
from pydantic import ValidationError
from starlette.types import Message

from hopfield import InvalidArgument
from hopfield.wire.errors import quoted
from hopfield.wire.limits import Limit
from hopfield_app.web import limits
from hopfield_app.web.errors import invalid
from hopfield_app.web.forms import Form
from hopfield_app.web.schemas import Body

AnyBody = TypeVar("AnyBody", bound=Body)
AnyForm = TypeVar("AnyForm", bound=Form)


def is_upload(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


async def json_body(request: Request, model: type[AnyBody]) -> AnyBody:
    """Any body that is no upload is JSON, whatever its Content-Type, so that a plain `curl -d` works."""
    body = await _limited(request, limits.JSON_BYTES).body() or b"{}"
    # When pydantic checks JSON text, each complaint copies all that it is about, which can fill the memory.
    try:
        parsed = pydantic_core.from_json(body)
    except ValueError as error:
        raise invalid([{"loc": (), "type": "json_invalid", "msg": f"Invalid JSON: {error}"}]) from None
    try:
        return model.model_validate(parsed)
    except ValidationError as error:
        raise invalid(error.errors(include_input=False, include_url=False)) from None


@contextlib.asynccontextmanager
async def form_body(request: Request, model: type[AnyForm]) -> AsyncIterator[AnyForm]:
    """The form's files lie on disk until the block ends."""
    async with _limited(request, limits.UPLOAD_BYTES).form(max_files=limits.UPLOAD_FILES) as form:
        fields: dict[str, Any] = {"files": []}
        for name, value in form.multi_items():
            if (name == "files") == isinstance(value, str):
                raise InvalidArgument(f"{quoted(name)}: send each file as `files`, and each option as text")
            if name == "files":
                fields[name].append(value)
            else:
                fields[name] = value
        if not fields["files"]:
            raise InvalidArgument("there are no files: send multipart/form-data, as with curl -F files=@FILE")
        try:
            checked = model.model_validate(fields)
        except ValidationError as error:
            raise invalid(error.errors(include_input=False, include_url=False)) from None
        yield checked


def _limited(request: Request, limit: Limit) -> Request:
    limit.check(int(request.headers.get("content-length", 0)))
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        limit.check(received)
        return message

    return Request(request.scope, receive)
