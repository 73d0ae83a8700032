"""The parts of an evaluation that differ for real-valued patterns."""

import numpy as np
from numpy.typing import NDArray

from hopfield_damage import erased, noisy

from ..bits import Bits, Floats, Indices, real_rows
from ..engine.familiarity import RIVALS
from ..evaluation import MAX_LISTED, Trial
from ..stop import Stop
from .familiarity import judge, losses_to_other_label, typical_losses
from .losses import Rankings
from .memory import RealMemory

_RANGE_DEVIATIONS = 4  # a scaled neuron's range, in standard deviations
_NEAR_DUPLICATE = 0.25  # of the typical distance, as N/8 bits is of N/2


def damaged(
    memory: RealMemory,
    positions: Indices,
    trial: int,
    share: float,
    shape: tuple[int, ...],
    rng: np.random.Generator,
) -> Bits:
    """Scaled neurons have units of their own, so each gets its own noise, and is erased to its mean."""
    space = memory.space
    values = space.values(positions)
    if trial == Trial.FLIPPED:
        ranges = _RANGE_DEVIATIONS * np.sqrt(space.variances) if space.is_scaled else None
        largest = np.finfo(np.float32).max
        return real_rows(noisy(values, share, rng, ranges).clip(-largest, largest))
    kept = erased(np.ones((len(values), *shape), bool), share, rng).reshape(values.shape)
    return real_rows(np.where(kept, values, space.means if space.is_scaled else 0.0))


def try_strangers(memory: RealMemory, positions: Indices, stop: Stop) -> tuple[NDArray[np.uint8], Floats]:
    """Each pattern's verdict as a probe of the others, and its distance to the nearest of another label."""
    space = memory.space
    probes = space.values(positions)
    rankings = space.rank(probes, None, RIVALS + 2, stop)
    others = (rankings.positions == positions[:, None]).argsort(axis=1, kind="stable")[:, :-1]
    verdicts = judge(
        space, probes, None, Rankings._make(np.take_along_axis(each, others, 1) for each in rankings)
    )
    losses = losses_to_other_label(space, memory.label_ids(), probes, None, rankings, stop, ties_only=False)
    return verdicts, space.distances(losses[np.isfinite(losses)])


def near_duplicates(memory: RealMemory, positions: Indices, stop: Stop) -> Floats:
    """Rows of (distance, i, j), closest first. Each pattern is compared with its nearest few."""
    space, indices_of = memory.space, memory.patterns.indices_of
    probes = space.values(positions)
    losses, others = space.rank(probes, None, RIVALS + 1, stop)
    own = np.broadcast_to(positions[:, None], others.shape)
    typical = typical_losses(space, probes, None, np.zeros((len(probes), 1)))
    is_near = (losses < _NEAR_DUPLICATE**2 * typical[:, None]) & (own != others)
    first, second = indices_of(np.minimum(own, others)), indices_of(np.maximum(own, others))
    return np.unique(np.stack([space.distances(losses), first, second], axis=-1)[is_near], axis=0)[
        :MAX_LISTED
    ]
