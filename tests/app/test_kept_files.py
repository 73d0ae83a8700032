"""Files in the layouts of course work and hobby projects, stored and recalled through the commands."""

import numpy as np
import pytest

from hopfield_app import read
from tests.app.conftest import KEPT, SIGN_NAMES, SIGNS, bits

FLAT = np.reshape(SIGNS, (3, 16)).tolist()
NUMBERED = ["0", "1", "2"]
GRID_FILES = " ".join(f"grid-per-file/{name}.csv" for name in SIGN_NAMES)
MAT_FILES = " ".join(f"mat/{name}.mat" for name in SIGN_NAMES)
BY_NAME = [SIGNS[0], SIGNS[2], SIGNS[1]], sorted(SIGN_NAMES)
GREY = {
    name: (np.loadtxt(KEPT / "grey-csv" / name, delimiter=",")[:, 1:] >= 128).astype(int).tolist()
    for name in ("signs.csv", "mostly-grey.csv")
}


def arguments(text):
    return [KEPT / word if (KEPT / word).exists() else word for word in text.split()]


@pytest.mark.parametrize(
    ("given", "patterns", "labels"),
    [
        ("stacked-grids/signs.tsv --size 4x4", SIGNS, NUMBERED),
        (f"{GRID_FILES} --size 4x4", SIGNS, SIGN_NAMES),
        (f"{GRID_FILES} --layout grids", SIGNS, SIGN_NAMES),
        ("grid-per-file --size 4x4", *BY_NAME),
        ("patterns-in-columns/signs.csv --layout columns", FLAT, NUMBERED),
        ("patterns-in-columns/signs.csv --size 4x4", SIGNS, NUMBERED),
        ("one-long-line/signs.csv --size 4x4", SIGNS, NUMBERED),
        ("txt-extension/signs.txt", FLAT, NUMBERED),
        ("txt-extension/signs.dat", FLAT, NUMBERED),
        ("drawn-letters/dots.txt", SIGNS, NUMBERED),
        ("drawn-letters/ones.txt", SIGNS, NUMBERED),
        ("drawn-letters/named.txt", SIGNS, SIGN_NAMES),
        ("json-grids/signs.json", SIGNS, SIGN_NAMES),
        ("xlsx/signs.xlsx", FLAT, NUMBERED),
        ("xlsx/signs.xlsx --size 4x4", SIGNS, NUMBERED),
        (f"{MAT_FILES} --size 4x4", SIGNS, SIGN_NAMES),
        ("mat --size 4x4", *BY_NAME),
        ("npz-unnamed/saved.npz --array arr_1 --size 4x4", SIGNS, NUMBERED),
        ("grey-csv/signs.csv --label 1 --threshold 128", GREY["signs.csv"], ["7", "8", "9"]),
        ("grey-csv/mostly-grey.csv --label 1 --threshold 128", GREY["mostly-grey.csv"], ["7", "8", "9"]),
        ("float-labels/signs.csv --label 1", [[1, 1, 0, 0], [0, 1, 0, 1]], ["7", "8"]),
    ],
)
def test_what_is_stored(command, memory, name, given, patterns, labels):
    ran = command("store", name, *arguments(given))
    assert ran.code == 0, ran.err
    stored = memory.patterns(name)
    assert (bits(stored.patterns), stored.labels) == (patterns, labels)


@pytest.mark.parametrize(
    ("given", "phrases"),
    [
        ("stacked-grids/signs.tsv", ["--size", "--layout"]),
        (GRID_FILES, ["--size", "--layout"]),
        ("grid-per-file", ["--size", "--layout"]),
        ("patterns-in-columns/signs.csv", ["--size", "--layout"]),
        (MAT_FILES, ["--size", "--layout"]),
        ("npz-unnamed/saved.npz", ["'arr_0', 'arr_1'", "--array"]),
        ("npz-unnamed/saved.npz --array arr_1", ["--size", "--layout"]),
        ("grey-csv/signs.csv --label 1", ["line 1,", "--threshold", "--neurons real"]),
        ("grey-csv/signs.csv", ["line 1,", "--threshold", "--neurons real"]),
        ("grey-csv/mostly-grey.csv --label 1", ["line 1,", "--threshold", "--neurons real"]),
        ("grey-csv/mostly-grey.csv", ["line 1,", "--threshold", "--neurons real"]),
        ("quotes/open.csv", ["line 3 opens a quote"]),
        ("quotes/ditto.tsv", ["line 3 opens a quote"]),
    ],
)
def test_what_is_refused(command, name, given, phrases):
    command("store", name, *arguments(given)).failed(3, *phrases)
    command("show", name).failed(4)


@pytest.mark.parametrize(
    "given",
    [
        "stacked-grids/signs.tsv",
        GRID_FILES,
        "patterns-in-columns/signs.csv",
        "one-long-line/signs.csv",
        "txt-extension/signs.dat",
        "drawn-letters/named.txt",
        "xlsx/signs.xlsx",
        MAT_FILES,
        "npz-unnamed/saved.npz --array arr_1",
    ],
)
def test_probes_take_the_networks_shape_with_no_option(command, memory, name, given):
    memory.store(name, SIGNS, labels=SIGN_NAMES)
    results = command("recall", name, *arguments(given), "--json").json
    assert [(each["label"], each["nearest"][0]["distance"]) for each in results] == [
        (label, 0) for label in SIGN_NAMES
    ]


@pytest.mark.parametrize(
    ("picture", "like"),
    [
        *(
            (f"deep-pictures/{each}.tif", "deep-pictures/plain.png")
            for each in ("12-in-16", "8-in-16", "int32")
        ),
        ("deep-pictures/white-is-zero.tif", "deep-pictures/plain.png"),
        ("turned-tiff/step.tif", "turned-tiff/step.png"),
    ],
)
def test_pictures_read_as_their_plain_copies(picture, like):
    plain = read(KEPT / like).states
    assert 0 < plain.mean() < 1
    assert np.array_equal(read(KEPT / picture).states, plain)
