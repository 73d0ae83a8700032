"""Which file is which, and how a failure to read one is told."""

import contextlib
import csv
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from hopfield import HopfieldError, InvalidArgument

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".pbm", ".pgm", ".ppm", ".tif", ".tiff", ".webp")
TABLES = (".csv", ".tsv")
ARRAYS = (".npy", ".npz")
PLOTS = (".png", ".svg", ".pdf")

# Pillow, NumPy, zipfile and csv have many ways to say that a file is broken.
DAMAGE = (ValueError, EOFError, SyntaxError, RuntimeError, csv.Error, zipfile.BadZipFile, zlib.error)


def suffix(path: Path) -> str:
    return path.suffix.lower()


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong into an error that names the file."""
    try:
        yield
    except HopfieldError as error:
        raise type(error)(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise InvalidArgument(f"{path}: this is not UTF-8 text: save it as CSV UTF-8") from None
    except (OSError, *DAMAGE) as error:
        reason = getattr(error, "strerror", None) or f"it is damaged, cut short or of another kind ({error})"
        raise InvalidArgument(f"cannot read {path}: {reason}") from None
