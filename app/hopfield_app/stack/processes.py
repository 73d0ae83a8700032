"""Child processes that cannot outlive their parent."""

import contextlib
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

STOP_SECONDS = 15
LAST_LINES = 3
# This script waits for its input to close, and then removes the folder and kills the group.
# The input is a pipe from the parent, so it closes even if the parent is killed outright.
GUARD = 'read _; rm -rf "$0"; kill -s KILL 0'


class Child:
    """A command that can be started, stopped and started again."""

    def __init__(
        self,
        command: Sequence[str],
        group: int,
        env: Mapping[str, str] | None,
        log: Path | None,
        keep: Sequence[int],
    ) -> None:
        self._command = command
        self._group = group
        self._env = env
        self._keep = keep
        self.log = log
        self.start()

    def start(self) -> None:
        self.started_at = time.monotonic()
        with self.log.open("ab") if self.log else contextlib.nullcontext() as output:
            self.process = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=self._env,
                pass_fds=self._keep,
                process_group=self._group,
            )

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def last_words(self) -> str:
        """The end of its output. Redis gives the cause of its death a line or two before the last."""
        lines = self.log.read_text(errors="replace").splitlines() if self.log else []
        return "\n".join(lines[-LAST_LINES:]) if lines else "its own message is above"


def stop(children: Sequence[Child]) -> None:
    """Asks the children to drain, and kills any that do not."""
    for child in children:
        child.process.terminate()
    for child in children:
        try:
            child.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            child.process.kill()
            child.process.wait()


class ProcessGroup:
    """A process group with a private folder. Both go when the group is closed or its parent dies.

    The group is not the terminal's, so Ctrl-C reaches the parent alone, which stops the rest in order.
    """

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="hopfield-"))
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", GUARD, self.folder], stdin=subprocess.PIPE, process_group=0
        )
        self._children: list[Child] = []

    def spawn(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        capture: bool = True,
        keep: Sequence[int] = (),
    ) -> Child:
        """Starts a child that inherits the descriptors in `keep`. `capture` sends its output to a file."""
        log = self.folder / f"{len(self._children)}.log" if capture else None
        self._children.append(Child(command, self._guard.pid, env, log, keep))
        return self._children[-1]

    def close(self) -> None:
        for child in self._children:
            child.process.kill()
            child.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
        self._guard.kill()
        self._guard.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def listener(host: str, port: int) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def free_port(host: str = "127.0.0.1", port: int = 0) -> int:
    """`port`, or any free one for 0. Raises OSError if it is taken."""
    with listener(host, port) as listening:
        return int(listening.getsockname()[1])


def accepts(address: Path | tuple[str, int]) -> bool:
    """Whether something listens on a Unix socket or a TCP port."""
    try:
        if isinstance(address, Path):
            with socket.socket(socket.AF_UNIX) as connection:
                connection.connect(str(address))
        else:
            socket.create_connection(address, timeout=1).close()
    except OSError:
        return False
    return True
