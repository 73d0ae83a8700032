"""A network of real-valued patterns that is ready to recall."""

import numpy as np

from ..alignment import offsets_within
from ..bits import Bits, Floats, real_rows, real_values, unpack
from ..engine.codes import FamiliarityCode, MatchCode, OutcomeCode
from ..engine.familiarity import RIVALS
from ..engine.shift import Shifts
from ..memory import Memory
from ..models import Model
from ..patterns import PatternSet
from ..runs import Options, Runs
from ..stop import Stop
from .familiarity import judge, losses_to_other_label
from .settle import pull, settle
from .space import Known, Space


class RealMemory(Memory):
    def __init__(
        self, model: Model, patterns: PatternSet, outputs: PatternSet | None, similarity: str
    ) -> None:
        super().__init__(model, patterns, outputs)
        self.space = Space(patterns, similarity)
        self._output_space = self.space if outputs is None else Space(outputs, similarity)
        self.nbytes = patterns.rows.nbytes // 4  # the int8 filter's copy

    def recall(self, probes: Bits, options: Options, stop: Stop) -> Runs:
        probed, other = self.sides(options.reverse)
        space = self._output_space if options.reverse else self.space
        values, known = real_values(probes, probed.width), None
        if options.known is not None:
            known = unpack(np.ascontiguousarray(options.known), slice(0, probed.width)).view(bool)
            values = np.where(known, values, 0.0)
        shifts = None
        if options.max_shift:
            values, known, shifts = _align(space, values, known, options, stop)
        clamped = (
            known & ~known.all(axis=1, keepdims=True)
            if known is not None and options.free_if_complete
            else known
        )

        rankings = space.rank(values, known, max(options.top, RIVALS + 1), stop)
        ends = settle(space, values, known, clamped, rankings.positions[:, 0], options, stop)
        distances = space.distances(rankings.losses)
        if options.max_distance is None:
            familiarities = judge(space, values, known, rankings)
        else:
            is_within = distances[:, 0] <= options.max_distance
            familiarities = np.where(is_within, FamiliarityCode.FAMILIAR, FamiliarityCode.UNFAMILIAR).astype(
                np.uint8
            )
        label_ids = self.label_ids(options.reverse)
        to_others = losses_to_other_label(space, label_ids, values, known, rankings, stop, ties_only=True)

        outputs = None
        if other is not None:
            paired, spurious = ends.reached.copy(), ends.reached < 0
            paired[spurious] = space.rank(ends.states[spurious], None, 1, stop).positions[:, 0]
            outputs = other.rows[paired]
        indices = probed.indices_of(ends.reached).astype(np.int32)
        return Runs(
            states=real_rows(ends.states),
            outputs=outputs,
            outcomes=np.where(ends.is_stable, OutcomeCode.STABLE, OutcomeCode.UNSTABLE).astype(np.uint8),
            iterations=ends.iterations,
            energies=ends.energies,
            periods=np.zeros(len(probes), np.uint32),
            matches=np.where(indices < 0, MatchCode.SPURIOUS, MatchCode.STORED).astype(np.uint8),
            indices=indices,
            named=np.where(familiarities == FamiliarityCode.UNFAMILIAR.value, np.int32(-1), indices),
            familiarities=familiarities,
            nearest=probed.indices_of(rankings.positions[:, : options.top]).astype(np.int32),
            distances=distances[:, : options.top],
            ambiguous=(to_others == rankings.losses[:, 0]).view(np.uint8),
            above_noise=np.full(len(probes), np.nan),
            shifts=shifts,
            cycles=probes[:0],
            trace_states=None if ends.trace_states is None else real_rows(ends.trace_states),
            trace_energies=ends.trace_energies,
        )

    def energy(
        self,
        states: Bits,
        outputs: Bits | None,
        external_input: Floats | None,
        stop: Stop,
        beta: float | None = None,
    ) -> Floats:
        return pull(self.space, real_values(states, self.patterns.width), None, beta, stop).energies


def _align(
    space: Space, probes: Floats, known: Known, options: Options, stop: Stop
) -> tuple[Floats, Known, Shifts]:
    """Move each picture to the offset at which it is nearest to a pattern.

    No grey level stands for an empty pixel, so those that come in from outside repeat the picture's edge.
    """
    rows, columns = options.shape[:2]
    neurons = np.arange(probes.shape[1]).reshape(rows, columns, -1)
    best, shifts = np.full(len(probes), np.inf), np.zeros((len(probes), 2), np.int32)
    aligned, masks = probes.copy(), None if known is None else np.array(np.broadcast_to(known, probes.shape))
    for down, right in offsets_within(options.max_shift):
        sources = np.ix_(
            (np.arange(rows) - down).clip(0, rows - 1), (np.arange(columns) - right).clip(0, columns - 1)
        )
        order = neurons[sources].ravel()
        moved, mask = probes[:, order], None if known is None else known[:, order]
        losses = space.rank(moved, mask, 1, stop).losses[:, 0]
        nearer = losses < best
        best[nearer], aligned[nearer], shifts[nearer] = losses[nearer], moved[nearer], (down, right)
        if masks is not None and mask is not None:
            masks[nearer] = np.broadcast_to(mask, probes.shape)[nearer]
    return aligned, masks, shifts
