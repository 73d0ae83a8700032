"""A network's versions: what one names, and the draft from which the next is published."""

import math
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hopfield import Network
from hopfield.wire import Conflict, Neurons, NotFound
from hopfield.wire.errors import quoted
from hopfield.wire.limits import MIB
from hopfield_storage.redis import keys
from hopfield_storage.v1 import records_pb2 as records

FORMAT = 2
CHUNK_BYTES = 4 * MIB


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
    def network(self) -> Network:
        return Network.read(self.record.network)

    @cached_property
    def width(self) -> int:
        return math.prod(self.network.shape)

    @cached_property
    def output_width(self) -> int:
        """0 unless the network holds pairs."""
        return math.prod(self.network.output_shape or [0])

    @cached_property
    def binary(self) -> bool:
        return self.network.neurons == Neurons.BINARY

    @cached_property
    def head_key(self) -> str:
        return keys.head(self.network.name)

    def chunks(self) -> Iterator[records.Chunk]:
        record = self.record
        yield from record.segments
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
    return Version(raw, records.Version.FromString(raw))


@dataclass(frozen=True)
class Draft:
    """The next version of a network, with the data of the chunks that are new in it."""

    record: records.Version
    data: dict[str, bytes | memoryview] = field(default_factory=dict)

    @classmethod
    def after(cls, base: Version | None) -> "Draft":
        record = records.Version.FromString(base.raw if base else b"")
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
