"""JSON for scripts, under the client's field names."""

import json
import sys
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import numpy as np


def _for_json(value: Any) -> Any:
    """Converts what JSON has no type for: an array, a time, or one of the client's dataclasses."""
    if isinstance(value, datetime):
        return value.isoformat()
    return value.tolist() if isinstance(value, np.ndarray) else vars(value)


_encode = json.JSONEncoder(default=_for_json, separators=(",", ":")).encode


def print_json(value: object) -> None:
    print(_encode(value))


def print_json_list(values: Iterable[object]) -> None:
    """One array with an item a line, so that a long one is never whole in memory."""
    sys.stdout.write("[")
    for index, value in enumerate(values):
        sys.stdout.write(f"{',' if index else ''}\n{_encode(value)}")
    sys.stdout.write("\n]\n")
