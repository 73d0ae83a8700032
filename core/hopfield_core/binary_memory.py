"""A network of two-valued patterns that is ready to recall."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from . import neighbours
from .alignment import align, offset_count
from .bits import Bits, Floats, all_on
from .compiler.arrays import array_bytes, kernel_array
from .engine.codes import FamiliarityCode
from .engine.familiarity import RIVALS, Criteria
from .engine.inputs import ProbeBatch, select_runs
from .engine.nearest import FAR, INDEX_MASK, KEY_SHIFT
from .engine.settle import RunEnds
from .engine.shift import Shifts
from .memory import EmptyMemory, Memory
from .models import Model
from .near_matches import merged, near_range
from .networks import open_network
from .patterns import PatternSet
from .runner import Runner
from .runs import Options, Runs
from .search.ranking import extra_bytes, rank_within
from .stop import Stop
from .weight_matrix import Arrays

_UNFAMILIAR = FamiliarityCode.UNFAMILIAR.value


class BinaryMemory(Memory):
    def __init__(
        self, model: Model, patterns: PatternSet, outputs: PatternSet | None, binary: bool, arrays: Arrays
    ) -> None:
        super().__init__(model, patterns, outputs)
        self._network = open_network(model, patterns, outputs, binary, arrays)
        self._idle: dict[tuple[bool, bool], list[Runner]] = defaultdict(list)  # by reverse and graded
        runner = Runner(self._network, patterns, reverse=False, graded=False)
        self._idle[False, False].append(runner)
        shared = patterns.index, None if outputs is None else outputs.index
        self.nbytes = array_bytes((*vars(runner).values(), *arrays.values()), without=shared)
        self.nbytes += extra_bytes(patterns) + (0 if outputs is None else extra_bytes(outputs))

    def recall(self, probes: Bits, options: Options, stop: Stop) -> Runs:
        probed = self.sides(options.reverse)[0]
        probes, unknown = kernel_array(probes, np.uint64), _unknown(probed, options.known)
        unobserved, shifts = unknown, None
        if options.max_shift:
            probes, unknown, outside, shifts = align(
                probed, probes, unknown, options.shape, options.max_shift, stop
            )
            unobserved = unknown | outside

        near = near_range(self.model, probed.width, options)
        if near is None or unknown.any():
            rankings = neighbours.rank(probed, probes, max(options.top, RIVALS + 1), stop, unknown)
        else:
            rankings = rank_within(probed, probes, near, stop)
        seeds = np.array(options.seed, np.uint64, ndmin=1)
        batch = ProbeBatch(probes, unknown, _clamped(probed, unknown, options), rankings, seeds=seeds)
        if options.start_values is not None:
            batch = batch._replace(start_values=kernel_array(options.start_values, np.float64))

        if near is None or (has_match := rankings[:, 0] >> KEY_SHIFT <= near).all():
            return self._run(batch, unobserved, shifts, options, stop)
        rows = np.flatnonzero(has_match)
        unobserved = unobserved if len(unobserved) < len(probes) else unobserved[rows]
        matched = self._run(select_runs(batch, rows), unobserved, None, options, stop)
        unmatched = EmptyMemory(self.model, self.patterns, self.outputs).recall(
            (probes & ~unknown)[~has_match], replace(options, known=None), stop
        )
        return replace(merged(matched, unmatched, has_match, near), shifts=shifts)

    def _run(
        self, batch: ProbeBatch, unobserved: Bits, shifts: Shifts | None, options: Options, stop: Stop
    ) -> Runs:
        reverse, graded = bool(options.reverse), options.gain is not None
        probed, other = self.sides(reverse)
        runner = self._take_runner(reverse, graded)
        ends, oscillating = runner.settle(batch, options, stop)
        cycles = runner.cycles(batch, ends, options, stop) if oscillating else ends.states[:0]
        trace = runner.trace(batch, ends, options, stop) if options.trace else None
        flips = runner.flips(batch, trace, options, stop) if trace and options.trace_flips else None
        self._idle[reverse, graded].append(runner)

        nearest = neighbours.match(probed, batch, ends, options.top, stop)
        verdicts = neighbours.judge(
            probed, self.label_ids(reverse), batch, unobserved, _criteria(probed, options)
        )
        outputs = None
        if other is not None:
            outputs = ends.extra_state if self.model.has_fields else _paired_rows(probed, other, ends, stop)
        indices = probed.indices_of(ends.indices)
        named = indices
        if _UNFAMILIAR in verdicts.familiarities.tobytes():
            named = np.where(verdicts.familiarities == _UNFAMILIAR, np.int32(-1), indices)
        return Runs(
            states=ends.states,
            outputs=outputs,
            outcomes=ends.outcomes,
            iterations=ends.iterations,
            energies=ends.energies,
            periods=ends.periods,
            matches=ends.matches,
            indices=indices,
            named=named,
            familiarities=verdicts.familiarities,
            nearest=probed.indices_of(nearest.indices),
            distances=nearest.distances,
            ambiguous=verdicts.ambiguous,
            above_noise=verdicts.above_noise,
            shifts=shifts,
            cycles=cycles,
            activations=ends.extra_state.view(np.float64) if graded else None,
            trace_states=None if trace is None else trace.states,
            trace_energies=None if trace is None else trace.energies,
            flips=None if flips is None else flips.neurons,
            flip_counts=None if flips is None else flips.counts,
            flip_energies=None if flips is None else flips.energies,
        )

    def energy(
        self,
        states: Bits,
        outputs: Bits | None,
        external_input: Floats | None,
        stop: Stop,
        beta: float | None = None,
    ) -> Floats:
        states, no_mask = kernel_array(states, np.uint64), self.patterns.no_mask
        batch = ProbeBatch(states, no_mask, no_mask, neighbours.rank(self.patterns, states, 2, stop))
        runner = self._take_runner(reverse=False, graded=False)
        ends, _ = runner.settle(
            batch, Options(max_iterations=0, external_input=external_input), stop, outputs
        )
        self._idle[False, False].append(runner)
        return ends.energies

    def _take_runner(self, reverse: bool, graded: bool) -> Runner:
        try:
            return self._idle[reverse, graded].pop()
        except IndexError:
            return Runner(self._network, self.sides(reverse)[0], reverse=reverse, graded=graded)


def _unknown(probed: PatternSet, known: Bits | None) -> Bits:
    return probed.no_mask if known is None else kernel_array(all_on(probed.width) & ~known, np.uint64)


def _clamped(probed: PatternSet, unknown: Bits, options: Options) -> Bits:
    if options.known is None:
        return probed.no_mask
    clamped = all_on(probed.width) & ~unknown
    if options.free_if_complete:
        clamped[~unknown.any(axis=1)] = 0
    return clamped


def _criteria(probed: PatternSet, options: Options) -> Criteria:
    max_distance = -1 if options.max_distance is None else int(min(options.max_distance, FAR))
    return Criteria(probed.width, len(probed), offset_count(int(options.max_shift)), max_distance)


def _paired_rows(probed: PatternSet, other: PatternSet, ends: RunEnds, stop: Stop) -> Bits:
    """The other side of the pair that each run reached or, failing that, of the one nearest to its end."""
    indices = ends.indices
    if len(spurious := np.flatnonzero(indices < 0)):
        indices = indices.copy()
        indices[spurious] = neighbours.rank(probed, ends.states[spurious], 1, stop)[:, 0] & INDEX_MASK
    return other.rows[indices]
