"""What every kind of network offers once it is loaded."""

from abc import ABC, abstractmethod

import numpy as np

from .bits import Bits, Floats, Indices, word_count
from .engine.codes import FamiliarityCode, MatchCode, OutcomeCode
from .models import Model
from .patterns import PatternSet
from .runs import Options, Runs
from .stop import Stop


class Memory(ABC):
    """One version of a network. Any number of threads may use it at once."""

    nbytes = 0
    """What it holds beside its patterns."""

    def __init__(self, model: Model, patterns: PatternSet, outputs: PatternSet | None) -> None:
        self.model, self.patterns, self.outputs = model, patterns, outputs

    @abstractmethod
    def recall(self, probes: Bits, options: Options, stop: Stop) -> Runs: ...

    @abstractmethod
    def energy(
        self,
        states: Bits,
        outputs: Bits | None,
        external_input: Floats | None,
        stop: Stop,
        beta: float | None = None,
    ) -> Floats:
        """The energy of each state; for pairs with weights, together with its output."""

    def label_ids(self, reverse: bool = False) -> Indices:
        """Equal for patterns that are the same answer: those of one label or, in pairs, of one other side."""
        probed, other = self.sides(reverse)
        return probed.label_ids if other is None else other.index.earliest

    def sides(self, reverse: bool) -> tuple[PatternSet, PatternSet | None]:
        """The side that is probed and, for pairs, the other."""
        if reverse and self.outputs is not None:
            return self.outputs, self.patterns
        return self.patterns, self.outputs


class EmptyMemory(Memory):
    """A network with no patterns yet. It leaves every probe as it is, and knows none."""

    def recall(self, probes: Bits, options: Options, stop: Stop) -> Runs:
        count, (probed, other) = len(probes), self.sides(options.reverse)
        nobody = np.full(count, -1, np.int32)
        states = probes if options.known is None or probed.real else probes & options.known
        return Runs(
            states=states,
            outputs=None if other is None else np.zeros((count, word_count(other.row_bits)), np.uint64),
            outcomes=np.full(count, OutcomeCode.STABLE, np.uint8),
            iterations=np.ones(count, np.uint32),
            energies=np.zeros(count),
            periods=np.zeros(count, np.uint32),
            matches=np.full(count, MatchCode.SPURIOUS, np.uint8),
            indices=nobody,
            named=nobody,
            familiarities=np.full(count, FamiliarityCode.UNFAMILIAR, np.uint8),
            nearest=np.zeros((count, 0), np.int32),
            distances=np.zeros((count, 0), np.uint32),
            ambiguous=np.zeros(count, np.uint8),
            above_noise=np.zeros(count),
            shifts=np.zeros((count, 2), np.int32) if options.max_shift else None,
            cycles=states[:0],
            trace_states=states.repeat(2, axis=0) if options.trace else None,
            trace_energies=np.zeros(2 * count) if options.trace else None,
            flips=np.zeros(0, np.uint32) if options.trace_flips else None,
            flip_counts=np.zeros(2 * count, np.uint32) if options.trace_flips else None,
            flip_energies=np.zeros(0) if options.trace_flips else None,
        )

    def energy(
        self,
        states: Bits,
        outputs: Bits | None,
        external_input: Floats | None,
        stop: Stop,
        beta: float | None = None,
    ) -> Floats:
        return np.zeros(len(states))
