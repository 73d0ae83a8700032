"""Cuts a file's values into patterns: one to a row, one to a column, or one to a grid."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hopfield import InvalidArgument
from hopfield.wire.errors import one_each
from hopfield.wire.packing import Array, fits
from hopfield_app.files.patterns import (
    LAYOUT_MEND,
    FileValues,
    Layout,
    Patterns,
    ReadOptions,
    Shape,
    as_label,
    note,
)
from hopfield_app.wording import counted, size_of

# Nobody stores a pattern twice on purpose, but the rows of small pictures repeat all the time.
REPEATS_THAT_RAISE_DOUBT = 1 / 5
MOST_ROWS_COMPARED = 100_000


def arranged(path: Path, values: FileValues, options: ReadOptions) -> Patterns:
    """The patterns in the layout that was asked for, or else in the only one that fits."""
    if values.rows.outputs is not None and options.layout not in (None, Layout.ROWS):
        raise InvalidArgument("pairs are read one to a row: leave out --layout")
    if values.is_final or values.rows.outputs is not None:
        return values.rows
    if options.shape is None:
        layout = options.layout or _evident_layout(path, values)
        return _cut(path, values, layout, _own_shape(values, layout))
    if (fitting := _fitting_layout(values, options.shape, options)) is None:
        # What is wrong with these is best told by their columns' names, or by their own shape.
        return values.rows
    is_flattened = fitting == Layout.GRIDS and len(options.shape) == 1
    # Grids keep their own shape where a flat one is wanted, as pictures do.
    width = values.rows.states.shape[-1]
    shape = _grid_or_list((options.shape[0] // width, width)) if is_flattened else options.shape
    patterns = _cut(path, values, fitting, shape)
    is_long_line = fitting == Layout.ROWS and len(patterns) > len(values.rows)
    if not (options.layout or options.scale) and (fitting == Layout.COLUMNS or is_long_line or is_flattened):
        found = f"{counted(len(patterns), 'pattern')} of {size_of(options.shape)}"
        note(f"{path.name!r}: read as {found} in {fitting}, the only layout that fits")
    return patterns


def is_bare(values: FileValues) -> bool:
    """Whether it is several rows of values, with nothing to show what each row is."""
    rows = values.rows
    has_names = rows.labels or rows.columns or rows.outputs is not None or len(values.labels or ()) > 1
    is_marked = values.is_final or values.usual_layout or _grid_height(values)
    return rows.states.ndim == 2 and len(rows) > 1 and not (has_names or is_marked)


def check_rows_are_patterns(tables: Sequence[Patterns]) -> None:
    """Refuses bare tables of one width if their rows repeat as often as the rows of pictures do."""
    if doubt := _doubt_about_rows(tables):
        raise InvalidArgument(doubt)


def _doubt_about_rows(tables: Sequence[Patterns]) -> str | None:
    distinct: set[int] = set()
    count = 0
    for table in tables:
        rows = table.states[:MOST_ROWS_COMPARED]
        if not table.is_real:
            known = [] if table.known is None else [table.known[:MOST_ROWS_COMPARED]]
            rows = np.packbits(np.hstack([rows > 0, *known]), axis=1)
        distinct.update(hash(row.tobytes()) for row in rows)
        count += len(rows)
    if (repeats := count - len(distinct)) < REPEATS_THAT_RAISE_DOUBT * count:
        return None
    return f"{repeats:,} of {count:,} rows are repeats, so a row may not be a whole pattern: {LAYOUT_MEND}"


def _grid_height(values: FileValues) -> int | None:
    """The height of the grids, if blank lines or names part the rows into equal blocks."""
    heights = values.block_heights
    if len(heights) > 1 and len(set(heights)) == 1 and heights[0] > 1 and not values.rows.labels:
        return heights[0]
    return None


def _evident_layout(path: Path, values: FileValues) -> Layout:
    """The layout of a file whose patterns may have any shape."""
    rows = values.rows
    if rows.states.ndim > 2:
        if values.usual_layout:
            return values.usual_layout
        raise InvalidArgument(
            f"in an array of {'×'.join(map(str, rows.states.shape))}, the first axis or the last may count "
            "the patterns: give their size with --size WxH, "
            "or --layout rows for the first axis or columns for the last"
        )
    if _grid_height(values) or values.usual_layout == Layout.GRIDS:
        return Layout.GRIDS
    if is_bare(values):
        check_rows_are_patterns([rows])
        # A set of patterns is far wider than it is high, where a picture is roughly square.
        if values.labels and values.block_heights and rows.states.shape[1] <= 2 * len(rows):
            raise InvalidArgument(
                f"{values.labels[0][:40]!r} may be a title, or one picture's name: {LAYOUT_MEND}"
            )
    elif values.usual_layout and not values.labels and (doubt := _doubt_about_rows([rows])):
        note(f"{path.name!r}: read as a pattern a row, though {doubt}")
    return Layout.ROWS


def _own_shape(values: FileValues, layout: Layout) -> Shape:
    shape = values.rows.states.shape
    if layout == Layout.COLUMNS:
        return shape[:-1]
    if layout == Layout.ROWS or len(shape) > 2:
        return shape[1:]
    if len(heights := set(values.block_heights or shape[:1])) > 1:
        raise InvalidArgument(
            f"its blocks have from {min(heights):,} to {max(heights):,} rows: give the grids one height"
        )
    return _grid_or_list((heights.pop(), shape[1]))


def _grid_or_list(grid: Shape) -> Shape:
    """A grid that is one row high or one column wide is a list of neurons, and no picture."""
    return (math.prod(grid),) if 1 in grid else grid


def _fitting_layout(values: FileValues, shape: Shape, options: ReadOptions) -> Layout | None:
    rows = values.rows
    fitting = [layout for layout in Layout if _fits(values, layout, shape, options)]
    if options.layout in fitting:
        return options.layout
    if options.layout or not fitting:
        if not options.layout and (rows.states.ndim > 2 or rows.labels or rows.columns):
            return None
        raise _misfit(values, shape, options.layout)
    # Rows and grids both take the values in reading order, so only columns can give other patterns.
    if Layout.COLUMNS not in fitting or len(fitting) == 1 or 1 in rows.states.shape:
        return next((each for each in fitting if each != Layout.COLUMNS), Layout.COLUMNS)
    if values.usual_layout in fitting:
        return values.usual_layout
    if Layout.GRIDS in fitting and _grid_height(values):
        return Layout.GRIDS
    # A square table is a pattern a row when no shape is given, so it is that for a flat shape too.
    if Layout.ROWS in fitting and (rows.columns or len(shape) == 1):
        return Layout.ROWS
    raise InvalidArgument(
        f"its values make patterns of {size_of(shape)} both as {' and as '.join(fitting)}: "
        f"say which with --layout {' or '.join(fitting)}"
    )


def _fits(values: FileValues, layout: Layout, shape: Shape, options: ReadOptions) -> bool:
    rows, neurons = values.rows, math.prod(shape)
    if rows.states.ndim > 2:
        return fits(_own_shape(values, layout), shape)
    height, width = rows.states.shape
    is_picture, is_asked_for = len(shape) == 2, layout == options.layout
    # One long row or column may hold several pictures, one after another.
    may_be_cut = (is_picture or is_asked_for) and not (rows.labels or rows.columns)
    match layout:
        case Layout.ROWS:
            return bool(width == neurons or (may_be_cut and height == 1 and width % neurons == 0))
        case Layout.COLUMNS:
            # Labels beside the rows, or a header of neurons' names, show that the patterns are rows.
            is_in_rows = rows.labels or (rows.columns and options.names.neurons)
            if (is_in_rows or values.usual_layout == Layout.GRIDS) and not is_asked_for:
                return False
            return bool(height == neurons or (may_be_cut and width == 1 and height % neurons == 0))
        case Layout.GRIDS:
            grid_height, spare = divmod(neurons, width)
            heights = values.block_heights or [height]
            if spare or (is_picture and width != shape[1]):
                return False
            if is_picture or is_asked_for:
                return not any(each % grid_height for each in heights) and _labels_agree(rows, grid_height)
            # A flat shape has no width to check, so each block must be exactly one pattern.
            return set(heights) == {grid_height} and not (rows.labels or rows.columns)


def _labels_agree(rows: Patterns, grid_height: int) -> bool:
    """Whether all the rows of each grid have one label, or the rows have none."""
    labels = rows.labels or []
    return all(label == labels[row - row % grid_height] for row, label in enumerate(labels))


def _misfit(values: FileValues, shape: Shape, layout: Layout | None) -> InvalidArgument:
    *heights, width = values.rows.states.shape
    if len(values.block_heights) > 1:
        heights = sorted(set(values.block_heights))
    found = f"{'blocks of ' * (len(values.block_heights) > 1)}{' or '.join(map(str, heights[:3]))} rows"
    if values.rows.states.ndim > 2:
        found = f"{'×'.join(map(str, values.rows.states.shape[:-1]))} rows"
    grid = f", or in {shape[0]:,} rows of {shape[1]:,}" if len(shape) == 2 else ""
    return InvalidArgument(
        f"its {found} of {counted(width, 'value')} make no patterns of {size_of(shape)} "
        f"{f'as {layout}' if layout else 'in any layout'}: give each {math.prod(shape):,} values in a row "
        f"or a column{grid}, or choose a table's columns with --columns"
    )


def _cut(path: Path, values: FileValues, layout: Layout, shape: Shape) -> Patterns:
    rows = values.rows

    def cut(array: Array) -> Array:
        if layout == Layout.COLUMNS:
            array = np.ascontiguousarray(np.moveaxis(array, -1, 0))
        # An array's patterns keep their own shape where the one that is wanted is flat.
        return array if array.ndim > 2 and len(shape) == 1 else array.reshape(-1, *shape)

    states = cut(rows.states)
    labels, columns = rows.labels, rows.columns
    if layout == Layout.COLUMNS:
        # The header then labels the patterns, and the column of text names the neurons.
        labels, columns = columns, labels
    elif layout == Layout.GRIDS and rows.states.ndim == 2:
        if labels and not _labels_agree(rows, len(rows) // len(states)):
            raise InvalidArgument("the rows of one grid have different labels: leave out --layout grids")
        labels, columns = labels and labels[:: len(rows) // len(states)], None
    # One line of text above several patterns is their title.
    is_title = values.block_heights and values.labels and len(values.labels) == 1 < len(states)
    if values.labels and not is_title:
        one_each(len(values.labels), "labels", len(states), "patterns")
        labels = values.labels
    if labels is None and len(states) == 1 and layout != Layout.ROWS:
        labels = [as_label(path.stem)]
    known = None if rows.known is None else cut(rows.known)
    keeps_rows = layout == Layout.ROWS and len(states) == len(rows)
    if rows.metadata and not keeps_rows:
        raise InvalidArgument("columns of metadata need a pattern in each row: give --metadata a .json file")
    source = rows.source if keeps_rows else None
    return replace(rows, states=states, labels=labels, known=known, columns=columns, source=source)


def widened(values: FileValues, width: int) -> FileValues:
    """Gives ragged rows back the off neurons that their ends have lost."""
    rows = values.rows
    if not values.is_ragged or (missing := width - rows.states.shape[1]) <= 0:
        return values
    padding = ((0, 0), (0, missing))
    known = None if rows.known is None else np.pad(rows.known, padding, constant_values=True)
    return replace(values, rows=replace(rows, states=np.pad(rows.states, padding), known=known))
