"""The commands on real-valued networks."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.app.conftest import written

PLANTS = """\
name,height,soil,mass,wild
fig,5.1,sand,1200,no
yew,14.25,clay,90000,yes
box,0.7,chalk,35,no
ash,-0.3,clay,16777217,yes
"""


def pixels(path):
    return np.asarray(Image.open(path))


def rows(path, separator=","):
    return list(csv.reader(Path(path).read_text().splitlines(), delimiter=separator))


@pytest.fixture
def plants(command, name):
    assert command("store", name, written("plants.csv", PLANTS), "--neurons", "real").code == 0
    return name


@pytest.fixture(params=[(), (3,)], ids=["grey", "colour"])
def photos(request, command, name, rng):
    """The name of a network of the twelve pictures in the folder `photos`."""
    Path("photos").mkdir()
    for index in range(12):
        blocks = rng.integers(0, 256, (5, 4, *request.param), np.uint8)
        Image.fromarray(blocks.repeat(4, axis=0).repeat(4, axis=1)).save(f"photos/{index}.png")
    network = command("store", name, "photos", "--neurons", "real", "--json").json["network"]
    assert (network["shape"], network["similarity"]) == ([20, 16, *request.param], "euclidean")
    return name


@pytest.mark.parametrize("damage", [["--noise", 0.3], ["--erase", 0.15], ["--known", "top.png"]])
def test_a_picture_is_restored(command, photos, damage):
    Image.fromarray(np.indices((20, 16))[0] >= 10).save("top.png")
    [result] = command("recall", photos, "photos/7.png", *damage, "--out", "out.png", "--json").json
    assert np.array_equal(pixels("out.png"), pixels("photos/7.png"))
    assert result["label"] == "7"
    assert (result["nearest"][0]["distance"] > 1) == ("--known" not in damage)


def test_a_moved_picture_and_one_of_the_other_kind(command, photos):
    original = pixels("photos/3.png")
    Image.fromarray(np.roll(original, 2, axis=1)).save("moved.png")
    [result] = command("recall", photos, "moved.png", "--max-shift", 2, "--json").json
    assert (result["label"], result["shift"]) == ("3", [0, -2])
    tinted = original[..., np.newaxis] * [1, 0.9, 0.8] if original.ndim == 2 else original.mean(axis=2)
    Image.fromarray(tinted.astype(np.uint8)).resize((32, 40)).save("other.png")
    [result] = command("recall", photos, "other.png", "--size", "16x20", "--json").json
    assert (result["nearest"][0]["label"], np.shape(result["state"])) == ("3", original.shape)


def test_pictures_are_drawn_and_plotted(command, photos, drawn):
    ran = command("recall", photos, "photos/7.png", "--noise", 0.2, "--trace", "run.png")
    assert "recalled 7" in ran.out
    assert set("░▒▓") <= set(ran.out)
    assert command("show", photos, "7", "--out", "again", "--plot", "7.png").code == 0
    assert np.array_equal(pixels("again/7.png"), pixels("photos/7.png"))
    run, patterns = ([image.get_array() for axes in figure.axes for image in axes.images] for figure in drawn)
    for shown in (run[-1], patterns[0]):
        assert np.allclose(shown, np.atleast_3d(pixels("photos/7.png") / 255))


def test_a_terminal_with_colours_gets_them(command, memory, name, monkeypatch):
    memory.store(name, [[[[1, 0, 0]], [[0, 0.2, 1]]]], neurons="real")
    for variable, value in {"FORCE_COLOR": "1", "COLORTERM": "truecolor", "TERM": "xterm"}.items():
        monkeypatch.setenv(variable, value)
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "38;2;0;51;255" in command("show", name).out


def test_picture_files_meet_a_network_of_0_to_255(command, memory, name, rng):
    pictures = rng.integers(0, 256, (5, 6, 6), np.uint8)
    memory.store(name, pictures, neurons="real")
    Image.fromarray(pictures[2]).save("probe.png")
    [result] = command("recall", name, "probe.png", "--out", "out.png", "--json").json
    assert (result["label"], result["nearest"][0]["distance"]) == ("2", pytest.approx(0, abs=1e-3))
    assert np.array_equal(pixels("out.png"), pictures[2])


def test_a_table_is_scaled_and_is_shown_as_it_came(command, memory, plants):
    assert memory.describe(plants).similarity == "scaled"
    assert "yew 14.25 clay 90000 yes" in " ".join(command("show", plants, "--out", "all.csv").out.split())
    assert Path("all.csv").read_text() == PLANTS.replace("name", "label").replace("16777217", "16777216")
    assert command("store", plants, "all.csv").out.startswith("Stored 0")


def test_gaps_are_filled_and_nothing_else_changes(command, plants):
    text = "Soil,mass,name,height,remark\nsand,1.2e3,,?,=1+1\n,89999.123456,mine,14.250,\npeat,35,,NA,-4\n"
    ran = command("recall", plants, written("gaps.csv", text), "--out", "filled.csv", "--max-distance", 1)
    assert "result 5.1 sand 1200 no" in " ".join(ran.out.split())
    assert [row[:-1] for row in rows("filled.csv")] == [
        ["Soil", "mass", "name", "height", "remark", "wild", "verdict", "nearest"],
        ["sand", "1.2e3", "fig", "5.1", "'=1+1", "no", "recalled fig", "fig"],
        ["clay", "89999.123456", "mine", "14.250", "", "yes", "recalled yew", "yew"],
        ["peat", "35", "box", "0.7", "-4", "no", "recalled box", "box"],
    ]
    assert command("recall", plants, "filled.csv", "--out", "again.csv", "--max-distance", 1).code == 0
    assert [row[:-1] for row in rows("again.csv")] == [row[:-1] for row in rows("filled.csv")]


def test_a_complete_row_keeps_its_values(command, plants):
    text = "height;soil;mass;wild\n5,2;sand;1.300;no\n;clay;90.000;yes\n"
    assert command("recall", plants, written("gaps.csv", text), "--out", "filled.csv").code == 0
    filled = [row[:4] for row in rows("filled.csv", ";")[1:]]
    assert filled == [["5,2", "sand", "1.300", "no"], ["14,25", "clay", "90.000", "yes"]]


def test_a_filled_table_keeps_its_blank_rows_and_opens_in_the_same_spreadsheet(command, plants):
    probes = written("gaps.csv", "\ufeffheight;mass;name;sign\n;90.000;;+\n;;;\n5;;;-\n")
    command("recall", plants, probes).failed(3, "--decimal")
    assert (
        command("recall", plants, probes, "--decimal", "comma", "--header", "--out", "filled.csv").code == 0
    )
    header, first, blank, last = rows("filled.csv", ";")
    assert (header[0], first[:4], last[:4]) == (
        "\ufeffheight",
        ["14,25", "90.000", "yew", "+"],
        ["5", "1200", "fig", "-"],
    )
    assert (blank, last[-1][:2]) == ([""] * len(header), "0,")


@pytest.mark.parametrize(
    ("title", "cells", "filled"),
    [
        ("plant", ["", ""], ["fig", "yew"]),
        ("plant", ["", "yew"], ["fig", "yew"]),
        ("remark", ["", "tall"], ["", "tall"]),
    ],
)
def test_only_a_column_of_labels_is_filled_with_them(command, plants, title, cells, filled):
    probes = written("gaps.csv", "{},height,mass\n{},5.1,1200\n{},14.25,90000\n".format(title, *cells))
    assert command("recall", plants, probes, "--out", "filled.csv").code == 0
    assert [row[0] for row in rows("filled.csv")[1:]] == filled


def test_masked_and_damaged_cells_are_restored(command, plants):
    probe = written("probe.csv", "height,soil,mass,wild\n99,sand,1200.5,no\n")
    mask = written("mask.csv", "wild,mass,soil,height\n1,1,1,0\n")
    assert command("recall", plants, probe, "--known", mask, "--out", "masked.csv").code == 0
    assert rows("masked.csv")[1][:4] == ["5.1", "sand", "1200.5", "no"]
    assert command("recall", plants, "plants.csv", "--noise", 0.05, "--out", "clean.csv").code == 0
    assert rows("clean.csv")[1][:5] == rows("plants.csv")[1]
    assert float(rows("clean.csv")[1][-1]) > 0


def test_the_outputs_of_pairs_are_filled_in(command, name):
    assert (
        command("store", name, written("p.csv", PLANTS), "--neurons", "real", "--outputs", "soil,mass").code
        == 0
    )
    assert (
        command("recall", name, written("q.csv", "soil,height,wild\n,14,yes\n"), "--out", "o.csv").code == 0
    )
    assert [row[:4] for row in rows("o.csv")] == [
        ["soil", "height", "wild", "mass"],
        ["clay", "14", "yes", "90000"],
    ]
    [result] = command("recall", name, written("r.csv", "mass,soil\n30,chalk\n"), "--reverse", "--json").json
    assert result["output"] == [0.7, 1, 0]


def test_beta_similarity_energy_and_evaluate(command, memory, name):
    np.save("vectors.npy", [[2, 0], [0, 2]])
    np.save("probe.npy", [[1.5, 0]])
    assert command("store", name, "vectors.npy", "--neurons", "real", "--similarity", "dot").code == 0
    [result] = command("recall", name, "probe.npy", "--beta", 0.01, "--json").json
    assert (result["match"], result["state"]) == ("spurious", pytest.approx([1, 1], abs=0.01))
    assert "similarity euclidean" in command("retrain", name, "--similarity", "euclidean").out
    assert command("energy", name, "probe.npy", "--json").json[0]["energy"] == 0.125
    soft = -np.log(np.exp(-0.125) + np.exp(-3.125))
    assert command("energy", name, "probe.npy", "--beta", 1, "--json").json[0]["energy"] == pytest.approx(
        soft
    )
    assert "noise" in command("evaluate", name, "--probes", 5, "--noise", 0.1, "--plot", "noise.png").out
    assert command("show", name, "--plot-weights", "weights.png").code == 0


def test_the_kinds_do_not_mix(command, plants, name):
    command("store", plants, "plants.csv", "--neurons", "binary").failed(3, "has real neurons")
    command("store", f"{name}-2", "plants.csv", "--similarity", "cosine").failed(2, "--neurons real")
    command("recall", plants, "plants.csv", "--threshold", 1).failed(3, "--threshold")


@pytest.mark.parametrize("gap", [0.25, 5, 1500, 2_000_000])
def test_the_suggested_max_distance_turns_strangers_away_as_printed(command, name, gap):
    np.save("patterns.npy", [[0, 0], [gap, 0], [2 * gap, 0]])
    np.save("stranger.npy", [[3 * gap, 0]])
    command("store", name, "patterns.npy", "--neurons", "real")
    printed = command("evaluate", name, "--probes", 1).out.split("--max-distance ")[1].split("`")[0]
    assert 0.99 * gap < float(printed) < gap
    [result] = command("recall", name, "stranger.npy", "--max-distance", printed, "--json").json
    assert result["familiarity"] == "unfamiliar"


def test_an_empty_network_fills_no_gap_and_no_output(command, name):
    command("create", name, "--like", written("plants.csv", PLANTS), "--neurons", "real", "--outputs", "mass")
    probes = written("gaps.csv", "height,soil,wild\n,clay,no\n")
    assert command("recall", name, probes, "--out", "filled.csv").code == 0
    assert [row[:5] for row in rows("filled.csv")] == [
        ["height", "soil", "wild", "mass", "verdict"],
        ["", "clay", "no", "", "unfamiliar"],
    ]
