"""exp and log from the four basic operations, since the C library's differ in the last bit between CPUs."""

import math

import numpy as np

from .jit import inline

_LN2 = math.log(2)
_LN2_HEAD = 0.6931471803691238  # ends in zero bits, so that its multiples are exact
_LN2_TAIL = 1.9082149292705877e-10
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, 0, -1))
_ARTANH_SERIES = tuple(1 / n for n in range(21, 0, -2))


@inline
def expm1(x: float) -> float:
    """eˣ - 1 for x ≤ 0."""
    x = max(x, -50.0)
    halvings = np.int64(0.5 - x * (1 / _LN2))
    rest = x + halvings * _LN2_HEAD + halvings * _LN2_TAIL
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = (series + coefficient) * rest
    scale = np.int64((1023 - halvings) << 52).view(np.float64)
    return scale * series + (scale - 1.0)


@inline
def tanh(x: float) -> float:
    shortfall = expm1(-2.0 * abs(x))
    return math.copysign(shortfall / (2.0 + shortfall), x)


@inline
def log(x: float) -> float:
    """ln x for a positive, normal x, by ln m = 2 artanh((m - 1) / (m + 1)) for m between √½ and √2."""
    exponent = (np.float64(x * math.sqrt(2.0)).view(np.int64) >> 52) - 1023
    mantissa = x * np.int64((1023 - exponent) << 52).view(np.float64)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    series = 0.0
    for coefficient in _ARTANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return exponent * _LN2 + 2.0 * ratio * series
