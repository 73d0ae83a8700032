"""Writes files whole or not at all, and never over an input."""

import contextlib
import itertools
import math
import os
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from hopfield import Conflict, InvalidArgument
from hopfield.wire.packing import Array
from hopfield_app.extras import needs
from hopfield_app.files.categories import columns_in
from hopfield_app.files.formats import DELIMITED, NUMPY, PICTURES, suffix
from hopfield_app.files.formats.delimited import write_rows, write_table
from hopfield_app.files.levels import Levels, is_picture
from hopfield_app.files.metadata import metadata_columns
from hopfield_app.files.numerals import shortest_texts
from hopfield_app.files.patterns import Patterns, Shape
from hopfield_app.wording import counted, size_of

STEM_BYTES = 200
# Real values are turned into text this many at a time, since text takes far more memory.
BLOCK_VALUES = 2**18
WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def check_target(path: Path, suffixes: Collection[str] = (), inputs: Iterable[Path] = ()) -> None:
    """Refuses, before any work is done, a file that cannot or must not be written."""
    if suffixes and suffix(path) not in suffixes:
        raise InvalidArgument(f"cannot write {path}: end its name in {', '.join(suffixes)}")
    with _writing(path):
        if path.exists():
            if not (path.is_file() and os.access(path, os.W_OK)):
                raise InvalidArgument(
                    f"cannot write {path}: it is read-only, or no file. Choose another name"
                )
            if any(map(path.samefile, inputs)):
                raise Conflict(f"{path} is an input, and would be overwritten: choose another name")
        with _scratch(path.resolve().parent):
            pass


def check_out(
    path: Path, count: int, shape: Shape, inputs: Iterable[Path] = (), *, real: bool = False
) -> None:
    """As `check_target`, for `write_patterns` of so many patterns."""
    folder = _is_folder(path)
    if (folder or suffix(path) in PICTURES) and not (is_picture(shape) if real else len(shape) == 2):
        raise InvalidArgument(
            f"patterns of {size_of(shape)} are not pictures: end {path} in {', '.join(DELIMITED + NUMPY)}"
        )
    if folder:
        with _writing(path), _scratch(path if path.exists() else path.resolve().parent):
            return
    if suffix(path) in PICTURES and count != 1:
        raise InvalidArgument(f"{path} cannot hold {counted(count, 'picture')}: name a folder, or a table")
    check_target(path, DELIMITED + NUMPY + PICTURES, inputs)


@contextlib.contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is complete."""
    with _writing(path), _scratch(path.resolve().parent) as scratch:
        with (scratch / "file").open("wb") as file:
            yield file
        if path.exists():
            shutil.copymode(path, scratch / "file")
        (scratch / "file").replace(path.resolve())


def write_patterns(
    path: Path,
    patterns: Patterns,
    leading_titles: Sequence[str] = ("label",),
    leading_cells: Iterable[Sequence[object]] | None = None,
    *,
    levels: Levels | None = None,
) -> None:
    """Writes in the format that the name asks for.

    Rows start with `leading_cells`, or else the labels, and then the metadata. Pictures of real values
    are drawn between `levels`, or else on the scale that they lie on.
    """
    levels = (levels or Levels.of(patterns.states)) if patterns.is_real else None
    if _is_folder(path):
        _write_folder(path, patterns, levels)
        return
    labels = patterns.labels or patterns.names
    with whole_file(path) as file:
        if suffix(path) in DELIMITED:
            separator = "," if suffix(path) == ".csv" else "\t"
            _write_table(file, separator, patterns, leading_titles, leading_cells or zip(labels))
        elif suffix(path) == ".npy":
            np.save(file, patterns.states)
        elif suffix(path) == ".npz":
            outputs: dict[str, Any] = {} if patterns.outputs is None else {"outputs": patterns.outputs}
            np.savez(file, patterns=patterns.states, labels=np.array(labels), **outputs)
        else:
            _write_picture(file, patterns.states[0], suffix(path), levels)


def holds_pairs(path: Path) -> bool:
    """Pictures and .npy files have room for one side only."""
    return suffix(path) in (*DELIMITED, ".npz") and not _is_folder(path)


def file_stems(labels: Sequence[str]) -> list[str]:
    """A name for each label that stays inside its folder, and differs from the rest on any file system."""
    stems: dict[str, str] = {}
    numbers: dict[str, Iterator[int]] = {}
    for label in labels:
        safe = re.sub(r"^[.\- ]|[^\w.+\- ]|[. ]$", "_", unicodedata.normalize("NFC", label))
        safe = safe.encode()[:STEM_BYTES].decode(errors="ignore")
        stem = base = f"_{safe}" if not safe or WINDOWS_DEVICES.match(safe) else safe
        while stem.casefold() in stems:
            stem = f"{base}-{next(numbers.setdefault(base.casefold(), itertools.count(2)))}"
        stems[stem.casefold()] = stem
    return list(stems.values())


def _is_folder(path: Path) -> bool:
    with _writing(path):
        return path.is_dir() or not path.suffix


def _write_table(
    file: IO[bytes],
    separator: str,
    patterns: Patterns,
    titles: Sequence[str],
    leading: Iterable[Sequence[object]],
) -> None:
    if patterns.metadata:
        keys, cells = metadata_columns(patterns.metadata)
        titles, leading = (
            [*titles, *keys],
            ([*first, *rest] for first, rest in zip(leading, cells, strict=True)),
        )
    names, states = _titles_and_cells(patterns)
    if not patterns.is_real:
        write_table(file, separator, [*titles, *names], leading, states)
        return
    columns = columns_in(names, states)
    has_categories = any(column.categories for column in columns)

    def values() -> Iterator[Sequence[str]]:
        if not has_categories:
            yield from map(shortest_texts, states)
            return
        step = max(1, BLOCK_VALUES // len(names))
        for start in range(0, len(states), step):
            yield from zip(*(column.cells(states[start : start + step]) for column in columns), strict=True)

    write_rows(file, separator, [[*titles, *(column.title for column in columns)]])
    write_rows(file, separator, ([*first, *rest] for first, rest in zip(leading, values(), strict=True)))


def _titles_and_cells(patterns: Patterns) -> tuple[list[str], Array]:
    states = patterns.states.reshape(len(patterns), math.prod(patterns.states.shape[1:]))
    names = patterns.columns or [f"n{neuron}" for neuron in range(1, states.shape[1] + 1)]
    if patterns.outputs is None:
        return names, states
    outputs = patterns.outputs.reshape(len(patterns), math.prod(patterns.outputs.shape[1:]))
    titles = patterns.output_columns or [f"out{neuron}" for neuron in range(1, outputs.shape[1] + 1)]
    return names + titles, np.hstack([states, outputs])


def _write_folder(folder: Path, patterns: Patterns, levels: Levels | None) -> None:
    """The user did not choose the names of these files, so none that is there already is replaced."""
    names = [f"{stem}.png" for stem in file_stems(patterns.names)]
    with _writing(folder):
        there = {each.name.casefold() for each in folder.iterdir()} if folder.exists() else set()
        if clash := next((name for name in names if name.casefold() in there), None):
            raise Conflict(f"{folder} already holds {clash}: choose another folder")
        with _scratch(folder if folder.exists() else folder.resolve().parent) as scratch:
            for name, state in zip(names, patterns.states, strict=True):
                with (scratch / name).open("wb") as file:
                    _write_picture(file, state, ".png", levels)
            folder.mkdir(exist_ok=True)
            for name in names:
                (scratch / name).replace(folder / name)


def _write_picture(file: IO[bytes], state: Array, kind: str, levels: Levels | None) -> None:
    with needs("cli"):
        from hopfield_app.files.formats.picture import write_picture
        from hopfield_app.files.formats.real_picture import write_real_picture
    if levels:
        write_real_picture(file, levels.shades(state), kind)
    else:
        write_picture(file, state, kind)


@contextlib.contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """A folder on the target's file system, from which a rename is atomic."""
    with tempfile.TemporaryDirectory(prefix=".hopfield-", dir=parent) as name:
        yield Path(name)


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidArgument(f"cannot write {path}: {error.strerror or error}") from None
