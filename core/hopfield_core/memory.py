"""A network that is ready to recall."""

from collections import defaultdict

import numpy as np

from .bits import Bits, Floats, Indices
from .compiler.jit import array_bytes, kernel_array
from .engine.batch import Batch
from .engine.layer import Neurons
from .engine.settle import Ends
from .models import Bidirectional, Model, Modern, Recurrent
from .neighbours import find_neighbours
from .patterns import PatternSet
from .rules import RULES
from .runner import Runner
from .runs import Options, Runs, Weights
from .stop import Stop
from .synapses import Arrays


class Memory:
    """One version of a network. Any number of threads may use it at once."""

    def __init__(
        self, rule: str, patterns: PatternSet, outputs: PatternSet | None, model: Model, arrays: Arrays
    ) -> None:
        self.rule, self.patterns, self.outputs = rule, patterns, outputs
        self.unstable: Indices = arrays.get("unstable", patterns.repeats)
        self._model = model
        self._idle: dict[tuple[bool, bool], list[Runner]] = defaultdict(list)  # by reverse and graded
        runner = Runner(model, patterns, reverse=False, graded=False)
        self._idle[False, False].append(runner)
        shared = patterns.catalogue, None if outputs is None else outputs.catalogue
        self.nbytes = array_bytes((*vars(runner).values(), *arrays.values()), without=shared)

    def recall(self, probes: Bits, options: Options, stop: Stop) -> Runs:
        reverse, graded = bool(options.reverse), options.gain is not None
        probed, other = self.patterns, self.outputs
        if reverse and other is not None:
            probed, other = other, probed
        runner = self._take_runner(probed, reverse, graded)
        probes, unknown = kernel_array(probes, np.uint64), runner.unknown(options.known)
        found, rankings = find_neighbours(probed, probes, options.top, stop, unknown)
        batch = Batch(probes, unknown, rankings)
        ends, oscillating = runner.settle(batch, options, stop)
        cycles = runner.cycles(batch, ends, options, stop) if oscillating else ends.states[:0]
        trace = runner.trace(batch, ends, options, stop) if options.trace else None
        self._idle[reverse, graded].append(runner)
        outputs = None
        if other is not None:
            outputs = _partners(probed, other, ends, stop) if self.rule == "dense" else ends.hidden
        return Runs(
            states=ends.states,
            outputs=outputs,
            outcomes=ends.outcomes,
            iterations=ends.iterations,
            energies=ends.energies,
            periods=ends.periods,
            matches=ends.matches,
            indices=ends.indices,
            nearest=found.nearest,
            distances=found.distances,
            ambiguous=found.ambiguous,
            above_noise=found.above_noise,
            cycles=cycles,
            activations=ends.hidden.view(np.float64) if graded else None,
            trace_states=None if trace is None else trace.states,
            trace_energies=None if trace is None else trace.energies,
        )

    def energy(self, states: Bits, outputs: Bits | None, external_input: Floats | None, stop: Stop) -> Floats:
        """The energy of each state; for weighted pairs, together with its output."""
        runner = self._take_runner(self.patterns, reverse=False, graded=False)
        _, rankings = find_neighbours(self.patterns, states, 0, stop)
        batch = Batch(kernel_array(states, np.uint64), runner.unknown(None), rankings)
        ends, _ = runner.settle(
            batch, Options(max_iterations=0, external_input=external_input), stop, outputs
        )
        self._idle[False, False].append(runner)
        return ends.energies

    def weights(self, max_bytes: int) -> Weights:
        return self._model.weights(max_bytes)

    def _take_runner(self, probed: PatternSet, reverse: bool, graded: bool) -> Runner:
        try:
            return self._idle[reverse, graded].pop()
        except IndexError:
            return Runner(self._model, probed, reverse=reverse, graded=graded)


def _partners(probed: PatternSet, other: PatternSet, ends: Ends, stop: Stop) -> Bits:
    """The other side of the earliest pair whose probed side is, or else is nearest to, each final state."""
    indices = ends.indices
    if len(strays := np.flatnonzero(indices < 0)):
        indices = indices.copy()
        indices[strays] = find_neighbours(probed, ends.states[strays], 1, stop)[0].nearest[:, 0]
    return other.rows[indices]


def open_memory(
    rule_in_force: str, patterns: PatternSet, outputs: PatternSet | None, *, binary: bool, arrays: Arrays
) -> Memory:
    """Make a network ready from its patterns and the arrays of `learn` or `from_weights`."""
    neurons = Neurons.BIPOLAR
    if binary:
        shifted = rule_in_force in RULES and not RULES[rule_in_force].classical
        neurons = Neurons.SHIFTED if shifted else Neurons.BINARY
    model: Model
    if rule_in_force == "dense":
        model = Modern(patterns, outputs)
    elif outputs is None:
        model = Recurrent(patterns, arrays, neurons, descends=rule_in_force != "given")
    else:
        model = Bidirectional(patterns, outputs, arrays, neurons)
    return Memory(rule_in_force, patterns, outputs, model, arrays)
