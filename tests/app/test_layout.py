"""Values are cut into patterns in the layout that fits, and never by a silent guess."""

from pathlib import Path

import numpy as np
import pytest

from hopfield import InvalidArgument
from hopfield_app import read
from tests.app.conftest import SIGN_NAMES, SIGNS, bits, csv_of, written

pytestmark = pytest.mark.usefixtures("here")

GRIDS = [csv_of(sign) for sign in SIGNS]
FLAT = np.reshape(SIGNS, (3, 16))


def named(form):
    return "".join(form.format(name=name, grid=grid) for name, grid in zip(SIGN_NAMES, GRIDS, strict=True))


@pytest.mark.parametrize("between", ["\n", "\n\n", " \n", ",,,\n"])
def test_blank_lines_between_equal_blocks_mean_grids(between):
    written("t.csv", between.join(GRIDS))
    assert bits(read("t.csv")) == SIGNS
    assert read("t.csv", layout="rows").states.shape == (12, 4)
    assert read("t.csv", shape=(4,)).states.shape == (12, 4)
    assert bits(read("t.csv", shape=(16,))) == SIGNS


def test_double_spaced_rows_stay_rows():
    assert bits(read(written("t.csv", csv_of(FLAT).replace("\n", "\n\n")))) == FLAT.tolist()


@pytest.mark.parametrize(
    "text",
    [
        named("{name}\n{grid}"),
        named("{name},,,\n{grid},,,\n"),
        "3 4 4\n\n" + named("# {name}\n\n{grid}\n").replace(",", " "),
        "My signs\n" + named("{name}:\n{grid}\n"),
    ],
)
def test_names_above_grids(text):
    signs = read(written("t.txt", text))
    assert (bits(signs), signs.labels) == (SIGNS, SIGN_NAMES)


@pytest.mark.parametrize("top", ["3 16\n", "3\n16\n", "16 (neurons)\n\n", "# made by hand\n", "Signs\n"])
def test_counts_and_titles_above_rows(top):
    signs = read(written("t.dat", top + csv_of(FLAT).replace(",", " ")))
    assert (bits(signs), signs.labels) == (FLAT.tolist(), None)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"{GRIDS[0]}oops\n{GRIDS[1]}", "line 5 is 'oops'.*the pattern at line 1 has none"),
        (f"{GRIDS[1]}Total\n", "line 5 is 'Total', with no pattern below it"),
        (f"1,0\n{GRIDS[1]}", "line 1 has 2 cells"),
        (f"a\n{GRIDS[1]}b\n0,1,0,1\n", "2 labels for 5 patterns"),
    ],
)
def test_stray_lines_are_refused(text, reason):
    with pytest.raises(InvalidArgument, match=reason):
        read(written("t.csv", text))


@pytest.mark.parametrize(("count", "layouts"), [(4, "columns or grids"), (16, "rows or columns")])
def test_two_layouts_that_fit_need_the_option(rng, count, layouts):
    pictures = rng.integers(0, 2, (count, 4, 4))
    written("t.csv", csv_of(pictures.reshape(16, -1)))
    with pytest.raises(InvalidArgument, match=f"--layout {layouts}"):
        read("t.csv", shape=(4, 4))
    assert bits(read("t.csv", shape=(4, 4), layout="grids" if count == 4 else "rows")) == pictures.tolist()
    in_columns = read("t.csv", shape=(4, 4), layout="columns").states
    assert np.array_equal(in_columns.reshape(-1, 16).T, pictures.reshape(16, -1))


def test_square_values_stay_rows_for_flat_shapes_and_numpy(rng):
    rows = rng.integers(0, 2, (16, 16))
    np.save("a.npy", rows)
    assert bits(read(written("t.csv", csv_of(rows)), shape=(16,))) == rows.tolist()
    assert bits(read("a.npy", shape=(4, 4))) == rows.reshape(16, 4, 4).tolist()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("".join(GRIDS)[:-8], {}),
        (csv_of(FLAT[:, :15]), {}),
        (csv_of(FLAT), {"layout": "columns"}),
        (f"{GRIDS[0][:24]}\n{GRIDS[1]}1,0,0,1\n", {}),
    ],
)
def test_values_that_do_not_fit_are_refused(text, options):
    with pytest.raises(InvalidArgument, match="make no patterns of 4×4"):
        read(written("t.csv", text), shape=(4, 4), **options)


def test_a_header_labels_columns():
    written("t.csv", csv_of([SIGN_NAMES, *FLAT.T]))
    for options in ({"shape": (4, 4)}, {"layout": "columns"}):
        signs = read("t.csv", **options)
        assert (bits(signs.states.reshape(3, 4, 4)), signs.labels) == (SIGNS, SIGN_NAMES)


def test_a_label_on_each_row_labels_its_grid():
    rows = [[name, *row] for name, sign in zip(SIGN_NAMES, SIGNS, strict=True) for row in sign]
    signs = read(written("t.csv", csv_of(rows)), shape=(4, 4))
    assert (bits(signs), signs.labels) == (SIGNS, SIGN_NAMES)


def test_one_long_column():
    assert bits(read(written("t.txt", csv_of(FLAT.reshape(-1, 1))), shape=(4, 4))) == SIGNS


def test_a_fifth_of_the_rows_must_repeat():
    rows = np.eye(5, dtype=int)
    assert len(read(written("t.csv", csv_of([*rows, rows[0]])))) == 6
    written("t.csv", csv_of([*rows[:4], rows[0]]))
    with pytest.raises(InvalidArgument, match=r"1 of 5 rows are repeats.*--size.*--layout"):
        read("t.csv")
    assert len(read("t.csv", layout="rows")) == len(read("t.csv", shape=(5,))) == 5
    assert len(read(written("t.csv", "a,b\n1,0\n1,0\n"))) == 2


def test_files_of_one_grid_each_are_told_by_their_shared_rows():
    rows = np.eye(4, dtype=int)
    with pytest.raises(InvalidArgument, match="4 of 8 rows are repeats"):
        read(written("a.csv", csv_of(rows)), written("b.csv", csv_of(rows[::-1])))


def test_folders_of_other_kinds(rng, caplog):
    Path("f").mkdir()
    written("f/README.txt", "Three signs")
    written("f/cup", "#..#\n#..#\n#..#\n####\n")
    written("f/flag.json", str(FLAT[2].tolist()))
    written("f/stair.csv", csv_of(FLAT[1:2]))
    signs = read("f")
    assert (bits(signs), signs.labels) == ([SIGNS[0], SIGNS[2], SIGNS[1]], sorted(SIGN_NAMES))
    assert "left out 'README.txt'" in caplog.text

    Path("g").mkdir()
    for name in "ab":
        written(f"g/{name}.csv", csv_of(rng.integers(0, 2, (30, 30))))
    with pytest.raises(InvalidArgument, match="each may be one picture"):
        read("g")


def test_the_last_axis_may_count_the_pictures():
    np.save("a.npy", np.moveaxis(SIGNS, 0, -1))
    assert bits(read("a.npy", shape=(4, 4))) == bits(read("a.npy", layout="columns")) == SIGNS


def test_assumptions_are_told(caplog):
    np.save("a.npy", FLAT.T)
    read("a.npy")
    assert "read as a pattern a row, though" in caplog.text
    read("a.npy", shape=(16,))
    assert "3 patterns of 16 neurons in columns" in caplog.text
