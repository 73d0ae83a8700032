"""A network's versions: what one names, and the draft from which the next is published."""

import math
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import Conflict, NotFound, Rule
from hopfield.wire.errors import quoted
from hopfield.wire.limits import LABEL_BYTES, MIB
from hopfield_core import MODELS, Model
from hopfield_storage.networks.rows import RowLayout
from hopfield_storage.redis import keys
from hopfield_storage.v1 import records_pb2 as records

FORMAT = 2
CHUNK_BYTES = 4 * MIB
POSITION = np.dtype("<i4")
"""An entry of `Version.removals`."""


class VersionExpired(Exception):
    """A version was replaced and collected before it could be read."""


def new_id() -> str:
    return secrets.token_hex(10)


def no_such_network(name: str) -> NotFound:
    return NotFound(f"there is no network {quoted(name)}: store patterns in it first, or list the networks")


@dataclass(frozen=True, eq=False)
class Version:
    """A parsed `records.Version`, beside the bytes that it came from."""

    raw: bytes
    record: records.Version

    @cached_property
    def network(self) -> pb.Network:
        return self.record.network

    @cached_property
    def name(self) -> str:
        return self.network.name

    @cached_property
    def rule(self) -> Rule:
        """The rule that was asked for."""
        return Rule.of(self.network.rule)

    @cached_property
    def model(self) -> Model:
        if self.rule not in MODELS:
            raise Conflict(
                f"network {quoted(self.name)} has a rule that this release does not know: "
                "upgrade hopfield-service on every server and worker"
            )
        return MODELS[self.rule]

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.network.shape)

    @cached_property
    def output_shape(self) -> tuple[int, ...]:
        """Empty unless the network holds pairs."""
        return tuple(self.network.output_shape)

    @cached_property
    def width(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def output_width(self) -> int:
        """0 unless the network holds pairs."""
        return math.prod(self.output_shape or [0])

    @cached_property
    def pattern_count(self) -> int:
        return self.network.pattern_count

    @cached_property
    def binary(self) -> bool:
        return self.network.neurons == pb.NEURONS_BINARY

    @cached_property
    def real(self) -> bool:
        return self.network.neurons == pb.NEURONS_REAL

    @cached_property
    def layout(self) -> RowLayout:
        return RowLayout(self.width, self.output_width, self.real)

    @cached_property
    def has_weighted_pairs(self) -> bool:
        return bool(self.output_width) and self.model.has_fields

    @cached_property
    def iteration_seconds(self) -> float:
        return self.model.iteration_seconds(self.layout.bits + self.layout.output_bits, self.pattern_count)

    @cached_property
    def weights(self) -> dict[str, records.Array]:
        """The arrays that the core needs. This leaves out format 1's ridge weights under `auto`."""
        return dict(self.record.weights) if self.model.has_fields else {}

    @cached_property
    def weight_bytes(self) -> int:
        return sum(chunk.size for array in self.weights.values() for chunk in array.chunks)

    @cached_property
    def segment_bytes(self) -> int:
        """The stored size of the patterns, outputs and labels, those of removed rows included."""
        return sum(chunk.size for chunk in self.record.segments)

    @cached_property
    def label_bytes(self) -> int:
        """The size of all the labels, and a little more."""
        return self.segment_bytes - self.row_count * self.layout.size

    @cached_property
    def metadata_bytes(self) -> int:
        return sum(summary.metadata.size for summary in self.record.summaries)

    @cached_property
    def row_count(self) -> int:
        """How many rows the segments hold, removed ones included."""
        return self.pattern_count + sum(chunk.size for chunk in self.record.removals) // POSITION.itemsize

    @cached_property
    def longest_label(self) -> int:
        """In bytes. For format 1, which does not say, this is the most that it can be."""
        if self.record.HasField("longest_label"):
            return self.record.longest_label
        return min(self.label_bytes, LABEL_BYTES.most)

    @cached_property
    def head_key(self) -> str:
        return keys.head(self.name)

    def chunks(self) -> Iterator[records.Chunk]:
        record = self.record
        yield from record.segments
        yield from record.removals
        yield from (summary.metadata for summary in record.summaries if summary.HasField("metadata"))
        for array in (*record.weights.values(), record.thresholds, record.unstable, record.names):
            yield from array.chunks


@lru_cache(maxsize=256)
def read_version(raw: bytes) -> Version:
    stamp = records.Stamp.FromString(raw)
    if stamp.format > FORMAT:
        raise Conflict(
            f"a network is in stored format {stamp.format}, but this release reads formats up to {FORMAT}: "
            "upgrade hopfield-service on every server and worker"
        )
    record = records.Version.FromString(raw)
    # In format 1, `auto` could also stand for ridge.
    if record.network.rule == pb.RULE_AUTO:
        record.network.rule_in_force = pb.RULE_DENSE
    return Version(raw, record)


@dataclass(frozen=True)
class Draft:
    """The next version of a network, with the data of the chunks that are new in it."""

    record: records.Version
    data: dict[str, bytes | memoryview] = field(default_factory=dict)

    @classmethod
    def after(cls, base: Version | None) -> "Draft":
        """A draft that starts as a copy of `base`."""
        return cls._numbered(records.Version.FromString(base.raw if base else b""))

    @classmethod
    def replacing(cls, base: Version | None) -> "Draft":
        """A draft that takes nothing from `base` but its number."""
        return cls._numbered(records.Version(network=pb.Network(version=base.network.version if base else 0)))

    @classmethod
    def _numbered(cls, record: records.Version) -> "Draft":
        record.format = FORMAT
        record.id = new_id()
        record.network.version += 1
        return cls(record)

    def chunk(self, data: bytes | memoryview) -> records.Chunk:
        chunk = records.Chunk(id=new_id(), size=len(data))
        self.data[chunk.id] = data
        return chunk

    def array(self, values: NDArray[Any]) -> records.Array:
        data = np.ascontiguousarray(values).reshape(-1).view(np.uint8).data
        chunks = [self.chunk(data[start : start + CHUNK_BYTES]) for start in range(0, len(data), CHUNK_BYTES)]
        return records.Array(dtype=values.dtype.str, shape=values.shape, chunks=chunks)

    def version(self) -> Version:
        return read_version(self.record.SerializeToString())
