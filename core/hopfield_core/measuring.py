"""Does one slice of an evaluation: recalls damaged patterns, tries strangers, or looks for duplicates."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hopfield_damage import erased, flipped

from . import neighbours
from .bits import Bits, Indices, blocks, pack, unpack
from .engine.codes import FamiliarityCode
from .engine.familiarity import RIVALS, Criteria
from .engine.inputs import ProbeBatch
from .engine.nearest import FAR, INDEX_MASK, KEY_SHIFT, measure_separation
from .evaluation import MAX_LISTED, EvaluationCounts, EvaluationSlice, Trial, block_size, sample_size
from .memory import Memory
from .patterns import PatternSet, conflicts
from .real import measuring as real
from .real.memory import RealMemory
from .runs import Options
from .stop import Stop


def evaluate_slice(
    memory: Memory,
    part: EvaluationSlice,
    *,
    noise: Sequence[float],
    probes: int,
    seed: int,
    shape: tuple[int, ...],
    stop: Stop,
) -> EvaluationCounts:
    """`shape` is that of a pattern. The other keywords are the whole evaluation's."""
    patterns = memory.patterns
    if part.kind in (Trial.FLIPPED, Trial.ERASED):
        chosen, damaged = _draw_probes(memory, part, noise[part.level], seed, shape, stop)
        return _count_recalls(memory, part, chosen, damaged, stop)
    # The sample is spread evenly over the patterns.
    size = sample_size(part.kind, patterns.row_bits, len(patterns), probes)
    sample = patterns.positions_of(np.arange(part.start, part.stop) * len(patterns) // size)
    if part.kind == Trial.STRANGERS:
        return _count_strangers(memory, sample, stop)
    closest: list[float]
    if isinstance(memory, RealMemory):
        closest = real.near_duplicates(memory, sample, stop).ravel().tolist()
    else:
        closest = [*_near_duplicates(patterns, sample, stop).ravel().tolist()]
    clashing = conflicts(patterns, memory.outputs if part.start == 0 else None)[:MAX_LISTED]
    return EvaluationCounts(
        Trial.DUPLICATES, 0, near_duplicates=closest, conflicts=patterns.indices_of(clashing).ravel().tolist()
    )


def _draw_probes(
    memory: Memory, part: EvaluationSlice, share: float, seed: int, shape: tuple[int, ...], stop: Stop
) -> tuple[Indices, Bits]:
    """The positions of randomly chosen patterns, and damaged copies of them."""
    patterns, damage = memory.patterns, flipped if part.kind == Trial.FLIPPED else erased
    block, chosen, damaged = block_size(patterns.row_bits), [], []
    for start in range(part.start, part.stop, block):
        stop.check()
        rng = np.random.default_rng([seed, part.kind, part.level, start])
        chosen.append(patterns.positions_of(rng.integers(len(patterns), size=min(block, part.stop - start))))
        if isinstance(memory, RealMemory):
            damaged.append(real.damaged(memory, chosen[-1], part.kind, share, shape, rng))
        else:
            states = unpack(patterns.rows[chosen[-1]], slice(0, patterns.width)).view(bool)
            damaged.append(pack(damage(states.reshape(-1, *shape), share, rng).reshape(states.shape)))
    return np.concatenate(chosen), np.concatenate(damaged)


def _count_recalls(
    memory: Memory, part: EvaluationSlice, chosen: Indices, damaged: Bits, stop: Stop
) -> EvaluationCounts:
    answers = (memory.patterns if memory.outputs is None else memory.outputs).rows
    runs = memory.recall(damaged, Options(top=2, max_cycle_states=1), stop)
    given = runs.states if runs.outputs is None else runs.outputs
    # A tie goes to the earlier pattern, whichever the run reached, so the optimum is the same for any rule.
    tied = runs.distances[:, 0] == runs.distances[:, -1]
    nearest = memory.patterns.positions_of(np.where(tied, runs.nearest.min(axis=1), runs.nearest[:, 0]))
    return EvaluationCounts(
        part.kind,
        part.level,
        tried=len(chosen),
        recalled=int((given == answers[chosen]).all(axis=1).sum()),
        nearest_right=int((answers[nearest] == answers[chosen]).all(axis=1).sum()),
    )


def _count_strangers(memory: Memory, sample: Indices, stop: Stop) -> EvaluationCounts:
    tried = (
        real.try_strangers(memory, sample, stop)
        if isinstance(memory, RealMemory)
        else _try_strangers(memory, sample, stop)
    )
    verdicts, separations = tried
    return EvaluationCounts(
        Trial.STRANGERS,
        0,
        tried=len(sample),
        familiar=int((verdicts == FamiliarityCode.FAMILIAR).sum()),
        labelled=int((verdicts != FamiliarityCode.UNFAMILIAR).sum()),
        separations=separations.tolist(),
    )


def _try_strangers(memory: Memory, sample: Indices, stop: Stop) -> tuple[NDArray[np.uint8], Indices]:
    """Each pattern's verdict as a probe of the others, and its distance to the nearest of another label."""
    patterns, label_ids = memory.patterns, memory.label_ids()
    probes = patterns.rows[sample]
    rankings = neighbours.rank(patterns, probes, RIVALS + 2, stop)
    # A pattern's own key is its position, since its distance is 0.
    rankings[rankings == sample[:, None]] = FAR << KEY_SHIFT
    rankings.sort(axis=1)
    criteria = Criteria(patterns.width, len(patterns) - 1, offsets=1, max_distance=-1)
    batch = ProbeBatch(probes, patterns.no_mask, patterns.no_mask, rankings)
    verdicts = neighbours.judge(patterns, label_ids, batch, patterns.no_mask, criteria)
    separations = np.empty_like(sample)
    measure_separation(patterns.index, label_ids, sample, patterns.no_mask, separations, stop.flag)
    stop.check()
    return verdicts.familiarities, separations[separations < FAR]


def _near_duplicates(patterns: PatternSet, sample: Indices, stop: Stop) -> Indices:
    """Rows of (distance, i, j) for the closest patterns that are less than N/8 bits apart."""
    within = (patterns.width + 7) // 8
    closest = np.zeros((0, 3), np.int64)
    for part in blocks(len(sample), 8 * MAX_LISTED):
        rankings = neighbours.rank(patterns, patterns.rows[sample[part]], MAX_LISTED + 1, stop, within=within)
        own, others = np.broadcast_arrays(sample[part, None], rankings & INDEX_MASK)
        distances = rankings >> KEY_SHIFT
        triples = np.stack(
            [distances, *map(patterns.indices_of, (np.minimum(own, others), np.maximum(own, others)))],
            axis=-1,
        )
        found = triples[(distances < within) & (own != others)]
        closest = np.unique(np.vstack([closest, found]), axis=0)[:MAX_LISTED]
        if len(closest) == MAX_LISTED:
            within = int(closest[-1, 0]) + 1
    return closest
