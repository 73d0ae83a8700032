"""Reading tables of numbers and categories."""

import json

import numpy as np
import pytest

from hopfield import InvalidArgument, LimitExceeded, Names
from hopfield.wire import limits
from hopfield_app import read
from tests.app.conftest import written

NAMES = ["height", "soil=clay", "soil=sand", "mass"]
NAN = np.nan


def real(text, name="t.csv", **options):
    return read(written(name, text), neurons="real", **options)


def probes(text, names=NAMES, **options):
    return real(text, gaps=True, names=Names(names), shape=(len(names),), **options)


def equal(states, expected):
    return states.dtype == np.float32 and np.array_equal(states, np.float32(expected), equal_nan=True)


pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize(
    "text",
    [
        "name,height,soil,mass\nfig,1.5,sand,1234.5\nyew,-0.25,clay,7\n",
        "\ufeffPlants\r\n\r\nname,height,soil,mass,\r\nfig, 1.5, sand ,1.2345e3,\r\nyew,−0.25,clay,7.0,\r\n",
        "name;height;soil;mass\nfig;1,5;sand;1.234,5\nyew;-0,25;clay;7\n",
        "name;height;soil;mass\nfig;1,500;sand;1 234,5\nyew;-0,250;clay;7\n",
        "name\theight\tsoil\tmass\nfig\t1.5\tsand\t1,234.5\nyew\t-.25\tclay\t7\n",
        ',height,soil,mass,name\n0,1.5,sand,"1,234.5",fig\n1,-0.25,clay,7,yew\n',
        "id,name,height,soil,mass\n907,fig,1.5,sand,1234.5\n13,yew,-0.25,clay,7\n",
        "plant,height,soil,mass\nfig,1.5,sand,1234.5\nyew,-0.25,clay,7\n",
    ],
)
def test_a_table_as_people_save_it(text):
    table = real(text)
    assert equal(table.states, [[1.5, 0, 1, 1234.5], [-0.25, 1, 0, 7]])
    assert (table.labels, table.columns, table.is_table) == (["fig", "yew"], NAMES, True)


def test_text_that_is_full_of_equals_signs():
    table = probes(f"a,b\n{'=' * 100_000}x,2\n", [f"a={'=' * 100_000}x", "a=y", "b"])
    assert equal(table.states, [[1, 0, 2]])


def test_json_records():
    records = [{"name": "fig", "height": 1.5, "wild": True}, {"name": "yew", "height": 2, "wild": False}]
    table = real(json.dumps(records), "t.json")
    assert equal(table.states, [[1.5, 0, 1], [2, 1, 0]])
    assert table.columns == ["height", "wild=False", "wild=True"]


@pytest.mark.parametrize(
    ("text", "labels", "columns"),
    [
        ("a,kind\n1.5,x\n2,x\n", ["x", "x"], ["a"]),
        ("a,wild\n1.5,yes\n2,no\n", None, ["a", "wild=no", "wild=yes"]),
        ("kind,soil\nx,p\nx,q\n", None, ["kind=x", "soil=p", "soil=q"]),
        ("name,class,a\nx,p,1\ny,q,2\n", ["x", "y"], ["class=p", "class=q", "a"]),
        ("x,1.5,p\ny,2.5,q\n", ["x", "y"], ["2", "3=p", "3=q"]),
        ("land,2019,2020,2021\nx,5,7,4\ny,1,1,2\n", ["x", "y"], ["2019", "2020", "2021"]),
        ("0,1,2\n0.5,7,4\n1,1,2\n", None, ["0", "1", "2"]),
        ("1,2,3\n7,5,6\n", None, None),
        ("x,0,1,2\ny,7,5,6\n", ["x", "y"], None),
        ("land,1990,2000,2020\nx,5,7,4\ny,1,1,2\n", ["x", "y"], ["1990", "2000", "2020"]),
        ("land,2022,2021\nx,5,7\ny,1,2021\n", ["x", "y"], ["2022", "2021"]),
        ("x,1900,2100\ny,1850,1990\n", ["x", "y"], None),
        ("0,1\n0.5,7.0\n1.0,1.5\n", None, ["0", "1"]),
        (",0,1\n0,5,7\n1,1,3\n", None, ["0", "1"]),
        ("0,1\n0.5,7\n", None, None),
        (
            "Week start,Units sold\n4 Jan 2024,35\n11 Jan 2024,45\n",
            ["4 Jan 2024", "11 Jan 2024"],
            ["Units sold"],
        ),
        ("Pixel 7 Pro 128 GB,599\nGalaxy S 23 256,799\n", ["Pixel 7 Pro 128 GB", "Galaxy S 23 256"], None),
        ("x 0,5 1,5\ny 2,5 3,5\n", ["x", "y"], None),
        ("x 0,5 p\ny 2,5 q\n", ["x", "y"], ["2", "3=p", "3=q"]),
        ("name a b c\nx 0,5 p 1,5\ny 2,5 p 3,5\n", ["x", "y"], ["a", "b=p", "c"]),
        ("who,2019,2020,2021\nx,1900,2000,2100\ny,1850,1950,1700\n", ["x", "y"], ["2019", "2020", "2021"]),
        ("x,1850,1920,2100\ny,1200,1500,1750\n", ["x", "y"], None),
        ("x,0,1\ny,0.5,0.25\n", ["x", "y"], None),
        ("name,0.5,1,4\nx,5,7,4\ny,1,1,2\n", ["x", "y"], ["0.5", "1", "4"]),
        ('"a" "b"\n"x" 1.5 2\n"y" 3 4\n', ["x", "y"], ["a", "b"]),
        ('"a" "b"\n"1" 1.5 2\n"2" 3 4\n', None, ["a", "b"]),
        ("month,a\n2024_01,1.5\n2024_02,2\n", ["2024_01", "2024_02"], ["a"]),
    ],
)
def test_headers_labels_and_categories(text, labels, columns):
    table = real(text)
    assert (len(table), table.labels, table.columns) == (2, labels, columns)


@pytest.mark.parametrize(
    "text", ["sample,400,410,420\nx,7,5,9", "store,1,2,3,4\nx,7,5,9,2", "0,1,2,3\n7,5,9,2"]
)
def test_a_row_that_may_be_a_header_of_numbers_is_refused_until_told(text):
    with pytest.raises(InvalidArgument, match=r"line 1 .* --header or --no-header"):
        real(text)
    assert (len(real(text, header=True)), len(real(text, header=False))) == (1, 2)


def test_a_probes_header_of_numbers_is_known_by_the_networks_names():
    assert equal(probes("sample,420,400,410\nx,3,1,\n", ["400", "410", "420"]).states, [[1, NAN, 3]])
    assert equal(probes("land,2010,1990\nx,1,3\n", ["1990", "2000", "2010"]).states, [[3, NAN, 1]])


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("12.500;1.120.000", [12500, 1120000]),
        ("12.500\t1.120.000", [12500, 1120000]),
        ("12.500;0.5", [12.5, 0.5]),
        ("12.500;1'250", [12.5, 1250]),
        ("1.234,5;2.345,5", [1234.5, 2345.5]),
        ("1,234.5\t2,345.5", [1234.5, 2345.5]),
        ("1,234.5 2,345.5", [1234.5, 2345.5]),
        ("18,5 -4,5", [18.5, -4.5]),
        ("12.500;1,250", [12500, 1.25]),
        ("12.500,1.250", [12.5, 1.25]),
        ('"12,500","1,120,000"', [12500, 1120000]),
    ],
)
def test_an_ambiguous_number_follows_the_others(rows, expected):
    assert equal(real(rows).states, [expected])


@pytest.mark.parametrize(
    ("row", "with_point", "with_comma"), [("12.500;7", 12.5, 12500), ('"12,500",7', 12500, 12.5)]
)
def test_an_ambiguous_number_is_otherwise_refused_until_told(row, with_point, with_comma):
    with pytest.raises(InvalidArgument, match=r"'12.500', but .* --decimal point or --decimal comma"):
        real(row)
    assert equal(real(row, decimal="point").states, [[with_point, 7]])
    assert equal(real(row, decimal="comma").states, [[with_comma, 7]])


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("NaN", "only a probe"),
        ("", "only a probe"),
        ("inf", "finite"),
        ("1e39", "3.4e38"),
        ("tall", "finite numbers"),
        ("$5.50", "without units"),
        ('"1,234"', "--decimal"),
        ("1_0", "finite numbers"),
    ],
)
def test_a_bad_cell_is_refused_with_its_place(cell, reason):
    with pytest.raises(InvalidArgument, match=rf"t\.csv: line 3, column 'b' is .*{reason}"):
        real(f"a,b\n1,2\n3,{cell}\n5,6\n")


def test_categories_that_look_alike_are_told(caplog):
    assert real("name,soil\nx,sand\ny,SAND.\nz,clay\n").columns == ["soil=SAND.", "soil=clay", "soil=sand"]
    assert "'SAND.', 'sand' are different categories" in caplog.text


def test_prices_do_not_become_categories():
    with pytest.raises(InvalidArgument, match="column 'price' is '12%'"):
        real("a,price\n1,12%\n3,7%\n")


@pytest.mark.parametrize(
    ("text", "expected", "told"),
    [
        ("mass,SOIL,height\n7,Sand,?\n", [NAN, 0, 1, 7], ""),
        ("height,soil,mass\n2,,7\n", [2, NAN, NAN, 7], ""),
        ("height,soil,mass\n2,peat,7\n", [2, NAN, NAN, 7], "no 'soil' of 'peat'"),
        ("soil,height\nclay,2\n", [2, 1, 0, NAN], "lacks 'mass'"),
        ("height,soil,mass,age,who\n2,clay,7,40,me\n", [2, 1, 0, 7], "left out 'age'"),
        ("height,soil=clay,soil=sand,mass\n2,0.5,0.5,7\n", [2, 0.5, 0.5, 7], ""),
        ("2,clay,\n", [2, 1, 0, NAN], ""),
        ("fig,2,clay,7\n", [2, 1, 0, 7], ""),
    ],
)
def test_probes_are_matched_to_the_network(text, expected, told, caplog):
    table = probes(text)
    assert equal(table.states, [expected])
    assert table.known is None or table.known.tolist() == [list(~np.isnan(expected))]
    assert told in caplog.text


def test_a_misspelt_column_is_refused_unless_it_is_chosen():
    text = "hieght,soil,mass\n2,clay,7\n"
    with pytest.raises(InvalidArgument, match="hieght"):
        probes(text)
    assert equal(probes(text, columns=["1:3"]).states, [[2, 1, 0, 7]])


def test_the_network_says_which_columns_are_categories():
    names = ["size=10", "size=XL", "wild=no", "wild=yes", "a=b", "p=q=r"]
    assert equal(probes("size,wild,a=b,p=q\n10,TRUE,3,r\n", names).states, [[1, 0, 0, 1, 3, 1]])


def test_a_network_cannot_gain_a_category():
    with pytest.raises(InvalidArgument, match=r"line 3, column 'soil' is 'peat'.*'clay', 'sand'"):
        real("height,soil,mass\n2,clay,7\n2,peat,7\n", names=Names(NAMES), shape=(4,))


def test_several_tables_share_their_categories():
    first, second = written("a.csv", "name,h,soil\nx,1,sand\n"), written("b.csv", "soil,name,h\nclay,y,2\n")
    table = read(first, second, neurons="real")
    assert table.columns == ["h", "soil=clay", "soil=sand"]
    assert equal(table.states, [[1, 0, 1], [2, 1, 0]])


def test_pairs():
    table = real("a,b,kind\n1.5,2,x\n3,4,y\n", outputs=["kind"])
    assert (table.labels, table.output_columns) == (["x", "y"], ["kind=x", "kind=y"])
    assert equal(table.outputs, [[1, 0], [0, 1]])


def test_grids_of_levels():
    table = real("0.5 -1\n0 2\n\n3 4\n5 6\n", "t.txt")
    assert equal(table.states, [[[0.5, -1], [0, 2]], [[3, 4], [5, 6]]])


def test_limits(monkeypatch):
    with pytest.raises(InvalidArgument, match="'note' has over 1,000"):
        real("name,a,note\n" + "".join(f"x,1.5,n{row}\n" for row in range(1001)))
    monkeypatch.setattr(limits, "BATCH_BYTES", limits.Limit(100, "bytes", "split it"))
    with pytest.raises(LimitExceeded):
        real("name,note\n" + "".join(f"x,n{row}\n" for row in range(6)))


def test_arrays_keep_their_values():
    np.savez("a.npz", patterns=[[0, -1, 200], [1, 0, 0.5]], outputs=[[2.5], [3]])
    arrays = read("a.npz", "a.npz", neurons="real")
    assert equal(arrays.states, [[0, -1, 200], [1, 0, 0.5]] * 2)
    assert equal(arrays.outputs, [[2.5], [3]] * 2)
    assert not arrays.is_table


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e300])
def test_arrays_must_be_finite(value):
    np.save("a.npy", [[0, 1], [2, value]])
    with pytest.raises(InvalidArgument, match=r"a\.npy: patterns\[1, 1\] is"):
        read("a.npy", neurons="real")


def test_real_values_are_never_guessed():
    np.save("a.npy", [[0, 0.5]])
    for file in ("a.npy", written("t.csv", "a,b\n0,0.5\n")):
        with pytest.raises(InvalidArgument, match="--neurons real"):
            read(file)
