"""Reads any mix of files and folders into one stack of patterns."""

import math
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hopfield import InvalidArgument, Names
from hopfield.wire.packing import Array, check_shape, fits, numbers
from hopfield_app.extras import needs
from hopfield_app.files import arrays, tables
from hopfield_app.files.formats import ARRAYS, PICTURES, TABLES, reading, suffix
from hopfield_app.files.matching import matched
from hopfield_app.files.patterns import Patterns, Shape, Wanted, as_label, note, signed
from hopfield_app.wording import listed, size_of

StrPath = str | os.PathLike[str]

# What Windows leaves in folders. What other systems leave starts with a dot.
LITTER = ("thumbs.db", "desktop.ini")


def read(
    *paths: StrPath,
    shape: Shape | None = None,
    scale: bool = False,
    gaps: bool = False,
    label: str | None = None,
    columns: Sequence[str] = (),
    outputs: Sequence[str] = (),
    names: Names | None = None,
    track: Callable[[list[Path]], Iterable[Path]] = iter,
) -> Patterns:
    """Reads pictures, folders of pictures, tables, and .npy and .npz files.

    Every pattern must fit `shape`, or else the first one's; with `scale`, pictures are scaled to it.
    `gaps` allows unknown neurons, as probes do. `label`, `columns` and `outputs` name a table's
    columns of labels, neurons and outputs. Tables with a header are put in the order of `names`,
    or else of the first one. `track` wraps the list of files, as a progress bar does.
    """
    if scale:
        if shape is None or len(shape) != 2:
            raise InvalidArgument("scaling needs the shape to scale to: give shape=(rows, columns)")
        check_shape(shape, 1, "pictures")
    wanted = Wanted(shape and tuple(shape), scale, gaps, label, columns, outputs)
    parts: list[tuple[Path, Patterns]] = []
    names, count = names or Names(), 0
    for path in track(files_in(paths)):
        with reading(path):
            part = matched(_read_file(path, wanted), names, wanted)
            if wanted.shape:
                part = _fitted(
                    part, wanted.shape, "the earlier files' are" if shape is None else "they must be"
                )
            count += len(part)
            check_shape(part.states.shape[1:], count, "patterns")
        # Each file sets the shape and names of the next.
        names = Names(names.neurons or part.header.neurons, names.outputs or part.header.outputs)
        wanted = replace(wanted, shape=part.states.shape[1:])
        parts.append((path, part))
    return replace(
        _joined(parts), columns=list(names.neurons) or None, output_columns=list(names.outputs) or None
    )


def read_numbers(path: StrPath) -> Array:
    """Reads weights, thresholds or an external input from a table, an .npy or an .npz file."""
    file = Path(path)
    with reading(file):
        if suffix(file) in TABLES:
            return tables.read_grid(file)
        if suffix(file) in ARRAYS:
            return numbers(arrays.main_array(arrays.load(file), "weights"), "the array")
        raise InvalidArgument(f"numbers are read from {', '.join(TABLES + ARRAYS)} files: save it as one")


def files_in(paths: Iterable[StrPath], *, quietly: bool = False) -> list[Path]:
    """The files, with each folder replaced by its pictures."""
    files: list[Path] = []
    for path in map(Path, paths):
        with reading(path):
            files += _pictures_in(path, quietly) if path.is_dir() else [path]
    if not files:
        raise InvalidArgument("there is nothing to read: give a file or a folder")
    return files


def _pictures_in(folder: Path, quietly: bool) -> list[Path]:
    entries = sorted(folder.iterdir(), key=_natural_order)
    entries = [each for each in entries if not each.name.startswith(".") and each.name.lower() not in LITTER]
    pictures = [each for each in entries if suffix(each) in PICTURES and not each.is_dir()]
    others = sorted(each.name for each in set(entries).difference(pictures))
    if not pictures:
        holds = f", only {listed(others)}" if others else ""
        raise InvalidArgument(f"this folder holds no pictures{holds}: name the files or folders to read")
    if others and not quietly:
        note(f"{str(folder)!r}: left out {listed(others)}, since only a folder's own pictures are read")
    return pictures


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """Puts 2.png before 10.png."""
    pieces = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(piece) if odd % 2 else piece for odd, piece in enumerate(pieces)], path.name


def _read_file(path: Path, wanted: Wanted) -> Patterns:
    path.stat()
    if suffix(path) in TABLES:
        return tables.read_table(path, wanted)
    if wanted.label or wanted.columns or wanted.outputs:
        raise InvalidArgument("only tables have columns: leave out --label, --columns and --outputs")
    if suffix(path) in ARRAYS:
        return arrays.read_arrays(path, wanted)
    if suffix(path) in PICTURES:
        with needs("cli"):
            from hopfield_app.files.pictures import read_picture
        return read_picture(path, wanted)
    raise InvalidArgument(
        f"this kind of file is not read: save it as {', '.join(TABLES + ARRAYS + PICTURES)}"
    )


def _fitted(part: Patterns, shape: Shape, others: str) -> Patterns:
    """Flat fits any shape that has as many neurons, and takes that shape."""
    given = part.states.shape[1:]
    if fits(given, shape):
        return part if len(shape) == 1 else _reshaped(part, shape)
    mend = "give each as many neurons"
    if len(given) == len(shape) == 2:
        mend = f"scale pictures with --size {shape[1]}x{shape[0]}"
    elif len(given) == 1:
        mend = f"give each {math.prod(shape):,} values, or choose a table's with --columns"
    raise InvalidArgument(f"its patterns are {size_of(given)}, but {others} {size_of(shape)}: {mend}")


def _reshaped(part: Patterns, shape: Shape) -> Patterns:
    known = None if part.known is None else part.known.reshape(-1, *shape)
    return replace(part, states=part.states.reshape(-1, *shape), known=known)


def _joined(parts: list[tuple[Path, Patterns]]) -> Patterns:
    if len(parts) == 1:
        return parts[0][1]
    first_path, first = parts[0]
    each = []
    for path, part in parts:
        with reading(path):
            if _output_shape(part) != _output_shape(first):
                raise InvalidArgument(
                    f"its outputs differ in size from those of {first_path}: store it apart"
                )
            each.append(_reshaped(part, parts[-1][1].states.shape[1:]))
    labels = known = None
    if any(part.labels for part in each):
        labels = [label for path, part in parts for label in part.labels or _numbered(path, len(part))]
    if any(part.known is not None for part in each):
        known = np.concatenate([np.ones(p.states.shape, bool) if p.known is None else p.known for p in each])
    outputs = [part.outputs for part in each if part.outputs is not None]
    states = _stacked([part.states for part in each])
    return Patterns(states, labels, _stacked(outputs) if outputs else None, known)


def _output_shape(part: Patterns) -> Shape | None:
    return None if part.outputs is None else part.outputs.shape[1:]


def _numbered(path: Path, count: int) -> list[str]:
    return [f"{as_label(path.stem)}-{row}" for row in range(1, count + 1)]


def _stacked(stacks: list[Array]) -> Array:
    """Files may spell off differently. -1 wins."""
    stack = np.concatenate(stacks)
    return signed(stack > 0) if stack.min() < 0 else stack
