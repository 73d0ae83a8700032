"""Turns named arrays, from NumPy, MATLAB or JSON files, into neurons."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from hopfield import InvalidArgument
from hopfield.arguments import label_list
from hopfield.wire.errors import one_each
from hopfield.wire.packing import Array, numbers
from hopfield_app.files.patterns import (
    OTHER_VALUES_MEND,
    THRESHOLD_MEND,
    UNKNOWN_MEND,
    FileValues,
    Layout,
    Patterns,
    ReadOptions,
    as_label,
    note,
    note_if_uniform,
)
from hopfield_app.wording import listed

BESIDE_PATTERNS = ("labels", "outputs", "known")


def read_arrays(
    path: Path, arrays: Mapping[str, Array], options: ReadOptions, usual_layout: Layout | None
) -> FileValues:
    name = choose(list(arrays), options.array, "array", default="patterns", beside=BESIDE_PATTERNS)
    values = numbers(arrays[name], "patterns")
    beside = {key: arrays[key] for key in BESIDE_PATTERNS if key in arrays and key != name}
    states, known = as_neurons(path, values, options, beside.get("known"))
    outputs = numbers(beside["outputs"], "outputs") if "outputs" in beside else None
    if outputs is not None:
        outputs = _finite(outputs, "outputs") if options.real else _checked(outputs, "outputs", "")
    labels = as_labels(beside["labels"]) if "labels" in beside else None
    is_single = values.ndim == 1 or (values.shape == options.shape and options.layout != Layout.COLUMNS)
    if is_single:
        states = states[np.newaxis]
        known, outputs = (None if each is None else each[np.newaxis] for each in (known, outputs))
        labels = labels or [as_label(path.stem)]
    if not is_single and outputs is None:
        if values.ndim == 2 and name != "patterns" and len(arrays) > len(beside) + 1:
            # A matrix from among several was not saved for this program, so it may follow no convention.
            usual_layout = None
        return FileValues(Patterns(states, known=known), usual_layout=usual_layout, labels=labels)
    for what, each in (("labels", labels), ("outputs", outputs)):
        if each is not None:
            one_each(len(each), what, len(states), "patterns")
    return FileValues(Patterns(states, labels, outputs, known), is_final=True)


def choose(
    names: Sequence[str], chosen: str | None, noun: str, *, default: str = "", beside: Collection[str] = ()
) -> str:
    """Which of a file's arrays or sheets to read.

    That is the `chosen` one, or else the one called `default`, or else the only one that is not among
    those expected `beside` it.
    """
    # The one array of an .npy file has no name to choose it by.
    if chosen is not None and list(names) != [""]:
        if chosen not in names:
            raise InvalidArgument(f"it has no {noun} {chosen!r}: give --array one of {listed(names)}")
        return chosen
    others = [name for name in names if name != default and name not in beside]
    if default in names:
        if others:
            note(f"left out the {noun}s {listed(others)}")
        return default
    if not others:
        raise InvalidArgument(f"it holds no {noun} of numbers")
    if len(others) > 1:
        raise InvalidArgument(f"it holds the {noun}s {listed(names)}: name the one to read with --array")
    return others[0]


def as_neurons(
    path: Path, values: Array, options: ReadOptions, known: Array | None = None
) -> tuple[Array, Array | None]:
    """The values as on and off, or as float32, and, if any is unknown, where they are known."""
    if known is not None:
        if not options.allow_unknown:
            raise InvalidArgument("its array 'known' marks unknown neurons, which only probes have: drop it")
        known = np.broadcast_to(known > 0, values.shape)
    if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
        if not options.allow_unknown:
            raise _bad_value(values, missing, "patterns", UNKNOWN_MEND)
        known = ~missing if known is None else known & ~missing
    if options.real:
        return _finite(values, "patterns", known), known
    if options.threshold is not None and values.dtype != bool:
        values = (values >= options.threshold).view(np.int8)
        note_if_uniform(path.name, values, THRESHOLD_MEND)
    if known is not None:
        values = np.where(known, values, values.dtype.type(1))
    return _checked(values, "patterns", OTHER_VALUES_MEND), known


def as_labels(labels: Array) -> list[str]:
    if labels.dtype.kind == "f" and (labels % 1 == 0).all():
        labels = labels.astype(np.int64)
    return label_list((labels.astype(str) if labels.dtype.kind in "Sf" else labels).ravel().tolist())


def _finite(values: Array, what: str, known: Array | None = None) -> Array:
    """Real values, with NaN at those that are not `known`."""
    _check_not_empty(values, what)
    with np.errstate(over="ignore"):
        reals = values.astype(np.float32, copy=False)
    faulty = ~np.isfinite(reals) if known is None else ~np.isfinite(reals) & known
    if faulty.any():
        raise _bad_value(values, faulty, what, "a value must be finite, and at most 3.4e38. Mend it")
    return reals if known is None else np.where(known, reals, np.float32("nan"))


def _check_not_empty(values: Array, what: str) -> None:
    if not values.size or not values.ndim:
        raise InvalidArgument(f"it holds no {what}")


def _checked(values: Array, what: str, mend: str) -> Array:
    """Refuses what the service would, while the file's name is still at hand."""
    _check_not_empty(values, what)
    if values.dtype == bool:
        return values
    zero, minus = values == 0, values == -1
    if not (valid := zero | minus | (values == 1)).all():
        raise _bad_value(values, ~valid, what, f"a neuron is 0/1, -1/+1 or a boolean. {mend or 'Mend it'}")
    if zero.any() and minus.any():
        reason = "the array has both 0 and -1. Use one of them for off, and NaN for a probe's unknown neurons"
        raise _bad_value(values, min(zero, minus, key=np.count_nonzero), what, reason)
    return values.astype(np.int8, copy=False)


def _bad_value(values: Array, faulty: Array, what: str, reason: str) -> InvalidArgument:
    place = np.unravel_index(faulty.argmax(), values.shape)
    return InvalidArgument(f"{what}[{', '.join(map(str, place))}] is {values[place]:g}, but {reason}")
