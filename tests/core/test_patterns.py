"""Packed rows, and the sequences of them that networks store."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopfield_core as core

from .networks import distinct, random_spins, to_bits, to_spins


@pytest.mark.parametrize("width", [1, 7, 8, 9, 63, 64, 65, 128, 200])
def test_bytes_keep_the_neurons_and_lose_the_padding(width):
    data = np.random.default_rng(width).bytes(3 * ((width + 7) // 8))
    rows = np.frombuffer(data, np.uint8).reshape(3, -1)
    numbers = [int.from_bytes(row.tobytes(), "little") % 2**width for row in rows]
    bits = core.bits_from_bytes(data, width)
    assert [sum(int(word) << 64 * place for place, word in enumerate(row)) for row in bits] == numbers
    assert core.bits_to_bytes(bits, width) == b"".join(n.to_bytes(rows.shape[1], "little") for n in numbers)
    assert core.bits_from_bytes(b"", width).shape == (0, bits.shape[1])


@given(st.lists(st.tuples(st.integers(0), st.integers(0, 4), st.lists(st.integers(0, 9), max_size=40))))
def test_spliced_patterns_act_as_lists_and_never_change(steps):
    def as_rows(numbers):
        return np.array([[number % 3, number] for number in numbers], np.uint64).reshape(-1, 2)

    versions = [(core.PatternSet(70), [])]
    for parent, dropped, added in steps:
        patterns, numbers = versions[parent % len(versions)]
        keep = max(len(numbers) - dropped, 0)
        versions.append(
            (patterns.spliced(keep, as_rows(added), np.array(added, np.int64)), numbers[:keep] + added)
        )
    for patterns, numbers in versions:
        assert patterns.label_ids.tolist() == numbers
        assert np.array_equal(patterns.rows, as_rows(numbers))
        assert patterns.find(as_rows(range(10))).tolist() == [
            numbers.index(number) if number in numbers else -1 for number in range(10)
        ]
        assert patterns.repeats.tolist() == [i for i, number in enumerate(numbers) if number in numbers[:i]]


def test_adding_and_adding_again_share_one_buffer():
    rows = to_bits(random_spins(np.random.default_rng(0), 1003, 64))
    first = core.PatternSet(64, rows[:1000])
    for later in first.spliced(1000, rows[1000:1002]), first.spliced(990, rows[990:]):
        assert np.shares_memory(first.rows, later.rows)
    assert not np.shares_memory(first.rows, first.spliced(1000, rows[:1]).rows)
    relabelled = first.spliced(1000, rows[1000:1001], np.array([7]))
    assert (relabelled.label_ids[-1], later.label_ids[1000]) == (7, 1000)


@pytest.mark.parametrize(("rule", "width"), [("dense", 40), ("hebb", 300)])
def test_a_network_does_not_see_rows_added_after_it(rule, width):
    rows = to_bits(distinct(random_spins(np.random.default_rng(0), 12, width)))
    patterns = core.PatternSet(width, rows[:9])
    learnt = core.learn(
        rule, patterns, None, binary=False, thresholds=None, max_bytes=2**20, stop=core.Stop()
    )
    memory = core.open_memory(rule, patterns, None, binary=False, arrays=learnt.arrays)
    before = memory.recall(rows, core.Options(), core.Stop())
    assert np.shares_memory(patterns.spliced(9, rows[9:]).rows, patterns.rows)
    after = memory.recall(rows, core.Options(), core.Stop())
    assert np.array_equal(to_spins(before.states, width), to_spins(after.states, width))
    assert np.array_equal(before.energies, after.energies)
    assert after.nearest.max() < 9
