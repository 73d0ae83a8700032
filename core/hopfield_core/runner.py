"""Driving the engine's loop from Python."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bits import Bits, blocks
from .compiler.jit import kernel_array
from .engine.batch import Batch, Plan
from .engine.full import make_landmarks
from .engine.history import make_history
from .engine.layer import with_input
from .engine.orders import RANDOM, SYNC, UPDATES
from .engine.settle import Ends, Tape, settle_all
from .models import Bidirectional, Model
from .patterns import PatternSet
from .runs import CYCLE_LIMIT, Options
from .stop import Stop

_GRADED_TOLERANCE = 1e-6
_USUAL_ITERATIONS = 1000
_FEWEST_FOR_PRODUCT, _NARROWEST_FOR_PRODUCT = 16, 512
_NO_TAPE = Tape(np.zeros((0, 3), np.int64), np.zeros((0, 0), np.uint64), np.zeros(0))

_Leg = tuple[Any, Batch, Ends, Tape]


class Runner:
    """A network with all the scratch memory that a call needs, for one thread at a time."""

    def __init__(self, model: Model, probed: PatternSet, *, reverse: bool, graded: bool) -> None:
        self._network = model.network(reverse, graded)
        self._catalogue = probed.catalogue
        self._always_sync = isinstance(model, Bidirectional)
        self._descends = model.descends and not graded
        self._resting = np.full(len(probed) if model.costly_to_confirm and not graded else 0, np.nan)
        self._lacks_landmarks = not len(probed) and not graded and probed.width >= _NARROWEST_FOR_PRODUCT
        self._history = make_history(_USUAL_ITERATIONS)
        self._nobody = np.zeros((1, len(self._network.layer.on)), np.uint64)

    def unknown(self, known: Bits | None) -> Bits:
        return (
            self._nobody if known is None else kernel_array(self._network.layer.everyone & ~known, np.uint64)
        )

    def settle(
        self, batch: Batch, options: Options, stop: Stop, hidden: Bits | None = None, tape: Tape = _NO_TAPE
    ) -> tuple[Ends, int]:
        """How the runs end, and how many oscillate. `hidden` starts the other layer of pairs, else off."""
        network: Any = self._network
        history, resting = self._history, self._resting
        if options.external_input is not None:
            network = network._replace(layer=with_input(network.layer, options.external_input))
        if options.external_input is not None or tape is not _NO_TAPE:
            resting = resting[:0]
        if options.max_iterations > _USUAL_ITERATIONS:
            history = make_history(int(options.max_iterations))
        ends = _make_ends(batch.probes, len(network.hidden))
        if hidden is not None:
            ends.hidden[:] = hidden
        plan = self._plan(options, stop)
        legs: Iterable[_Leg] = [(network, batch, ends, tape)]
        if self._lacks_landmarks and len(batch.probes) >= _FEWEST_FOR_PRODUCT:
            legs = _with_own_landmarks(network, batch, ends, tape)
        oscillating = 0
        for network, batch, part, tape in legs:
            oscillating += settle_all(network, self._catalogue, resting, history, plan, batch, part, tape)
            stop.check()
        return ends, oscillating

    def cycles(self, batch: Batch, ends: Ends, options: Options, stop: Stop) -> Bits:
        runs = np.flatnonzero(ends.periods)
        unknown = batch.unknown if len(batch.unknown) == 1 else batch.unknown[runs]
        batch, periods = Batch(batch.probes[runs], unknown, batch.rankings[runs]), ends.periods[runs]
        first, counts = ends.iterations[runs] - periods, np.minimum(periods, CYCLE_LIMIT)
        return self._replay(batch, first, counts, options, stop).states

    def trace(self, batch: Batch, ends: Ends, options: Options, stop: Stop) -> Tape:
        return self._replay(batch, np.zeros_like(ends.iterations), ends.iterations + 1, options, stop)

    def _replay(
        self, batch: Batch, first: NDArray[Any], counts: NDArray[Any], options: Options, stop: Stop
    ) -> Tape:
        """Run again, now that it is known how much there is to record: `counts` states from `first` on."""
        windows = np.empty((len(counts), 3), np.int64)
        windows[:, 0], windows[:, 1], windows[:, 2] = first, counts, np.cumsum(counts) - counts
        length = int(counts.sum())
        tape = Tape(windows, np.empty((length, batch.probes.shape[1]), np.uint64), np.empty(length))
        self.settle(batch, options, stop, tape=tape)
        return tape

    def _plan(self, options: Options, stop: Stop) -> Plan:
        update = SYNC if self._always_sync else UPDATES.index(options.update)
        tolerance = options.tolerance
        if tolerance is None:
            tolerance = 0.0 if options.gain is None else _GRADED_TOLERANCE
        may_cycle = update == SYNC or (update != RANDOM and not self._descends)
        return Plan(
            update,
            int(options.max_iterations),
            float(tolerance),
            float(options.gain or 0.0),
            np.uint64(options.seed),
            options.known is not None,
            may_cycle,
            stop.flag,
        )


def _with_own_landmarks(network: Any, batch: Batch, ends: Ends, tape: Tape) -> Iterator[_Leg]:
    """Given weights have no patterns to start from, so a run would begin by adding up half their rows.
    One matrix product finds the first fields of many probes far sooner."""
    weights, binary = network.weights, bool(network.layer.middle)
    for runs in blocks(len(batch.probes), network.layer.width):
        probes = batch.probes[runs]
        own = weights._replace(landmarks=make_landmarks(weights.outgoing, probes, binary))
        unknown = batch.unknown if len(batch.unknown) == 1 else batch.unknown[runs]
        yield (
            network._replace(weights=own),
            Batch(probes, unknown, np.arange(len(probes)).reshape(-1, 1)),
            Ends._make(column[runs] for column in ends),
            tape._replace(windows=tape.windows[runs]),
        )


def _make_ends(probes: Bits, hidden_words: int) -> Ends:
    count = len(probes)
    return Ends(
        np.empty(probes.shape, np.uint64),
        np.zeros((count, hidden_words), np.uint64),
        np.empty(count, np.uint8),
        np.empty(count, np.uint32),
        np.empty(count),
        np.empty(count, np.uint32),
        np.empty(count, np.uint8),
        np.empty(count, np.int32),
    )
