"""Which file is which, and how a failure to read one is told."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from hopfield import HopfieldError, InvalidArgument

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".pbm", ".pgm", ".ppm", ".tif", ".tiff", ".webp")
TABLES = (".csv", ".tsv")
ARRAYS = (".npy", ".npz")
PLOTS = (".png", ".svg", ".pdf")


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
    except MemoryError:
        raise
    # Pillow, NumPy and zipfile answer a broken file with almost any exception.
    except Exception as error:
        reason = getattr(error, "strerror", None) or f"it is damaged, cut short or of another kind ({error})"
        raise InvalidArgument(f"cannot read {path}: {reason}") from error
