""".npy and .npz files."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.lib import format as npy

from hopfield import InvalidArgument, LimitExceeded
from hopfield_app import read
from hopfield_app.files.formats import npy as npy_reader
from tests.app.conftest import written

pytestmark = pytest.mark.usefixtures("here")


def test_the_first_axis_counts_unless_the_array_is_one_pattern():
    np.save("eye.npy", np.eye(3))
    assert read("eye.npy").states.shape == (3, 3)
    one = read("eye.npy", shape=(3, 3))
    assert (one.states.shape, one.labels) == ((1, 3, 3), ["eye"])


def test_npz_has_labels_and_outputs():
    np.savez("a.npz", x=[[1, -1], [-1, 1]], labels=[7.0, 8.0], outputs=[[True], [False]])
    pairs = read("a.npz")
    assert pairs.states.tolist() == [[1, -1], [-1, 1]]
    assert (pairs.labels, pairs.outputs.tolist()) == (["7", "8"], [[True], [False]])


def test_nan_is_a_gap_in_a_probe_only():
    np.save("a.npy", [[1, np.nan, -1]])
    assert read("a.npy", gaps=True).known.tolist() == [[True, False, True]]
    with pytest.raises(InvalidArgument, match=r"a\.npy: patterns\[0, 1\] is nan"):
        read("a.npy")


def test_files_of_any_kind_and_spelling_join():
    np.save("a.npy", [[1, -1], [-1, -1]])
    both = read("a.npy", written("b.csv", "label,p,q\nx,0,1\n"))
    assert (both.states.tolist(), both.labels) == ([[1, -1], [-1, -1], [-1, 1]], ["a-1", "a-2", "x"])


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ({"patterns": np.array([[1, None]])}, "pickled"),
        ({"patterns": [[0, 257]]}, "is 257"),
        ({"patterns": np.ones((0, 4))}, "no patterns"),
        ({"patterns": [[0, 1]], "labels": ["a", "b"]}, "2 labels for 1 patterns"),
        ({"a": [[0, 1]], "b": [[0, 1]]}, "name the one to read with --array"),
    ],
)
def test_refusals(members, reason):
    np.savez("a.npz", **members)
    with pytest.raises(InvalidArgument, match=reason):
        read("a.npz")


@pytest.mark.parametrize(("file", "save"), [("a.npy", np.save), ("a.npz", np.savez)])
@pytest.mark.parametrize("size", [0, 40, 300])
def test_truncated_files(file, save, size):
    save(file, np.ones((20, 20)))
    Path(file).write_bytes(Path(file).read_bytes()[:size])
    with pytest.raises(InvalidArgument, match=f"cannot read {file}"):
        read(file)


def test_a_header_that_promises_too_much_is_refused():
    with zipfile.ZipFile("a.npz", "w") as archive, archive.open("patterns.npy", "w") as member:
        npy.write_array_header_1_0(member, {"descr": "|u1", "fortran_order": False, "shape": (10**6, 10**6)})
    with pytest.raises(LimitExceeded, match="1,000,000,000,000 bytes"):
        read("a.npz")


def test_only_compressed_files_can_be_bombs(monkeypatch):
    monkeypatch.setattr(npy_reader, "UNPACKED_BYTES", 100_000)
    members = {"patterns": np.zeros((300, 200), bool), "outputs": np.zeros((300, 200), bool)}
    np.savez("plain.npz", **members)
    np.savez_compressed("bomb.npz", **members)
    assert len(read("plain.npz")) == 300
    with pytest.raises(LimitExceeded):
        read("bomb.npz")


def test_grey_levels():
    np.save("a.npy", [[0.5, 0.49, np.nan], [0, 1, 0.7]])
    probes = read("a.npy", threshold=0.5, gaps=True)
    assert (probes.states * probes.known).tolist() == [[1, 0, 0], [0, 1, 1]]
    assert probes.known.tolist() == [[True, True, False], [True] * 3]
    with pytest.raises(InvalidArgument, match=r"is 0\.5.*--threshold"):
        read("a.npy", gaps=True)
