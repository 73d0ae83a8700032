"""MATLAB's .mat files, up to version 7, measured before SciPy unpacks them."""

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from scipy.io import matlab
from scipy.sparse import issparse

from hopfield import InvalidArgument
from hopfield.wire.packing import Array
from hopfield_app.files.formats.npy import unpacked_limit
from hopfield_app.files.patterns import note
from hopfield_app.wording import listed

# These hold other arrays, to any depth, so their size cannot be known until they are unpacked.
CONTAINERS = {"cell", "struct", "object", "function", "opaque", "unknown"}
HEADER_BYTES = 128
COMPRESSED = 15
"""The type number of a compressed variable."""
BLOCK_BYTES = 2**14


def load_matlab(path: Path) -> dict[str, Array]:
    """The file's arrays of numbers by name, and its rows of text if they are called `labels`."""
    limit = unpacked_limit(path)
    with path.open("rb") as file:
        major_version, _ = matlab.matfile_version(file)
        if major_version == 2:
            raise InvalidArgument("version 7.3 of this format is not read: save it with MATLAB's option -v7")
        if major_version == 1:
            unpacked = 0
            for size in _unpacked_sizes(file):
                limit.check(unpacked := unpacked + size)
        variables = matlab.whosmat(file)
        shapes = {
            name: shape
            for name, shape, kind in variables
            if kind not in CONTAINERS and (kind != "char" or name == "labels")
        }
        if containers := [name for name, _, kind in variables if kind in CONTAINERS]:
            mend = "save matrices in their place, made with cat(3, c{:}) or char(c)"
            if not shapes:
                raise InvalidArgument(f"{listed(containers)}: cell arrays and structs are not read: {mend}")
            note(f"{path.name!r}: left out {listed(containers)}, which are cell arrays or structs: {mend}")
        # A sparse matrix is small in the file, whatever its shape.
        limit.check(sum(math.prod(shape) for shape in shapes.values()) * np.dtype(float).itemsize)
        loaded = matlab.loadmat(file, variable_names=list(shapes))
    arrays = {name: loaded[name].toarray() if issparse(loaded[name]) else loaded[name] for name in shapes}
    if "labels" in arrays and arrays["labels"].dtype.kind == "U":
        # MATLAB pads rows of text to one length.
        arrays["labels"] = np.char.rstrip(arrays["labels"])
    # A saved workspace also holds single numbers, such as a count of neurons.
    return {name: array for name, array in arrays.items() if array.size > 1 or name == "labels"}


def _unpacked_sizes(file: IO[bytes]) -> Iterator[int]:
    """Unpacks compressed variables in pieces and keeps nothing, since they may misstate their size."""
    file.seek(HEADER_BYTES - 2)
    tag = struct.Struct("<II" if file.read(2) == b"IM" else ">II")
    while len(head := file.read(tag.size)) == tag.size:
        kind, size = tag.unpack(head)
        end = file.tell() + size
        stream = zlib.decompressobj()
        while kind == COMPRESSED and (block := file.read(min(BLOCK_BYTES, end - file.tell()))):
            yield len(stream.decompress(block))
        file.seek(end)
