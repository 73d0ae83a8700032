"""Which of a Store's rows are new, and what they are called."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hopfield.wire import Conflict
from hopfield.wire.errors import quoted
from hopfield_core import Bits, PatternSet
from hopfield_storage.networks.table import LabelledRows, PatternTable

# A label of more digits is a number that the counter of default labels can never reach.
COUNTER_DIGITS = 18


def new_rows(table: PatternTable, rows: LabelledRows) -> LabelledRows:
    """The rows that are neither stored nor repeats of an earlier one. Refuses a repeat under a new label."""
    joined = _joined(rows.patterns, rows.outputs)
    first = _index(joined).find(joined)
    stored = _find(table, rows)
    is_new = (stored < 0) & (first == np.arange(len(rows)))
    if is_new.all():
        return rows
    for index in np.flatnonzero(~is_new).tolist() if rows.labels else ():
        known = table.label(stored[index]) if stored[index] >= 0 else rows.labels[first[index]]
        if rows.labels[index] != known:
            where = "is already stored" if stored[index] >= 0 else f"repeats pattern {first[index]}"
            raise Conflict(
                f"pattern {index}, labelled {quoted(rows.labels[index])}, {where} under the label "
                f"{quoted(known)}: leave one of them out, or give both one label. Nothing was stored"
            )
    return rows.select(np.flatnonzero(is_new))


def labelled(rows: LabelledRows, counter: int) -> tuple[LabelledRows, int]:
    """Numbers rows that have no labels. Returns the counter too, moved past every number now in use."""
    if not rows.labels:
        labels = [str(number) for number in range(counter, counter + len(rows))]
        return LabelledRows(rows.patterns, rows.outputs, labels), counter + len(rows)
    return rows, max(counter, _highest_number(rows.labels) + 1)


def _highest_number(labels: Sequence[str]) -> int:
    numbers = (int(label) for label in labels if label.isdecimal() and len(label) <= COUNTER_DIGITS)
    return max(numbers, default=-1)


def _find(table: PatternTable, rows: LabelledRows) -> NDArray[np.int64]:
    """Where each pattern or pair is stored, or -1."""
    found = table.patterns.find(rows.patterns)
    if table.outputs is None or rows.outputs is None:
        return found
    # A stored pair is either the first with its input, or one of the repeats of an input.
    candidates = np.union1d(found[found >= 0], table.patterns.repeats)
    pairs = _index(_joined(table.patterns.rows[candidates], table.outputs.rows[candidates]))
    return np.append(candidates, -1)[pairs.find(_joined(rows.patterns, rows.outputs))]


def _joined(patterns: Bits, outputs: Bits | None) -> Bits:
    return patterns if outputs is None else np.hstack([patterns, outputs])


def _index(rows: Bits) -> PatternSet:
    return PatternSet(64 * rows.shape[1], rows)
