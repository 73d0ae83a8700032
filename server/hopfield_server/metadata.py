"""The check that each pattern's metadata is a JSON object which every caller can read back."""

import json
import math
from collections.abc import Sequence
from typing import Any

from hopfield.wire import InvalidArgument, limits
from hopfield.wire.errors import quoted


def check_metadata(texts: Sequence[bytes]) -> None:
    """An empty text stands for no metadata."""
    for index, text in enumerate(texts):
        try:
            value = _DECODER.decode(text.decode() or "{}")
            if b"\\u" in text:
                # An escape can spell half of a surrogate pair, which no reader could write as UTF-8.
                json.dumps(value, ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            raise InvalidArgument(f"metadata[{index}] is not JSON ({error}): give an object's text") from None
        if not isinstance(value, dict):
            raise InvalidArgument(f"metadata[{index}] is {quoted(value)}: give a JSON object")
        if text.count(b"{") + text.count(b"[") > limits.METADATA_DEPTH.most:
            limits.METADATA_DEPTH.check(_depth(value))


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [item for each in level for item in (each.values() if isinstance(each, dict) else each)]
    return depth


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{quoted(text)} is not a finite number")
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)
