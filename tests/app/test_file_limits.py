"""Each reader refuses what is past its limits before it takes the memory for it."""

import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import pytest
import scipy.io
import scipy.sparse

from hopfield_app.stack.local import plain_environment
from tests.app.workbooks import workbook

MIB = 2**20
# The cap leaves 400 MiB above what the libraries take. Reading any of these files whole would need more.
READ_UNDER_A_CAP = """
import resource, sys
import psutil, python_calamine, scipy.io
import hopfield, hopfield_app

cap = psutil.Process().memory_info().vms + 400 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for file in sys.argv[1:]:
    try:
        print(file, "was read:", hopfield_app.read(file))
    except hopfield.LimitExceeded as error:
        print(error)
"""
ONE = "<v>1</v></c></row>"
ODS_ONE = '<table:table-cell office:value-type="float" office:value="1" {}/>'
ODS_TEXT = '<table:table-row><table:table-cell office:value-type="string"><text:p>{}</text:p>'


def repeated(file, piece, count):
    Path(file).write_bytes(piece * count)


def sparse_file(file, start, size):
    with Path(file).open("wb") as opened:
        opened.write(start)
        opened.truncate(size)


def with_member(file, name, piece, count):
    archive = zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open(name, "w") as member:
        for _ in range(count):
            member.write(piece)


def matlab_bomb(file):
    """A compressed variable of over 1 GiB, made of one packed MiB again and again."""
    scipy.io.savemat(file, {"X": [[0, 1]]})
    packer = zlib.compressobj()
    first, more = (packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    packed = first + more * 1100
    Path(file).write_bytes(Path(file).read_bytes() + struct.pack("<II", 15, len(packed)) + packed)


def shared_text_bomb(file):
    workbook(file, S='<row><c t="s"><v>0</v></c></row>' * 10_000)
    with_member(file, "xl/sharedStrings.xml", b"<sst><si><t>" + b"a" * MIB + b"</t></si></sst>", 1)


OVERSIZED = {
    "wide.txt": ("columns", lambda file: repeated(file, b"-1 ", 16 * MIB)),
    "long.dat": ("lines", lambda file: repeated(file, b"1\n", 21 * MIB)),
    "big.txt": ("bytes of drawings", lambda file: sparse_file(file, b"#..#\n" * 1000, 2**30)),
    "tall.txt": ("lines of drawings", lambda file: repeated(file, b"#.\n", 3 * MIB)),
    "ragged.txt": ("pixels", lambda file: Path(file).write_text("#" * MIB + "\n#" * 10_000)),
    "big.json": ("bytes", lambda file: sparse_file(file, b"[", 2**30)),
    "values.json": ("values", lambda file: repeated(file, b"[0.5," + b"0.5," * MIB, 16)),
    "lists.json": ("lists", lambda file: repeated(file, b"[[[[]]]],", 2 * MIB)),
    "far.xlsx": ("cells", lambda file: workbook(file, S=f'<row><c r="A1">{ONE}<row><c r="XFD1048576">{ONE}')),
    "bomb.xlsx": ("bytes", lambda file: with_member(workbook(file, S=[[1]]), "x.xml", bytes(MIB), 260)),
    "text.xlsx": ("bytes", shared_text_bomb),
    "repeats.ods": (
        "cells",
        lambda file: workbook(
            file,
            S='<table:table-row table:number-rows-repeated="9000">'
            + ODS_ONE.format('table:number-columns-repeated="9000"')
            + "</table:table-row>",
        ),
    ),
    "spaces.ods": (
        "bytes",
        lambda file: workbook(
            file, S=ODS_TEXT.format('<text:s text:c="2000000000"/>') + "</table:table-cell></table:table-row>"
        ),
    ),
    "bomb.mat": ("bytes of arrays", matlab_bomb),
    "sparse.mat": (
        "bytes of arrays",
        lambda file: scipy.io.savemat(file, {"X": scipy.sparse.eye(50_000, format="csc")}),
    ),
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """What one process said to each of the files."""
    folder = tmp_path_factory.mktemp("oversized")
    for name, (_, write) in OVERSIZED.items():
        write(str(folder / name))
    command = [sys.executable, "-c", READ_UNDER_A_CAP, *OVERSIZED]
    ran = subprocess.run(command, cwd=folder, env=plain_environment(), capture_output=True, text=True)
    for file in folder.iterdir():
        file.unlink()
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return dict(zip(OVERSIZED, ran.stdout.splitlines(), strict=True))


@pytest.mark.parametrize("file", OVERSIZED)
def test_oversized_files_are_refused_under_a_memory_cap(answers, file):
    assert answers[file].startswith(f"{file}: ")
    assert OVERSIZED[file][0] in answers[file].partition("is past the limit")[0]
