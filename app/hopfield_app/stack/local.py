"""The whole service inside a `with` block, for scripts, notebooks and tests."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from hopfield import Client, InvalidArgument
from hopfield_app.extras import needs


class LocalClient(Client):
    """A client of a local stack. Other clients reach the stack at `target`."""

    def __init__(self, target: str) -> None:
        super().__init__(target)
        self.target = target


@contextlib.contextmanager
def local(
    *, port: int = 0, data_dir: str | os.PathLike[str] | None = None, workers: int = 1
) -> Iterator[LocalClient]:
    """Starts a real Redis, a server on loopback and `workers` workers, and yields a client of them.

    Port 0 is any free one. Networks are kept in `data_dir`, or dropped at the end if there is none.
    """
    with needs("server"):
        from hopfield_app.stack.stack import running

    if workers < 1:
        raise InvalidArgument(f"workers is {workers}: recall needs at least 1")
    with (
        running(
            host="127.0.0.1",
            port=port,
            data_dir=None if data_dir is None else Path(data_dir).expanduser(),
            workers=workers,
            env=plain_environment(),
            capture=True,
        ) as stack,
        LocalClient(f"127.0.0.1:{stack.port}") as client,
    ):
        yield client


def plain_environment() -> dict[str, str]:
    """This process's environment, less the settings that are meant for some other service."""
    return {key: value for key, value in os.environ.items() if not key.startswith("HOPFIELD_")}
