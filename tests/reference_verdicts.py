"""What a recall says about its probe, written the slow and obvious way. Arrays hold -1/+1 or booleans."""

import itertools
import math
from fractions import Fraction

import numpy as np

RIVALS = 4


def nearest(patterns, probe, top=3, known=None, reached=-1):
    """The indices of the nearest patterns, and their distances."""
    known = True if known is None else np.asarray(known, bool)
    distances = ((np.asarray(patterns) != probe) & known).sum(axis=1)
    order = np.argsort(distances, kind="stable").tolist()
    if reached >= 0 and distances[reached] == distances[order[0]]:
        order.remove(reached)
        order.insert(0, reached)
    return np.array(order[:top], int), distances[order[:top]]


def reached_under_mask(patterns, state, known):
    """The nearest pattern that agrees with the state on its free neurons, or -1."""
    order, _ = nearest(patterns, state, len(patterns), known)
    return next((int(index) for index in order if (patterns[index] == state)[~known].all()), -1)


def above_noise(distance, neurons, comparisons):
    closer = Fraction(sum(math.comb(int(neurons), k) for k in range(distance + 1)), 2 ** int(neurons))
    return float(1 - closer) ** comparisons


def is_ambiguous(patterns, labels, probe, known):
    order, distances = nearest(patterns, probe, len(patterns), known)
    return len({labels[index] for index in order[distances == distances[0]]}) > 1


def moved(picture, down, right, fill):
    result = np.full_like(picture, fill)
    for row, column in np.ndindex(picture.shape):
        if 0 <= row - down < len(picture) and 0 <= column - right < picture.shape[1]:
            result[row, column] = picture[row - down, column - right]
    return result


def aligned(patterns, probe, known, shape, max_shift):
    """The best shift, and under it the probe, its known neurons, and those of them that were observed."""
    tries = []
    for shift in itertools.product(range(-max_shift, max_shift + 1), repeat=2):
        layers = [(probe, -1), (known, True), (known, False)]
        state, mask, observed = (moved(each.reshape(shape), *shift, fill).ravel() for each, fill in layers)
        rank = nearest(patterns, state, 1, mask)[1][0], shift[0] ** 2 + shift[1] ** 2
        tries.append((rank, (shift, state, mask, observed)))
    return min(tries, key=lambda each: each[0])[1]


def z_squared(hits, draws, marked, neurons):
    """Of a hypergeometric count, or 0 at and below its mean."""
    draws, marked = int(draws), int(marked)
    if not (0 < draws < neurons and 0 < marked < neurons):
        return 0
    share = Fraction(marked, neurons)
    variance = draws * share * (1 - share) * Fraction(neurons - draws, neurons - 1)
    return max(Fraction(float(hits)) - draws * share, 0) ** 2 / variance


def familiarity(patterns, labels, probe, known, *, observed=None, offsets=1, reached=-1):
    """The verdict, and the name of the test that gave it."""
    observed = known if observed is None else observed
    (first, *others), distances = nearest(patterns, probe, 1 + RIVALS, known, reached)
    ink, on, n = patterns[first][observed] > 0, probe[observed] > 0, int(observed.sum())
    wrong = ink != on
    d, lost, gained = wrong.sum(), (wrong & ink).sum(), (wrong & on).sum()

    is_uniform = on.all() or not on.any()
    if n == 0 or (n < len(probe) and is_uniform and is_ambiguous(patterns, labels, probe, known)):
        return "unfamiliar", "empty"
    if d == 0 or 3 * distances[0] < min(*distances[1:], on.sum(), (~on).sum()):
        return "familiar", "clear"
    if 3 * d < n and ((not gained and d < 0.6 * ink.sum()) or (not lost and d < 0.6 * (~ink).sum())):
        return "familiar", "one-way"

    rivals = {index: (patterns[index] != patterns[first])[observed] for index in others}
    rivals = {index: differs for index, differs in rivals.items() if differs.any()}

    def favours(marked):
        return z_squared((wrong & marked).sum() - 0.5, d, marked.sum(), n)

    attraction = max(map(favours, rivals.values()), default=0)
    is_close = all(2 * d < differs.sum() for differs in [*rivals.values(), ink, ~ink] if differs.any())
    if is_close and attraction < 9:
        return "familiar", "close"

    luck, overlap = 2 * math.log(len(patterns) * offsets), -math.inf
    if above_noise(d, n, len(patterns) * offsets) > 0.96:
        overlap = (
            math.inf if ink.all() or not ink.any() else z_squared((ink & on).sum(), on.sum(), ink.sum(), n)
        )
    in_place = (patterns[first] != probe) & observed
    clumping = z_squared((in_place[1:] & in_place[:-1]).sum() - 0.5, d, d - 1, n)
    is_even = max(clumping, favours(ink), favours(~ink)) < 9
    if overlap > luck - 1 and is_even and attraction < 2 * math.log(len(patterns)) + 6:
        return "familiar", "scattered"

    stands_out = overlap > luck + 4
    if stands_out and any(labels[i] == labels[first] and differs.sum() >= d for i, differs in rivals.items()):
        return "familiar", "kin"
    farther = [d < 0.9 * (differs != wrong).sum() for differs in rivals.values()]
    if is_close or (stands_out and 2 * sum(farther) >= len(farther)):
        return "similar", "nearer"
    return "unfamiliar", "none"
