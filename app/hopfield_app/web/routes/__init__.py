"""The API's routes. Each reads a body, makes one call of the client, and answers with what that returns."""

from typing import Annotated
from urllib.parse import unquote

from fastapi import Path
from pydantic import AfterValidator

# Browsers and curl resolve the segments "." and "..", even when they are encoded.
DOT_NAMES = {"=.": ".", "=..": ".."}


def _decoded(segment: str) -> str:
    return DOT_NAMES.get(segment) or unquote(segment, errors="strict")


NameInPath = Annotated[
    str,
    Path(description="Percent-encoded. The names . and .. are written =. and =..", examples=["bars"]),
    AfterValidator(_decoded),
]
