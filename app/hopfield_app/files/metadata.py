"""Metadata in files: a JSON object by label coming in, and columns of a table going out."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hopfield import InvalidArgument
from hopfield_app.files.columns import METADATA_PREFIX
from hopfield_app.files.formats import reading
from hopfield_app.files.formats.json_file import parse_json
from hopfield_app.files.patterns import Metadata, Patterns, as_label, note
from hopfield_app.wording import listed


def with_metadata_from(path: Path, patterns: Patterns) -> Patterns:
    """Gives each pattern the object that a JSON file has under its label."""
    with reading(path):
        content = parse_json(path)
        if not isinstance(content, dict) or not all(isinstance(each, dict) for each in content.values()):
            raise InvalidArgument('it must give an object for each label, as in {"heart": {"colour": "red"}}')
        by_label = {as_label(label): each for label, each in content.items()}
        labels = list(dict.fromkeys(patterns.labels or ()))
        missing = [label for label in labels if label not in by_label]
        if len(missing) == len(labels):
            theirs = f"are {listed(labels)}" if labels else "have none: name their column with --label"
            raise InvalidArgument(f"its labels are {listed(list(by_label))}, but the patterns' {theirs}")
    if missing:
        note(f"{path.name!r} has no metadata for {listed(missing)}")
    own = zip(patterns.labels or (), patterns.metadata or [None] * len(patterns), strict=True)
    return replace(patterns, metadata=[(each or {}) | by_label.get(label, {}) or None for label, each in own])


def metadata_columns(metadata: Sequence[Metadata]) -> tuple[list[str], Iterator[list[str]]]:
    """A title for each key that any row has, and each row's cells. What is not text is written as JSON."""
    keys = list(dict.fromkeys(key for each in metadata for key in each or ()))
    rows = ([_cell(each[key]) if each and key in each else "" for key in keys] for each in metadata)
    return [METADATA_PREFIX + key for key in keys], rows


def _cell(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
