"""Which files of a folder are read, and in what order."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from hopfield import InvalidArgument
from hopfield_app.files.formats import NUMBERS, PICTURES, reading, suffix
from hopfield_app.files.patterns import note
from hopfield_app.wording import listed

StrPath = str | os.PathLike[str]

# What Windows and Office leave in folders. What other systems leave starts with a dot.
LITTER = re.compile(r"\.|~\$|thumbs\.db$|desktop\.ini$", re.IGNORECASE)
DOCUMENTS = ("readme", "license", "licence", "copying", "makefile", "requirements")


def files_in(paths: Iterable[StrPath], *, quietly: bool = False) -> list[Path]:
    """The files, with each folder replaced by its pictures, or else by its other readable files."""
    files: list[Path] = []
    for path in map(Path, paths):
        with reading(path):
            files += _files_of(path, quietly) if path.is_dir() else [path]
    if not files:
        raise InvalidArgument("there is nothing to read: give a file or a folder")
    return files


def _files_of(folder: Path, quietly: bool) -> list[Path]:
    entries = [each for each in sorted(folder.iterdir(), key=_natural_order) if not LITTER.match(each.name)]
    files = [each for each in entries if not each.is_dir()]
    # A table or a text file among pictures is usually about them.
    chosen = [each for each in files if suffix(each) in PICTURES]
    kind = "pictures" if chosen else "files of patterns"
    chosen = chosen or [
        each for each in files if suffix(each) in NUMBERS and each.stem.lower() not in DOCUMENTS
    ]
    others = sorted(each.name for each in set(entries).difference(chosen))
    if not chosen:
        holds = f", only {listed(others)}" if others else ""
        raise InvalidArgument(
            f"this folder holds no files of patterns{holds}: name the files or folders to read"
        )
    if others and not quietly:
        note(f"{str(folder)!r}: left out {listed(others)}, and read only the folder's own {kind}")
    return chosen


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """Puts 2.png before 10.png."""
    pieces = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(piece) if odd % 2 else piece for odd, piece in enumerate(pieces)], path.name
