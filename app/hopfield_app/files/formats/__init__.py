"""One module for each file format. This one says which file is which, and words a failure to read one."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from hopfield import HopfieldError, InvalidArgument
from hopfield.wire import limits

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".pbm", ".pgm", ".ppm", ".tif", ".tiff", ".webp")
DELIMITED = (".csv", ".tsv")
PLAIN_TEXT = (".txt", ".dat", "")
WORKBOOKS = (".xlsx", ".ods")
NUMPY = (".npy", ".npz")
JSON = (".json",)
MATLAB = (".mat",)
NUMBERS = DELIMITED + PLAIN_TEXT + WORKBOOKS + NUMPY + JSON + MATLAB
PLOTS = (".png", ".svg", ".pdf")
ANIMATIONS = (".gif",)

# JSON and workbooks are parsed whole, at dozens of bytes for each value, so they have limits of their own.
PARSED_BYTES = limits.Limit(256 * limits.MIB, "bytes of unpacked text", "save it as CSV or .npy")
PARSED_VALUES = limits.Limit(2**23, "values", "save it as CSV or .npy")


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
        choice = "CSV UTF-8" if suffix(path) in DELIMITED else "UTF-8"
        raise InvalidArgument(
            f"{path}: this is not UTF-8 text: save it as {choice}, in the Save As dialog of its program"
        ) from None
    except MemoryError:
        raise
    # The libraries that parse files answer a broken one with almost any exception.
    except Exception as error:
        reason = getattr(error, "strerror", None) or f"it is damaged, cut short or of another kind ({error})"
        raise InvalidArgument(f"cannot read {path}: {reason}") from error
