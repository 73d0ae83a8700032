"""Networks that have lost rows, and that hold one pattern under several labels or several times."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopfield_core as core
from hopfield_core.bits import real_rows
from tests.properties import examples

from .networks import ROOM, UPDATES, damaged, evaluate, names, random_spins, recall, to_bits, weights_of

generators = st.integers(0, 2**32).map(np.random.default_rng)


def opened(rule, patterns, outputs=None, **options):
    learnt = core.learn(
        rule, patterns, outputs, binary=False, thresholds=None, max_bytes=ROOM, stop=core.Stop()
    )
    return learnt, core.open_memory(
        learnt.rule, patterns, outputs, binary=False, arrays=learnt.arrays, **options
    )


def assert_same(first, second):
    for name, column in dataclasses.asdict(first).items():
        np.testing.assert_array_equal(column, getattr(second, name), name)


@pytest.mark.parametrize("kind", ["dense", "hebb", "pairs", "euclidean", "scaled", "cosine"])
@examples(20)
@given(generators, st.sampled_from([6, 40, 200]), st.sampled_from(UPDATES))
def test_every_version_of_a_changing_network_equals_one_stored_afresh(kind, rng, width, update):
    real = kind in ("euclidean", "scaled", "cosine")
    to_rows = real_rows if real else to_bits
    pool = damaged(rng, np.ones((rng.choice([5, 150]), width), int), 0.3)
    sides = [core.PatternSet(width, real=real), core.PatternSet(3)]
    versions = []
    for _ in range(5):
        count, live = rng.integers(60), sides[0].positions_of(np.arange(len(sides[0])))
        new = [to_rows(pool[rng.integers(len(pool), size=count)]), to_bits(random_spins(rng, count, 3))]
        labels, counts = rng.integers(9, size=count), rng.choice([1, 1, 1, rng.choice([1, 4])], count)
        removals = rng.permutation(live)[: rng.integers(len(live) + 1)]
        sides = [
            side.spliced(side.size, rows, labels, counts, removals=removals)
            for side, rows in zip(sides, new, strict=True)
        ]
        versions.append(sides[: 1 + (kind == "pairs")])

    probes, known = to_rows(damaged(rng, pool[:5], 0.15)), to_bits(rng.random(width) < 0.5)
    rule, similarity = "hebb" if kind == "hebb" else "dense", kind if real else "euclidean"
    for version in versions:
        live = version[0].positions_of(np.arange(len(version[0])))
        (learnt, changed), (expected, afresh) = (
            opened(rule, *each, similarity=similarity)
            for each in (version, [side.selected(live) for side in version])
        )
        assert learnt.unstable.tolist() == expected.unstable.tolist()
        for mask in (None, known):
            options = core.Options(update=update, known=mask, top=7)
            assert_same(*(memory.recall(probes, options, core.Stop()) for memory in (changed, afresh)))
        if len(live):
            assert evaluate(changed, [0.1], probes=20) == evaluate(afresh, [0.1], probes=20)
            assert np.array_equal(weights_of(learnt, changed).matrix, weights_of(expected, afresh).matrix)


def test_forgetting_shares_the_buffer_and_a_fork_does_not(rng):
    whole = core.PatternSet(64, to_bits(random_spins(rng, 100, 64)))
    nothing = whole.rows[:0]
    first = whole.spliced(100, nothing, removals=np.array([7]))
    merged = first.spliced(100, nothing, keep_removals=0, removals=np.array([7, 3]))
    fork = first.spliced(100, nothing, keep_removals=0, removals=np.array([5]))
    assert [each.removed.tolist() for each in (whole, first, merged, fork)] == [[], [7], [3, 7], [5]]
    assert [each.buffer is whole.buffer for each in (first, merged, fork)] == [True, True, False]
    assert merged.find(whole.rows[[3, 4, 5]]).tolist() == [-1, 4, 5]
    assert merged.indices_of(np.array([-1, 2, 4, 8])).tolist() == [-1, 2, 3, 6]
    assert merged.positions_of(np.array([2, 3, 6])).tolist() == [2, 4, 8]


@pytest.mark.parametrize("rule", ["dense", "hebb", "pseudo_inverse", "storkey"])
@pytest.mark.parametrize("width", [60, 300])
def test_a_pattern_under_two_labels_is_learnt_once_and_is_ambiguous(rng, rule, width):
    rows = random_spins(rng, 3, width)
    once, twice = (
        opened(rule, core.PatternSet(width, to_bits(each)))[1] for each in (rows, rows[[0, 1, 0, 2]])
    )
    probes = damaged(rng, rows, 0.1)
    runs = recall(twice, probes)
    assert np.array_equal(runs.energies, recall(once, probes).energies)
    assert (runs.named.tolist(), runs.ambiguous.tolist()) == ([0, 1, 3], [True, False, False])
    assert runs.nearest[0, :2].tolist() == [0, 2]


@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("winner", [0, 1, 2])
def test_the_more_frequent_row_wins_a_tie(update, winner):
    counts = np.where(np.arange(3) == winner, 99, 1)
    apart = np.repeat(1 - 2 * np.eye(3, 20, dtype=int), 2, axis=1)
    for rows, known in [(apart, None), (apart[[0, 0, 0]], None), (apart, np.arange(40) < 30)]:
        memory = opened("dense", core.PatternSet(40, to_bits(rows), counts=counts))[1]
        runs = recall(memory, np.ones(40), known, update=update)
        assert (runs.indices[0], runs.nearest[0, 0], runs.ambiguous[0]) == (winner, winner, True)


def test_the_more_frequent_pair_gives_the_output():
    sides = [
        core.PatternSet(2, to_bits(rows), counts=np.array([1, 99])) for rows in (np.ones((2, 2)), np.eye(2))
    ]
    learnt, memory = opened("dense", *sides)
    assert (recall(memory, [1, 1]).outputs.tolist(), learnt.unstable.tolist()) == ([[0b10]], [0])


@pytest.mark.parametrize("rule", ["dense", "hebb"])
def test_an_empty_network_knows_nothing(rule):
    runs = recall(opened(rule, core.PatternSet(3))[1], [[1, -1, 1]], trace=True)
    assert (names(runs.familiarities, core.FamiliarityCode), runs.named[0]) == (["unfamiliar"], -1)
    assert (runs.states.tolist(), runs.nearest.shape, len(runs.trace_states)) == ([[0b101]], (1, 0), 2)
