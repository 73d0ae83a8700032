"""Small operations on one row of packed bits."""

import numpy as np

from ..bits import Bits
from ..compiler.jit import inline
from ..compiler.simd import non_negative, popcount

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inline
def bit(row: Bits, neuron: int) -> int:
    return (np.int64(row[non_negative(neuron >> 6)]) >> (neuron & 63)) & 1  # type: ignore[return-value]


@inline
def set_bit(row: Bits, neuron: int, on: bool) -> None:
    word, place = non_negative(neuron >> 6), np.uint64(neuron & 63)
    row[word] = row[word] & ~(np.uint64(1) << place) | np.uint64(on) << place


@inline
def count_bits(row: Bits) -> int:
    count = 0
    for word in range(len(row)):
        count += popcount(row[word])
    return count


@inline
def hamming_distance(first: Bits, second: Bits, ignored: Bits) -> int:
    distance = 0
    for word in range(len(first)):
        distance += popcount((first[word] ^ second[word]) & ~ignored[word])
    return distance


@inline
def copy_row(source: Bits, target: Bits) -> None:
    for word in range(len(target)):
        target[word] = source[word]


@inline
def mix(value: np.uint64) -> np.uint64:
    """SplitMix64's output function: a bijection in which every bit depends on every other."""
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)


@inline
def digest(row: Bits, salt: np.uint64) -> np.uint64:
    """A 64-bit hash of the row. Different salts give independent hashes."""
    result = np.uint64(0)
    for word in range(len(row)):
        salt += GOLDEN
        result += mix(row[word] ^ salt)
    return result
