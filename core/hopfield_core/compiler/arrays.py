"""Arrays as kernels want them."""

import math
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Scalar = TypeVar("Scalar", bound=np.generic)


def kernel_array(array: NDArray[Any], dtype: type[Scalar]) -> NDArray[Scalar]:
    """The array, or a copy if it is read-only, strided or unaligned.

    To Numba those are other types, for which it would compile the kernel again in the middle of a call.
    """
    return array if array.flags.carray and array.dtype.type is dtype else np.array(array, dtype, order="C")


def aligned_zeros(dtype: type[Scalar], *shape: int) -> NDArray[Scalar]:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def array_bytes(value: object, without: object = ()) -> int:
    """The size of the distinct arrays in nested tuples, leaving out those in `without`."""
    sizes, shared = dict(_array_sizes(value)), dict(_array_sizes(without))
    return sum(size for identity, size in sizes.items() if identity not in shared)


def _array_sizes(value: object) -> Iterator[tuple[int, int]]:
    if isinstance(value, np.ndarray):
        yield id(value), value.nbytes
    elif isinstance(value, tuple):
        for item in value:
            yield from _array_sizes(item)
