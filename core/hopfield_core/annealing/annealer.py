"""An objective made ready for annealing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..compiler.arrays import array_bytes
from ..compiler.jit import entry
from ..compiler.simd import VECTOR_SIZE
from ..stop import Stop
from .clusters import find_clusters
from .dense import DenseBatch, DenseCouplings
from .descent import descend, descend_first
from .metropolis import Sweeps, exponential_variates, scrambled
from .objective import Objective
from .rounding import RowSizes, largest_threshold, rounded, row_sizes
from .sparse import SparseBatch, SparseCouplings
from .temperatures import find_temperatures

BATCH_RUNS = VECTOR_SIZE
# On a full matrix each run costs its own time, and a large problem gains more from long runs than from many.
LARGE_DENSE, LARGE_DENSE_RUNS = 1000, 4
RunBatch = SparseBatch | DenseBatch

_NO_COUNTS = np.zeros(0, np.int64)
ENDLESS = 2**40


class Annealer:
    """It never changes, so any number of threads may use it at once."""

    def __init__(self, objective: Objective, stop: Stop) -> None:
        self.objective = objective
        sizes = row_sizes(objective)
        integers = rounded(objective, sizes)
        stop.check()
        form = DenseCouplings if DenseCouplings.suits(objective, integers) else SparseCouplings
        self._couplings = form.of(objective, integers)
        self.usual_runs = (
            LARGE_DENSE_RUNS if form is DenseCouplings and objective.size >= LARGE_DENSE else BATCH_RUNS
        )
        """How many runs a batch should have, if the caller has left that open."""
        self._row_sums, self._step, self._error = sizes.sums, integers.step, integers.error
        self._largest_threshold = float(largest_threshold(integers.bases.dtype))
        self.clusters = find_clusters(objective, sizes)
        self.nbytes = array_bytes((objective, self._couplings, sizes.sums, self.clusters or ()))
        self.temperatures = self._find_temperatures(sizes, stop)
        """The default schedule: a run passes through these at even intervals."""

    def start(self, seed: int, number: int, runs: int = BATCH_RUNS) -> tuple[RunBatch, int]:
        """A seed's batch of that number, in random states, and the key to its random numbers."""
        states = np.empty(self.objective.size, np.uint32)
        key = _randomise(states, np.uint64(seed), number)
        return self.resume(states, runs), key

    def resume(self, states: NDArray[np.uint32], runs: int) -> RunBatch:
        return self._couplings.batch(states, runs)

    def sweep(
        self,
        batch: RunBatch,
        key: int,
        temperatures: Sequence[float],
        sweeps: range,
        total: int,
        stop: Stop,
        uphill: NDArray[np.int64] = _NO_COUNTS,
    ) -> bool:
        """Makes some of a run's `total` sweeps, and says whether the last one flipped anything.

        How a run is cut into calls does not change its course.
        """
        flipped = batch.sweep(
            Sweeps(
                np.array(temperatures) / self._step,
                key,
                sweeps.start,
                sweeps.stop,
                total,
                uphill,
                self._error,
                exponential_variates(),
                self._largest_threshold,
                stop.flag,
            )
        )
        stop.check()
        return flipped

    def quench(self, batch: RunBatch, most_sweeps: int, stop: Stop) -> bool:
        """Takes every gain that the rounded weights show. Returns whether there are none left."""
        return not self.sweep(batch, 0, (0.0, 0.0), range(most_sweeps), ENDLESS, stop)

    def descend_first(self, states: NDArray[np.uint32], stop: Stop) -> None:
        descend_first(self.objective, self._row_sums, states, np.empty(len(states)), stop.flag)

    def descend(self, states: NDArray[np.uint32], runs: int, stop: Stop) -> NDArray[np.float64]:
        """Takes the first `runs` states of a batch down to local minima, and returns their values."""
        if runs < BATCH_RUNS:
            # The others become copies of the first, so that they do not hold the descent up.
            used = np.uint32((1 << runs) - 1)
            states[:] = (states & used) | (states & 1) * ~used
        values = np.empty(BATCH_RUNS)
        descend(self.objective, self._row_sums, states, values, stop.flag)
        stop.check()
        return values[:runs]

    def _find_temperatures(self, sizes: RowSizes, stop: Stop) -> list[float]:
        batch, key = self.start(0, -1)
        done = 0

        def trial(temperature: float, count: int) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
            nonlocal done
            uphill, steady = np.zeros(self.objective.size, np.int64), (temperature, temperature)
            # The first sweeps at a new temperature still show the one before, so they are not counted.
            start, middle, done = done, done + count // 2, done + count // 2 + count
            self.sweep(batch, key, steady, range(start, middle), ENDLESS, stop)
            self.sweep(batch, key, steady, range(middle, done), ENDLESS, stop, uphill)
            return uphill, batch.states

        # A spin glass of ±1 variables freezes at about the length of its rows.
        scale = ((1 - self.objective.off) / 2) ** 2
        coldest = self._step * (self._error + 1) / 16
        return find_temperatures(
            trial, RowSizes(*(each * scale for each in sizes)), len(self.objective.weights), coldest
        )


@entry
def _randomise(states: NDArray[np.uint32], seed: np.uint64, number: int) -> int:
    key = np.int64(scrambled(scrambled(seed, 0), number))  # type: ignore[arg-type]
    for i in range(len(states)):
        states[i] = scrambled(key, -2 - i)  # type: ignore[arg-type]
    return key  # type: ignore[return-value]
