"""Times each file reader at a usual size and at ten times that: python -m benchmarks.readers."""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.io

import hopfield_app
from hopfield.wire.packing import Array
from tests.app.workbooks import workbook

SIDE = 16
USUAL_PATTERNS = 200


def drawn(patterns: Array) -> str:
    pictures = np.where(patterns, "#", ".").reshape(-1, SIDE, SIDE).tolist()
    return "\n\n".join(f"p{n}\n" + "\n".join(map("".join, rows)) for n, rows in enumerate(pictures))


WRITERS: dict[str, Callable[[Path, Array], object]] = {
    "rows.txt": lambda path, patterns: np.savetxt(path, patterns, "%d"),
    "grids.txt": lambda path, patterns: np.savetxt(path, patterns.reshape(-1, SIDE), "%d"),
    "columns.dat": lambda path, patterns: np.savetxt(path, patterns.T, "%d"),
    "drawn.txt": lambda path, patterns: path.write_text(drawn(patterns)),
    "rows.json": lambda path, patterns: path.write_text(json.dumps(patterns.tolist())),
    "rows.xlsx": lambda path, patterns: workbook(str(path), Sheet=patterns.tolist()),
    "rows.ods": lambda path, patterns: workbook(str(path), Sheet=patterns.tolist()),
    "rows.mat": lambda path, patterns: scipy.io.savemat(path, {"X": 1.0 * patterns}, do_compression=True),
}


def seconds_to_read(path: Path, count: int) -> float:
    """The least processor time of three readings."""
    patterns = np.random.default_rng(0).integers(0, 2, (count, SIDE * SIDE))
    WRITERS[path.name](path, patterns)
    times = []
    for _ in range(3):
        start = time.process_time()
        read = hopfield_app.read(path, shape=(SIDE, SIDE), scale=True)
        times.append(time.process_time() - start)
        assert np.array_equal(read.states.reshape(count, -1), patterns)
    return min(times)


if __name__ == "__main__":
    print(f"{'':12} {USUAL_PATTERNS:>8,} {10 * USUAL_PATTERNS:>10,} patterns of {SIDE}×{SIDE}")
    with tempfile.TemporaryDirectory() as folder:
        for name in WRITERS:
            usual, large = (seconds_to_read(Path(folder, name), n * USUAL_PATTERNS) for n in (1, 10))
            print(f"{name:12} {1000 * usual:5.0f} ms {1000 * large:7.0f} ms {large / usual:5.1f}×")
