"""What a recall's message may have for each probe besides its bits and its mask."""

import numpy as np

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument
from hopfield.wire.errors import one_each
from hopfield.wire.packing import Array
from hopfield_server import checks
from hopfield_storage.networks.versions import Version


class SeedsAndStarts:
    """Checks one message's seeds and starting values, and copies runs of them into tasks."""

    def __init__(
        self, request: pb.RecallRequest, options: pb.RecallOptions, version: Version, order: list[int] | None
    ) -> None:
        count = checks.count(request.probes)
        self._seeds = request.seeds
        if request.seeds:
            one_each(len(request.seeds), "seeds", count, "probes")
        self._values: Array | None = None
        if request.HasField("start_values"):
            values = _checked_values(request.start_values, count, options, version)
            self._values = values if order is None else values.take(order, axis=1)

    def copy(self, into: pb.RecallRequest, start: int, stop: int) -> None:
        into.seeds.extend(self._seeds[start:stop])
        if self._values is not None:
            into.start_values.packed = self._values[start:stop].tobytes()


def _checked_values(matrix: pb.Matrix, count: int, options: pb.RecallOptions, version: Version) -> Array:
    if not options.HasField("gain"):
        raise InvalidArgument("only graded neurons start from real values: give a gain, or drop them")
    if options.max_shift:
        raise InvalidArgument("max_shift moves bits, and not real starting values: drop one of the two")
    values = checks.matrix_numbers(matrix)
    one_each(len(values), "starting values", count * version.width, "neurons in the probes")
    values, lowest = values.reshape(count, version.width), 0 if version.binary else -1
    if (outside := (values < lowest) | (values > 1)).any():
        raise InvalidArgument(
            f"a probe has {values[outside][0]} at neuron {np.argwhere(outside)[0, 1]:,}, but this network's "
            f"graded neurons range from {lowest} to 1: scale the values"
        )
    return values
