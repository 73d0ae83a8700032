"""How surprising a count is, were it left to chance."""

from ..compiler.jit import inline, kernel


@inline
def z_squared(hits: float, draws: int, marked: int, neurons: int) -> float:
    """The square of how many standard deviations `hits` lies above its mean, or 0 if it lies below.

    `hits` counts the marked neurons among `draws` that are drawn at random, so it is hypergeometric.
    """
    excess = hits * neurons - float(draws * marked)
    spread = float(draws * marked) * float((neurons - draws) * (neurons - marked))
    return excess * excess * (neurons - 1) / spread if excess > 0 and spread > 0 else 0.0


@kernel
def above_noise(distance: int, neurons: int, comparisons: int) -> float:
    """(1 - BinomialCDF(distance; neurons, ½))^comparisons: the chance that coin flips come less close."""
    if 2 * distance < neurons and (neurons - 2 * distance) ** 2 > 120 * neurons:
        return 1.0  # by Hoeffding's inequality the CDF is below e⁻⁶⁰
    # Each term is a binomial coefficient relative to the middle one, and counts for its mirror image too.
    farther = everything = 0.0
    term, k = 1.0, neurons // 2
    while k >= 0 and term > 1e-30:
        mirror = term if 2 * k < neurons else 0.0
        everything += term + mirror
        farther += term * (k > distance) + mirror * (neurons - k > distance)
        term *= k / (neurons - k + 1)
        k -= 1
    # The power is taken by squaring, since the C library's differs in the last bit between CPUs.
    chance, square = 1.0, farther / everything
    while comparisons:
        if comparisons & 1:
            chance *= square
        square *= square
        comparisons >>= 1
    return chance
