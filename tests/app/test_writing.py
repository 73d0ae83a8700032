"""Nothing is lost, and labels stay text."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from hopfield_app.files.writing import file_stems, whole_file
from tests.app.conftest import written
from tests.samples import signs

AWKWARD = [
    "../../up",
    "/root",
    "a",
    "A",
    "a-2",
    "",
    ".",
    "con",
    "é" * 300,
    "\x1b[31m",
    "[red]x[/]",
    r"$\bad{$",
    "匆\n",
]


def test_file_names_are_safe_and_distinct():
    stems = file_stems(AWKWARD * 2)
    assert len({stem.casefold() for stem in stems}) == len(stems)
    assert all(stem.isprintable() and "/" not in stem and not stem.startswith(".") for stem in stems)
    assert all(0 < len(stem.encode()) < 250 for stem in stems)
    assert file_stems(["rosé 1", "con"]) == ["rosé 1", "_con"]


def test_an_interrupted_write_leaves_the_old_file(here):
    def interrupted():
        with whole_file(Path(written("old.csv", "old"))) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(path.name, path.read_text()) for path in here.iterdir()] == [("old.csv", "old")]


def test_inputs_are_never_overwritten(command, shapes):
    before = {path: path.read_bytes() for path in Path("shapes").iterdir()}
    Path("link.png").symlink_to("shapes/cat.png")
    noisy = ["recall", shapes, "--noise", 0.5]
    command(*noisy, "shapes/cat.png", "--out", "link.png").failed(5, "is an input")
    command(*noisy, "shapes", "--trace", "shapes/cat.png").failed(5, "is an input")
    command(*noisy, "shapes/cat.png", "--known", "shapes/tree.png", "--out", "shapes/tree.png").failed(5)
    command(*noisy, "shapes", "--out", "shapes").failed(5, "already holds")
    command("export", shapes, "shapes/cat.png").failed(5, "not an exported network")
    assert {path: path.read_bytes() for path in Path("shapes").iterdir()} == before


@pytest.mark.parametrize(
    ("out", "reason"),
    [
        ("absent/out.csv", "No such file"),
        ("shapes/cat.png/out.csv", "Not a directory"),
        ("out.xlsx", ".csv"),
        ("out.png", "cannot hold 8 pictures"),
        ("x" * 300 + ".csv", "too long"),
    ],
)
def test_unwritable_outputs(command, shapes, here, out, reason):
    command("recall", shapes, "shapes", "--out", out).failed(3, reason)
    assert [path.name for path in here.iterdir()] == ["shapes"]


def test_awkward_labels_stay_text(command, memory, name, rng, here):
    name += "[/]\x1b[2J$"
    patterns = signs(rng, len(AWKWARD), 6, 6)
    memory.store(name, patterns, labels=AWKWARD)
    np.savez("probes.npz", patterns=patterns[-4:], labels=AWKWARD[-4:])
    runs = [
        command("show", name, "--out", "out", "--plot", "show.png"),
        command("recall", name, "probes.npz", "--trace", "runs.png"),
        command("energy", name, "probes.npz"),
        command("list"),
    ]
    assert [(ran.code, ran.err) for ran in runs] == [(0, "")] * 4
    assert not any("\x1b" in ran.out for ran in runs)
    assert all(text in runs[1].out for text in (r"\x1b[31m", "[red]x[/]", r"匆\n"))
    assert sorted(path.name for path in here.iterdir()) == ["out", "probes.npz", "runs.png", "show.png"]
    assert [Image.open(path).size for path in Path("out").iterdir()] == [(6, 6)] * len(AWKWARD)
