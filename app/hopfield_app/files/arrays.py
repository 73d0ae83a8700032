"""NumPy's .npy and .npz files, read without pickle and measured before they are unpacked."""

import math
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from hopfield import InvalidArgument
from hopfield.arguments import label_list
from hopfield.wire import limits
from hopfield.wire.errors import one_each
from hopfield.wire.packing import Array, numbers, pack
from hopfield_app.files.patterns import Patterns, Wanted, as_label, note
from hopfield_app.wording import listed

UNPACKED_BYTES = limits.GIB
BESIDE_PATTERNS = ("labels", "outputs", "known")


def read_arrays(path: Path, wanted: Wanted) -> Patterns:
    arrays = load(path)
    states = numbers(main_array(arrays, "patterns", BESIDE_PATTERNS), "patterns")
    single = states.ndim == 1 or states.shape == wanted.shape
    known = arrays.get("known")
    if wanted.gaps and states.dtype.kind == "f" and np.isnan(states).any():
        known = ~np.isnan(states) if known is None else ~np.isnan(states) & (known > 0)
    if known is not None:
        if not wanted.gaps:
            raise InvalidArgument("its array 'known' marks gaps, which only probes may have: drop it")
        known = np.broadcast_to(known > 0, states.shape)
        states = np.where(known, states, states.dtype.type(1))

    def stacked(array: Array) -> Array:
        return array[np.newaxis] if single else array

    states = _checked(stacked(states), "patterns")
    outputs = _checked(stacked(arrays["outputs"]), "outputs") if "outputs" in arrays else None
    labels = _labels(arrays["labels"]) if "labels" in arrays else [as_label(path.stem)] if single else None
    for what, each in (("labels", labels), ("outputs", outputs)):
        if each is not None:
            one_each(len(each), what, len(states), "patterns")
    return Patterns(states, labels, outputs, None if known is None else stacked(known))


def load(path: Path) -> dict[str, Array]:
    """The arrays of a file, by name. That of an .npy file has the name ''."""
    # A file that is not compressed cannot take more memory than it takes disk.
    room = limits.Limit(max(UNPACKED_BYTES, path.stat().st_size), "bytes of arrays", "split the file")
    with path.open("rb") as file:
        if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
            return {"": _array(file, room)}
        with zipfile.ZipFile(file) as archive:
            room.check(sum(member.file_size for member in archive.infolist()))
            return {
                name.removesuffix(".npy"): _array(archive.open(name), room) for name in archive.namelist()
            }


def main_array(arrays: dict[str, Array], name: str, beside: Collection[str] = ()) -> Array:
    """The array called `name`, or else the only one that is not among those expected `beside` it."""
    others = [key for key in arrays if key != name and key not in beside]
    if name in arrays:
        if others:
            note(f"left out the arrays {listed(others)}")
        return arrays[name]
    if len(others) != 1:
        raise InvalidArgument(f"it holds the arrays [{listed(list(arrays))}]: call the one to read {name!r}")
    return arrays[others[0]]


def _array(file: IO[bytes], room: limits.Limit) -> Array:
    file.seek(0)
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InvalidArgument(
            "it holds pickled Python objects, which are not safe to read: save them with .astype(str) or int"
        )
    room.check(math.prod(shape) * max(1, dtype.itemsize))
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _checked(states: Array, what: str) -> Array:
    """Packing refuses what the service would, while the file's name is still at hand."""
    pack(states, what)
    if not len(states):
        raise InvalidArgument(f"it holds no {what}")
    return states if states.dtype == bool else states.astype(np.int8, copy=False)


def _labels(labels: Array) -> list[str]:
    if labels.dtype.kind == "f" and (labels % 1 == 0).all():
        labels = labels.astype(np.int64)
    return label_list((labels.astype(str) if labels.dtype.kind in "Sf" else labels).ravel().tolist())
