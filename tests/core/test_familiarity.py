"""What a recall says about its probe equals the reference, and means what it should."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopfield_core as core
from tests import reference_verdicts as reference
from tests.properties import examples

from .networks import damaged, distinct, from_weights, learn, names, random_spins, recall, to_spins

generators = st.integers(0, 2**32).map(np.random.default_rng)


def family(rng, count, width):
    """Patterns that are built from a few shared strokes, as glyphs are, or that are independent."""
    if rng.random() < 0.3:
        return distinct(random_spins(rng, count, width))
    starts = rng.integers(width, size=(20, 1))
    strokes = (np.arange(width) - starts) % width < rng.integers(1, width // 8 + 2, (20, 1))
    return distinct(np.where((rng.random((count, 20)) < rng.choice([0.1, 0.3])) @ strokes, 1, -1))


def every_kind_of_probe(rng, patterns, strangers):
    copies, width = patterns[rng.integers(len(patterns), size=8)], patterns.shape[1]
    block = (np.arange(width) - rng.integers(width)) % width < 0.2 * width
    return np.vstack(
        [
            damaged(rng, copies[:6], np.array([[0, 0.03, 0.1, 0.2, 0.3, 0.5]]).T),
            np.where(block, [[-1], [1]], copies[6:]),
            strangers,
            np.full((2, width), [[-1], [1]]),
        ]
    )


def check_verdicts(rng):
    """Compares one random network with the reference, and returns the tests that decided."""
    width = rng.choice([rng.integers(1, 20), rng.integers(20, 200), 64, 128])
    everything = family(rng, rng.choice([5, 10, 60, 200]), width)
    patterns, strangers = everything[: max(1, len(everything) - 4)], everything[-4:]
    labels = rng.integers(rng.choice([2, 10**9]), size=len(patterns))
    probes = every_kind_of_probe(rng, patterns, strangers)
    known = rng.random(probes.shape) < rng.choice([0.05, 0.7]) if rng.random() < 0.3 else None
    memory = learn(rng.choice(["dense", "dense", "hebb"]), patterns, labels=labels)[1]
    runs = recall(memory, probes, known, top=rng.choice([0, 3, 20]))
    tests = []
    for row, (probe, reached) in enumerate(zip(probes, runs.indices, strict=True)):
        mask = np.ones(width, bool) if known is None else known[row]
        verdict, test = reference.familiarity(patterns, labels, probe, mask, reached=reached)
        assert names(runs.familiarities, core.FamiliarityCode)[row] == verdict, test
        assert runs.named[row] == (-1 if verdict == "unfamiliar" else reached)
        assert runs.ambiguous[row] == reference.is_ambiguous(patterns, labels, probe, mask)
        alone = recall(memory, probe, None if known is None else mask)
        assert (alone.familiarities[0], alone.above_noise[0]) == (
            runs.familiarities[row],
            runs.above_noise[row],
        )
        tests.append(test)
    return tests


def test_verdicts_equal_the_reference_alone_and_in_a_batch():
    tests = Counter(test for seed in range(250) for test in check_verdicts(np.random.default_rng(seed)))
    assert set(tests) == {"empty", "clear", "one-way", "close", "scattered", "kin", "nearer", "none"}
    assert min(tests.values()) >= 10


@examples(60)
@given(
    generators, st.integers(1, 14), st.integers(1, 70), st.integers(1, 3), st.sampled_from(["dense", "hebb"])
)
def test_a_shifted_recall_is_a_recall_of_the_best_offset(rng, rows, columns, max_shift, rule):
    shape, width = (rows, columns), rows * columns
    patterns = family(rng, 12, width)
    copies = [
        reference.moved(each.reshape(shape), *rng.integers(-2, 3, 2), -1).ravel() for each in patterns[:2]
    ]
    probes = damaged(rng, np.array(copies), rng.choice([0, 0.1, 0.5]))
    known = rng.random((rng.choice([1, len(probes)]), width)) < 0.8 if rng.random() < 0.4 else None
    memory = learn(rule, patterns)[1]
    runs = recall(memory, probes, known, max_shift=max_shift, shape=shape)
    for row, mask in enumerate(np.broadcast_to(True if known is None else known, probes.shape)):
        shift, probe, mask, observed = reference.aligned(patterns, probes[row], mask, shape, max_shift)
        assert tuple(runs.shifts[row]) == shift
        plain = recall(memory, probe, None if known is None else mask)
        for column in ("states", "indices", "nearest", "distances", "energies", "ambiguous"):
            assert np.array_equal(getattr(runs, column)[row], getattr(plain, column)[0])
        verdict, _ = reference.familiarity(
            patterns,
            range(len(patterns)),
            probe,
            mask,
            observed=observed,
            offsets=(2 * max_shift + 1) ** 2,
            reached=runs.indices[row],
        )
        assert names(runs.familiarities, core.FamiliarityCode)[row] == verdict


@pytest.mark.parametrize("options", [{}, {"max_shift": 2, "shape": (16, 16)}])
@pytest.mark.parametrize("ink", [0.15, 0.5])
def test_noise_gets_no_label_and_noisy_copies_keep_theirs(rng, options, ink):
    patterns = np.where(rng.random((300, 256)) < ink, 1, -1)
    memory = learn("dense", patterns)[1]
    assert (recall(memory, damaged(rng, patterns, 0.15), **options).named == np.arange(300)).mean() > 0.99
    for share in (0.5, ink):
        assert (recall(memory, rng.random((1000, 256)) < share, **options).named >= 0).mean() < 0.05
    assert recall(memory, np.full((2, 256), [[-1], [1]]), **options).named.tolist() == [-1, -1]


def test_a_stored_blank_page_is_familiar():
    patterns = np.array([[-1] * 8, [1] * 8, [1, -1] * 4])
    assert recall(learn("dense", patterns)[1], patterns).named.tolist() == [0, 1, 2]


def test_max_distance_replaces_the_verdict(rng):
    patterns = random_spins(rng, 3, 100)
    probes = patterns[0] * np.where(np.arange(100) < np.array([[0], [5], [6]]), -1, 1)
    memory = learn("dense", patterns)[1]
    assert recall(memory, probes, max_distance=5).named.tolist() == [0, 0, -1]
    assert recall(memory, probes, max_distance=0).indices.tolist() == [0, 0, 0]
    assert (
        recall(memory, random_spins(rng, 50, 100), max_distance=2**32 - 1).familiarities.tolist() == [1] * 50
    )


def test_a_tie_is_ambiguous_only_between_labels_however_many_patterns_share_it():
    patterns, probe = 1 - 2 * np.eye(40, dtype=int), np.ones(40)
    for last_label in (0, 1):
        memory = learn("dense", patterns, labels=np.array([0] * 39 + [last_label]))[1]
        assert recall(memory, probe).ambiguous[0] == last_label


def test_pairs_tie_by_their_outputs():
    inputs = np.array([[1, 1, 1, -1], [1, 1, -1, 1], [-1, -1, -1, 1]])
    memory = learn("dense", inputs, np.array([[1], [1], [-1]]))[1]
    assert recall(memory, [[1, 1, 1, 1], [1, -1, -1, 1]]).ambiguous.tolist() == [False, True]


def test_given_weights_are_compared_with_their_reference_patterns(rng):
    patterns = random_spins(rng, 3, 100)
    matrix, probes = patterns.T @ patterns, damaged(rng, patterns, 0.1)
    assert recall(from_weights(matrix, patterns=patterns), probes).named.tolist() == [0, 1, 2]
    bare = recall(from_weights(matrix), probes)
    assert (bare.matches.tolist(), bare.familiarities.tolist()) == ([0] * 3, [0] * 3)


def test_a_probe_with_nothing_unknown_can_run_freely_beside_masked_ones(rng):
    patterns = random_spins(rng, 2, 100)
    probes, known = patterns.copy(), np.arange(100) < np.array([[100], [50]])
    probes[:, 0] *= -1
    runs = recall(learn("dense", patterns)[1], probes, known, free_if_complete=True)
    assert np.array_equal(to_spins(runs.states, 100), [patterns[0], probes[1]])
    assert runs.named.tolist() == [0, 1]
