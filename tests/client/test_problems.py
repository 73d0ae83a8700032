"""The forms in which a problem may be given."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from hopfield import HopfieldError, Ising, MaxCut, Qubo

MATRIX = [[1, 0, 2], [0, 0, 0], [-3, 0, 0]]
TERMS = [(0, 0, 1), (0, 2, 2), (2, 0, -3)]


@pytest.mark.parametrize(
    "given",
    [
        MATRIX,
        np.array(MATRIX),
        scipy.sparse.csr_array(MATRIX),
        scipy.sparse.coo_matrix(MATRIX),
        TERMS,
        iter(TERMS),
    ],
    ids=lambda given: type(given).__name__,
)
def test_matrices_and_rows_give_the_same_terms(given):
    problem = Qubo(given)
    assert (problem.variables, problem.terms.tolist()) == (range(3), TERMS)


def test_three_edges_are_told_from_a_matrix_by_its_empty_diagonal():
    triangle = [(0, 1, 1), (1, 2, 1), (0, 2, 1)]
    assert MaxCut(np.array(triangle)).terms.tolist() == triangle
    assert MaxCut([[0, 1], [1, 2], [0, 2]]).terms.tolist() == triangle
    assert sorted(MaxCut(np.triu(np.ones((3, 3)), 1)).terms.tolist()) == sorted(triangle)


def test_variables_may_have_any_names():
    assert MaxCut([("b", (1, 2)), ((1, 2), None, 2.5)]).variables == ["b", (1, 2), None]
    assert Qubo({(10**12, 7): 1}).variables == [7, 10**12]
    assert Qubo(MATRIX, variables="xyz").terms.tolist() == TERMS
    assert MaxCut([(5, 7)], variables=[7, 6, 5]).terms.tolist() == [(2, 0, 1)]


def test_large_whole_numbers_name_variables_exactly():
    ids = [2**53, 2**53 + 1]
    for variables in (ids, None):
        assert MaxCut([(*ids, 0.5)], variables=variables).terms.tolist() == [(0, 1, 0.5)]
    with pytest.raises(HopfieldError, match="too large to be exact"):
        MaxCut([[*ids, 0.5]], variables=ids)


def test_the_labels_of_frames_and_series_name_variables():
    matrix = pd.DataFrame(MATRIX, index=list("xyz"), columns=list("xyz"))
    for problem in (Qubo(matrix), Qubo(matrix.loc[list("zxy")])):
        assert (problem.variables, problem.terms.tolist()) == (list("xyz"), TERMS)
    assert Ising(pd.Series({1: 5, 0: -1}), {}).terms.tolist() == [(1, 1, 5), (0, 0, -1)]
    by_name = Ising(pd.Series({"z": 5, "y": 0, "x": 0}), matrix)
    assert (by_name.variables, by_name.terms.tolist()) == (list("zyx"), [(0, 0, 5), (2, 0, 2), (0, 2, -3)])
    assert Ising(pd.Series({"a": 5, "b": 0}), {("b", "a"): 1}).terms.tolist() == [(0, 0, 5), (1, 0, 1)]
    numbered = pd.DataFrame(MATRIX).iloc[::-1, ::-1]
    for frame in (matrix.convert_dtypes(), numbered, numbered.rename(columns=str)):
        assert sorted(Qubo(frame, variables=3).terms.tolist()) == TERMS
    with pytest.raises(HopfieldError, match="label 'z', which is no variable"):
        Ising(pd.Series({"x": 1, "y": 1, "Z": 1}), matrix)
    assert Ising([0, 0, 5], matrix).terms.tolist() == [(2, 2, 5), *TERMS[1:]]


def test_a_frame_may_hold_rows():
    edges = MaxCut(pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "weight": [2, 0.5]}))
    assert (edges.variables, edges.terms.tolist()) == (list("abc"), [(0, 1, 2), (1, 2, 0.5)])
    triangle = [(0, 1, 5), (1, 2, 6), (0, 2, 7)]
    assert MaxCut(pd.DataFrame(triangle).iloc[::-1]).terms.tolist() == triangle[::-1]
    rows = pd.DataFrame(TERMS, columns=["i", "j", "weight"])
    assert Qubo(rows[1:]).terms.tolist() == TERMS[1:]
    with pytest.raises(HopfieldError, match="3×3 matrix, or rows"):
        Qubo(rows)


def test_ising_joins_biases_and_couplings():
    named = Ising({"c": 4}, {("a", "c"): -1, ("a", "a"): 2}, offset=1)
    assert (named.variables, named.terms.tolist(), named.offset) == (["c", "a"], [(0, 0, 4), (1, 0, -1)], 3)
    assert Ising([0, 5, 0], {(2, 0): 1}).terms.tolist() == [(1, 1, 5), (2, 0, 1)]
    assert Ising({4: 1}, [(1, 4, 2)]).variables == [1, 4]
    assert Ising(None, [(1, 4, 2)]).variables == range(5)
    assert Ising([1, 2], {}).variables == Ising([1, 2], np.array([])).variables == range(2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Qubo([[0, 1], [np.nan, 0]]), r"Q\[1, 0\] is nan"),
        (lambda: Qubo({("a", "b"): np.inf}), r"Q\['a', 'b'\] is inf"),
        (lambda: Qubo({("a", "b"): "1"}), r"Q\['a', 'b'\] is '1'"),
        (lambda: Qubo({"a": 1}), "give pairs"),
        (lambda: Qubo(np.ones((2, 4))), r"shape \(2, 4\)"),
        (lambda: Qubo([(0, 1)]), r"Q\[0\] is \(0, 1\)"),
        (lambda: Qubo([[1]], offset=np.nan), "offset is nan"),
        (lambda: Qubo("file.txt"), "cannot be 'file.txt'"),
        (lambda: Ising([1, np.nan], {}), r"h\[1\] is nan"),
        (lambda: Ising([1, 2], np.ones((4, 4))), "J is for 4 variables"),
        (lambda: Ising([1, 2], {(0, 2): 1}), "entry 0 of J has the variable 2"),
        (lambda: MaxCut([(0, 1), (-1, 1)]), "entry 1 of edges has the variable -1"),
        (lambda: MaxCut([(0, 1.5)]), "the variable 1.5"),
        (lambda: MaxCut([(0, np.nan)]), "the variable nan"),
        (lambda: MaxCut([(0, 3)], variables=3), "use 0 to 2"),
        (lambda: MaxCut([("a", "b")], variables="aa"), "repeat"),
        (lambda: MaxCut([([], "b")]), "unhashable"),
        (lambda: MaxCut([(0, 10**15)]), "past the limit"),
        (lambda: MaxCut([]), "no variables"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(HopfieldError, match=message):
        make()
