"""Problem files, and `hopfield solve`."""

import gzip
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from hopfield import HopfieldError, MaxCut
from hopfield_app.files.problems import read_problem

from .conftest import written

# Trailing spaces, i > j, a zero weight, an exponent, a blank line and an isolated node.
GRAPH = "5 4 \r\n1 2 1\r\n3 2 2e0 \r\n\r\n3\t1 0.5\r\n4 1 0\r\n"
BIQMAC = "2 3\n1 1 3\n1 2 -4\n2 2 1\n"
QBSOLV = "c a comment\np qubo 0 2 2 1\nc nodes\n0 0 3\n1 1 1\n0 1 -8\n"


def matrix_of(problem):
    size, terms = len(problem.variables), problem.terms
    matrix = scipy.sparse.coo_array(
        (terms["weight"], (terms["first"], terms["second"])), (size, size)
    ).toarray()
    return (matrix + matrix.T) / 2


def test_a_graph_is_read_as_people_publish_it(here):
    Path("G1.gz").write_bytes(gzip.compress(GRAPH.encode()))
    for name in written("G1", GRAPH), written("g.txt", f"\ufeff# comment\n{GRAPH.rstrip()}"), "G1.gz":
        problem = read_problem(Path(name))
        assert (type(problem), problem.variables) == (MaxCut, range(1, 6))
        assert problem.terms.tolist() == [(0, 1, 1), (2, 1, 2), (2, 0, 0.5), (3, 0, 0)]


@pytest.mark.parametrize(
    ("name", "text", "format"), [("b.sparse", BIQMAC, None), ("b", BIQMAC, "biqmac"), ("q.txt", QBSOLV, None)]
)
def test_each_format_counts_a_coupling_in_its_own_way(here, name, text, format):
    assert matrix_of(read_problem(Path(written(name, text)), format)).tolist() == [[3, -4], [-4, 1]]


@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
@pytest.mark.parametrize("form", ["array", "coordinate", "pattern"])
def test_matrix_market_files_give_what_scipy_reads(here, rng, form, symmetry):
    matrix = rng.normal(size=(5, 5)) * (rng.random((5, 5)) < 0.5)
    matrix = matrix + matrix.T if symmetry == "symmetric" else matrix
    stored = matrix if form == "array" else scipy.sparse.coo_array(matrix)
    scipy.io.mmwrite("m.mtx", stored, field="pattern" if form == "pattern" else "real", symmetry=symmetry)
    expected = matrix != 0 if form == "pattern" else matrix
    assert matrix_of(read_problem(Path("m.mtx"))) == pytest.approx((1.0 * expected + expected.T) / 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no problem"),
        ("1 2 1\n", "line 1 is '1 2 1', but should be the header"),
        ("3 2\n1 2 1\n\n2 3 nan\n", "line 4 is '2 3 nan': give finite"),
        ("3 2\n1 2 1\n2 4 1\n", "line 3 is '2 4 1': number the variables from 1 to 3"),
        ("3 1\n0 1 1\n", "line 2 .* from 1 to 3"),
        ("3 1\n1.5 1 1\n", "line 2 .* from 1 to 3"),
        ("3 2\n1 2 1\n2 3\n", "line 3 is '2 3': write it as"),
        ("3 1\n1 2 1,5\n", "line 2 is '1 2 1,5'"),
        ("3 2\n1 2 1\n", "announces 2 lines, but only 1 follow"),
        ("3 1\n1 2 1\n2 3 1\n", "line 3 is one more than the 1"),
        ("3 99999999999\n", "past the limit"),
        ("99999999999 1\n1 2 1\n", "past the limit"),
        (BIQMAC, "--format biqmac or --format maxcut"),
        ("p qubo 0 2 1 0\n2 2 1\n", "line 2 .* from 0 to 1"),
        ("%%MatrixMarket matrix coordinate complex general\n1 1 0\n", "real, integer or pattern"),
        ("%%MatrixMarket matrix coordinate real general\n1 2 0\n", "line 2 .* give a square one"),
        pytest.param("2 200001\n" + "1 2 1.000\n" * 200_000 + "1 x 1\n", "line 200,002 is", id="long"),
    ],
)
def test_an_error_names_the_file_and_the_line(here, text, message):
    with pytest.raises(HopfieldError, match=f"^bad: .*{message}"):
        read_problem(Path(written("bad", text)))


def test_solve_prints_writes_and_plots(command, drawn):
    ran = command(
        "solve", written("G", GRAPH), "--time-limit", 0.1, "--out", "best.csv", "--plot", "best.png"
    )
    assert "The largest cut found is 3\n5 variables" in ran.out, ran.err
    assert Path("best.csv").read_text().startswith("variable,state\n1,-1\n2,1\n3,-1\n")
    assert drawn[0].axes[0].lines[0].get_ydata()[-1] == 3
    assert Path("best.png").stat().st_size


def test_solve_passes_its_options_on(command):
    options = ["--runs", 40, "--sweeps", 7, "--temperatures", "2,1", "--keep", 2, "--json"]
    lowest = command("solve", written("q.qubo", QBSOLV), *options, "--out", "states.npy").json
    assert (lowest["value"], lowest["runs"], lowest["sweeps"], lowest["temperatures"]) == (-4, 40, 7, [2, 1])
    assert np.load("states.npy").tolist() == lowest["states"]
    highest = command(
        "solve", "q.qubo", "--maximize", "--target-value", 3, "--time-limit", 3600, "--json"
    ).json
    assert (highest["value"], highest["state"]) == (3, [1, 0])


def test_solve_finds_a_networks_lowest_energy(command, memory, name):
    memory.set_weights(name, [[0, 2], [2, 0]], thresholds=[1, 0])
    assert "lowest energy found is -3\n" in command("solve", "--network", name, "--runs", 8).out


def test_solve_refuses_before_it_works(command):
    command("solve").failed(2, "FILE or --network")
    command("solve", "missing.qubo").failed(3, "cannot read missing.qubo")
    command("solve", written("g.csv", GRAPH), "--out", "g.csv").failed(5, "is an input")
    command("solve", "g.csv", "--temperatures", "hot").failed(2, "a list such as")


def test_recall_takes_lists_of_temperatures_and_gains(command, memory, name):
    memory.set_weights(name, [[0, 2], [2, 0]])
    np.save("probe.npy", [[1, 1]])
    recall = ["recall", name, "probe.npy", "--json"]
    assert command(*recall, "--temperature", 5).json[0]["iterations"] == 100
    assert command(*recall, "--temperature", "0.1,0.1,0.1").json[0]["iterations"] == 4
    assert command(*recall, "--gain", "9,9,9,9,9").json[0]["iterations"] == 5
