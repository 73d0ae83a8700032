"""Writes the results of `hopfield recall` to files, and prints them as JSON."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from hopfield import Batch, Result
from hopfield.wire.packing import Array
from hopfield_app.display.recalls import verdict
from hopfield_app.display.scripts import print_json_list
from hopfield_app.display.terminal import working
from hopfield_app.extras import needs
from hopfield_app.files.columns import RESULT_COLUMNS, SHIFT_COLUMNS, VERDICT_COLUMN
from hopfield_app.files.patterns import Patterns
from hopfield_app.files.writing import holds_pairs, write_patterns


def print_results_as_json(probes: Patterns, batch: Batch) -> None:
    named = zip(probes.names, batch, strict=True)
    print_json_list({"probe": name, **_with_integer_states(result).to_dict()} for name, result in named)


def save_results(probes: Patterns, batch: Batch, out: Path | None, trace: Path | None) -> None:
    if out:
        with working("Writing"):
            outputs = None if batch.outputs is None else _as_integers(batch.outputs)
            recalled = replace(probes, states=_as_integers(batch.states), outputs=outputs, known=None)
            if outputs is not None and not holds_pairs(out):
                recalled = Patterns(outputs, probes.labels)
            titles = [*RESULT_COLUMNS, VERDICT_COLUMN, *(() if batch.shifts is None else SHIFT_COLUMNS)]
            write_patterns(out, recalled, titles, _result_cells(probes, batch))
    if trace:
        with working("Plotting"), needs("cli"):
            from hopfield_app.display.film import plot_runs

            plot_runs(trace, probes, batch)


def _result_cells(probes: Patterns, batch: Batch) -> Iterator[tuple[object, ...]]:
    """For each probe, the cells that come before its neurons in a table."""
    for name, result in zip(probes.names, batch, strict=True):
        nearest = (result.nearest[0].label, result.nearest[0].distance) if result.nearest else (None, None)
        run = (result.outcome, result.iterations, result.energy)
        yield name, result.label, *run, *nearest, verdict(result), *(result.shift or ())


def _as_integers(states: Array) -> Array:
    """Results take their probes' type, which is a float only where it had to hold NaN."""
    return states.astype(np.int8) if states.dtype.kind == "f" else states


def _with_integer_states(result: Result) -> Result:
    if result.state.dtype.kind != "f":
        return result
    return replace(
        result,
        state=_as_integers(result.state),
        output=None if result.output is None else _as_integers(result.output),
        cycle=None if result.cycle is None else _as_integers(result.cycle),
        trace=result.trace and replace(result.trace, states=_as_integers(result.trace.states)),
    )
