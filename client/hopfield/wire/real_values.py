"""Real-valued states on their way to a network.

A client does not know whether a network is binary, and asking first would cost a round trip. So it sends
bits whenever the values are bits, which a real-valued network reads as the numbers that they spell, and
otherwise it sends float32 values, which a binary network refuses.
"""

from collections.abc import Sequence

import numpy as np

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire.errors import HopfieldError, InvalidArgument
from hopfield.wire.packing import BLOCK_BYTES, Array, Packed, as_rows, position, row_bytes, unpack

NOT_REAL = (
    "these states are real values, but the network's neurons are on or off: "
    'give booleans, 0/1 or -1/+1, or store the patterns in a new network with neurons="real"'
)


def pack_real(
    states: Array, what: str, *, single: bool, unknowns: bool = False, not_bits: str = ""
) -> Packed:
    """With `unknowns`, NaN is allowed. A batch that is float32 already is not copied."""
    rows = as_rows(states, what, single=single, real=True)
    with np.errstate(over="ignore"):
        values = np.ascontiguousarray(rows, "<f4").reshape(-1)
    if (index := first_not_finite(values, unknowns=unknowns)) is not None:
        raise not_finite(what, index, states.shape, states.item(index))
    data = values.tobytes() if single else values.view(np.uint8).data
    shape = rows.shape[1:]
    return Packed(data, len(rows), shape, row_bytes(shape, True), pb.SPELLING_REAL, not_bits=not_bits)


def first_not_finite(values: Array, *, unknowns: bool) -> int | None:
    step = BLOCK_BYTES // values.itemsize
    for start in range(0, len(values), step):
        block = values[start : start + step]
        if (bad := np.isinf(block) if unknowns else ~np.isfinite(block)).any():
            return start + int(bad.argmax())
    return None


def not_finite(what: str, index: int, shape: Sequence[int], value: float) -> InvalidArgument:
    found = f"{position(what, index, shape)} is {value}"
    if value != value:
        return InvalidArgument(f"{found}, but only a probe may have unknown neurons: fill it in")
    return InvalidArgument(
        f"{found}, but values must be finite as float32, up to about 3.4e38: correct it, or scale them down"
    )


def values_of(packed: bytes, width: int, spelling: pb.Spelling.ValueType) -> Array:
    """The float32 rows that a real-valued network reads from states of any spelling."""
    if spelling == pb.SPELLING_REAL:
        return np.frombuffer(packed, "<f4").reshape(-1, width)
    return unpack(packed, [width], spelling, np.dtype(np.float32))


def explained(error: HopfieldError, not_bits: str) -> HopfieldError:
    """The client has seen the values as they were given, so it can say more than the server's refusal."""
    return InvalidArgument(not_bits) if not_bits and str(error) == NOT_REAL else error
