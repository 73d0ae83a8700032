"""Hands one file to the reader of its format. Readers with heavy libraries are imported on first use."""

import stat
from pathlib import Path

from hopfield import InvalidArgument
from hopfield.wire.packing import Array, numbers
from hopfield_app.extras import needs
from hopfield_app.files import formats
from hopfield_app.files.arrays import choose, read_arrays
from hopfield_app.files.cells import RawTable
from hopfield_app.files.folders import StrPath
from hopfield_app.files.formats import reading, suffix
from hopfield_app.files.formats.delimited import open_checksums, open_table
from hopfield_app.files.formats.drawing import find_marks, read_drawings
from hopfield_app.files.formats.json_file import read_json, read_json_numbers
from hopfield_app.files.formats.npy import load_numpy
from hopfield_app.files.patterns import FileValues, Layout, ReadOptions
from hopfield_app.files.tables import read_matrix, read_table

TABLES = formats.DELIMITED + formats.PLAIN_TEXT + formats.WORKBOOKS


def read_values(path: Path, options: ReadOptions) -> FileValues:
    _check_file(path, formats.NUMBERS + formats.PICTURES)
    may_be_drawing = suffix(path) in formats.PLAIN_TEXT and not (options.real or options.hex)
    marks = find_marks(path) if may_be_drawing else None
    may_be_checksums = options.hex and not (options.label or options.columns or options.metadata)
    if may_be_checksums and suffix(path) in formats.PLAIN_TEXT and (checksums := open_checksums(path)):
        return read_table(checksums, options)
    if suffix(path) in TABLES and not marks:
        return read_table(_table(path, options.array), options)
    if suffix(path) in formats.JSON:
        return read_json(path, options)
    if options.label or options.columns or options.outputs:
        raise InvalidArgument("only tables have columns: leave out --label, --columns and --outputs")
    if options.metadata:
        raise InvalidArgument(
            "only tables have columns: give --metadata a .json file with an object for each label"
        )
    if options.hex:
        raise InvalidArgument("only tables and JSON files hold codes in hex: leave out --hex")
    if marks:
        return read_drawings(path, marks, options)
    if suffix(path) in formats.PICTURES:
        with needs("cli"):
            from hopfield_app.files.formats.picture import read_picture
            from hopfield_app.files.formats.real_picture import read_real_picture
        return FileValues((read_real_picture if options.real else read_picture)(path, options), is_final=True)
    return read_arrays(path, _arrays(path), options, Layout.ROWS if suffix(path) in formats.NUMPY else None)


def read_numbers(path: StrPath, *, array: str | None = None) -> Array:
    """Reads weights, thresholds or an external input from any file that is not a picture.

    `array` picks one from a file with several arrays or sheets.
    """
    file = Path(path)
    with reading(file):
        _check_file(file, formats.NUMBERS)
        if suffix(file) in TABLES:
            return read_matrix(_table(file, array))
        if suffix(file) in formats.JSON:
            return read_json_numbers(file, array)
        arrays = _arrays(file)
        return numbers(arrays[choose(list(arrays), array, "array", default="weights")], "the array")


def _check_file(path: Path, suffixes: tuple[str, ...]) -> None:
    if not stat.S_ISREG(path.stat().st_mode):
        # Readers go through a file more than once, and a pipe gives each byte only once.
        raise InvalidArgument("this is not an ordinary file: save what it holds in one")
    if suffix(path) not in suffixes:
        raise InvalidArgument(
            f"this kind of file is not read: save it as {', '.join(filter(None, suffixes))}"
        )


def _table(path: Path, sheet: str | None) -> RawTable:
    if suffix(path) not in formats.WORKBOOKS:
        return open_table(path)
    with needs("cli"):
        from hopfield_app.files.formats.workbook import open_sheet
    return open_sheet(path, sheet)


def _arrays(path: Path) -> dict[str, Array]:
    if suffix(path) in formats.NUMPY:
        return load_numpy(path)
    with needs("cli"):
        from hopfield_app.files.formats.mat import load_matlab
    return load_matlab(path)
