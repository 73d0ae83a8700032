"""Tables as people save them."""

from pathlib import Path

import pytest

from hopfield import InvalidArgument
from hopfield_app import Patterns, read, read_numbers
from hopfield_app.files.writing import write_patterns
from tests.app.conftest import written

pytestmark = pytest.mark.usefixtures("here")

STATES = [[1, 0, 1], [0, 0, 1], [1, 1, 0]]
LABELLED = {
    "clean": "label,a,b,c\nx,1,0,1\nrosé,0,0,1\nz,1,1,0\n",
    "no header": "x,1,0,1\nrosé,0,0,1\nz,1,1,0",
    "label last, under any name": "a,b,c,wine\n1,0,1,x\n0,0,1,rosé\n1,1,0,z\n",
    "Excel": "\ufeffLabel;a;b;c;;\r\nx;TRUE;FALSE;TRUE;;\r\n"
    "rosé;FALSE;FALSE;TRUE;;\r\nz;TRUE;TRUE;FALSE;;\r\n;;;;;\r\n",
    "decimal commas": "x;1,0;0,0;1,0\nrosé;0,0;0,0;1,0\nz;1,0;1,0;0,0\n",
    "tabs": "name\ta\tb\tc\nx\tyes\tno\tyes\nrosé\tno\tno\tyes\nz\tyes\tyes\tno\n",
    "quotes and spaces": '"label", "a", "b", "c"\n"x", "1", "0", "1"\n rosé , 0, 0 , 1\n"z", 1.0, 1e0, 0.0\n',
    "blank rows": "\nlabel,a,b,c\n\nx,1,0,1\n  \n,,,\nrosé,0,0,1\nz,1,1,0\n\n",
    "a title": "Cellar,,,\n\nlabel,a,b,c\nx,1,0,1\nrosé,0,0,1\nz,1,1,0\n",
    "a margin": ",,,,\n,label,a,b,c\n,x,1,0,1\n,rosé,0,0,1\n,z,1,1,0\n",
    "an index": ",label,a,b,c\n0,x,1,0,1\n1,rosé,0,0,1\n7,z,1,1,0\n",
    "row names": '"","a","b","c"\n"x",1,0,1\n"rosé",0,0,1\n"z",1,1,0\n',
    "columns called as values are": "name,on,y,n\nx,1,0,1\nrosé,0,0,1\nz,1,1,0\n",
    "a tab after the label": "x\t1 0 1\nrosé\t0 0 1\nz\t1 1 0\n",
    "R's write.table": '"a" "b" "c"\n"x" 1 0 1\n"rosé" 0 0 1\n"z" 1 1 0\n',
    "numbered columns": "label,0,1,2\nx,1,0,1\nrosé,0,0,1\nz,1,1,0\n",
    "notes": "id,label,a,b,c,notes\n7,x,1,0,1,dry\n8,rose\u0301,0,0,1,\n9,z,1,1,0,corked\n",
}
UNLABELLED = {
    "bare": "1,0,1\n0,0,1\n1,1,0\n",
    "stray separators": "1,0,1,\n0,0,1,,\n1,1,0\n",
    "pandas": ",0,1,2\n0,1,0,1\n1,0,0,1\n2,1,1,0\n",
    "pandas without its index": "0,1,2\n1,0,1\n0,0,1\n1,1,0\n",
    "pandas without its header": "0,1,0,1\n1,0,0,1\n2,1,1,0\n",
    "MATLAB": "1 0 1;\n0 0 1;\n1 1 0;\n",
    "words and a stray tab": "TRUE FALSE TRUE\t\nFALSE FALSE TRUE\t\nTRUE TRUE FALSE\t\n",
    "numpy.savetxt": "1.0e+00 0.0e+00 1.0e+00\n0.0e+00 0.0e+00 1.0e+00\n1.0e+00 1.0e+00 0.0e+00\n",
}


@pytest.mark.parametrize("text", LABELLED.values(), ids=LABELLED)
def test_labelled_tables(text):
    table = read(written("T.CSV", text))
    assert (table.states.tolist(), table.labels) == (STATES, ["x", "rosé", "z"])


@pytest.mark.parametrize("text", UNLABELLED.values(), ids=UNLABELLED)
def test_unlabelled_tables(text):
    table = read(written("t.csv", text))
    assert (table.states.tolist(), table.labels) == (STATES, None)


def test_labels_and_indices_of_0_and_1_are_no_neurons():
    table = read(written("t.csv", ",a,b,class\n0,1,0,1\n1,0,0,0\n"))
    assert (table.states.tolist(), table.labels) == ([[1, 0], [0, 0]], ["1", "0"])
    table = read(written("t.csv", "1,0,1\n0,0,0\n"), label="3")
    assert (table.states.tolist(), table.labels) == ([[1, 0], [0, 0]], ["1", "0"])


def test_what_is_left_out_is_told(caplog):
    read(written("t.csv", LABELLED["notes"]))
    assert "'id', 'notes'" in caplog.text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a,b\n1,0\n\n1,2\n", "line 4, column 'b' is '2'"),
        ("a,b\n1,0\n1,\n", "line 3, column 'b' is empty, but only a probe"),
        ("a,b\n1,0\n1,1\nl,0\n", "line 4, column 'a' is 'l'"),
        ("1,-1,-1\n1,0,1\n", "line 2, column '2' is '0', but the table has both 0 and -1"),
        ("7,1,0\n3,0,1\n", "--label"),
        ("a,b,c\n1,0,1\n1,0", "line 3 has 2 cells"),
        ("a,b\n1,0\n1,0,1\n", "line 3 has 3 cells"),
        ("label,a\nx,1\n,0\n", "line 3, column 'label' is empty"),
        ("wine,town,a,b\nx,p,1,0\nz,q,0,1\n", "'wine', 'town' hold text"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
    ],
)
def test_faults_are_placed(text, reason):
    with pytest.raises(InvalidArgument, match=rf"^t\.csv: .*{reason}"):
        read(written("t.csv", text))


def test_other_encodings_are_refused():
    Path("t.csv").write_bytes(LABELLED["clean"].encode("cp1252"))
    with pytest.raises(InvalidArgument, match="save it as CSV UTF-8"):
        read("t.csv")


def test_signs_keep_their_spelling():
    assert read(written("t.csv", "+1,-1\n−1,1\n")).states.tolist() == [[1, -1], [-1, 1]]


def test_gaps_in_probes():
    probes = read(written("t.csv", "x,?,?,?\nz,1,,NA\nw,0,1,\n"), gaps=True, shape=(3,))
    assert probes.known.tolist() == [[False, False, False], [True, False, False], [True, True, False]]


def test_the_network_tells_trailing_gaps_from_stray_separators():
    written("t.csv", "1,0,,\n0,1,,\n")
    assert read("t.csv", gaps=True, shape=(2,)).known is None
    assert read("t.csv", gaps=True, shape=(3,)).known.tolist() == [[True, True, False]] * 2


def test_a_table_of_the_networks_shape_is_one_picture():
    picture = read(written("t.csv", UNLABELLED["bare"]), shape=(3, 3))
    assert (picture.states.tolist(), picture.labels) == ([STATES], ["t"])


def test_output_columns_make_pairs_and_name_them():
    table = read(written("t.csv", "a,b,flu,cold\n1,0,1,0\n0,1,1,1\n"), outputs=["flu:cold"])
    assert (table.states.tolist(), table.outputs.tolist()) == ([[1, 0], [0, 1]], [[1, 0], [1, 1]])
    assert table.labels == ["flu", "flu+cold"]


def test_columns_are_chosen_and_matched_by_name():
    written("one.csv", "a,b,c\n1,0,0\n")
    written("two.csv", "C,B,A\n0,1,1\n")
    assert read("two.csv", columns=["a", "c"]).states.tolist() == [[1, 0]]
    assert read("one.csv", "two.csv").states.tolist() == [[1, 0, 0], [1, 1, 0]]
    with pytest.raises(InvalidArgument, match="differ from the neurons' names in 'c', 'd'"):
        read("one.csv", written("odd.csv", "a,b,d\n1,0,0\n"))
    with pytest.raises(InvalidArgument, match="no column 'e'"):
        read("one.csv", columns=["e"])


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n-0.5,2\n",
        "0;1\n-0,5;2\n",
        "x,y\n0,1\n-.5,2\n",
        ",x,y\nx,0,1\ny,-.5,2\n",
        ",0,1\n0,0,1\n1,-.5,2\n",
        "0,1\n0,1\n-.5,2\n",
        "x,0,1,\ny,-.5,2,\n",
    ],
)
def test_grids_of_numbers(text):
    assert read_numbers(written("w.csv", text)).tolist() == [[0, 1], [-0.5, 2]]


def test_thousands_in_a_grid_of_numbers():
    assert read_numbers(written("w.csv", "0;1.200\n-0,5;2\n")).tolist() == [[0, 1200], [-0.5, 2]]


def test_the_user_may_say_whether_there_is_a_header():
    written("t.csv", "on,off\nno,yes\n")
    assert (len(read("t.csv")), read("t.csv", header=True).columns) == (2, ["on", "off"])
    assert len(read(written("t.csv", "yes,no\n0,1\n"), header=False)) == 2


def test_a_comment_with_a_word_for_each_column_is_no_header():
    assert read(written("t.txt", "# digits, 4 bits\n1 0 1 0\n")).states.tolist() == [[1, 0, 1, 0]]


def test_checksums_keep_their_file_names():
    names = ["my  file.txt", "a, b;c.txt"]
    sums = read(written("sums.txt", "00ff00ff  {}\r\nff00ff00 *{}\r\n".format(*names)), hex=True)
    assert (sums.labels, sums.states.shape) == (names, (2, 32))


@pytest.mark.parametrize("text", ["0;1.200\n1;0\n", ",1\n1,0\n", '0,"1,234"\n1,0\n', "0,inf\n1,0\n"])
def test_doubtful_numbers_are_refused(text):
    with pytest.raises(InvalidArgument, match=r"line 1.*finite number"):
        read_numbers(written("w.csv", text))


@pytest.mark.parametrize("file", ["t.csv", "t.tsv"])
def test_written_labels_are_no_formulas_and_read_back(file):
    labels = ["=1+1", "-2", "@x", "'=y", 'a,"b"\nc;\td', "'plain"]
    table = read(written("in.csv", "1,-1\n" * len(labels)), layout="rows")
    write_patterns(Path(file), Patterns(table.states, labels))
    assert not any(line.startswith(("=", "-", "@")) for line in Path(file).read_text().splitlines())
    assert (read(file).labels, read(file).states.tolist()) == (labels, table.states.tolist())


@pytest.mark.parametrize(
    "text",
    [
        'a,b,label\n1,0,x\n0,1,"y\n',
        'a,b,label\n1,0,x\n0,1,"y\n1,1,z"\n0,0,w\n',
        'label,a,b\nx,1,0\n"y,0,1\n"z",1,1\n',
        'a,b,label\n1,0,x\n0,1,"y\n' + "1,1,z\n" * 30_000,
    ],
    ids=["last", "closed later", "closed by another", "long"],
)
def test_open_quotes_are_placed(text):
    with pytest.raises(InvalidArgument, match="line 3 opens a quote"):
        read(written("t.csv", text))


def test_quoted_line_breaks_and_inch_marks_are_text():
    assert read(written("t.csv", 'label,a,b\n"two\nlines, 1",1,0\n5" nail,0,1\n')).labels == [
        "two\nlines, 1",
        '5" nail',
    ]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("file", ["t.tsv", "t.txt"])
def test_each_table_that_is_not_utf_8_says_how_to_save_it(file, encoding):
    Path(file).write_bytes(LABELLED["tabs"].encode(encoding))
    with pytest.raises(InvalidArgument, match=r"not UTF-8 text: save it as .*UTF-8"):
        read(file)


@pytest.mark.parametrize(
    "text",
    [
        "cup,128,127.9,255\nflag,0,200,3\n",
        "label,p,q,r\ncup,128,127.9,255\nflag,0,200,3\n",
        ",0,1,2\ncup,128,127.9,255\nflag,0,200,3\n",
        "cup;128;127,900;255\nflag;0;200;3\n",
    ],
)
def test_grey_levels(text):
    table = read(written("t.csv", text), threshold=128)
    assert (table.states.tolist(), table.labels) == ([[1, 0, 1], [0, 1, 0]], ["cup", "flag"])
    with pytest.raises(InvalidArgument, match="--threshold"):
        read("t.csv")


def test_the_threshold_spares_outputs_and_doubts_thousands(caplog):
    pairs = read(written("t.csv", "p,q,out\n200,3,1\n9,130,0\n"), threshold=128, outputs=["out"])
    assert (pairs.states.tolist(), pairs.outputs.tolist()) == ([[1, 0], [0, 1]], [[1], [0]])
    with pytest.raises(InvalidArgument, match="'1,234'"):
        read(written("t.csv", 'p,q\n"1,234",3\n'), threshold=128)
    assert read(written("t.csv", "p;q\n1.234;3,5\n"), threshold=128).states.tolist() == [[1, 0]]
    read(written("t.csv", "p,q\n0.9,0.1\n"), threshold=128)
    assert "reads as all off" in caplog.text


@pytest.mark.parametrize(
    ("written_as", "labels"),
    [(["7.0", "-1.20e+01"], ["7", "-12"]), (["1.0", "1.5"], None), (["007", "7e5"], None)],
)
def test_labels_that_are_whole_floats(written_as, labels):
    table = read(written("t.csv", "label,a\n{},1\n{},0\n".format(*written_as)))
    assert table.labels == (labels or written_as)


def test_nearly_empty_probes_are_no_captions():
    probes = read(written("t.csv", "y,,\ny,n,y\nn,n,y\n"), gaps=True, shape=(3,))
    assert probes.known.tolist() == [[True, False, False], [True] * 3, [True] * 3]


def test_results_of_the_first_release_still_read():
    header = "probe,label,outcome,iterations,energy,nearest,distance,verdict,b"
    table = read(written("t.csv", f"{header}\n1,x,stable,2,-2.0,x,1,1,0\n2,,stable,1,0.5,y,1,0,1\n"))
    assert (table.states.tolist(), table.labels) == ([[1, 0], [0, 1]], ["x", "2"])
