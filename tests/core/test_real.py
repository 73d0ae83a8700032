"""Real-valued networks equal the reference."""

import dataclasses
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopfield_core as core
from hopfield_core.bits import real_rows, real_values
from tests.properties import examples
from tests.reference_real import RealNetwork

from .networks import evaluate, names, to_bits

SIMILARITIES = ["euclidean", "scaled", "cosine", "dot"]
generators = st.integers(0, 2**32).map(np.random.default_rng)


def singles(values):
    return np.asarray(values, np.float32).astype(float)


def real_memory(patterns, similarity="euclidean", outputs=None, **columns):
    def side(values, **columns):
        return core.PatternSet(values.shape[1], real_rows(values), real=True, **columns)

    paired = None if outputs is None else side(outputs)
    return core.open_memory(
        "dense", side(patterns, **columns), paired, binary=False, arrays={}, similarity=similarity
    )


def recall(memory, probes, known=None, **options):
    options = core.Options(known=None if known is None else to_bits(known), **options)
    return memory.recall(real_rows(np.atleast_2d(probes)), options, core.Stop())


@pytest.mark.parametrize("similarity", SIMILARITIES)
@examples(40)
@given(generators, st.integers(4, 70), st.integers(1, 90), st.sampled_from([None, None, 0.3, 5.0]))
def test_runs_equal_the_reference(similarity, rng, width, count, beta):
    patterns = singles(rng.normal(rng.choice([0, 3]), rng.uniform(0.3, 2, width), (count, width)))
    probes = singles(
        patterns[rng.integers(count, size=4)] + rng.normal(size=(4, width)) * [[0], [0.1], [1], [5]]
    )
    known = (
        (rng.random((rng.choice([1, 4]), width)) < 0.6) | (np.arange(width) < 3)
        if rng.random() < 0.4
        else None
    )
    options = {"beta": beta, "max_iterations": rng.choice([1, 6])}
    memory, oracle = real_memory(patterns, similarity), RealNetwork(patterns, similarity)
    runs = recall(memory, probes, known, trace=True, **options)
    masks = [None] * 4 if known is None else np.broadcast_to(known, probes.shape)
    states, energies, stable = zip(
        *(oracle.recall(p, known=m, **options) for p, m in zip(probes, masks, strict=True)), strict=True
    )
    np.testing.assert_allclose(
        real_values(runs.trace_states, width), np.concatenate(states), rtol=1e-6, atol=1e-7
    )
    np.testing.assert_allclose(
        real_values(runs.states, width), [each[-1] for each in states], rtol=1e-6, atol=1e-7
    )
    np.testing.assert_allclose(runs.trace_energies, np.concatenate(energies), rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(runs.energies, [each[-1] for each in energies], rtol=1e-9, atol=1e-9)
    assert (runs.outcomes == core.OutcomeCode.STABLE).tolist() == list(stable)
    for row, (probe, mask) in enumerate(zip(probes, masks, strict=True)):
        distances = oracle.distances(probe, mask)
        assert runs.nearest[row].tolist() == np.argsort(distances, kind="stable")[:3].tolist()
        np.testing.assert_allclose(runs.distances[row], np.sort(distances)[:3], rtol=1e-9, atol=1e-12)
    expected = [oracle.energy(probe, beta) for probe in probes]
    np.testing.assert_allclose(
        memory.energy(real_rows(probes), None, None, core.Stop(), beta), expected, atol=1e-9
    )


@pytest.mark.parametrize("similarity", ["euclidean", "cosine"])
@examples(40)
@given(generators, st.integers(1, 150), st.integers(64, 6000), st.sampled_from([1, 3, 70]))
def test_the_int8_filter_never_changes_a_ranking(similarity, rng, width, count, probe_count):
    """A mask of all the neurons takes the exact scan. Ties, clusters, outliers and zeros are the risks."""
    shape = count + probe_count, width
    values = rng.choice(
        [
            rng.normal(size=shape),
            rng.integers(-1, 2, shape),
            1000 + rng.normal(size=shape) * 1e-3,
            rng.standard_cauchy(shape) * 10.0 ** rng.integers(-25, 25, (shape[0], 1)),
        ]
    )
    memory, probes = (
        real_memory(values[:count], similarity),
        singles(values[count - probe_count // 2 :][:probe_count]),
    )
    filtered, exact = (
        memory.space.rank(probes, known, 7, core.Stop()) for known in (None, np.ones((1, width), bool))
    )
    assert np.array_equal(filtered.positions, exact.positions)
    assert np.array_equal(filtered.losses, exact.losses)


def test_ties_go_to_the_more_frequent_and_then_to_the_earlier():
    patterns = np.vstack([np.eye(100), -np.eye(100)])
    assert recall(real_memory(patterns), np.zeros(100)).nearest.tolist() == [[0, 1, 2]]
    runs = recall(real_memory(patterns, counts=1 + (np.arange(200) == 150)), np.zeros(100))
    assert (runs.nearest.tolist(), runs.indices.tolist()) == ([[150, 0, 1]], [150])
    for last_label in (0, 1):
        memory = real_memory(patterns, label_ids=np.array([0] * 199 + [last_label]))
        assert recall(memory, np.zeros(100)).ambiguous[0] == last_label


@pytest.mark.parametrize("similarity", SIMILARITIES)
@pytest.mark.parametrize("beta", [None, 0.5])
def test_a_probe_gives_the_same_bits_alone_and_in_a_batch(rng, similarity, beta):
    memory, probes = real_memory(rng.normal(size=(300, 50)), similarity), rng.normal(size=(9, 50))
    together, alone = (
        recall(memory, probes, beta=beta),
        [recall(memory, probe, beta=beta) for probe in probes],
    )
    for name, column in dataclasses.asdict(together).items():
        if column is not None:
            np.testing.assert_array_equal(column, np.concatenate([getattr(run, name) for run in alone]), name)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_under_the_cosine_a_masked_probe_is_recalled_whatever_its_length(rng, scale):
    patterns, known = singles(rng.normal(size=(500, 64))), np.arange(64) < 8
    runs = recall(real_memory(patterns, "cosine"), scale * patterns, known[None])
    assert runs.named.tolist() == list(range(500))
    assert np.array_equal(real_values(runs.states, 64)[:, ~known], patterns[:, ~known])


@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_energy_never_rises_and_a_low_beta_ends_on_an_average(rng, similarity):
    patterns = 1 + rng.normal(size=(20, 30))
    memory = real_memory(patterns, similarity)
    for beta in (1e-9, 0.05, 1, 30):
        for probe in rng.normal(size=(5, 30)):
            assert (np.diff(recall(memory, probe, beta=beta, trace=True).trace_energies) <= 1e-6).all()
            masked = recall(memory, probe, probe > 0, beta=beta, trace=True)
            assert (np.diff(masked.trace_energies) <= 1e-6).all()
    blurred = recall(memory, patterns[0], beta=1e-9)
    assert (names(blurred.matches, core.MatchCode), blurred.named[0]) == (["spurious"], -1)
    assert np.corrcoef(real_values(blurred.states, 30)[0], patterns.mean(axis=0))[0, 1] > 0.98


@pytest.mark.parametrize(
    ("similarity", "count"), [*itertools.product(["euclidean", "cosine"], [1, 2, 200]), ("scaled", 200)]
)
def test_noisy_copies_are_familiar_and_strangers_are_not(rng, similarity, count):
    patterns, strangers = np.split(rng.normal(size=(count + 300, 400)), [count])
    memory, answers = real_memory(patterns, similarity), rng.integers(count, size=300)
    copies = recall(memory, patterns[answers] + rng.normal(0, 0.5, (300, 400)))
    assert np.array_equal(copies.named, answers)
    assert (copies.familiarities == core.FamiliarityCode.FAMILIAR).mean() > 0.95
    assert (recall(memory, strangers).named >= 0).mean() < 0.05
    assert recall(memory, np.zeros(400)).named[0] == -1


def test_max_distance_is_in_the_similaritys_own_units():
    memory = real_memory(np.array([[0.0, 0], [30, 40]]))
    assert recall(memory, [[3, 4], [3, 4.01]], max_distance=5).named.tolist() == [0, -1]


def test_pairs_recall_both_ways(rng):
    inputs, outputs = singles(rng.normal(size=(5, 9))), singles(rng.normal(size=(5, 4)))
    memory = real_memory(inputs, outputs=outputs)
    assert np.array_equal(real_values(recall(memory, inputs + 0.01).outputs, 4), outputs)
    assert np.array_equal(real_values(recall(memory, outputs + 0.01, reverse=True).outputs, 9), inputs)


@pytest.mark.parametrize("masked", [False, True])
def test_a_moved_colour_picture_is_moved_back(rng, masked):
    pictures = singles(rng.random((30, 12, 10, 3)))
    probes = np.roll(pictures[:4], (2, -1), axis=(1, 2)).reshape(4, -1)
    known = rng.random(probes.shape) < 0.7 if masked else None
    runs = recall(real_memory(pictures.reshape(30, -1)), probes, known, max_shift=2, shape=(12, 10, 3))
    assert (runs.named.tolist(), runs.shifts.tolist()) == ([0, 1, 2, 3], [[-2, 1]] * 4)


@pytest.mark.parametrize("similarity", ["euclidean", "scaled", "cosine"])
def test_evaluation(rng, similarity):
    patterns = rng.normal(size=(80, 60))
    patterns[7] = patterns[3] + 0.01
    found = evaluate(real_memory(patterns, similarity), noise=[0, 0.1, 1])
    assert found.recall[0] == found.erased_recall[0] == 1 > found.recall[1] > 0.9 > 0.6 > found.recall[2]
    assert [pair[:2] for pair in found.near_duplicates] == [(3, 7)]
    assert found.strangers_familiar == 2 / 80
    oracle = RealNetwork(singles(patterns), similarity)
    separations = sorted(np.sort(oracle.distances(each))[1] for each in oracle.patterns)
    assert found.max_distance == pytest.approx(separations[4])
