"""A process's cache of loaded networks, bounded by bytes."""

import threading
from collections import OrderedDict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import Rule, Similarity
from hopfield_core import Memory, Stop, open_memory
from hopfield_core.annealing import Annealer
from hopfield_storage.allocator import return_freed_memory_now
from hopfield_storage.networks.rows import RowLayout
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.networks.table import PatternTable
from hopfield_storage.networks.versions import CHUNK_BYTES, Version
from hopfield_storage.solves import read_objective

# The current version, and one that a batch or job is still held to.
VERSIONS_PER_NETWORK = 2
# The Python objects around even the smallest network.
ENTRY_OVERHEAD = 2**15
# However large a network is, it counts as no more than this share of the cache. Smaller ones then fit
# beside it, where otherwise each use of one would push it out.
LARGEST_SHARE = 0.75


@dataclass(frozen=True)
class LoadedNetwork:
    version: Version
    table: PatternTable
    memory: Memory
    networks: NetworkStore

    def read_metadata(self, indices: Collection[int]) -> dict[int, bytes]:
        """From Redis, for those of the patterns that have any."""
        ascending = np.array(sorted(indices), np.int64)
        texts = self.table.metadata_at(
            self.table.patterns.positions_of(ascending), self.networks, self.version
        )
        return {index: text for index, text in zip(ascending.tolist(), texts, strict=True) if text}


@dataclass(frozen=True)
class _Entry:
    name: str
    number: int
    table: PatternTable
    loaded: LoadedNetwork | None
    counted_bytes: int
    annealer: Annealer | None = None


class NetworkCache:
    """Drops the least recently used version first. Versions never change, so an entry is never stale."""

    def __init__(self, networks: NetworkStore, max_bytes: int) -> None:
        self._networks = networks
        self._max_bytes = self._allowed_bytes = max_bytes
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._ids_by_name: dict[str, list[str]] = {}
        self._lock = threading.Lock()
        self._load_locks: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self.counted_bytes = 0

    def find(self, version: Version) -> LoadedNetwork | None:
        entry = self._entry(version)
        return entry.loaded if entry else None

    def load(self, version: Version) -> LoadedNetwork:
        """Reads the version's weights, and the segments that no cached version has."""
        with self._load_lock(version):
            if loaded := self.find(version):
                return loaded
            table, arrays = self.table(version), self.read_weights(version)
            rule = Rule.of(version.network.rule_in_force).value
            similarity = Similarity.of(version.network.similarity or pb.SIMILARITY_EUCLIDEAN).value
            memory = open_memory(
                rule,
                table.patterns,
                table.outputs,
                binary=version.binary,
                arrays=arrays,
                similarity=similarity,
            )
            loaded = LoadedNetwork(version, table, memory, self._networks)
            self.put(version, table, loaded)
            return loaded

    def annealer(self, version: Version, stop: Stop) -> Annealer:
        """For a version that holds the objective of a solve."""
        with self._load_lock(version):
            if (entry := self._entry(version)) and entry.annealer:
                return entry.annealer
            arrays = {
                key: self._networks.read_array(version, each) for key, each in version.record.weights.items()
            }
            annealer = Annealer(read_objective(arrays), stop)
            # Its id stands in for a network's name, since it has no other versions.
            counted = self._counted(annealer.nbytes)
            no_table = PatternTable.empty(RowLayout(1, 0, real=False))
            self._add(version, _Entry(version.record.id, 0, no_table, None, counted, annealer))
            return annealer

    def read_weights(self, version: Version) -> dict[str, NDArray[Any]]:
        return {key: self._networks.read_array(version, array) for key, array in version.weights.items()}

    def table(self, version: Version) -> PatternTable:
        with self._load_lock(version):
            if entry := self._entry(version):
                return entry.table
            start, shared = self._closest_table(version)
            if not shared:
                # Dropping them first keeps two copies of the network from being in memory at once.
                with self._lock:
                    self._evict_superseded(version.name, version.network.version, start)
            table = start.brought_to(version, self._networks)
            self.put(version, table)
            if sum(segment.chunk.size for segment in table.segments[shared:]) > CHUNK_BYTES:
                return_freed_memory_now()
            return table

    def missing_table_bytes(self, version: Version) -> int:
        """How much `table` would have to read from Redis."""
        _, shared = self._closest_table(version)
        return sum(chunk.size for chunk in version.record.segments[shared:])

    def put(self, version: Version, table: PatternTable, loaded: LoadedNetwork | None = None) -> None:
        nbytes = table.nbytes + (loaded.memory.nbytes if loaded else 0)
        self._add(
            version, _Entry(version.name, version.network.version, table, loaded, self._counted(nbytes))
        )

    def _counted(self, nbytes: int) -> int:
        return min(ENTRY_OVERHEAD + nbytes, int(LARGEST_SHARE * self._max_bytes))

    def _add(self, version: Version, entry: _Entry) -> None:
        version_id = version.record.id
        with self._lock:
            self._evict_superseded(entry.name, entry.number, entry.table)
            if version_id in self._entries:
                self._evict(version_id)
            self._entries[version_id] = entry
            self.counted_bytes += entry.counted_bytes
            siblings = self._ids_by_name.setdefault(entry.name, [])
            siblings.append(version_id)
            # Two versions of a large network would push out all the others before one of them went.
            too_large = sum(self._entries[each].counted_bytes for each in siblings) > self._allowed_bytes
            while len(siblings) > (1 if too_large else VERSIONS_PER_NETWORK):
                self._evict(siblings[0])
            self._evict_until_it_fits()

    def shrink_to(self, nbytes: int) -> None:
        """Lowers the cache's size for now, or lets it grow back to the size that it was made with."""
        with self._lock:
            self._allowed_bytes = min(nbytes, self._max_bytes)
            self._evict_until_it_fits()

    def _load_lock(self, version: Version) -> threading.RLock:
        """Threads that want one version wait for the first of them to load it."""
        with self._lock:
            return self._load_locks.setdefault(version.record.id, threading.RLock())

    def _closest_table(self, version: Version) -> tuple[PatternTable, int]:
        """The cached table that has the most of the version's leading segments, and how many it has."""
        with self._lock:
            relatives = [self._entries[each].table for each in self._ids_by_name.get(version.name, [])]
        # `max` takes the first of equals, so a table that shares nothing is never chosen over the empty one.
        tables = [PatternTable.empty(version.layout), *reversed(relatives)]
        return max(((table, table.shared_segments(version)) for table in tables), key=lambda pair: pair[1])

    def _entry(self, version: Version) -> _Entry | None:
        version_id = version.record.id
        with self._lock:
            entry = self._entries.get(version_id)
            if entry:
                self._entries.move_to_end(version_id)
                siblings = self._ids_by_name[entry.name]
                siblings.remove(version_id)
                siblings.append(version_id)
        return entry

    def _evict_superseded(self, name: str, number: int, table: PatternTable) -> None:
        """Once a network has moved to a new buffer, as after a compaction, its old one would double its size.

        A job that still needs an older version loads it again, and that is kept until the next such move.
        """
        siblings = {each: self._entries[each] for each in self._ids_by_name.get(name, [])}
        if all(entry.table.patterns.buffer is not table.patterns.buffer for entry in siblings.values()):
            for version_id, entry in siblings.items():
                if entry.number < number:
                    self._evict(version_id)

    def _evict_until_it_fits(self) -> None:
        while self.counted_bytes > self._allowed_bytes and len(self._entries) > 1:
            self._evict(next(iter(self._entries)))

    def _evict(self, version_id: str) -> None:
        entry = self._entries.pop(version_id)
        self.counted_bytes -= entry.counted_bytes
        self._ids_by_name[entry.name].remove(version_id)
        if not self._ids_by_name[entry.name]:
            del self._ids_by_name[entry.name]
