"""A network that is ready to recall."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from .bits import Bits, Floats, Indices
from .engine.history import History, make_history
from .engine.jit import array_bytes, kernel_array
from .engine.layer import Neurons
from .engine.networks import Network, Plan
from .engine.orders import RANDOM, SYNC, UPDATES
from .engine.settle import Ends, Tape, settle_all
from .models import Bidirectional, Model, Modern, Recurrent
from .neighbours import find_neighbours
from .patterns import Patterns
from .rules import RULES
from .runs import CYCLE_LIMIT, Options, Runs, Weights
from .stop import Stop
from .synapses import Arrays

_GRADED_TOLERANCE = 1e-6
_USUAL_ITERATIONS = 1000
_NO_RESTING = np.zeros(0)
_NO_TAPE = Tape(np.zeros((0, 3), np.int64), np.zeros((0, 0), np.uint64), np.zeros(0))


class _Bench(NamedTuple):
    """All the scratch memory that one call needs."""

    network: Network
    history: History
    nobody: Bits  # one row in which no neuron is unknown


class _Batch(NamedTuple):
    """Probes, ready for the kernel."""

    probes: Bits
    unknown: Bits
    rankings: Indices

    def select(self, runs: Indices) -> "_Batch":
        unknown = self.unknown if len(self.unknown) == 1 else self.unknown[runs]
        return _Batch(self.probes[runs], unknown, self.rankings[runs])


class Memory:
    """One version of a network. Any number of threads may use it at once."""

    def __init__(
        self, rule: str, patterns: Patterns, outputs: Patterns | None, model: Model, arrays: Arrays
    ) -> None:
        self.rule, self.patterns, self.outputs = rule, patterns, outputs
        self.unstable: Indices = arrays.get("unstable", patterns.repeats)
        self._model = model
        recurrent = isinstance(model, Recurrent)
        self._resting = np.full(len(patterns), np.nan) if recurrent else _NO_RESTING
        # With these, each change of a single neuron lowers the energy, so no state can come back.
        self._descends = rule != "given" and not isinstance(model, Bidirectional)
        self._idle: dict[tuple[bool, bool], list[_Bench]] = defaultdict(list)
        bench = self._make_bench(Options())
        self._idle[False, False].append(bench)
        shared = (patterns.catalogue, None if outputs is None else outputs.catalogue)
        self.nbytes = array_bytes((bench, self._resting, *arrays.values()), shared)

    def recall(self, probes: Bits, options: Options, stop: Stop) -> Runs:
        probed, other = self._sides(options)
        bench = self._take_bench(options)
        probes = kernel_array(probes, np.uint64)
        unknown = bench.nobody
        if options.known is not None:
            unknown = kernel_array(bench.network.layer.everyone & ~options.known, np.uint64)
        found, rankings = find_neighbours(probed, probes, options.top, stop, unknown)
        batch = _Batch(probes, unknown, rankings)
        ends, oscillating = self._settle(bench, batch, options, stop)
        cycles, trace = ends.states[:0], None
        if oscillating:
            runs = np.flatnonzero(ends.periods)
            first, counts = (
                (ends.iterations - ends.periods)[runs],
                np.minimum(ends.periods[runs], CYCLE_LIMIT),
            )
            cycles = self._replay(bench, batch.select(runs), options, first, counts, stop).states
        if options.trace:
            trace = self._replay(
                bench, batch, options, np.zeros(len(probes), np.int64), ends.iterations + 1, stop
            )
        self._return_bench(bench, options)
        outputs = None
        if other is not None:
            outputs = _partners(probed, other, ends, stop) if self.rule == "dense" else ends.hidden
        return Runs(
            ends.states,
            outputs,
            *ends[2:],
            *found,
            cycles,
            None if options.gain is None else ends.hidden.view(np.float64),
            None if trace is None else trace.states,
            None if trace is None else trace.energies,
        )

    def energy(self, states: Bits, outputs: Bits | None, external_input: Floats | None, stop: Stop) -> Floats:
        """The energy of each state; for weighted pairs, together with its output."""
        options = Options(max_iterations=0, external_input=external_input)
        bench = self._take_bench(options)
        states = kernel_array(states, np.uint64)
        rankings = np.zeros((len(states), 2), np.int64)
        if self.rule == "dense":
            _, rankings = find_neighbours(self.patterns, states, 0, stop)
        ends, _ = self._settle(bench, _Batch(states, bench.nobody, rankings), options, stop, outputs)
        self._return_bench(bench, options)
        return ends.energies

    def weights(self, max_bytes: int) -> Weights:
        return self._model.weights(max_bytes)

    def _sides(self, options: Options) -> tuple[Patterns, Patterns | None]:
        """The patterns of the side that is probed, and of the other."""
        if options.reverse and self.outputs is not None:
            return self.outputs, self.patterns
        return self.patterns, self.outputs

    def _make_bench(self, options: Options) -> _Bench:
        network = self._model.network(options.reverse, options.gain is not None, options.external_input)
        return _Bench(
            network, make_history(_USUAL_ITERATIONS), np.zeros((1, len(network.layer.on)), np.uint64)
        )

    def _take_bench(self, options: Options) -> _Bench:
        if options.external_input is None:
            try:
                return self._idle[options.reverse, options.gain is not None].pop()
            except IndexError:
                pass
        return self._make_bench(options)

    def _return_bench(self, bench: _Bench, options: Options) -> None:
        if options.external_input is None:
            self._idle[options.reverse, options.gain is not None].append(bench)

    def _plan(self, options: Options, stop: Stop) -> Plan:
        update = SYNC if isinstance(self._model, Bidirectional) else UPDATES.index(options.update)
        graded = options.gain is not None
        tolerance = options.tolerance
        if tolerance is None:
            tolerance = _GRADED_TOLERANCE if graded else 0.0
        may_cycle = update != RANDOM and (update == SYNC or graded or not self._descends)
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

    def _settle(
        self,
        bench: _Bench,
        batch: _Batch,
        options: Options,
        stop: Stop,
        hidden: Bits | None = None,
        tape: Tape = _NO_TAPE,
    ) -> tuple[Ends, int]:
        count = len(batch.probes)
        ends = Ends(
            np.empty(batch.probes.shape, np.uint64),
            np.zeros((count, len(bench.network.hidden)), np.uint64),
            np.empty(count, np.uint8),
            np.empty(count, np.uint32),
            np.empty(count),
            np.empty(count, np.uint32),
            np.empty(count, np.uint8),
            np.empty(count, np.int32),
        )
        if hidden is not None:
            ends.hidden[:] = hidden
        plain = options.external_input is None and options.gain is None and tape is _NO_TAPE
        long = options.max_iterations > _USUAL_ITERATIONS
        oscillating = settle_all(
            bench.network,
            self._sides(options)[0].catalogue,
            self._resting if plain else _NO_RESTING,
            make_history(int(options.max_iterations)) if long else bench.history,
            self._plan(options, stop),
            *batch,
            ends,
            tape,
        )
        stop.check()
        return ends, oscillating

    def _replay(
        self, bench: _Bench, batch: _Batch, options: Options, first: Indices, counts: Indices, stop: Stop
    ) -> Tape:
        """Run again, now that it is known how much there is to record: `counts` states from `first` on."""
        windows = np.empty((len(counts), 3), np.int64)
        windows[:, 0], windows[:, 1], windows[:, 2] = first, counts, np.cumsum(counts) - counts
        length = int(counts.sum())
        tape = Tape(windows, np.empty((length, batch.probes.shape[1]), np.uint64), np.empty(length))
        self._settle(bench, batch, options, stop, tape=tape)
        return tape


def _partners(probed: Patterns, other: Patterns, ends: Ends, stop: Stop) -> Bits:
    """The other side of the earliest pair whose probed side is, or else is nearest to, each final state."""
    indices = ends.indices
    if len(strays := np.flatnonzero(indices < 0)):
        indices = indices.copy()
        indices[strays] = find_neighbours(probed, ends.states[strays], 1, stop)[0].nearest[:, 0]
    return other.rows[indices]


def open_memory(
    rule_in_force: str, patterns: Patterns, outputs: Patterns | None, *, binary: bool, arrays: Arrays
) -> Memory:
    """Make a network ready from its patterns and the arrays of `learn` or `adopt`."""
    neurons = Neurons.BIPOLAR
    if binary:
        shifted = rule_in_force in RULES and not RULES[rule_in_force].classical
        neurons = Neurons.SHIFTED if shifted else Neurons.BINARY
    model: Model
    if rule_in_force == "dense":
        model = Modern(patterns, outputs)
    elif outputs is None:
        model = Recurrent(patterns, arrays, neurons)
    else:
        model = Bidirectional(patterns, outputs, arrays, neurons)
    return Memory(rule_in_force, patterns, outputs, model, arrays)
