"""Writes the results of `hopfield recall` to files, and prints them as JSON."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from hopfield import Batch, Result
from hopfield.wire.packing import Array
from hopfield_app.commands.input_format import InputFormat
from hopfield_app.display.recalls import verdict
from hopfield_app.display.scripts import print_json_list
from hopfield_app.display.terminal import working
from hopfield_app.extras import needs
from hopfield_app.files.columns import FILLED_COLUMNS, RESULT_COLUMNS, SHIFT_COLUMNS, VERDICT_COLUMN
from hopfield_app.files.filling import write_filled
from hopfield_app.files.formats import ANIMATIONS, DELIMITED, suffix
from hopfield_app.files.levels import Levels
from hopfield_app.files.metadata import metadata_columns
from hopfield_app.files.patterns import Patterns, note
from hopfield_app.files.writing import holds_pairs, write_patterns


def print_results_as_json(probes: Patterns, batch: Batch) -> None:
    tidied = _with_short_values if probes.is_real else _with_integer_states
    named = zip(probes.names, batch, strict=True)
    print_json_list({"probe": name, **tidied(result).to_dict()} for name, result in named)


def save_results(
    out: Path, probes: Patterns, batch: Batch, expected: InputFormat, trusted: Array | bool
) -> None:
    """A real-valued table keeps its cells where they are `trusted`: neither damaged nor masked."""
    states, outputs = batch.states, batch.outputs
    if probes.is_real and expected.sample is None:
        # An empty network has nothing to fill a gap or an output with.
        states = probes.states
        outputs = None if outputs is None else np.full_like(outputs, np.nan)
    if not probes.is_real:
        states, outputs = _as_integers(states), None if outputs is None else _as_integers(outputs)
    metadata = batch.metadata.tolist()
    recalled = replace(
        probes, states=states, outputs=outputs, known=None, metadata=metadata if any(metadata) else None
    )
    with working("Writing"):
        if _is_to_be_filled(out, probes):
            _fill(out, probes, recalled, batch, trusted)
            return
        sample = expected.sample
        if outputs is not None and not holds_pairs(out):
            recalled, sample = Patterns(outputs, probes.labels), expected.answer_sample
        _write_results(out, probes, recalled, batch, None if sample is None else Levels.of(sample))


def save_trace(path: Path, probes: Patterns, batch: Batch, expected: InputFormat) -> None:
    levels = (
        None if expected.sample is None else Levels.for_drawing(expected.sample, by_neuron=expected.scaled)
    )
    with working("Plotting"), needs("cli"):
        from hopfield_app import plots

        draw = plots.animate_runs if suffix(path) in ANIMATIONS else plots.plot_runs
        draw(batch, names=probes.names, known=probes.known, levels=levels).save(path)


def _is_to_be_filled(out: Path, probes: Patterns) -> bool:
    """Rows of bare numbers with no gap, and pictures in rows, are written as the states that they reached."""
    is_flat_table = probes.is_real and probes.is_table and probes.states.ndim == 2
    return is_flat_table and suffix(out) in DELIMITED and bool(probes.columns or probes.known is not None)


def _fill(out: Path, probes: Patterns, recalled: Patterns, batch: Batch, trusted: Array | bool) -> None:
    if probes.source is None:
        # Several tables have no one set of columns, so they get the network's.
        states = np.where(trusted & ~np.isnan(probes.states), probes.states, recalled.states)
        _write_results(out, probes, replace(recalled, states=states), batch, None)
        return
    if trusted is True and probes.known is None and recalled.outputs is None:
        note(
            "the probes have no gaps, so their values are written as they were: .npz has the recalled states"
        )
    keys, metadata = metadata_columns(batch.metadata.tolist())
    added = (
        [verdict(result), *_nearest(result), *cells] for result, cells in zip(batch, metadata, strict=True)
    )
    own = set(probes.labels or ()) - {"", "?"}
    holds_labels = probes.source.has_named_label or not own or not own.isdisjoint(batch.nearest_labels.flat)
    roles = probes.source.body.roles
    if roles.label is not None and not (own or probes.source.has_named_label):
        note(f"filled the empty column {roles.titles[roles.label]!r} with the labels")
    labelled = replace(recalled, labels=[label or "" for label in batch.labels] if holds_labels else None)
    write_filled(out, probes.source, labelled, trusted, [*FILLED_COLUMNS, *keys], added)


def _write_results(
    out: Path, probes: Patterns, recalled: Patterns, batch: Batch, levels: Levels | None
) -> None:
    titles = [*RESULT_COLUMNS, VERDICT_COLUMN, *(() if batch.shifts is None else SHIFT_COLUMNS)]
    write_patterns(out, recalled, titles, _result_cells(probes, batch), levels=levels)


def _result_cells(probes: Patterns, batch: Batch) -> Iterator[tuple[object, ...]]:
    """For each probe, the cells that come before its neurons in a table."""
    for name, result in zip(probes.names, batch, strict=True):
        energy = _rounded(result.energy) if probes.is_real else result.energy
        run = (result.outcome, result.iterations, energy)
        yield name, result.label, *run, *_nearest(result), verdict(result), *(result.shift or ())


def _nearest(result: Result) -> tuple[object, object]:
    return (result.nearest[0].label, _rounded(result.nearest[0].distance)) if result.nearest else (None, None)


def _rounded(value: float) -> float:
    """Real values are float32, so further digits of a distance or an energy would be noise."""
    return value if isinstance(value, int) else float(f"{value + 0:.6g}")


def _with_short_values(result: Result) -> Result:
    """JSON would spell the float32 nearest to 5.1 as 5.099999904632568, and has no NaN."""

    def short(values: Array) -> Array:
        return np.where(np.isnan(values), np.array(None), values.astype(str).astype(float))

    return _with_states(result, short)


def _as_integers(states: Array) -> Array:
    """Results take their probes' type, which is a float only where it had to hold NaN."""
    return states.astype(np.int8) if states.dtype.kind == "f" else states


def _with_integer_states(result: Result) -> Result:
    return _with_states(result, _as_integers) if result.state.dtype.kind == "f" else result


def _with_states(result: Result, convert: Callable[[Array], Array]) -> Result:
    return replace(
        result,
        state=convert(result.state),
        output=None if result.output is None else convert(result.output),
        cycle=None if result.cycle is None else convert(result.cycle),
        trace=result.trace and replace(result.trace, states=convert(result.trace.states)),
    )
