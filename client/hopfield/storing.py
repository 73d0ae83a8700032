"""The rows of a store, checked and ready to be cut into messages."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hopfield.arguments import Labels, label_list
from hopfield.frames import pack_named
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.errors import InvalidArgument, one_each, quoted
from hopfield.wire.packing import Array, Packed, numbers, spans

Metadata = Iterable[Mapping[str, Any] | None]
"""A JSON object for each pattern, or None for one that has none."""


class StoreRows:
    def __init__(
        self,
        patterns: ArrayLike,
        labels: Labels | None,
        outputs: ArrayLike | None,
        metadata: Metadata | None,
        counts: ArrayLike | None,
        real: bool | None,
    ) -> None:
        self.patterns = pack_named(patterns, "patterns", real=real)
        count = self.patterns.count
        self.outputs = paired_outputs(outputs, self.patterns, "patterns", real)
        self.not_bits = self.patterns.not_bits or (self.outputs.not_bits if self.outputs else "")
        self._labels, longest_label = checked_labels(labels, count)
        self._metadata = [] if metadata is None else _metadata_texts(metadata, count)
        self._counts = None if counts is None else _counts(counts, count)
        output_size = self.outputs.row_size if self.outputs else 0
        longest_metadata = max(map(len, self._metadata), default=0)
        self.spans = spans(count, self.patterns.row_size, output_size, longest_label, longest_metadata)

    def write(self, request: pb.StoreRequest, start: int, stop: int) -> pb.StoreRequest:
        self.patterns.write(request.patterns, start, stop)
        if self.outputs:
            self.outputs.write(request.outputs, start, stop)
        request.labels.extend(self._labels[start:stop])
        request.metadata.extend(text.decode() for text in self._metadata[start:stop])
        if self._counts is not None:
            request.counts.extend(self._counts[start:stop].tolist())
        return request


def paired_outputs(outputs: ArrayLike | None, inputs: Packed, of: str, real: bool | None) -> Packed | None:
    if outputs is None:
        return None
    paired = pack_named(outputs, "outputs", real=real)
    one_each(paired.count, "outputs", inputs.count, of)
    return paired


def checked_labels(labels: Labels | None, count: int) -> tuple[list[str], int]:
    """The labels of `count` patterns as text, and the length of the longest."""
    if labels is None:
        return [], 0
    texts = label_list(labels)
    one_each(len(texts), "labels", count, "patterns")
    longest = len(max(texts, key=len, default="").encode())
    limits.LABEL_BYTES.check(longest)
    return texts, longest


def _counts(given: ArrayLike, count: int) -> Array:
    counts = numbers(given, "counts")
    if counts.ndim != 1 or not ((counts >= 1) & (counts == np.floor(counts)) & np.isfinite(counts)).all():
        raise InvalidArgument("counts must be a list of whole numbers from 1: give one for each pattern")
    one_each(len(counts), "counts", count, "patterns")
    limits.COUNT.check(int(counts.max(initial=1)))
    return counts.astype(np.int64)


def _metadata_texts(metadata: Metadata, count: int) -> list[bytes]:
    if isinstance(metadata, Mapping | str | bytes) or not isinstance(metadata, Iterable):
        raise InvalidArgument(
            "metadata must be a list, with a dict for each pattern: put a single one in a list"
        )
    texts = [b"" if each is None else _json_object(each, index) for index, each in enumerate(metadata)]
    one_each(len(texts), "objects in metadata", count, "patterns")
    return texts


def _json_object(value: object, index: int) -> bytes:
    if not isinstance(value, Mapping):
        raise InvalidArgument(f"metadata[{index}] is {quoted(value)}: give a dict, or None")
    try:
        text = _ENCODER.encode(dict(value)).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidArgument(
            f"metadata[{index}] is not JSON ({error}): use only text, finite numbers, booleans, None, "
            "lists and dicts"
        ) from None
    limits.METADATA_BYTES.check(len(text))
    return text


def _from_numpy(value: object) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_from_numpy)
