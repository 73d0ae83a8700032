"""Works out what each column holds in a table of numbers and categories."""

import math
from collections.abc import Sequence

from hopfield import InvalidArgument
from hopfield_app.files.categories import NeuronColumn, columns_of
from hopfield_app.files.cells import CellKind, CellKinds, RawTable, TableRow, filled
from hopfield_app.files.columns import (
    LABEL_NAMES,
    ColumnRoles,
    ColumnSample,
    first_full_row,
    note_index,
    note_left_out,
)
from hopfield_app.files.numbered_headers import may_be_a_scale, numbers_the_columns
from hopfield_app.files.numerals import WITH_UNIT, is_number
from hopfield_app.files.patterns import ReadOptions, name_key, note

MOST_ROWS_COMPARED = 200


class RealColumnSample(ColumnSample):
    def holds_words(self, column: int) -> bool:
        """Whether most of its cells are no numbers. A few words among numbers are slips, and are refused."""
        cells = self.given(column)
        return 2 * sum(not _is_numeric(cell) for cell in cells) > len(cells)

    def is_text(self, column: int, threshold: float | None = None) -> bool:
        """Whether it could hold labels, which a column of yes and no does not."""
        if self.keys[column] in LABEL_NAMES:
            return True
        return self.holds_words(column) and any(
            self.kinds[cell] > CellKind.ONE for cell in self.given(column)
        )

    def label_among(self, texts: list[int]) -> int | None:
        """Of several columns of text with no telling name, the first has labels if it never repeats."""
        if len(texts) < 2 or any(self.keys[column] in LABEL_NAMES for column in texts):
            return super().label_among(texts)
        cells = self.given(texts[0])
        is_first = not any(map(self.given, filter(lambda each: not self.is_filler(each), range(texts[0]))))
        return super().label_among(texts[:1]) if is_first and len(set(cells)) == len(cells) else None


def find_real_roles(table: RawTable, options: ReadOptions) -> tuple[ColumnRoles, RealColumnSample]:
    sample, kinds = table.sample(), CellKinds()
    header = _header(table, sample, kinds, options)
    body = [row.cells for row in sample if not header or row.line > header.line]
    if not body:
        raise InvalidArgument("it has no rows of values: give each pattern a row of numbers and categories")
    columns = RealColumnSample(kinds, header.cells if header else [], body)
    wanted = columns_of(options.names.neurons, columns.titles)
    width = len(wanted) or (math.prod(options.shape) if options.shape else None)

    outputs, chosen = columns.find(options.outputs), columns.find(options.columns)
    metadata = columns.metadata(options.metadata)
    free = columns.free([*outputs, *chosen, *metadata], keep_margin=options.allow_unknown)
    if not header and not chosen and columns.is_filler(0) and 0 not in (*outputs, *metadata):
        # Measurements may happen to count up, so the network's width has the last word.
        if width == 1 + sum(not columns.holds_words(column) for column in free):
            free.insert(0, 0)
        elif not options.label or columns.one(options.label):
            note_index(table)

    if options.label:
        label: int | None = columns.one(options.label)
    elif header and wanted:
        theirs = {name_key(each.title) for each in wanted + columns_of(options.names.outputs, columns.titles)}
        spare = [column for column in free if columns.keys[column] not in theirs]
        texts = list(filter(columns.is_text, spare))
        if options.allow_unknown and len(spare) == 1 and not columns.given(spare[0]):
            # A lone empty column is there to be filled with the labels.
            texts = spare
        label = columns.named_label(texts, otherwise=next(iter(texts), None))
    elif any(each.categories for each in wanted) and not chosen:
        label = _label_by_position(columns, free, wanted)
    else:
        label = columns.label_among([column for column in free if columns.is_text(column)])

    neurons = [column for column in chosen or free if column != label]
    if not chosen and not wanted:
        # An id says nothing about its row. Text needs named neurons, which only a new network can get.
        unused = [
            column
            for column in neurons
            if columns.keys[column] == "id" or (not options.makes_categories and columns.holds_words(column))
        ]
        note_left_out(table, [columns.titles[column] for column in unused])
        neurons = sorted(set(neurons).difference(unused))
    if options.allow_unknown and options.shape and not header and not chosen:
        neurons += columns.add_empty_columns(len(neurons), [width or 0, options.shape[-1]])
    if not neurons:
        raise InvalidArgument("no column holds neurons: give it a column of numbers beside the labels")
    line = header.line if header else 0
    roles = ColumnRoles(
        line, columns.titles, label, neurons, outputs, metadata, columns.is_result, columns.filled_columns
    )
    return roles, columns


def _label_by_position(columns: RealColumnSample, free: list[int], wanted: list[NeuronColumn]) -> int | None:
    """With no header, the label is the spare column without which the rest line up with the network's."""
    if len(free) != len(wanted) + 1:
        return None
    texts = [column for column in free if columns.holds_words(column)]
    for label in texts:
        rest = zip((column for column in free if column != label), wanted, strict=True)
        if all(_suits(columns, column, neurons) for column, neurons in rest):
            return label
    return next(iter(texts), None)


def _suits(columns: RealColumnSample, column: int, neurons: NeuronColumn) -> bool:
    if not neurons.categories:
        return not columns.holds_words(column)
    found = neurons.neurons_of(columns.given(column))
    return not found or any(each is not None for each in found)


def _header(
    table: RawTable, sample: list[TableRow], kinds: CellKinds, options: ReadOptions
) -> TableRow | None:
    """The first row that spans the table, if it holds names."""
    row = first_full_row(sample)
    if row is None or options.header is not None:
        return row if options.header else None
    below = [each.cells for each in sample if each.line > row.line][:MOST_ROWS_COMPARED]
    given = [cell for cell in filled(row.cells) if kinds[cell] != CellKind.UNKNOWN]
    words, numerals = ([cell for cell in given if _is_numeric(cell) == kind] for kind in (False, True))
    wanted = columns_of(options.names.neurons, words)
    expected = [each.title for each in wanted] + [
        options.label or "label",
        *options.columns,
        *options.outputs,
    ]
    if set(map(name_key, words)) & set(map(name_key, expected)):
        return row
    if numbers_the_columns(row, below, [each.title for each in wanted], options.shape):
        note(f"{table.file_name!r}: took line {row.line:,} for a header that numbers the columns")
        return row
    if _has_names(row, below, words, numerals, kinds, wanted):
        return row
    if not (wanted or options.layout or options.shape) and may_be_a_scale(row, below):
        raise InvalidArgument(
            f"the numbers on line {row.line:,} run like a scale, so they may be the columns' names, "
            "or a pattern: give --header or --no-header"
        )
    return None


def _has_names(
    row: TableRow,
    below: list[list[str]],
    words: list[str],
    numerals: list[str],
    kinds: CellKinds,
    wanted: Sequence[NeuronColumn],
) -> bool:
    """Whether the row's `words` are the names of columns, and not a label or categories."""
    if name_key(row.cells[0]) in LABEL_NAMES and numerals:
        return True
    # Numbers may name columns too, as years do, but those are whole and stand beside a name.
    if not words or (len(numerals) >= len(words) and not all(map(str.isdecimal, numerals))):
        return False
    columns = RealColumnSample(kinds, row.cells, below)
    named = [column for column in range(columns.count) if not _is_numeric(row.cells[column] or "0")]
    named = [column for column in named if kinds[row.cells[column]] != CellKind.UNKNOWN]
    if any(columns.given(column) and not columns.holds_words(column) for column in named):
        return True
    if numerals:
        return False
    # All is text, so only this tells a header from a row: its cells are no categories.
    categories = {category for each in wanted for category in each.categories}
    repeats = any(
        columns.titles[each] in categories or columns.titles[each] in columns.given(each) for each in named
    )
    return not repeats


def _is_numeric(cell: str) -> bool:
    """A price with its sign is meant as a number, and must be refused rather than become a category."""
    return is_number(cell) or bool(WITH_UNIT.fullmatch(cell.strip()))
