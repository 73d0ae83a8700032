"""Results as number lists, for callers that do not unpack bits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hopfield import Batch, Match, Outcome, Result
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.packing import Array


def plain_results(columns: Sequence[pb.Columns]) -> list[pb.Result]:
    return list(map(_plain, Batch(columns, np.dtype(np.int8))))


def _plain(result: Result) -> pb.Result:
    return pb.Result(
        state=_flat(result.state),
        output=_flat(result.output),
        outcome=Outcome.number(result.outcome),
        iterations=result.iterations,
        energy=result.energy,
        period=result.period or 0,
        cycle=_rows(result.cycle),
        match=Match.number(result.match),
        label=result.label,
        nearest=[
            pb.Neighbour(label=each.label, distance=each.distance, index=each.index)
            for each in result.nearest
        ],
        ambiguous=result.ambiguous,
        above_noise=result.above_noise,
        activations=_flat(result.activations),
        trace_states=_rows(result.trace.states) if result.trace else None,
        trace_energies=_flat(result.trace.energies) if result.trace else None,
    )


def _flat(values: Array | None) -> Any:
    return None if values is None else values.ravel().tolist()


def _rows(states: Array | None) -> list[pb.Row]:
    return [] if states is None else [pb.Row(values=_flat(state)) for state in states]
