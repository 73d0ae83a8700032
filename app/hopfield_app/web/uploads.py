"""Hands uploaded files to the commands' readers."""

import asyncio
import contextlib
import dataclasses
import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar

import typer
from starlette.datastructures import UploadFile

from hopfield import AsyncClient, HopfieldError, InvalidArgument, Network
from hopfield.wire.errors import quoted
from hopfield_app.commands.file_options import FileOptions
from hopfield_app.commands.input_format import InputFormat, sample_size
from hopfield_app.files.patterns import Patterns
from hopfield_app.web.forms import Form, PatternForm

T = TypeVar("T")

FILE_OPTIONS = tuple(field.name for field in dataclasses.fields(FileOptions))

_notes: ContextVar[list[str]] = ContextVar("notes")


class NoteCollector(logging.Filter):
    """The readers log their remarks on a file. These belong in its upload's answer, and not in the log."""

    def filter(self, record: logging.LogRecord) -> bool:
        notes = _notes.get(None)
        if notes is not None:
            notes.append(record.getMessage())
        return notes is None


logging.getLogger("hopfield_app").addFilter(NoteCollector())


async def expected_format(client: AsyncClient, network: Network, *, reverse: bool = False) -> InputFormat:
    first = await client.patterns(network.name, count=sample_size(network))
    return InputFormat.of(network, first.names, first if len(first) else None, reverse=reverse)


async def read_patterns(form: PatternForm, expected: InputFormat, **more: Any) -> tuple[Patterns, list[str]]:
    """`more` holds the other keywords of `FileOptions.read`."""
    options = FileOptions(**{name: getattr(form, name) for name in FILE_OPTIONS})
    return await read_files(form, lambda paths: options.read(paths, expected, quietly=True, **more))


async def read_files(form: Form, read: Callable[[list[Path]], T]) -> tuple[T, list[str]]:
    """What `read` makes of the files, and its notes on them."""
    return await asyncio.to_thread(_read, form.files, read)


def _read(files: list[UploadFile], read: Callable[[list[Path]], T]) -> tuple[T, list[str]]:
    notes: list[str] = []
    _notes.set(notes)
    with contextlib.ExitStack() as folders:
        # Each file has a folder of its own, since two may have one name.
        paths = [_save(file, Path(folders.enter_context(tempfile.TemporaryDirectory()))) for file in files]

        def without_folders(message: str) -> str:
            for path in paths:
                message = message.replace(f"{path.parent}{os.sep}", "")
            return message

        try:
            return read(paths), list(map(without_folders, notes))
        except typer.BadParameter as error:
            raise InvalidArgument(error.format_message()) from None
        except HopfieldError as error:
            raise type(error)(without_folders(str(error))) from None


def _save(file: UploadFile, folder: Path) -> Path:
    """The name gives the file's format and its label. Any folders in it, with either slash, are dropped."""
    path = folder / PureWindowsPath(f"/folder/{file.filename}").name
    try:
        saved = path.open("xb")
    except (OSError, ValueError):
        raise InvalidArgument(f"no file can be called {quoted(file.filename)}: rename it") from None
    with saved:
        shutil.copyfileobj(file.file, saved)
    return path
