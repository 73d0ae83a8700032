"""Lines, tables and progress on the terminal. Nothing printed here is read as markup."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from hopfield_app.wording import printable

if TYPE_CHECKING:
    from rich.progress import Progress


class Advance(Protocol):
    def __call__(self, done: int, total: int, note: str = "") -> None:
        """Moves a progress bar, and shows the note after it."""


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # Rich would exit by itself, with the code of a failure.
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def safe_text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def say(text: str = "", style: str = "") -> None:
    console().print(safe_text(text, style), soft_wrap=True)


def show(renderable: RenderableType) -> None:
    console().print(renderable)


def show_table(titles: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[str] = ()) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for title in titles:
        table.add_column(title, justify="right" if title in numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(safe_text, row))
    out = console()
    # Output to a pipe or a file is never wrapped.
    out.width = out.width if out.is_terminal else 10_000
    out.print(table)


@contextlib.contextmanager
def working(doing: str, *, quietly: bool = False) -> Iterator[Advance]:
    """A bar on standard error, if that is a terminal. It pulses until it is first advanced."""
    errors = console(stderr=True)
    if quietly or not errors.is_terminal:
        yield lambda done, total, note="": None
        return
    with _progress(errors) as progress:
        task = progress.add_task(doing, total=None, note="")
        yield lambda done, total, note="": progress.update(task, completed=done, total=total, note=note)


def _progress(errors: Console) -> "Progress":
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    return Progress(
        "{task.description}",
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        "{task.fields[note]}",
        console=errors,
        transient=True,
        redirect_stdout=False,
    )
