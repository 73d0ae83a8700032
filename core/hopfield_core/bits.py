"""States as rows of bits: neuron i is bit i % 64 of word i // 64, 1 is on, and the padding is zero."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


def word_count(width: int) -> int:
    return (width + 63) // 64


def all_on(width: int) -> Bits:
    """One row, without its leading axis, in which every neuron is on."""
    row = np.full(word_count(width), 2**64 - 1, np.uint64)
    row[-1] = 2 ** ((width - 1) % 64 + 1) - 1
    return row


def bits_from_bytes(data: bytes, width: int) -> Bits:
    """Read rows of ceil(width / 8) bytes in little bit order, clearing any padding bits."""
    size = (width + 7) // 8
    given = np.frombuffer(data, np.uint8).reshape(-1, size)
    if width % 64 == 0:
        return given.copy().view(np.uint64)
    padded = np.zeros((len(given), 8 * word_count(width)), np.uint8)
    padded[:, :size] = given
    if width % 8:
        padded[:, size - 1] &= 2 ** (width % 8) - 1
    return padded.view(np.uint64)


def bits_to_bytes(bits: Bits, width: int) -> bytes:
    if width % 64 == 0:
        return bits.tobytes()
    return np.ascontiguousarray(bits).view(np.uint8)[:, : (width + 7) // 8].tobytes()


def pack(on: NDArray[Any]) -> Bits:
    """Rows of truth values as rows of bits."""
    return bits_from_bytes(np.packbits(on, axis=1, bitorder="little").tobytes(), on.shape[1])


def unpack(bits: Bits, neurons: slice) -> NDArray[np.uint8]:
    """The 0/1 values of a range of neurons that starts on a whole byte."""
    octets = bits.view(np.uint8)[:, neurons.start // 8 : (neurons.stop + 7) // 8]
    return np.unpackbits(octets, axis=1, count=neurons.stop - neurons.start, bitorder="little")


def spins(bits: Bits, neurons: slice, dtype: type[np.floating[Any]] = np.float64) -> NDArray[Any]:
    """The -1/+1 values of a range of neurons that starts on a whole byte."""
    return (2 * unpack(bits, neurons).view(np.int8) - 1).astype(dtype)


def neuron_values(bits: Bits, width: int, binary: bool) -> Floats:
    """Whole rows as 0/1 for binary neurons, and otherwise as -1/+1."""
    return unpack(bits, slice(0, width)).astype(np.float64) if binary else spins(bits, slice(0, width))


def real_values(rows: Bits, width: int) -> Floats:
    """The numbers in rows that hold the bits of `width` float32 values."""
    return rows.view(np.float32)[:, :width].astype(np.float64)


def real_rows(values: NDArray[Any]) -> Bits:
    """The reverse of `real_values`. Zero has two spellings in float32, and this always uses the same."""
    rows = np.zeros((len(values), word_count(32 * values.shape[1])), np.uint64)
    singles = rows.view(np.float32)
    singles[:, : values.shape[1]] = values
    singles += np.float32(0)
    return rows


def blocks(length: int, breadth: int) -> Iterator[slice]:
    """Cut `length` rows or columns of `breadth` numbers into ranges of about 2 MB once unpacked."""
    step = max(2**18 // max(breadth, 1) // 8 * 8, 8 if breadth > 2**14 else 256)
    return (slice(start, min(start + step, length)) for start in range(0, length, step))
