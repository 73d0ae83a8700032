"""The commands say in words how well the network knows each probe."""

import csv
from pathlib import Path

import numpy as np
import pytest

from hopfield_app import read
from hopfield_app.drawings import drawings
from hopfield_app.noise import damaged
from tests.app.conftest import drawing, written

VERDICTS = ["recalled cat", "unfamiliar", "unfamiliar", "looks most like cat"]
FOX = "##....## ###..### ######## #..##..# ######## .######. ..#..#.. ...##..."


def enlarged(pictures):
    """At 8×8, a sketch of a pattern cannot be told from a damaged copy."""
    return np.kron(pictures, np.ones((4, 4), np.int8))


@pytest.fixture
def large_shapes(memory, name):
    pictures = drawings()
    memory.store(name, enlarged(pictures.states), labels=pictures.labels)
    return name


@pytest.fixture
def probes(here, rng):
    coins, blank = rng.integers(0, 2, (32, 32)), np.zeros((32, 32), int)
    [smudge] = damaged(enlarged(drawing("cat"))[np.newaxis], 0.1, 0)
    fox = enlarged([[mark == "#" for mark in row] for row in FOX.split()])
    np.savez(
        "probes.npz",
        patterns=[smudge, coins, blank, fox],
        labels=["smudge", "coins", "blank", "fox"],
    )
    return "probes.npz"


def test_single_results_and_film_strips(command, large_shapes, probes, drawn):
    ran = command("recall", large_shapes, probes, "--trace", "runs.png")
    assert [line.split(":")[0] for line in ran.out.splitlines() if "stable after" in line] == VERDICTS
    titles = [text.get_text() for axes in drawn[0].axes for text in axes.texts if "→" in text.get_text()]
    assert [title.split(" → ")[1] for title in titles] == VERDICTS


def test_tables_and_tallies(command, large_shapes, probes):
    _, *rows, tally, _ = command("recall", large_shapes, *[probes] * 3, "--out", "out.csv").out.splitlines()
    assert all(verdict in row for verdict, row in zip(VERDICTS * 3, rows, strict=True))
    assert tally == "12 probes: 12 stable; 6 unfamiliar, 3 recalled, 3 only similar to a pattern"
    written_rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["verdict"] for row in written_rows] == VERDICTS * 3
    again = read("out.csv")
    assert (again.states.shape, again.labels[:4]) == ((12, 1024), ["cat", "coins", "blank", "cat"])


def test_max_distance_replaces_the_verdict(command, large_shapes, probes):
    assert "recalled cat" in command("recall", large_shapes, probes, "--max-distance", 102).out
    assert "recalled cat" not in command("recall", large_shapes, probes, "--max-distance", 101).out


def test_the_shift_is_shown(command, memory, name):
    pictures = drawings()
    framed = np.pad(pictures.states, ((0, 0), (2, 2), (2, 2)))
    memory.store(name, framed, labels=pictures.labels)
    np.save("moved.npy", np.roll(framed, (-1, 2), axis=(1, 2))[:1])
    ran = command("recall", name, "moved.npy", "--max-shift", 2, "--out", "out.csv")
    assert "recalled heart" in ran.out
    assert "shift: 1 down, 2 left" in ran.out
    [row] = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert (row["shift_down"], row["shift_right"]) == ("1", "-2")
    assert np.array_equal(read("out.csv", shape=(12, 12)).states, framed[:1])
    assert "1 down, 2 left" in command("recall", name, *["moved.npy"] * 9, "--max-shift", 2).out


def test_a_complete_probe_runs_freely_beside_one_with_unknown_neurons(command, memory, name):
    memory.store(name, [[1] * 6 + [0] * 6, [1, 0] * 6], labels=["half", "comb"])
    probes = written("probes.csv", "1,1,1,1,1,1,0,0,0,0,0,1\n1,0,1,0,1,0,?,?,?,?,?,?\n")
    ran = command("recall", name, probes, "--json", "--out", "out.npy")
    assert [each["state"] for each in ran.json] == [[1] * 6 + [0] * 6, [1, 0] * 6]
    assert '"state":[1,1,' in ran.out
    assert np.load("out.npy").dtype == np.int8


def test_evaluate_tells_of_erased_blocks_and_strangers(command, shapes, drawn):
    options = ["evaluate", shapes, "--noise", "0.1,0.3", "--probes", 40]
    evaluation = command(*options, "--json", "--plot", "plot.png").json
    shown = command(*options).out
    assert f"{evaluation['erased_recall'][1]:.1%}" in shown.split("erased")[1]
    assert f"{evaluation['strangers_familiar']:.0%} pass as familiar" in shown
    assert f"--max-distance {evaluation['max_distance']}`" in shown
    assert drawn[0].axes[2].lines[0].get_ydata().tolist() == evaluation["erased_recall"]
    assert f"max_distance: {evaluation['max_distance']}" in drawn[0].texts[0].get_text()


def test_given_weights_take_reference_patterns(command, memory, shapes):
    memory.retrain(shapes, "ridge")
    np.save("weights.npy", memory.get_weights(shapes).matrix)
    name = f"{shapes}-given"
    assert "8×8, 8 reference patterns" in command("store", name, "shapes", "--weights", "weights.npy").out
    assert "recalled moon" in command("recall", name, "shapes/moon.png", "--noise", 0.05).out
    command("store", name, written("short.csv", "1,0,1\n"), "--weights", "weights.npy").failed(3, "64")
