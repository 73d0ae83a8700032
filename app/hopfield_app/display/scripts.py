"""JSON for scripts, under the client's field names."""

import json
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np


def _plain(value: Any) -> Any:
    """What is not an array is one of the client's dataclasses."""
    return value.tolist() if isinstance(value, np.ndarray) else vars(value)


_encode = json.JSONEncoder(default=_plain, separators=(",", ":")).encode


def print_json(value: object) -> None:
    print(_encode(value))


def print_json_list(values: Iterable[object]) -> None:
    """One array with an item a line, so that a long one is never whole in memory."""
    sys.stdout.write("[")
    for index, value in enumerate(values):
        sys.stdout.write(f"{',' if index else ''}\n{_encode(value)}")
    sys.stdout.write("\n]\n")
