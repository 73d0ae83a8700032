"""NumPy's .npy and .npz files, read without pickle and measured before they are unpacked."""

import math
import zipfile
from pathlib import Path
from typing import IO

from numpy.lib import format as npy

from hopfield import InvalidArgument
from hopfield.wire import limits
from hopfield.wire.packing import Array

UNPACKED_BYTES = limits.GIB


def unpacked_limit(path: Path) -> limits.Limit:
    """A file that is not compressed may be of any size, since it takes no more memory than it takes disk."""
    return limits.Limit(max(UNPACKED_BYTES, path.stat().st_size), "bytes of arrays", "split the file")


def load_numpy(path: Path) -> dict[str, Array]:
    """The arrays of a file, by name. That of an .npy file has the name ''."""
    limit = unpacked_limit(path)
    with path.open("rb") as file:
        if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
            return {"": _array(file, limit)}
        with zipfile.ZipFile(file) as archive:
            limit.check(sum(member.file_size for member in archive.infolist()))
            return {
                name.removesuffix(".npy"): _array(archive.open(name), limit) for name in archive.namelist()
            }


def _array(file: IO[bytes], limit: limits.Limit) -> Array:
    file.seek(0)
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InvalidArgument(
            "it holds pickled Python objects, which are not safe to read: save them with .astype(str) or int"
        )
    limit.check(math.prod(shape) * max(1, dtype.itemsize))
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)
