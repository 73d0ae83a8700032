"""Moving pictures that are packed row after row."""

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits
from ..compiler.jit import entry, inline
from .inputs import row_for

Shifts = NDArray[np.int32]
"""Rows of (down, right), in pixels."""


@inline
def _word_or_zero(row: Bits, word: int) -> np.uint64:
    return np.uint64(row[word] if 0 <= word < len(row) else np.uint64(0))


@entry
def shift_pictures(pictures: Bits, shifts: Shifts, columns: int, inside: Bits, moved: Bits) -> None:
    """Move each picture by its shift. Pixels that come in from outside are off.

    Moving the whole row of bits wraps pixels around the picture's sides. `inside` has a mask that removes
    them for each sideways shift, from the leftmost to the rightmost.
    """
    for row in range(len(moved)):
        picture, shift = pictures[row_for(row, pictures)], shifts[row_for(row, shifts)]
        offset, kept = shift[0] * columns + shift[1], inside[shift[1] + len(inside) // 2]
        words, bits = offset >> 6, np.uint64(offset & 63)
        for word in range(len(picture)):
            # In two steps, because shifting a word by all its 64 bits is undefined.
            carried = _word_or_zero(picture, word - words - 1) >> np.uint64(1) >> np.uint64(63) - bits
            moved[row, word] = (_word_or_zero(picture, word - words) << bits | carried) & kept[word]
