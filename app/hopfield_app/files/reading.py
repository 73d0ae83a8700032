"""Reads any mix of files and folders into one stack of patterns."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hopfield import InvalidArgument, Names, Neurons
from hopfield.wire import limits
from hopfield.wire.packing import Array, check_shape, fits
from hopfield_app.files import layout as layouts
from hopfield_app.files.categories import united
from hopfield_app.files.folders import StrPath, files_in
from hopfield_app.files.formats import PICTURES, reading, suffix
from hopfield_app.files.levels import CHANNELS, Levels, is_colour, is_picture
from hopfield_app.files.loading import read_values
from hopfield_app.files.matching import matched
from hopfield_app.files.numerals import DecimalMark
from hopfield_app.files.patterns import (
    LAYOUT_MEND,
    FileValues,
    Layout,
    Metadata,
    Patterns,
    ReadOptions,
    Shape,
    as_label,
    signed,
)
from hopfield_app.wording import size_of

Files = list[tuple[Path, FileValues]]


def read(
    *paths: StrPath,
    neurons: Neurons | str | None = None,
    shape: Shape | None = None,
    scale: bool = False,
    crop: bool = False,
    layout: Layout | str | None = None,
    array: str | None = None,
    threshold: float | None = None,
    gaps: bool = False,
    label: str | None = None,
    columns: Sequence[str] = (),
    outputs: Sequence[str] = (),
    names: Names | None = None,
    metadata: Sequence[str] = (),
    hex: bool = False,
    header: bool | None = None,
    decimal: DecimalMark | str | None = None,
    colour: bool | None = None,
    levels: Levels | None = None,
    track: Callable[[list[Path]], Iterable[Path]] = iter,
) -> Patterns:
    """Reads pictures, tables, drawings in text, workbooks, JSON, NumPy and MATLAB files, and folders.

    Every pattern must fit `shape`, or else the first one's. Values are cut into patterns of that shape in
    whichever layout fits, and `layout` ("rows", "columns" or "grids") says which where two do.
    `scale` scales pictures to the shape, and `crop` cuts each to its ink and then scales it.
    `array` picks from a file with several arrays or sheets. Values from `threshold` up are on.

    `gaps` allows unknown neurons, as probes may have. `label`, `columns` and `outputs` name a table's
    columns of labels, neurons and outputs. Tables with a header are put in the order of `names`,
    or else of the first one. `metadata` names its columns of metadata, and `hex` reads a column of codes
    in hex. Where a table leaves it open, `header` says whether it has one, and `decimal` whether its decimal
    mark is a "point" or a "comma". `track` wraps the list of files, as a progress bar does.

    `neurons="real"` keeps the values, as float32, and makes a neuron for each category of a column of text.
    Pictures then run from 0 for black to 1 for white, or between other `levels`. They are all in `colour`
    if one of them is, unless that keyword or an unscaled `shape` decides.
    """
    if neurons not in (None, *Neurons):
        raise InvalidArgument(f"there are no {neurons!r} neurons: use {', '.join(Neurons)}")
    real = neurons == Neurons.REAL
    if real and (threshold is not None or hex):
        raise InvalidArgument(
            f"real neurons keep their values: leave out {'--hex' if hex else '--threshold'}"
        )
    if hex and outputs:
        raise InvalidArgument("codes in hex make no pairs: leave out --outputs")
    if real and shape and is_picture(shape) and colour is None and (is_colour(shape) or not scale):
        colour = is_colour(shape)
    if (scale or crop) and (shape is None or not (is_picture(shape) if real else len(shape) == 2)):
        raise InvalidArgument(
            "scaling and cropping need the pictures' size: give --size WxH, or shape=(rows, columns)"
        )
    if shape is not None:
        check_shape(shape, 1, "patterns")
    if layout not in (None, *Layout):
        raise InvalidArgument(f"there is no layout {layout!r}: use {', '.join(Layout)}")
    if decimal not in (None, *DecimalMark):
        raise InvalidArgument(f"there is no decimal mark {decimal!r}: use {' or '.join(DecimalMark)}")
    if threshold is not None and not math.isfinite(threshold):
        raise InvalidArgument(f"the threshold is {threshold}: give a finite number, such as 128")
    options = ReadOptions(
        shape=shape and tuple(shape),
        scale=scale or crop,
        crop=crop,
        layout=Layout(layout) if layout else None,
        array=array,
        threshold=threshold,
        allow_unknown=gaps,
        label=label,
        columns=columns,
        outputs=outputs,
        names=names or Names(),
        real=real,
        colour=colour,
        levels=levels or Levels(),
        metadata=metadata,
        hex=hex,
        header=header,
        decimal=DecimalMark(decimal) if decimal else None,
    )
    files = _read_files(track(files_in(paths)), options)
    if real:
        files, options = _in_one_colour(_with_all_categories(files, options), options)
    return _as_patterns(files, options, named_by_user=set(map(Path, paths)))


def _read_files(paths: Iterable[Path], options: ReadOptions) -> Files:
    files: Files = []
    bits = 0
    for path in paths:
        with reading(path):
            files.append((path, values := read_values(path, options)))
            bits += values.rows.states.size * (32 if options.real else 1)
            limits.BATCH_BYTES.check(bits // 8)
    return files


def _with_all_categories(files: Files, options: ReadOptions) -> Files:
    """Each table has found its own categories. If they differ, the tables are read again with all of them."""
    headers = [values.rows.header for _, values in files if values.rows.columns]
    if options.names.neurons or not headers:
        return files
    names = Names(united([each.neurons for each in headers]), united([each.outputs for each in headers]))
    if all(each == names for each in headers) or not any(
        "=" in name for name in (*names.neurons, *names.outputs)
    ):
        return files
    return _read_files((path for path, _ in files), replace(options, names=names))


def _in_one_colour(files: Files, options: ReadOptions) -> tuple[Files, ReadOptions]:
    """Gives grey pictures three channels if the others have them, or the network does."""
    pictures = {path: values.rows.states for path, values in files if suffix(path) in PICTURES}
    shape, colour = options.shape, options.colour
    if shape and len(shape) == 1 and pictures:
        # A flat network's size tells which kind its pictures were.
        colour = all(CHANNELS * math.prod(each.shape[1:3]) == shape[0] for each in pictures.values())
        if not colour and any(each.ndim > 3 for each in pictures.values()):
            return _read_files((path for path, _ in files), replace(options, colour=False)), options
    if not (any(each.ndim > 3 for each in pictures.values()) if colour is None else colour):
        return files, options
    if shape and len(shape) == 2:
        options = replace(options, shape=(*shape, CHANNELS))
    coloured = []
    for path, values in files:
        if path in pictures and pictures[path].ndim == 3:
            states = pictures[path][..., np.newaxis].repeat(CHANNELS, axis=-1)
            coloured.append((path, replace(values, rows=replace(values.rows, states=states))))
        else:
            coloured.append((path, values))
    return coloured, options


def _as_patterns(files: Files, options: ReadOptions, named_by_user: set[Path]) -> Patterns:
    """Lays out each file's values, and holds each file to the shape and names of those before it."""
    shape, names, count = options.shape, options.names, 0
    if shape is None and names.neurons and not options.layout:
        options = replace(options, layout=Layout.ROWS)
    widest = max((values.rows.states.shape[1] for _, values in files if values.is_ragged), default=0)
    parts: list[tuple[Path, Patterns]] = []
    bare: list[tuple[Path, Patterns]] = []
    for path, values in files:
        with reading(path):
            is_grid = shape is not None and len(shape) == 2
            # Only a picture's shape is evidence enough to lay out the files that follow it.
            own = replace(options, shape=shape if is_grid else options.shape, names=names)
            part = layouts.arranged(
                path, layouts.widened(values, shape[1] if shape and is_grid else widest), own
            )
            if own.shape is None and own.layout is None and layouts.is_bare(values):
                bare.append((path, part))
            part = matched(part, names, options)
            if shape:
                part = _in_shape(part, shape, "they must be" if options.shape else "the earlier files' are")
            count += len(part)
            check_shape(part.states.shape[1:], count, "patterns")
        if len(part) == 1 and not part.labels and path not in named_by_user:
            part = replace(part, labels=[as_label(path.stem)])
        names = Names(names.neurons or part.header.neurons, names.outputs or part.header.outputs)
        shape = part.states.shape[1:]
        parts.append((path, part))
    _check_files_are_no_grids(bare, named_by_user)
    return replace(
        _joined(parts), columns=list(names.neurons) or None, output_columns=list(names.outputs) or None
    )


def _check_files_are_no_grids(bare: list[tuple[Path, Patterns]], named_by_user: set[Path]) -> None:
    """Files that hold one grid each give themselves away together, where each alone may not."""
    if len(bare) < 2:
        return
    with reading(bare[0][0]):
        layouts.check_rows_are_patterns([part for _, part in bare])
        sizes = [part.states.shape for path, part in bare if path not in named_by_user]
        if len(sizes) > 1 and len(set(sizes)) == 1:
            raise InvalidArgument(
                f"this and the other tables in its folder are all {size_of(sizes[0])}, "
                f"so each may be one picture: {LAYOUT_MEND}"
            )


def _in_shape(part: Patterns, shape: Shape, others: str) -> Patterns:
    """A flat pattern fits any shape that has as many neurons, and takes that shape."""
    given = part.states.shape[1:]
    if fits(given, shape):
        return part if len(shape) == 1 else _reshaped(part, shape)
    mend = "give each as many neurons"
    if len(given) == len(shape) and is_picture(given) and is_picture(shape):
        mend = f"give grids one size, and scale pictures with --size {shape[1]}x{shape[0]}"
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
    metadata: list[Metadata] | None = None
    if any(part.metadata for part in each):
        metadata = [row for part in each for row in part.metadata or [None] * len(part)]
    joined = Patterns(states, labels, _stacked(outputs) if outputs else None, known, metadata=metadata)
    return replace(joined, is_table=all(part.is_table for part in each))


def _output_shape(part: Patterns) -> Shape | None:
    return None if part.outputs is None else part.outputs.shape[1:]


def _numbered(path: Path, count: int) -> list[str]:
    return [f"{as_label(path.stem)}-{row}" for row in range(1, count + 1)]


def _stacked(stacks: list[Array]) -> Array:
    """Files may spell off differently. If any uses -1, the whole stack does."""
    stack = np.concatenate(stacks)
    return signed(stack > 0) if stack.dtype.kind != "f" and stack.min() < 0 else stack
