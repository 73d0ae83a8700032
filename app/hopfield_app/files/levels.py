"""How real values stand for shades of grey and colour."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hopfield.wire.packing import Array

CHANNELS = 3
USUAL_WHITES = tuple(2**bits - 1 for bits in (1, 8, 10, 12, 14, 16))
# Noise and interpolation carry values past the ends of their scale, by up to this share of it.
OVERSHOOT = 1 / 4


def is_picture(shape: tuple[int, ...]) -> bool:
    """Whether real values of this shape are rows by columns, perhaps by red, green and blue."""
    return len(shape) == 2 or is_colour(shape)


def is_colour(shape: tuple[int, ...]) -> bool:
    return shape[2:] == (CHANNELS,)


@dataclass(frozen=True)
class Levels:
    """The values that stand for black and for white. Picture files are read as 0 to 1."""

    black: float | Array = 0
    white: float | Array = 1

    @classmethod
    def of(cls, values: Array) -> Self:
        """The usual scale that the values lie on, such as 0 to 255, or else their own range."""
        low, high = (float(each(values, where=np.isfinite(values), initial=0)) for each in (np.min, np.max))
        for white in USUAL_WHITES:
            is_too_dark = white > 1 and high < white / 4
            if low >= -OVERSHOOT * white and high <= (1 + OVERSHOOT) * white and not is_too_dark:
                return cls(0, white)
        return cls(low, high)

    @classmethod
    def for_drawing(cls, states: Array, *, by_neuron: bool = False) -> Self:
        """Levels that show these states well. `by_neuron` is for neurons that have units of their own."""
        usual = cls.of(states)
        axis = 0 if by_neuron and not is_picture(states.shape[1:]) else None
        low, high = (np.nan_to_num(each.reduce(states, axis=axis)) for each in (np.fmin, np.fmax))
        if is_picture(states.shape[1:]) and (high > usual.white / 4 or high == low):
            return usual
        return cls(low, np.where(high > low, high, low + np.maximum(1, np.abs(low))))

    def shades(self, values: Array) -> Array:
        """The values as 0 to 1. Unknown ones are black."""
        shades: Array = np.nan_to_num((values - self.black) / (self.white - self.black)).clip(0, 1)
        return shades

    def values(self, shades: Array) -> Array:
        return np.asarray(self.black + shades * (self.white - self.black), np.float32)

    def __str__(self) -> str:
        return f"{self.black:g} to {self.white:g}"
