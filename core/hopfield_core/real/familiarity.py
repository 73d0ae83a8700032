"""Whether a real-valued probe is a damaged copy of its nearest pattern, merely similar, or unfamiliar.

Noise moves a probe in no particular direction, so it stays beside its pattern x as seen from any *rival* r,
one of the next nearest patterns. Then (‖s - r‖² - ‖s - x‖²) / ‖x - r‖² is near 1, however much
noise there is. A stranger lies somewhere between the two, where that ratio is near 0.
"""

import numpy as np
from numpy.typing import NDArray

from ..bits import Floats, Indices
from ..engine.codes import FamiliarityCode
from ..engine.familiarity import RIVALS
from ..stop import Stop
from .losses import COSINE, Rankings
from .space import Known, Space, rows_of

_MAX_DRIFT = 0.4  # of the ratio from 1
_SIMILAR_RATIO = 0.85
_SAMPLE = 16
_MIN_PAGE = 16  # fewer equal values than this are a coincidence, and no blank page


def judge(space: Space, probes: Floats, known: Known, rankings: Rankings) -> NDArray[np.uint8]:
    nearest, own = rankings.positions[:, 0], rankings.losses[:, :1]
    patterns = space.values(nearest)
    to_rivals = rankings.losses[:, 1 : RIVALS + 1]
    separations = space.losses(patterns, known, rankings.positions[:, 1 : RIVALS + 1])
    from_zero = np.zeros(len(probes))
    # With no other pattern to go by, a vector of zeros is the rival.
    if len(alone := np.flatnonzero(~separations.any(axis=1))):
        to_rivals, separations = (np.pad(each, [(0, 0), (0, 1)]) for each in (to_rivals, separations))
        to_rivals[alone, -1], separations[alone, -1] = (
            _loss_from_zero(space, each[alone], rows_of(known, alone)) for each in (probes, patterns)
        )
        from_zero[alone] = to_rivals[alone, -1]
    counts, any_count = separations > 0, separations.any(axis=1)
    is_close = ((4 * own < separations) | ~counts).all(axis=1)
    stays_beside = ((np.abs(to_rivals - own - separations) < _MAX_DRIFT * separations) | ~counts).all(axis=1)
    is_familiar = (own[:, 0] == 0) | (any_count & (is_close | stays_beside))
    verdicts = np.full(len(probes), FamiliarityCode.FAMILIAR, np.uint8)
    if len(rest := np.flatnonzero(~is_familiar)):
        others, masks = probes[rest], rows_of(known, rest)
        typical = np.maximum(typical_losses(space, others, masks, own[rest]), from_zero[rest])
        is_similar = (own[rest, 0] < _SIMILAR_RATIO**2 * typical) & ~_is_blank(others, masks)
        verdicts[rest] = np.where(is_similar, FamiliarityCode.SIMILAR, FamiliarityCode.UNFAMILIAR)
    if known is not None:
        verdicts[np.broadcast_to(~known.any(axis=1), len(probes))] = FamiliarityCode.UNFAMILIAR
    return verdicts


def typical_losses(space: Space, probes: Floats, known: Known, nearest: Floats) -> Floats:
    """Each probe's median loss to an evenly spread sample of the patterns, of those beyond `nearest`."""
    count = len(space.patterns)
    size = min(count, _SAMPLE)
    losses = np.sort(
        space.losses(probes, known, space.patterns.positions_of(np.arange(size) * count // size)[None])
    )
    skipped = (losses <= nearest).sum(axis=1)
    return np.asarray(losses[np.arange(len(losses)), np.minimum((skipped + size) // 2, size - 1)])


def _loss_from_zero(space: Space, states: Floats, known: Known) -> Floats:
    if space.nearness == COSINE:
        return np.ones(len(states))
    return np.square(states * (True if known is None else known)).cumsum(axis=1)[:, -1]


def _is_blank(probes: Floats, known: Known) -> NDArray[np.bool_]:
    mask = np.broadcast_to(True if known is None else known, probes.shape)
    highest, lowest = (
        probes.max(axis=1, where=mask, initial=-np.inf),
        probes.min(axis=1, where=mask, initial=np.inf),
    )
    return np.asarray((highest == lowest) & (mask.sum(axis=1) >= _MIN_PAGE))


def losses_to_other_label(
    space: Space,
    label_ids: Indices,
    probes: Floats,
    known: Known,
    rankings: Rankings,
    stop: Stop,
    *,
    ties_only: bool,
) -> Floats:
    """Each probe's loss to the nearest pattern with another label than the first of its ranking, or infinity.

    With `ties_only` the answer need be right only where it equals the loss to that first pattern.
    """
    found, rows = np.full(len(probes), np.inf), np.arange(len(probes))
    own = label_ids[rankings.positions[:, :1]]
    while True:
        found[rows] = np.where(label_ids[rankings.positions] == own[rows], np.inf, rankings.losses).min(
            axis=1
        )
        goes_on = np.isinf(found[rows])
        if ties_only:
            goes_on &= rankings.losses[:, -1] == rankings.losses[:, 0]
        rows, places = rows[goes_on], rankings.losses.shape[1]
        if not len(rows) or places >= len(space.patterns):
            return found
        rankings = space.rank(probes[rows], rows_of(known, rows), 8 * places, stop)
