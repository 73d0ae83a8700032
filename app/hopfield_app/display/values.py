"""Real values and metadata as text in the terminal."""

import json
from collections.abc import Sequence

import numpy as np

from hopfield.wire.packing import Array
from hopfield_app.display.terminal import show_table
from hopfield_app.files.categories import NeuronColumn
from hopfield_app.files.patterns import Metadata
from hopfield_app.wording import shortened

MOST_COLUMNS = 64
MOST_COLUMNS_ACROSS = 8
LONGEST_CELL = 24
LONGEST_METADATA = 200


def fits_a_table(names: Sequence[str] | None, columns: Sequence[NeuronColumn]) -> bool:
    return bool(names) and len(columns) <= MOST_COLUMNS


def show_values(columns: Sequence[NeuronColumn], captions: Sequence[str], states: Array) -> None:
    """A row for each flat state, or a column for each if the table would be too wide. NaN is unknown."""
    cells = [[shortened(cell or "?", LONGEST_CELL) for cell in column.cells(states)] for column in columns]
    titles = [column.title for column in columns]
    if len(columns) > max(MOST_COLUMNS_ACROSS, len(states)):
        show_table(
            ["", *captions], ([title, *row] for title, row in zip(titles, cells, strict=True)), captions
        )
    else:
        numeric = [column.title for column in columns if not column.categories]
        show_table(["", *titles], zip(captions, *cells, strict=True), numeric)


def with_gaps(state: Array, known: Array | None) -> Array:
    return state if known is None else np.where(known, state, np.float32("nan"))


def metadata_text(metadata: Metadata) -> str:
    return shortened(json.dumps(metadata, ensure_ascii=False), LONGEST_METADATA) if metadata else ""
