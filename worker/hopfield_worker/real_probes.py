"""The probes of a real-valued network, and their masks, from whichever form they were sent in."""

from dataclasses import replace

import numpy as np

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.packing import Array, unpack
from hopfield.wire.real_values import values_of
from hopfield_core import Bits, Options, bits_from_bytes, real_rows


def real_probes(request: pb.RecallRequest, options: Options, width: int) -> tuple[Bits, Options]:
    """The options come back with a mask that also leaves out each NaN."""

    def mask(states: pb.States) -> Array:
        return unpack(states.packed, [width], pb.SPELLING_BOOLEAN)

    values = values_of(request.probes.packed, width, request.probes.spelling)
    known = ~np.isnan(values)
    has_mask = request.HasField("known")
    if has_mask:
        known &= mask(request.known)
    if request.HasField("zeros"):
        zeros = mask(request.zeros)
        values, known = np.where(zeros, 0, values), known | zeros
    free_if_complete = options.free_if_complete or not has_mask
    if free_if_complete and known.all():
        return real_rows(values), replace(options, known=None)
    masks = bits_from_bytes(np.packbits(known, axis=1, bitorder="little").tobytes(), width)
    return real_rows(np.where(known, values, 0)), replace(
        options, known=masks, free_if_complete=free_if_complete
    )
