"""JSON, workbooks and MATLAB files go through the same logic as tables and arrays."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from hopfield import InvalidArgument
from hopfield_app import read, read_numbers
from tests.app.conftest import KEPT, SIGN_NAMES, SIGNS, bits, written
from tests.app.workbooks import workbook

pytestmark = pytest.mark.usefixtures("here")

BY_NAME = dict(zip(SIGN_NAMES, SIGNS, strict=True))
FLAT = np.reshape(SIGNS, (3, 16)).tolist()
both_workbooks = pytest.mark.parametrize("file", ["w.xlsx", "w.ods"])


def as_json(content):
    return written("p.json", content if isinstance(content, str) else json.dumps(content))


@pytest.mark.parametrize(
    "content",
    [
        BY_NAME,
        {"version": 2, **BY_NAME},
        {"patterns": BY_NAME, "size": [4, 4]},
        {"labels": SIGN_NAMES, "patterns": SIGNS},
        {"labels": SIGN_NAMES, "data": np.array(SIGNS, bool).tolist()},
        [{"name": name, "grid": sign} for name, sign in BY_NAME.items()],
        {"signs": [{"id": 1, "label": name, "grid": sign} for name, sign in BY_NAME.items()]},
        "\ufeff" + json.dumps(BY_NAME, indent=2),
    ],
)
def test_json_with_names(content):
    signs = read(as_json(content))
    assert (bits(signs), signs.labels) == (SIGNS, SIGN_NAMES)


def test_json_lists_records_and_null():
    assert bits(read(as_json(SIGNS))) == bits(read(as_json(FLAT), shape=(4, 4))) == SIGNS
    assert bits(read(as_json({"train": SIGNS, "test": SIGNS[:1]}), array="train")) == SIGNS
    table = read(as_json([{"label": "x", "a": 1, "b": False}, {"b": True, "a": 0, "label": "y"}]))
    assert (bits(table), table.labels, table.columns) == ([[1, 0], [0, 1]], ["x", "y"], ["a", "b"])
    assert read(as_json([1, None, -1]), gaps=True).known.tolist() == [[True, False, True]]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('{"a": [1, 0],\n "a": [0, 1]}', "'a' is used 2 times"),
        # From 3.13 on, Python points at the comma, and before that at the bracket.
        ("[[1, 0],\n [0, 1],]", f"line 2, column {8 if sys.version_info >= (3, 13) else 9}"),
        ("[" * 100_000, "nested too deeply"),
        ([[1, 0], [1]], "differ in length"),
        ([["on", "off"]], "lists of numbers"),
        ([[0, 200]], "--threshold"),
        ([[1, None]], "only a probe"),
        ({"train": SIGNS, "test": SIGNS}, "--array"),
        (SIGNS[0], "--size.*--layout"),
        ([], "no patterns"),
        ({}, "no patterns"),
        (7, "no patterns"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_json_refusals(content, reason):
    with pytest.raises(InvalidArgument, match=reason):
        read(as_json(content))


@both_workbooks
def test_a_sheet_is_a_table(file):
    rows = [[""], ["", "Cellar"], ["", "label", "a", "b"], ["", 7.0, True, 0], ["", "rosé", "no", 1.0]]
    table = read(workbook(file, Empty=[], Notes=[["Read me"]], Wines=rows))
    assert (bits(table), table.labels, table.columns) == ([[1, 0], [0, 1]], ["7", "rosé"], ["a", "b"])
    rows[4][3] = 0.5
    with pytest.raises(InvalidArgument, match=r"line 5, column 'b' is '0\.5'"):
        read(workbook(file, Wines=rows))


@both_workbooks
def test_grids_in_a_sheet(file):
    rows = [["", *row] for name, sign in BY_NAME.items() for row in ([name], *sign, [])]
    signs = read(workbook(file, Signs=rows))
    assert (bits(signs), signs.labels) == (SIGNS, SIGN_NAMES)


@both_workbooks
def test_array_picks_a_sheet(file):
    workbook(file, first=FLAT[:1], second=FLAT[1:])
    assert bits(read(file, array="second")) == FLAT[1:]
    with pytest.raises(InvalidArgument, match=r"sheets 'first', 'second'.*--array"):
        read(file)
    with pytest.raises(InvalidArgument, match="no sheet 'third'"):
        read(file, array="third")


def test_an_error_in_a_cell_is_no_unknown_neuron():
    workbook(
        "w.xlsx",
        S='<row><c><v>1</v></c><c t="e"><v>#DIV/0!</v></c></row><row>' + "<c><v>0</v></c>" * 2 + "</row>",
    )
    with pytest.raises(InvalidArgument, match="#DIV/0!"):
        read("w.xlsx", gaps=True)


@pytest.mark.parametrize("options", [{}, {"do_compression": True}, {"format": "4"}])
def test_matlab_variables(options):
    scipy.io.savemat("m.mat", {"X": np.transpose(FLAT) * 1.0, "N": 16.0, "title": "signs"}, **options)
    assert bits(read("m.mat", shape=(4, 4))) == SIGNS


def test_matlab_stacks_labels_and_sparse_matrices():
    variables = {
        "stack": np.moveaxis(SIGNS, 0, -1),
        "rows": scipy.sparse.csc_matrix(FLAT),
        "labels": SIGN_NAMES,
    }
    scipy.io.savemat("m.mat", variables)
    signs = read("m.mat", array="stack", shape=(4, 4))
    assert (bits(signs), signs.labels) == (SIGNS, SIGN_NAMES)
    assert bits(read("m.mat", array="rows")) == FLAT
    with pytest.raises(InvalidArgument, match="the first axis or the last"):
        read("m.mat", array="stack")


def test_matlab_files_that_are_not_read():
    scipy.io.savemat("m.mat", {"signs": BY_NAME})
    with pytest.raises(InvalidArgument, match="structs are not read"):
        read("m.mat")
    Path("m.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    with pytest.raises(InvalidArgument, match="-v7"):
        read("m.mat")


@pytest.mark.parametrize("source", ["xlsx/signs.xlsx", "mat/cup.mat", "json-grids/signs.json"])
@pytest.mark.parametrize("share", [0, 0.3, 0.9])
def test_truncated_files(source, share):
    data, path = (KEPT / source).read_bytes(), Path(Path(source).name)
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(InvalidArgument, match=path.name):
        read(path, shape=(4, 4))


def test_numbers_come_from_every_format():
    weights = [[0, -0.5], [2, 0]]
    scipy.io.savemat("m.mat", {"W": weights, "X": FLAT})
    files = [as_json({"weights": weights}), workbook("w.xlsx", S=weights), written("w", "0 -.5\n2 0\n")]
    assert [read_numbers(file).tolist() for file in files] == [weights] * 3
    assert read_numbers("m.mat", array="W").tolist() == weights


def test_a_pipe_is_refused():
    os.mkfifo("pipe")
    with pytest.raises(InvalidArgument, match="not an ordinary file"):
        read("pipe")
