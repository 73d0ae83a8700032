"""JSON files: a list of patterns, an object from names to patterns, or a list of records."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hopfield import InvalidArgument
from hopfield.wire import limits
from hopfield.wire.packing import Array
from hopfield_app.files.arrays import BESIDE_PATTERNS, as_neurons, choose, read_arrays
from hopfield_app.files.cells import RawTable, TableRow
from hopfield_app.files.columns import LABEL_NAMES
from hopfield_app.files.formats import PARSED_BYTES, PARSED_VALUES
from hopfield_app.files.patterns import FileValues, Layout, Metadata, Patterns, ReadOptions, as_label, note
from hopfield_app.files.tables import read_table
from hopfield_app.wording import listed

LISTS = limits.Limit(2**21, "lists and objects", PARSED_VALUES.mend)


def read_json(path: Path, options: ReadOptions) -> FileValues:
    content = parse_json(path)
    beside: dict[str, Array] = {}
    if isinstance(content, dict) and (options.array is not None or _wraps_patterns(content)):
        members = _lists_and_objects(content)
        name = choose(list(members), options.array, "array", default="patterns", beside=BESIDE_PATTERNS)
        beside = {key: _array(members[key], key) for key in ("outputs", "known") if key in members}
        if "labels" in members:
            beside["labels"] = np.array([_label(each) for each in members["labels"]], object)
        content = members[name]
    if isinstance(content, list) and content and all(isinstance(each, dict) for each in content):
        return _read_records(path, content, options)
    if options.hex:
        codes = content.items() if isinstance(content, dict) else (("", code) for code in content)
        return _read_records(path, [{"label": label, "code": code} for label, code in codes], options)
    if options.label or options.columns or options.outputs or options.metadata:
        raise InvalidArgument("it holds no records: leave out --label, --columns, --outputs and --metadata")
    if isinstance(content, dict):
        patterns = _lists_and_objects(content)
        if others := [key for key in content if key not in patterns]:
            note(f"{path.name!r}: left out {listed(others)}, since a pattern is a list")
        return _labelled(path, list(patterns.values()), [as_label(key) for key in patterns], options)
    values = _array(content, "patterns")
    # A list of rows may be one grid. A list of grids can only be a list of patterns.
    usual_layout = Layout.ROWS if values.ndim > 2 or beside else None
    return read_arrays(path, {"patterns": values} | beside, replace(options, array=None), usual_layout)


def read_json_numbers(path: Path, chosen: str | None) -> Array:
    content = parse_json(path)
    if isinstance(content, dict):
        content = content[choose(list(_lists_and_objects(content)), chosen, "array", default="weights")]
    return _array(content, "the array")


def parse_json(path: Path) -> Any:
    PARSED_BYTES.check(path.stat().st_size)
    text = path.read_text(encoding="utf-8-sig")
    PARSED_VALUES.check(text.count(","))
    LISTS.check(text.count("[") + text.count("{"))
    try:
        return json.loads(text, object_pairs_hook=_without_repeated_keys)
    except json.JSONDecodeError as error:
        raise InvalidArgument(
            f"this is not valid JSON at line {error.lineno:,}, column {error.colno:,}: {error.msg}"
        ) from None
    except RecursionError:
        raise InvalidArgument(
            f"its lists are nested too deeply: a pattern has at most {limits.AXES.most} axes"
        ) from None


def _without_repeated_keys(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON parsers keep only the last value of a repeated key, which would lose a pattern."""
    if len(by_key := dict(members)) < len(members):
        [(key, count)] = Counter(key for key, _ in members).most_common(1)
        raise InvalidArgument(f"the name {key[:40]!r} is used {count} times: use each name once")
    return by_key


def _lists_and_objects(content: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in content.items() if isinstance(value, list | dict)}


def _wraps_patterns(content: dict[str, Any]) -> bool:
    """Whether the object's keys name the parts of a file, as in an .npz, and not its patterns."""
    firsts = (each[0] if isinstance(each, list) and each else each for each in content.values())
    return "patterns" in content or "labels" in content or any(isinstance(each, dict) for each in firsts)


def _read_records(path: Path, records: list[dict[str, Any]], options: ReadOptions) -> FileValues:
    """Each record holds its pattern as one list, or else is a table's row with a key for each column."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    PARSED_VALUES.check(len(keys) * len(records))
    if not (lists := [key for key in _lists_and_objects(records[0]) if key not in options.metadata]):
        rows = [keys, *([_cell(record.get(key)) for key in keys] for record in records)]
        table = RawTable(path.name, lambda: (TableRow(line, row) for line, row in enumerate(rows, 1)))
        return read_table(table, options)
    if len(lists) > 1 or options.outputs:
        raise InvalidArgument(f"its records hold the lists {listed(lists)}: give each record one pattern")
    if absent := [key for key in options.metadata if key not in keys]:
        raise InvalidArgument(
            f"its records have no key {absent[0]!r}: give --metadata some of {listed(keys)}"
        )
    others = [
        key for key in keys if key not in lists and (key not in options.metadata or key == options.label)
    ]
    label_names = [options.label.casefold()] if options.label else LABEL_NAMES
    label = next((key for name in label_names for key in others if key.casefold() == name), None)
    if label is None and others:
        raise InvalidArgument(f"its records have the keys {listed(others)}: name the labels' with --label")
    labels = None if label is None else [_label(record.get(label)) for record in records]
    values = _labelled(path, [record.get(lists[0]) for record in records], labels, options)
    if not options.metadata:
        return values
    metadata: list[Metadata] = [
        {key: each[key] for key in options.metadata if key in each} for each in records
    ]
    return replace(values, rows=replace(values.rows, metadata=metadata))


def _labelled(path: Path, patterns: list[Any], labels: list[str] | None, options: ReadOptions) -> FileValues:
    states, known = as_neurons(path, _array(patterns, "patterns"), options)
    if states.ndim > 3 and options.array is None:
        raise InvalidArgument("each of its names has several grids: name the one to read with --array")
    return FileValues(Patterns(states, labels, known=known), is_final=True)


def _array(content: Any, what: str) -> Array:
    """Nested lists as an array, with null as NaN."""
    try:
        return np.array(content, np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        if "inhomogeneous" in str(error):
            raise InvalidArgument(
                f"the lists of its {what} differ in length: give them all one shape, or pick one with --array"
            ) from None
        raise InvalidArgument(
            f"its {what} must be lists of numbers or booleans ({str(error)[:80]}): convert them first"
        ) from None


def _cell(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def _label(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if not isinstance(value, str | int | float):
        raise InvalidArgument(f"a label is {json.dumps(value)[:40]}: give each pattern text or a number")
    return as_label(str(value))
