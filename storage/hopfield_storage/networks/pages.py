"""Reads a run of a network's rows from the segments that hold it, without loading the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hopfield_storage.networks.rows import LabelledRows
from hopfield_storage.networks.segments import read_segment
from hopfield_storage.networks.store import NetworkStore
from hopfield_storage.networks.versions import POSITION, Version


def read_page(
    networks: NetworkStore, version: Version, page: slice
) -> Iterator[tuple[LabelledRows, NDArray[np.int64]]]:
    """The live rows whose indices are in `page`, a segment at a time, and those indices."""
    record = version.record
    first, stop, _ = page.indices(version.pattern_count)
    removed = np.sort(np.frombuffer(b"".join(networks.read(version, record.removals)), POSITION))
    position = index = 0
    for number in range(len(record.segments)):
        if max(first, index) >= stop:
            return
        # Format 1 does not say how many rows a segment has, so there it must be read to find out.
        loaded = None if record.summaries else read_segment(networks, version, number)
        size = len(loaded[1]) if loaded else record.summaries[number].rows
        dead = (
            removed[slice(*removed.searchsorted(np.array([position, position + size], POSITION)))] - position
        )
        live = size - len(dead)
        if live and index + live > first:
            segment, rows = loaded or read_segment(networks, version, number)
            skipped = max(0, first - index)
            wanted = np.delete(np.arange(size), dead)[skipped : stop - index]
            rows = rows if len(wanted) == size else rows.select(wanted)
            if segment.metadata_bounds is not None:
                rows = replace(rows, metadata=networks.read_ranges(version, segment.metadata_ranges(wanted)))
            yield rows, index + skipped + np.arange(len(wanted))
        position, index = position + size, index + live
