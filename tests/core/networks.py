"""The core on plain ±1 arrays, and its comparison with the reference."""

from dataclasses import dataclass

import numpy as np
import pytest

import hopfield_core as core
from hopfield_core.bits import pack, spins
from tests import reference, reference_verdicts

UPDATES = ("sync", "sequential", "random", "strongest")
ROOM = 2**30


def to_bits(rows):
    return pack(np.atleast_2d(rows) > 0)


def to_spins(bits, width):
    return spins(bits, slice(0, width)).astype(int)


def to_patterns(rows, labels=None):
    return None if rows is None else core.PatternSet(rows.shape[1], to_bits(rows), labels)


def names(codes, kind):
    return [kind(code).name.lower() if code else None for code in codes]


def random_spins(rng, count, width):
    return rng.choice([-1, 1], (count, width))


def damaged(rng, rows, noise):
    return np.where(rng.random(rows.shape) < noise, -rows, rows)


def distinct(rows):
    return rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]


def learn(rule, patterns, outputs=None, *, labels=None, binary=False, thresholds=None, max_bytes=ROOM):
    """What the core learns, and the memory opened from it."""
    patterns, outputs = to_patterns(patterns, labels), to_patterns(outputs)
    learnt = core.learn(
        rule, patterns, outputs, binary=binary, thresholds=thresholds, max_bytes=max_bytes, stop=core.Stop()
    )
    return learnt, core.open_memory(learnt.rule, patterns, outputs, binary=binary, arrays=learnt.arrays)


def from_weights(matrix, thresholds=None, *, binary=False, patterns=None):
    arrays = core.from_weights(np.array(matrix, float), thresholds).arrays
    stored = core.PatternSet(len(matrix)) if patterns is None else to_patterns(patterns)
    return core.open_memory("given", stored, None, binary=binary, arrays=arrays)


@dataclass
class Weights:
    matrix: np.ndarray
    thresholds: np.ndarray
    backward: np.ndarray | None


def weights_of(learnt, memory):
    def matrix(backward):
        blocks = core.weight_blocks(memory.patterns, memory.outputs, learnt.arrays, backward=backward)
        return np.vstack(list(blocks))

    neurons = sum(side.width for side in (memory.patterns, memory.outputs) if side is not None)
    backward = matrix(True) if "backward_bound" in learnt.arrays else None
    return Weights(matrix(False), learnt.arrays.get("thresholds", np.zeros(neurons)), backward)


def recall(memory, probes, known=None, **options):
    known = None if known is None else to_bits(known)
    options = core.Options(known=known, max_cycle_states=reference.CYCLE_LIMIT, **options)
    return memory.recall(to_bits(probes), options, core.Stop())


def evaluate(memory, noise=(0.0, 0.1, 0.5), probes=200, seconds_per_probe=1e-6):
    patterns = memory.patterns
    options = {"noise": noise, "probes": probes, "seed": 0, "shape": (patterns.width,), "stop": core.Stop()}
    parts = core.plan_evaluation(patterns.row_bits, len(patterns), len(noise), probes, seconds_per_probe)
    counts = [core.evaluate_slice(memory, part, **options) for part in parts]
    return core.merge_evaluation(counts, memory.model, noise=noise, unstable=False, real=patterns.real)


def close(expected):
    return pytest.approx(expected, rel=1e-8, abs=1e-7)


def assert_recalls_like(memory, oracle, probes, known=None, **options):
    """Every column that describes a run equals the reference's, with and without a trace."""
    width = probes.shape[1]
    masks = [None] * len(probes) if known is None else np.broadcast_to(known, probes.shape)
    expected = [
        oracle.recall(probe, known=mask, **options) for probe, mask in zip(probes, masks, strict=True)
    ]

    def column(name):
        return [getattr(run, name) for run in expected]

    def joined(name):
        return np.array([item for items in column(name) for item in items])

    for trace in (False, True):
        runs = recall(memory, probes, known, trace=trace, **options)
        np.testing.assert_array_equal(to_spins(runs.states, width), column("state"))
        assert names(runs.outcomes, core.OutcomeCode) == column("outcome")
        assert names(runs.matches, core.MatchCode) == column("match")
        assert runs.iterations.tolist() == column("iterations")
        assert runs.periods.tolist() == column("period")
        assert runs.indices.tolist() == column("index")
        assert runs.energies.tolist() == close(column("energy"))
        np.testing.assert_array_equal(to_spins(runs.cycles, width), joined("cycle").reshape(-1, width))
        if expected[0].output is None:
            assert runs.outputs is None
        else:
            np.testing.assert_array_equal(to_spins(runs.outputs, len(expected[0].output)), column("output"))
    np.testing.assert_array_equal(to_spins(runs.trace_states, width), joined("trace_states"))
    assert runs.trace_energies == close(joined("trace_energies"))
    stored = oracle.outputs if options.get("reverse") else oracle.patterns
    for row, (probe, mask, run) in enumerate(zip(probes, masks, expected, strict=True)):
        assert (
            runs.nearest[row].tolist()
            == reference_verdicts.nearest(stored, probe, 3, mask, run.index)[0].tolist()
        )
    return runs
