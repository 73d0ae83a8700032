"""Networks in Redis: reading versions, holding them, and publishing new ones atomically."""

import contextlib
import random
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import HopfieldError
from hopfield.wire.errors import quoted
from hopfield_core import Stop, Stopped
from hopfield_storage.networks.listing import NetworkLister
from hopfield_storage.networks.versions import (
    CHUNK_BYTES,
    Draft,
    Version,
    VersionExpired,
    new_id,
    no_such_network,
    read_version,
)
from hopfield_storage.redis import keys
from hopfield_storage.redis.connection import Redis, translated
from hopfield_storage.redis.replication import Replication
from hopfield_storage.redis.scripts import Script
from hopfield_storage.v1 import records_pb2 as records

RECEIPT_SECONDS = 300
HOLD_RECEIPT_MS = 15_000
TURN_MS = 3000
# Staged chunks expire after this long, plus the time that they would take at this many bytes a second.
STAGING_SECONDS = 10
SLOWEST_UPLOAD = 2e6
# Redis serves nobody else while it copies a trip's chunks, or syncs them to disk.
TRIP_BYTES = 2 * CHUNK_BYTES
# Reading a gap of this many bytes between two ranges costs about as much as a second command.
LARGEST_GAP = 4096

ChunkRange = tuple[str, int, int]
"""A chunk's id, and the offsets at which some of its bytes start and end."""

Edit = Callable[[Version | None], Draft | Version | None]
"""Gets the current version. Returns a draft to publish, that same version, or None to delete."""


class NetworkStore:
    def __init__(self, redis: Redis, replication: Replication | None = None) -> None:
        self._redis = redis
        self.replication = replication or Replication(redis)
        self._lister = NetworkLister(redis)
        self._renew_turn = Script(redis, "networks", "renew_turn")
        self._begin = Script(redis, "networks", "begin")
        self._commit = Script(redis, "networks", "commit")
        self._hold = Script(redis, "networks", "hold")
        self._release = Script(redis, "networks", "release")

    def current(self, name: str) -> Version:
        with translated:
            raw = self._redis.get(keys.head(name))
        if raw is None:
            raise no_such_network(name)
        return read_version(raw)

    def page(self, token: str, size: int) -> tuple[list[Version], str]:
        return self._lister.page(token, size)

    def read(self, version: Version, chunks: Sequence[records.Chunk]) -> Iterator[bytes]:
        """The data of some of a version's chunks. Raises `VersionExpired` if it was replaced and not held."""
        name = version.network.name
        for trip in _trips([chunk.size for chunk in chunks]):
            with translated:
                found = self._redis.mget(_chunk_keys(name, chunks[trip]))
            if None in found:
                raise self._missing(version)
            yield from found

    def read_ranges(self, version: Version, ranges: Sequence[ChunkRange]) -> list[bytes]:
        """As `read`, but for parts of chunks, in one trip. Those of one chunk must be in ascending order."""
        reads: list[ChunkRange] = []
        sources = []
        for chunk_id, start, end in ranges:
            if start < end:
                if reads and reads[-1][0] == chunk_id and start - reads[-1][2] <= LARGEST_GAP:
                    start = reads.pop()[1]
                reads.append((chunk_id, start, end))
            sources.append(len(reads) - 1)
        pipeline = self._redis.pipeline(transaction=False)
        for chunk_id, start, end in reads:
            pipeline.getrange(keys.chunk(version.name, chunk_id), start, end - 1)
        with translated:
            found = pipeline.execute() if reads else []
        if not all(found):
            raise self._missing(version)
        return [
            found[source][start - reads[source][1] : end - reads[source][1]] if start < end else b""
            for source, (_, start, end) in zip(sources, ranges, strict=True)
        ]

    def read_array(self, version: Version, array: records.Array) -> NDArray[Any]:
        values = np.empty(tuple(array.shape), array.dtype)
        rest = values.reshape(-1).view(np.uint8).data
        for data in self.read(version, array.chunks):
            rest[: len(data)] = data
            rest = rest[len(data) :]
        return values

    def read_thresholds(self, version: Version) -> NDArray[np.float64] | None:
        """The thresholds that were given to Store, if any."""
        given = version.record.thresholds
        return self.read_array(version, given) if given.chunks else None

    def read_names(self, version: Version) -> pb.Names:
        return pb.Names.FromString(b"".join(self.read(version, version.record.names.chunks)))

    def _missing(self, version: Version) -> Exception:
        name = version.network.name
        with translated:
            if self._redis.get(version.head_key) != version.raw:
                return VersionExpired()
        return HopfieldError(
            f"part of network {quoted(name)} is missing from Redis, which must have evicted or lost it: "
            "restore Redis from a backup, or delete the network and store it again"
        )

    def hold(self, version: Version, holder: str, seconds: float, *, replicated: bool = False) -> None:
        """Keeps a version readable for `seconds` from now, or raises `VersionExpired`.

        With `replicated`, it returns only once the hold would survive a failover.
        """
        name = version.network.name
        receipt = keys.receipt(name, holder)
        held = self._hold(
            [receipt, *_chunk_keys(name, version.chunks())],
            [holder, round(seconds * 1000), HOLD_RECEIPT_MS if replicated else 0],
        )
        if not held:
            raise self._missing(version)
        if replicated:
            self.replication.confirm(receipt)

    def hold_current(self, name: str, holder: str, seconds: float) -> Version:
        while True:
            version = self.current(name)
            with contextlib.suppress(VersionExpired):
                self.hold(version, holder, seconds)
                return version

    def hold_draft(self, draft: Draft, holder: str, seconds: float) -> Version:
        """Uploads a version that no head will name, and that therefore lasts only while it is held."""
        version = draft.version()
        try:
            with translated:
                self._stage(version.name, draft.data, Stop()).execute()
            self.hold(version, holder, seconds)
        except Exception:
            self.release(version, holder)
            raise
        return version

    def release(self, version: Version, holder: str) -> None:
        self._release_chunks(version.network.name, [chunk.id for chunk in version.chunks()], holder)

    def _release_chunks(self, name: str, chunk_ids: Iterable[str], holder: str) -> None:
        # Holds, turns and staged chunks all expire, so a failure here only delays their deletion.
        with contextlib.suppress(HopfieldError):
            self._release([keys.turn(name), *(keys.chunk(name, each) for each in chunk_ids)], [holder])

    def change(self, name: str, request_id: str, edit: Edit, stop: Stop) -> Version | None:
        """Applies `edit` exactly once for a request id, and returns the network as it then is.

        Writers race, and the loser edits again. It first claims the next turn, during which the others
        wait, so that quick writers cannot starve a slow one.
        """
        _, receipt, turn = shared_keys = [keys.head(name), keys.receipt(name, request_id), keys.turn(name)]
        writer = new_id()
        lost_a_race = False
        while not stop.is_set():
            verdict, raw = self._begin(shared_keys, [writer, TURN_MS if lost_a_race else 0])
            if verdict == b"wait":
                time.sleep(random.uniform(0.001, 0.01))
                continue
            version = read_version(raw) if raw else None
            if verdict == b"go":
                try:
                    with self._renewing(turn, writer) if lost_a_race else contextlib.nullcontext():
                        version = self._attempt(name, shared_keys, writer, version, edit, stop)
                except VersionExpired:
                    lost_a_race = True
                    continue
            # A repeated request waits too: its first attempt may have failed at this very step.
            self.replication.confirm(receipt)
            return version
        raise Stopped

    @contextlib.contextmanager
    def _renewing(self, turn: str, writer: str) -> Iterator[None]:
        """Keeps the writer's turn while the block runs. If this process dies, the turn soon expires."""
        done = threading.Event()

        def renew() -> None:
            while not done.wait(TURN_MS / 1000 / 4):
                with contextlib.suppress(HopfieldError):
                    self._renew_turn([turn], [writer, TURN_MS])

        threading.Thread(target=renew, name="turn", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _attempt(
        self, name: str, shared_keys: list[str], writer: str, base: Version | None, edit: Edit, stop: Stop
    ) -> Version | None:
        """Raises `VersionExpired` if `base` is no longer the head."""
        staged: dict[str, bytes | memoryview] = {}
        try:
            self.replication.require(keys.head(name))
            edited = edit(base)
            if isinstance(edited, Draft):
                staged, edited = edited.data, edited.version()
            last_trip = self._stage(name, staged, stop)
            kept = {chunk.id for chunk in edited.chunks()} if edited else set()
            dropped = [chunk for chunk in base.chunks() if chunk.id not in kept] if base else []
            self._commit.add_to(
                last_trip,
                [*shared_keys, *(keys.chunk(name, each) for each in staged), *_chunk_keys(name, dropped)],
                [writer, _raw(base), _raw(edited), len(staged), RECEIPT_SECONDS * 1000],
            )
            with translated:
                *_, committed = last_trip.execute()
            if not committed:
                raise VersionExpired
        except Exception:
            # The commit may have gone through without our hearing of it. That is safe, because
            # releasing never deletes a chunk that the head names.
            self._release_chunks(name, staged, writer)
            raise
        return edited

    def _stage(self, name: str, data: dict[str, bytes | memoryview], stop: Stop) -> Redis:
        """Uploads the chunks, but returns the last pipeline unsent: the commit shares its disk sync."""
        seconds = STAGING_SECONDS + round(sum(map(len, data.values())) / SLOWEST_UPLOAD)
        pipeline = self._redis.pipeline(transaction=False)
        chunks = list(data.items())
        for trip in _trips([len(payload) for _, payload in chunks]):
            if trip.start:
                with translated:
                    pipeline.execute()
                stop.check()
            for chunk_id, payload in chunks[trip]:
                pipeline.set(keys.chunk(name, chunk_id), payload, ex=seconds)
        stop.check()
        return pipeline


def _trips(sizes: Sequence[int]) -> Iterator[slice]:
    """Groups consecutive chunks. Each trip that writes waits for the disk, so small chunks share one."""
    start = total = 0
    for end, size in enumerate(sizes):
        if total and total + size > TRIP_BYTES:
            yield slice(start, end)
            start, total = end, 0
        total += size
    if sizes:
        yield slice(start, len(sizes))


def _chunk_keys(name: str, chunks: Iterable[records.Chunk]) -> list[str]:
    return [keys.chunk(name, chunk.id) for chunk in chunks]


def _raw(version: Version | None) -> bytes:
    return version.raw if version else b""
