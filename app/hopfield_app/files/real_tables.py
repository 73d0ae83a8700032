"""Turns a table of numbers and categories into real-valued neurons."""

import difflib
import math
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hopfield import InvalidArgument
from hopfield.wire import limits
from hopfield.wire.naming import column_order
from hopfield.wire.packing import Array
from hopfield_app.files.body import TableBody, cell_text
from hopfield_app.files.captions import split_off_captions
from hopfield_app.files.categories import NeuronColumn, columns_of, loosely
from hopfield_app.files.cells import RawTable, is_unknown
from hopfield_app.files.columns import LABEL_NAMES, note_left_out
from hopfield_app.files.numerals import Notation, find_notation
from hopfield_app.files.patterns import (
    UNKNOWN_MEND,
    FileValues,
    Layout,
    Patterns,
    ReadOptions,
    name_key,
    note,
)
from hopfield_app.files.real_columns import RealColumnSample, find_real_roles
from hopfield_app.wording import listed

MOST_CATEGORIES = 1000
MOST_COMPARED = 100
NUMBER_MEND = (
    "this column holds finite numbers of up to 3.4e38, written without units, as in 1234.5. "
    "Mend the cell, or leave the column out with --columns"
)

Placed = list[tuple[NeuronColumn, int | None]]
"""Columns of neurons, each with its place in a table, or None if the table lacks it."""


@dataclass(frozen=True)
class ProbeTable:
    """A table of probes as it came in, so that it can be written back with its gaps filled."""

    body: TableBody
    neurons: Placed
    outputs: Placed
    notation: Notation
    has_named_label: bool
    """The user, or its title, says that the column of labels is one. Otherwise it may hold mere remarks."""


def read_real_table(table: RawTable, options: ReadOptions) -> FileValues:
    table, captions = split_off_captions(table, allow_unknown=options.allow_unknown)
    roles, sample = find_real_roles(table, options)
    body = TableBody(table, roles, allow_unknown=options.allow_unknown)
    names = options.names
    # The outputs' columns in a table of probes are gaps to fill, and no part of the probes.
    answers = _by_name(columns_of(names.outputs, roles.titles), roles.neurons, sample)
    places = sorted(set(roles.neurons).difference(place for _, place in answers))
    places = roles.neurons if options.columns else places
    numerals = (cell for place in places + roles.outputs for cell in sample.given(place))
    notation = find_notation(numerals, table.separator, options.decimal)

    inputs = RealCells(body, sample, places, names.neurons, options, notation)
    sides = [inputs]
    if roles.outputs:
        as_outputs = replace(options, allow_unknown=False, columns=options.outputs, shape=None)
        sides.append(RealCells(body, sample, roles.outputs, names.outputs, as_outputs, notation))
    for cells in body.scan():
        for side in sides:
            side.add(cells)

    states, placed, columns = inputs.finish()
    unknown = np.isnan(states)
    patterns = Patterns(states, known=~unknown if unknown.any() else None, columns=columns)
    if roles.outputs:
        outputs, answers, titles = sides[1].finish()
        patterns = replace(patterns, outputs=outputs, output_columns=titles, labels=_labels(answers, outputs))
    if options.allow_unknown and not roles.is_result:
        is_named = bool(options.label) or (
            roles.label is not None and sample.keys[roles.label] in LABEL_NAMES
        )
        patterns = replace(patterns, source=ProbeTable(body, placed, answers, notation, is_named))
    return body.file_values(patterns, captions)


class RealCells:
    """Gathers the cells of a table's neurons, or of its outputs, and makes states of them.

    If the network has `names`, they say which columns are wanted, in what order, and with which categories.
    """

    def __init__(
        self,
        body: TableBody,
        sample: RealColumnSample,
        places: list[int],
        names: Sequence[str],
        options: ReadOptions,
        notation: Notation,
    ) -> None:
        self._body, self._places, self._names, self._options = body, places, names, options
        self._notation = notation
        self._placed = self._match(sample) if names and options.layout in (None, Layout.ROWS) else None
        if self._placed is not None:
            present = [(column, place) for column, place in self._placed if place is not None]
            self._number_places = [place for column, place in present if not column.categories]
            text_places = [place for column, place in present if column.categories]
        else:
            text_places = list(filter(sample.holds_words, places)) if options.makes_categories else []
            self._number_places = sorted(set(places).difference(text_places))
        self._numbers, self._count = array("f"), 0
        # For each column of text: a number for each distinct cell, and that number for each row.
        self._texts: dict[int, tuple[dict[str, int], array[int]]] = {
            at: ({}, array("i")) for at in text_places
        }

    def add(self, cells: list[str]) -> None:
        self._count += 1
        limits.BATCH_BYTES.check(4 * self._count * len(self._places))
        self._numbers.extend(self._parsed([cells[place] for place in self._number_places]))
        for place, (codes, rows) in self._texts.items():
            rows.append(codes.setdefault(cells[place], len(codes)))
            if len(codes) > MOST_CATEGORIES and self._placed is None:
                raise InvalidArgument(
                    f"the column {self._body.roles.titles[place]!r} has over {MOST_CATEGORIES:,} "
                    "different texts, too many for categories: name it with --label or --metadata, "
                    "or leave it out with --columns"
                )

    def finish(self) -> tuple[Array, Placed, list[str] | None]:
        """The states, with NaN where they are unknown; their columns; and the neurons' names, if any."""
        placed = self._placed or self._own_columns()
        width = sum(len(column.neurons) for column, _ in placed)
        limits.BATCH_BYTES.check(4 * self._count * width)
        numbers = np.frombuffer(self._numbers, np.float32).reshape(self._count, len(self._number_places))
        if (faulty := np.isinf(numbers)).any():
            raise self._body.first_fault(faulty, self._number_places, NUMBER_MEND, wants_number=True)
        if not self._options.allow_unknown and (faulty := np.isnan(numbers)).any():
            raise self._body.first_fault(faulty, self._number_places, UNKNOWN_MEND)

        states = np.full((self._count, width), np.nan, np.float32)
        index = {place: at for at, place in enumerate(self._number_places)}
        numeric = [(column.neurons[0], index[place]) for column, place in placed if place in index]
        states[:, [neuron for neuron, _ in numeric]] = numbers[:, [at for _, at in numeric]]
        for column, place in placed:
            if column.categories and place is not None:
                states[:, column.neurons] = self._one_hot(column, place)
        if self._placed is not None:
            return states, placed, list(self._names)
        has_names = self._body.roles.header_line or self._texts
        return states, placed, [name for each, _ in placed for name in each.names] if has_names else None

    def _parsed(self, cells: list[str]) -> list[float]:
        return self._notation.plain_values(cells) or [
            math.nan if is_unknown(cell) else self._notation.value(cell) for cell in cells
        ]

    def _match(self, sample: RealColumnSample) -> Placed | None:
        """The network's columns, placed. None leaves a table of plain numbers to be laid out as any other."""
        roles, places = self._body.roles, self._places
        titles = [roles.titles[place] for place in places]
        wanted = columns_of(self._names, titles if roles.header_line else ())
        has_categories = any(column.categories for column in wanted)
        if roles.header_line and (
            has_categories or set(map(name_key, titles)) & set(map(name_key, self._names))
        ):
            placed = _by_name(wanted, places, sample)
            missing = [column.title for column, place in placed if place is None]
            spare = [roles.titles[at] for at in sorted(set(places).difference(place for _, place in placed))]
            is_renamed = missing and spare and (self._options.columns or _seem_misspelt(spare, missing))
            if not (missing or spare) or (
                self._options.allow_unknown and len(missing) < len(wanted) and not is_renamed
            ):
                note_left_out(self._body.table, spare)
                if missing:
                    note(f"{self._body.table.file_name!r} lacks {listed(missing)}, which count as unknown")
                return placed
            mend, may_rename = "list them with --columns", bool(self._options.columns)
            order = column_order(titles, [each.title for each in wanted], mend=mend, may_rename=may_rename)
            places = places if order is None else [places[at] for at in order]
        elif not has_categories:
            return None
        elif len(places) != len(wanted):
            raise InvalidArgument(
                f"it has {len(places):,} columns of neurons, and the network has {len(wanted):,}: "
                f"give it a header, with the names {listed([column.title for column in wanted])}"
            )
        return list(zip(wanted, places, strict=True))

    def _own_columns(self) -> Placed:
        placed: Placed = []
        width = 0
        for place in self._places:
            texts = self._texts[place][0] if place in self._texts else ()
            categories = sorted({cell_text(text) for text in texts if not is_unknown(text)})
            neurons = list(range(width, width := width + (len(categories) or 1)))
            placed.append((NeuronColumn(self._body.roles.titles[place], neurons, categories), place))
            spellings = Counter(map(loosely, categories))
            if alike := [each for each in categories if spellings[loosely(each)] > 1]:
                title = self._body.roles.titles[place]
                note(f"in {title!r}, {listed(alike)} are different categories: spell them alike to join them")
        if made := [column.title for column, _ in placed if column.categories]:
            note(f"{self._body.table.file_name!r}: made a neuron for each category of {listed(made)}")
        return placed

    def _one_hot(self, column: NeuronColumn, place: int) -> Array:
        """A row for each of the table's: 1 at its category and 0 at the others, or else all NaN."""
        codes, rows = self._texts[place]
        texts = list(map(cell_text, codes))
        neurons = np.array(column.neurons_of(texts), float)
        by_row = neurons[np.frombuffer(rows, np.int32), np.newaxis]
        lacking = [text for text, neuron in zip(texts, neurons, strict=True) if math.isnan(neuron)]
        if lacking and not self._options.allow_unknown:
            unseen = (
                f"the network's categories are {listed(column.categories)}, and it cannot gain neurons. "
                "Store all the rows in a new network"
            )
            reason = UNKNOWN_MEND if is_unknown(lacking[0]) else unseen
            raise self._body.first_fault(np.isnan(by_row), [place], reason)
        if new := [text for text in lacking if not is_unknown(text)]:
            note(f"the network has no {column.title!r} of {listed(new)}: such cells count as unknown")
        return np.where(np.isnan(by_row), np.float32("nan"), by_row == column.neurons)


def _by_name(wanted: list[NeuronColumn], places: list[int], sample: RealColumnSample) -> Placed:
    """Case is ignored, unless it is all that tells two titles apart. A repeated title is used in turn."""
    by_title: dict[str, list[int]] = {}
    is_exact = len({name_key(each.title) for each in wanted}) < len({each.title for each in wanted})
    key = str if is_exact else name_key
    for place in reversed(places if sample.has_header else []):
        by_title.setdefault(key(sample.titles[place]), []).append(place)
    return [(each, found.pop() if (found := by_title.get(key(each.title))) else None) for each in wanted]


def _seem_misspelt(spare: list[str], missing: list[str]) -> bool:
    keys = list(map(name_key, missing[:MOST_COMPARED]))
    return any(
        difflib.get_close_matches(name_key(title)[:100], keys, 1, 0.75) for title in spare[:MOST_COMPARED]
    )


def _labels(outputs: Placed, states: Array) -> list[str] | None:
    """With no column of labels, a pair is labelled by its outputs, if they are all categories."""
    if not all(column.categories for column, _ in outputs):
        return None
    return list(map("+".join, zip(*(column.cells(states) for column, _ in outputs), strict=True)))
