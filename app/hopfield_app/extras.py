"""Says which extra to install when an optional dependency is missing."""

import contextlib
from collections.abc import Iterator

from hopfield import HopfieldError


@contextlib.contextmanager
def needs(extra: str) -> Iterator[None]:
    """Wraps the imports that only `extra` provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise HopfieldError(
            f'this needs {error.name}, from the {extra} extra: pip install "hopfield-service[{extra}]"'
        ) from None
