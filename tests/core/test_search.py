"""The faster searches give exactly what a brute force gives."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopfield_core as core
from hopfield_core.bits import pack
from hopfield_core.engine.nearest import FAR, KEY_SHIFT
from hopfield_core.search import substrings
from hopfield_core.search.bit_slices import BitSlices
from tests.properties import examples

generators = st.integers(0, 2**32).map(np.random.default_rng)


def grown(rng, rows):
    """An earlier and a later version of one buffer, the later without some rows, and which rows it has."""
    earlier = core.PatternSet(rows.shape[1], pack(rows[: len(rows) * 9 // 10]))
    live = rng.random(len(rows)) < rng.choice([0.3, 0.99, 1])
    return (
        earlier,
        earlier.spliced(earlier.size, pack(rows[earlier.size :]), removals=np.flatnonzero(~live)),
        live,
    )


def brute_force(rows, probes, unknown, live, places):
    distances = ((probes[:, None] ^ rows) & ~unknown[:, None]).sum(axis=2)
    return np.sort((distances << KEY_SHIFT | np.arange(len(rows)))[:, live], axis=1)[:, :places]


@examples(40)
@given(
    generators,
    st.sampled_from([1, 7, 31, 64, 65, 200, 515]),
    st.integers(1100, 2600),
    st.sampled_from([1, 5, 40]),
)
def test_bit_slices_rank_like_a_brute_force(rng, width, count, places):
    rows = rng.random((count, width)) < rng.choice([0.02, 0.5, 0.95], (count, 1))
    probes = rows[rng.integers(count, size=70)] ^ (
        rng.random((70, width)) < rng.choice([0, 0.1, 0.5, 1], (70, 1))
    )
    unknown = rng.random(probes.shape) < rng.choice([0, 0, 0.5, 1], (70, 1))
    earlier, later, live = grown(rng, rows)
    slices = BitSlices(earlier)
    for patterns in earlier, later, earlier:
        size, rankings = patterns.size, np.full((70, places), FAR << KEY_SHIFT)
        slices.rank(patterns, pack(probes), pack(unknown), rankings, core.Stop())
        kept = live if patterns is later else slice(None)
        assert np.array_equal(rankings, brute_force(rows[:size], probes, unknown, kept, places))


@examples(30)
@given(generators, st.sampled_from([40, 64, 100, 256]))
def test_substring_tables_find_every_near_match(rng, width):
    rows, max_distance = rng.random((3000, width)) < 0.5, int(rng.integers(width // 8 + 1))
    rows[2000:] = rows[rng.integers(1000, size=1000)] ^ (rng.random((1000, width)) < 1 / width)
    probes = rows[rng.integers(3000, size=60)] ^ (rng.random((60, width)) < rng.uniform(0, 0.15, (60, 1)))
    earlier, later, live = grown(rng, rows)
    for patterns, hashed in (later, earlier), (earlier, later):
        tables = substrings.make_tables(later.index.rows, width, hashed.size)
        rankings, unanswered = np.full((60, 2), max_distance + 2 << KEY_SHIFT), np.ones(60, bool)
        substrings.search(
            patterns, tables, pack(probes), max_distance, rankings, unanswered, core.Stop(), 10**5
        )
        kept = live if patterns is later else slice(None)
        exact = brute_force(rows[: patterns.size], probes, probes & False, kept, 2)
        (first, second), found = exact.T >> KEY_SHIFT, rankings >> KEY_SHIFT
        near, contested = first <= max_distance, (first <= max_distance) & (second <= first + 1)
        assert not unanswered.any()
        assert np.array_equal(found[:, 0] <= max_distance, near)
        assert np.array_equal(rankings[near, 0], exact[near, 0])
        assert np.array_equal(rankings[contested], exact[contested])
        assert ((first + 2 <= found[:, 1]) & (found[:, 1] <= second))[near & ~contested].all()


@pytest.mark.parametrize("ink", [0.5, 0.03], ids=["hashed", "too alike to hash"])
@pytest.mark.parametrize("masked", [False, True])
def test_near_matches_are_recalled_as_ever_and_other_probes_are_left_alone(rng, ink, masked):
    rows = rng.random((150_000, 64)) < ink
    assert substrings.beats_scan(64, len(rows), 4)
    patterns = core.PatternSet(64, pack(rows))
    memory = core.open_memory("dense", patterns, None, binary=False, arrays={})
    probes = pack(rows[:300] ^ (rng.random((300, 64)) < np.linspace(0, 0.2, 300)[:, None]))
    known = pack(rng.random((300, 64)) < 0.98) if masked else None
    options = core.Options(max_distance=4, known=known, trace=True, trace_flips=True)
    usual = memory.recall(probes, dataclasses.replace(options, top=2), core.Stop())
    runs = memory.recall(probes, dataclasses.replace(options, top=1), core.Stop())

    near = usual.distances[:, 0] <= 4
    assert 50 < near.sum() < 250
    for name in "states", "iterations", "energies", "matches", "indices", "ambiguous", "above_noise":
        assert np.array_equal(getattr(runs, name)[near], getattr(usual, name)[near]), name
    assert np.array_equal(runs.familiarities, usual.familiarities)
    assert np.array_equal(runs.named, usual.named)
    assert np.array_equal(runs.nearest[:, 0], np.where(near, usual.nearest[:, 0], -1))
    assert np.array_equal(runs.states[~near], (probes & known if masked else probes)[~near])
    traced, traced_usually = near.repeat(runs.iterations + 1), near.repeat(usual.iterations + 1)
    assert np.array_equal(runs.trace_states[traced], usual.trace_states[traced_usually])
    assert runs.flip_counts.sum() == len(runs.flips) == usual.flip_counts[traced_usually].sum()
    assert memory.recall(probes[~near][:1], core.Options(max_distance=0, top=1), core.Stop()).nearest == -1
