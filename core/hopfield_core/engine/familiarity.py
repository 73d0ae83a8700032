"""Whether a probe is a damaged copy of its nearest pattern, merely similar to it, or unfamiliar.

No radius can tell: among similar patterns, a stranger lies as near as a noisy copy. What differs is where
the wrong neurons lie. Noise scatters them, while a stranger's come in clumps, and fall where the *rivals*,
the next nearest patterns, also differ from the nearest. docs/familiarity.md states the tests in full.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bits import Bits, Floats, Indices
from ..compiler.elementary import log
from ..compiler.jit import entry, inline, kernel
from ..compiler.simd import VECTOR_SIZE, local_integers, popcount
from .chance import above_noise, z_squared
from .codes import FamiliarityCode
from .inputs import row_for
from .nearest import FAR, INDEX_MASK, KEY_SHIFT, is_ambiguous
from .pattern_index import PatternIndex

RIVALS = 4

_SUSPICIOUS = 9.0  # a z² of three standard deviations
_CONTINUITY = 0.5  # taken off a count, so that a normal distribution describes it
_MIN_ABOVE_NOISE = 0.96
_MAX_ONE_WAY = 0.6  # of the ink, or of the paper
_SIMILAR_RATIO = 0.9

# These add to the z² that luck gives. A noisy copy may overlap its pattern less than other probes must,
# because it has to pass the tests of noise as well.
_RIVAL_MARGIN = 6.0
_COPY_OVERLAP_MARGIN = -1.0
_OVERLAP_MARGIN = 4.0


class Criteria(NamedTuple):
    """What the verdicts of a batch have in common."""

    width: int
    patterns: int
    offsets: int  # at which each probe was tried
    max_distance: int  # the user's own rule, or -1


class Verdicts(NamedTuple):
    familiarities: NDArray[np.uint8]
    above_noise: Floats
    ambiguous: NDArray[np.uint8]


class _Luck(NamedTuple):
    """The z² that chance alone gives to a pattern that was picked as the nearest of many: 2 ln(how many)."""

    nearest: float  # picked among all patterns at all offsets
    rival: float  # picked at one offset


class _Damage(NamedTuple):
    """How a probe differs from its nearest pattern, over the neurons that were observed."""

    observed: int
    pattern_on: int
    probe_on: int
    wrong: int
    lost: int  # on in the pattern, and off in the probe


@inline
def _measure_damage(pattern: Bits, probe: Bits, unobserved: Bits, width: int) -> _Damage:
    observed, pattern_on, probe_on, both_on = width, 0, 0, 0
    for word in range(len(probe)):
        observed -= popcount(unobserved[word])
        pattern_on += popcount(pattern[word] & ~unobserved[word])
        probe_on += popcount(probe[word] & ~unobserved[word])
        both_on += popcount(pattern[word] & probe[word] & ~unobserved[word])
    return _Damage(observed, pattern_on, probe_on, pattern_on + probe_on - 2 * both_on, pattern_on - both_on)


@inline
def _is_empty_part(damage: _Damage, width: int, ambiguous: bool) -> bool:
    """Whether the observed part says nothing: there is none, or it is blank and fits several labels."""
    is_uniform = damage.probe_on == 0 or damage.probe_on == damage.observed
    return damage.observed == 0 or (damage.observed < width and is_uniform and ambiguous)


@inline
def _is_clear(damage: _Damage, ranking: Indices) -> bool:
    """Whether the next pattern, a blank page and a full one are all over three times as far."""
    others = min(ranking[1] >> KEY_SHIFT, damage.probe_on, damage.observed - damage.probe_on)
    return bool(3 * (ranking[0] >> KEY_SHIFT) < others)


@inline
def _is_one_way(damage: _Damage) -> bool:
    """Whether the probe only lacks a part of the pattern, or only adds a blot to it."""
    erased = damage.lost == damage.wrong and damage.wrong < _MAX_ONE_WAY * damage.pattern_on
    blotted = damage.lost == 0 and damage.wrong < _MAX_ONE_WAY * (damage.observed - damage.pattern_on)
    return (erased or blotted) and 3 * damage.wrong < damage.observed


@inline
def _is_even(damage: _Damage, pattern: Bits, probe: Bits, unobserved: Bits) -> bool:
    """Whether the wrong neurons lie as noise would: not in clumps, and on ink and paper alike."""
    adjacent, carry = 0, np.uint64(0)
    for word in range(len(probe)):
        wrong = (pattern[word] ^ probe[word]) & ~unobserved[word]
        adjacent += popcount(wrong & (wrong << np.uint64(1) | carry))
        carry = wrong >> np.uint64(63)
    observed, pattern_on, _, count, lost = damage
    clumping = z_squared(adjacent - _CONTINUITY, count, count - 1, observed)
    fading = z_squared(lost - _CONTINUITY, count, pattern_on, observed)
    darkening = z_squared(count - lost - _CONTINUITY, count, observed - pattern_on, observed)
    return max(clumping, fading, darkening) < _SUSPICIOUS


@inline
def _overlap_z_squared(damage: _Damage) -> float:
    """How much more of the pattern's ink the probe covers than it would with its neurons shuffled."""
    observed, pattern_on, probe_on, _, lost = damage
    if pattern_on == 0 or pattern_on == observed:
        return np.inf  # every shuffle covers a uniform pattern alike, so `above_noise` must decide
    return z_squared(float(pattern_on - lost), probe_on, pattern_on, observed)


class _Rivalry(NamedTuple):
    """What the rivals say. Those that equal the nearest pattern on the observed neurons say nothing."""

    separation: int  # from the nearest pattern to the closest of them, a blank page or a full one
    attraction: float  # the largest z² with which the wrong neurons follow a rival
    has_kin: bool  # a rival with the same label lies at least as far from the pattern as the probe does
    most_are_farther: bool


@inline
def _compare_rivals(
    stored: PatternIndex, label_ids: Indices, probe: Bits, unobserved: Bits, ranking: Indices, damage: _Damage
) -> _Rivalry:
    nearest, pattern_off = ranking[0] & INDEX_MASK, damage.observed - damage.pattern_on
    pattern = stored.rows[nearest]
    # A uniform pattern is not compared with the page that it equals.
    separation = min(damage.pattern_on or pattern_off, pattern_off or damage.pattern_on)
    attraction, has_kin, farther_less_nearer = 0.0, False, 0
    for place in range(1, min(len(ranking), RIVALS + 1)):
        if ranking[place] >> KEY_SHIFT == FAR:
            break
        index = ranking[place] & INDEX_MASK
        rival, differing, followed = stored.rows[index], 0, 0
        for word in range(len(probe)):
            difference = (rival[word] ^ pattern[word]) & ~unobserved[word]
            differing += popcount(difference)
            followed += popcount(difference & (probe[word] ^ pattern[word]))
        if differing:
            separation = min(separation, differing)
            following = z_squared(followed - _CONTINUITY, damage.wrong, differing, damage.observed)
            attraction = max(attraction, following)
            has_kin |= label_ids[index] == label_ids[nearest] and differing >= damage.wrong
            from_probe = damage.wrong + differing - 2 * followed
            farther_less_nearer += 1 if damage.wrong < _SIMILAR_RATIO * from_probe else -1
    return _Rivalry(separation, attraction, has_kin, farther_less_nearer >= 0)


@kernel
def _judge_doubtful(
    stored: PatternIndex,
    label_ids: Indices,
    probe: Bits,
    unobserved: Bits,
    ranking: Indices,
    damage: _Damage,
    beats_coin_flips: bool,
    luck: _Luck,
) -> FamiliarityCode:
    if damage.wrong == 0:
        return FamiliarityCode.FAMILIAR
    if _is_one_way(damage):
        return FamiliarityCode.FAMILIAR
    rivals = _compare_rivals(stored, label_ids, probe, unobserved, ranking, damage)
    is_close = 2 * damage.wrong < rivals.separation
    if is_close and rivals.attraction < _SUSPICIOUS:
        return FamiliarityCode.FAMILIAR
    overlap = _overlap_z_squared(damage) if beats_coin_flips else -np.inf
    may_be_noise = (
        overlap > luck.nearest + _COPY_OVERLAP_MARGIN and rivals.attraction < luck.rival + _RIVAL_MARGIN
    )
    if may_be_noise and _is_even(damage, stored.rows[ranking[0] & INDEX_MASK], probe, unobserved):
        return FamiliarityCode.FAMILIAR
    stands_out = overlap > luck.nearest + _OVERLAP_MARGIN
    if stands_out and rivals.has_kin:
        return FamiliarityCode.FAMILIAR
    if is_close or (stands_out and rivals.most_are_farther):
        return FamiliarityCode.SIMILAR
    return FamiliarityCode.UNFAMILIAR


@entry
def judge_all(
    stored: PatternIndex,
    label_ids: Indices,
    criteria: Criteria,
    probes: Bits,
    unknown: Bits,
    unobserved: Bits,
    rankings: Indices,
    verdicts: Verdicts,
) -> None:
    """Judge each probe by its ranking.

    The `unobserved` neurons are the `unknown` ones, and those that a shift brought in from outside.
    """
    comparisons = criteria.patterns * criteria.offsets
    luck = _Luck(2 * log(float(comparisons)), 2 * log(float(criteria.patterns)))
    # The probes of a batch mostly share a few distances, so `above_noise` is remembered for the latest ones.
    recent_keys, recent_rows = local_integers(-1), local_integers(0)
    for row in range(len(probes)):
        probe, mask, ranking = probes[row], unobserved[row_for(row, unobserved)], rankings[row]
        damage = _measure_damage(stored.rows[ranking[0] & INDEX_MASK], probe, mask, criteria.width)
        key, slot = damage.observed << KEY_SHIFT | damage.wrong, damage.wrong & VECTOR_SIZE - 1
        if recent_keys[slot] == key:
            chance = verdicts.above_noise[recent_rows[slot]]
        else:
            chance = above_noise(damage.wrong, damage.observed, comparisons)
            recent_keys[slot], recent_rows[slot] = key, row
        ambiguous = is_ambiguous(stored, label_ids, probe, unknown[row_for(row, unknown)], ranking)
        verdicts.above_noise[row], verdicts.ambiguous[row] = chance, ambiguous
        if criteria.max_distance >= 0:
            is_within = ranking[0] >> KEY_SHIFT <= criteria.max_distance
            verdict = FamiliarityCode.FAMILIAR if is_within else FamiliarityCode.UNFAMILIAR
        elif _is_empty_part(damage, criteria.width, ambiguous):
            verdict = FamiliarityCode.UNFAMILIAR
        elif _is_clear(damage, ranking):
            verdict = FamiliarityCode.FAMILIAR
        else:
            beats_coin_flips = chance > _MIN_ABOVE_NOISE
            verdict = _judge_doubtful(stored, label_ids, probe, mask, ranking, damage, beats_coin_flips, luck)
        verdicts.familiarities[row] = verdict
