"""A process's cache of loaded networks, bounded by bytes."""

import threading
from collections import OrderedDict
from dataclasses import dataclass

from hopfield_core import Memory, open_memory
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.networks.table import PatternTable
from hopfield_storage.networks.versions import Version

# The current version, and one that a batch or job is still held to.
VERSIONS_PER_NETWORK = 2
# The Python objects around even the smallest network.
ENTRY_OVERHEAD = 2**15


@dataclass(frozen=True)
class Loaded:
    version: Version
    table: PatternTable
    memory: Memory


@dataclass(frozen=True)
class _Entry:
    name: str
    table: PatternTable
    loaded: Loaded | None
    nbytes: int


class NetworkCache:
    """Versions never change, so an entry is never stale. The last one used is kept whatever its size."""

    def __init__(self, networks: NetworkStore, max_bytes: int) -> None:
        self._networks = networks
        self._max_bytes = max_bytes
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._ids_by_name: dict[str, list[str]] = {}
        self._lock = threading.Lock()
        self.nbytes = 0

    def find(self, version: Version) -> Loaded | None:
        entry = self._entry(version)
        return entry.loaded if entry else None

    def load(self, version: Version) -> Loaded:
        """Reads the version's weights, and the segments that no cached version has."""
        table = self.table(version)
        weights = version.record.weights
        arrays = {key: self._networks.read_array(version, weights[key]) for key in weights}
        rule = version.network.rule_in_force.value
        memory = open_memory(rule, table.patterns, table.outputs, binary=version.binary, arrays=arrays)
        loaded = Loaded(version, table, memory)
        self.put(version, table, loaded)
        return loaded

    def table(self, version: Version) -> PatternTable:
        if entry := self._entry(version):
            return entry.table
        chunks = version.record.segments
        with self._lock:
            relatives = [
                self._entries[each].table for each in self._ids_by_name.get(version.network.name, [])
            ]
        # `max` takes the first of equals, so a table that shares nothing is never the start.
        start = max(
            [PatternTable.empty(version.width, version.output_width), *reversed(relatives)],
            key=lambda table: table.shared_pieces(chunks),
        )
        keep = start.shared_pieces(chunks)
        table = start.loaded(keep, chunks[keep:], list(self._networks.read(version, chunks[keep:])))
        self.put(version, table)
        return table

    def put(self, version: Version, table: PatternTable, loaded: Loaded | None = None) -> None:
        name, version_id = version.network.name, version.record.id
        nbytes = ENTRY_OVERHEAD + table.nbytes + (loaded.memory.nbytes if loaded else 0)
        with self._lock:
            if version_id in self._entries:
                self._evict(version_id)
            self._entries[version_id] = _Entry(name, table, loaded, nbytes)
            self.nbytes += nbytes
            siblings = self._ids_by_name.setdefault(name, [])
            siblings.append(version_id)
            if len(siblings) > VERSIONS_PER_NETWORK:
                self._evict(siblings[0])
            while self.nbytes > self._max_bytes and len(self._entries) > 1:
                self._evict(next(iter(self._entries)))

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

    def _evict(self, version_id: str) -> None:
        entry = self._entries.pop(version_id)
        self.nbytes -= entry.nbytes
        self._ids_by_name[entry.name].remove(version_id)
        if not self._ids_by_name[entry.name]:
            del self._ids_by_name[entry.name]
