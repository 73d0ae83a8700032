"""Calls the engine's loop from Python."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .bits import Bits, Floats, blocks, unpack
from .engine.full import make_start_fields
from .engine.history import make_history
from .engine.inputs import FlipLog, ProbeBatch, RunSettings, select_runs
from .engine.layer import with_input
from .engine.orders import RANDOM, SYNC, UPDATES
from .engine.settle import RunEnds, TraceBuffer, settle_all
from .networks import AnyNetwork, PairNetwork
from .patterns import PatternSet
from .runs import Options
from .stop import Stop

_GRADED_TOLERANCE = 1e-6
_USUAL_ITERATIONS = 1000
_MIN_PRODUCT_PROBES, _MIN_PRODUCT_WIDTH = 16, 512
_NO_TRACE = TraceBuffer(np.zeros((0, 3), np.int64), np.zeros((0, 0), np.uint64), np.zeros(0))

_NO_FLIPS = FlipLog(np.zeros(0, np.uint32), np.zeros(0), np.zeros(1, np.int64))
_ZERO = np.zeros(1)

_KernelCall = tuple[Any, ProbeBatch, RunEnds, TraceBuffer]


class Flips(NamedTuple):
    neurons: NDArray[np.uint32]
    energies: Floats
    counts: NDArray[np.uint32]  # for each traced state


class Runner:
    """A network with all the scratch memory that a call needs, for one thread at a time."""

    def __init__(self, network: AnyNetwork, probed: PatternSet, *, reverse: bool, graded: bool) -> None:
        self._dynamics = network.dynamics(reverse, graded)
        self._stored = probed.index
        self._always_sync = isinstance(network, PairNetwork)
        self._energy_always_falls = network.energy_always_falls and not graded
        remembered = probed.size if network.remembers_fixed_points and not graded else 0
        self._fixed_point_energies = np.full(remembered, np.nan)
        self._starts_by_product = not len(probed) and not graded and probed.width >= _MIN_PRODUCT_WIDTH
        self._history = make_history(_USUAL_ITERATIONS)

    def settle(
        self,
        batch: ProbeBatch,
        options: Options,
        stop: Stop,
        outputs: Bits | None = None,
        trace: TraceBuffer = _NO_TRACE,
        flips: FlipLog = _NO_FLIPS,
    ) -> tuple[RunEnds, int]:
        """How the runs end, and how many oscillate. The other layer of pairs starts as `outputs`, or off."""
        dynamics: Any = self._dynamics
        history, energies = self._history, self._fixed_point_energies
        if options.external_input is not None:
            dynamics = dynamics._replace(layer=with_input(dynamics.layer, options.external_input))
        # An input moves the fixed points, and a trace must show the iteration that confirms one.
        if options.external_input is not None or trace is not _NO_TRACE:
            energies = energies[:0]
        if options.max_iterations > _USUAL_ITERATIONS:
            history = make_history(int(options.max_iterations))
        ends = _make_ends(batch.probes, len(dynamics.extra_state))
        if outputs is not None:
            ends.extra_state[:] = outputs
        settings = self._settings(options, flips, stop)
        calls: Iterable[_KernelCall] = [(dynamics, batch, ends, trace)]
        if self._starts_by_product and len(batch.probes) >= _MIN_PRODUCT_PROBES:
            calls = _started_by_product(dynamics, batch, ends, trace)
        oscillating = 0
        for dynamics, batch, part, trace in calls:
            oscillating += settle_all(dynamics, self._stored, energies, history, settings, batch, part, trace)
            stop.check()
        return ends, oscillating

    def cycles(self, batch: ProbeBatch, ends: RunEnds, options: Options, stop: Stop) -> Bits:
        runs = np.flatnonzero(ends.periods)
        periods = ends.periods[runs]
        counts = (
            periods if options.max_cycle_states is None else np.minimum(periods, options.max_cycle_states)
        )
        return self._replay(
            select_runs(batch, runs), ends.iterations[runs] - periods, counts, options, stop
        ).states

    def trace(self, batch: ProbeBatch, ends: RunEnds, options: Options, stop: Stop) -> TraceBuffer:
        return self._replay(batch, np.zeros_like(ends.iterations), ends.iterations + 1, options, stop)

    def flips(self, batch: ProbeBatch, trace: TraceBuffer, options: Options, stop: Stop) -> Flips:
        """The flips that lead from each traced state to the next."""
        changes = trace.states ^ np.roll(trace.states, 1, axis=0)
        changes[trace.windows[:, 2]] = 0  # a run's first state follows from none
        steps, neurons = np.nonzero(unpack(changes, slice(0, self._dynamics.layer.width)))
        flips = FlipLog(neurons.astype(np.uint32), trace.energies[steps], np.zeros(1, np.int64))
        # Where neurons flip one at a time, a second run finds their order and the energies between.
        if options.gain is None and not self._always_sync and options.update != "sync":
            self.settle(batch, options, stop, flips=flips)
        counts = np.bincount(steps, minlength=len(trace.states)).astype(np.uint32)
        return Flips(flips.neurons, flips.energies, counts)

    def _replay(
        self, batch: ProbeBatch, first: NDArray[Any], counts: NDArray[Any], options: Options, stop: Stop
    ) -> TraceBuffer:
        """Run again, now that it is known how much there is to record: `counts` states from `first` on."""
        windows = np.empty((len(counts), 3), np.int64)
        windows[:, 0], windows[:, 1], windows[:, 2] = first, counts, np.cumsum(counts) - counts
        length = int(counts.sum())
        trace = TraceBuffer(windows, np.empty((length, batch.probes.shape[1]), np.uint64), np.empty(length))
        self.settle(batch, options, stop, trace=trace)
        return trace

    def _settings(self, options: Options, flips: FlipLog, stop: Stop) -> RunSettings:
        update = SYNC if self._always_sync else UPDATES.index(options.update)
        tolerance = options.tolerance
        if tolerance is None:
            tolerance = 0.0 if options.gain is None else _GRADED_TOLERANCE
        gains = _ZERO if options.gain is None else np.array(options.gain, np.float64, ndmin=1)
        temperatures = _temperatures(options)
        # A constant temperature is never over. Any other schedule is at its last entry.
        scheduled = (
            int(options.max_iterations) if temperatures[-1] else max(len(gains), len(temperatures)) - 1
        )
        return RunSettings(
            update=update,
            max_iterations=int(options.max_iterations),
            tolerance=float(tolerance),
            gains=gains,
            temperatures=temperatures,
            scheduled=scheduled,
            has_mask=options.known is not None,
            may_cycle=update == SYNC or (update != RANDOM and not self._energy_always_falls),
            flips=flips,
            stop=stop.flag,
        )


def _temperatures(options: Options) -> Floats:
    """The temperature of each iteration, of which the last holds for the rest of the run."""
    if options.temperature is None:
        return _ZERO
    given = np.array(options.temperature, np.float64)
    return np.append(given, 0.0) if given.ndim else given.reshape(1)


def _started_by_product(
    dynamics: Any, batch: ProbeBatch, ends: RunEnds, trace: TraceBuffer
) -> Iterator[_KernelCall]:
    """Cut a batch into blocks, and find the first fields of each block's probes by one matrix product.

    Given weights have no stored pattern whose fields a run could start from, so each run would otherwise
    begin by adding up half the rows of the matrix.
    """
    weights, binary = dynamics.weights, bool(dynamics.layer.middle)
    for runs in blocks(len(batch.probes), dynamics.layer.width):
        block = select_runs(batch, runs)
        start_fields = make_start_fields(weights.outgoing, block.probes, binary)
        yield (
            dynamics._replace(weights=weights._replace(start_fields=start_fields)),
            block._replace(rankings=np.arange(len(block.probes)).reshape(-1, 1)),
            RunEnds._make(column[runs] for column in ends),
            trace._replace(windows=trace.windows[runs]),
        )


def _make_ends(probes: Bits, extra_words: int) -> RunEnds:
    count = len(probes)
    return RunEnds(
        np.empty(probes.shape, np.uint64),
        np.zeros((count, extra_words), np.uint64),
        np.empty(count, np.uint8),
        np.empty(count, np.uint32),
        np.empty(count),
        np.empty(count, np.uint32),
        np.empty(count, np.uint8),
        np.empty(count, np.int32),
    )
