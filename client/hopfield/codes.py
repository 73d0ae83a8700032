"""Bits from the forms in which hashes and binary codes are usually kept."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hopfield.wire.errors import InvalidArgument, quoted

_HEX = re.compile(r"\s*(?:0[xX])?([0-9a-fA-F]+)\s*")
_BYTES = bytes | bytearray | memoryview


def unpack(codes: Any) -> NDArray[np.bool_]:
    """The bits of one code, or a row of them for each of several, most significant first.

    A code is a hex string, bytes, a row of packed uint8, or an integer. An integer has as many bits as its
    NumPy type, and a Python int has 64. In an array of two axes, each row is one code.
    """
    if isinstance(codes, str | _BYTES | int):
        return np.asarray(unpack([codes])[0])
    if isinstance(codes, np.ndarray) and codes.dtype.kind == "S":
        # Reading an item of such an array would drop its trailing zero bytes.
        return _integer_bits(np.frombuffer(codes.tobytes(), np.uint8).reshape(*codes.shape, codes.itemsize))
    if hasattr(codes, "dtype") and np.asarray(codes).dtype.kind in "iu":
        return _integer_bits(np.asarray(codes))
    try:
        rows = [_code_bits(code, index) for index, code in enumerate(codes)]
    except TypeError:
        raise InvalidArgument(f"{quoted(codes)} is no code: give hex strings, bytes or integers") from None
    if not rows:
        raise InvalidArgument("there are no codes, so their length is not known: give at least one")
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise InvalidArgument(
                f"codes[{index}] has {len(row)} bits, but the first has {len(rows[0])}: "
                "give all one length, with their leading zeros"
            )
    return np.array(rows)


def _code_bits(code: Any, index: int) -> NDArray[np.bool_]:
    if isinstance(code, str) and (match := _HEX.fullmatch(code)):
        digits = match[1]
        return _code_bits(bytes.fromhex(digits + "0" * (len(digits) % 2)), index)[: 4 * len(digits)]
    if isinstance(code, _BYTES):
        return np.unpackbits(np.frombuffer(code, np.uint8)).view(bool)
    if isinstance(code, int) and -(2**63) <= code < 2**64:
        return _code_bits(code.to_bytes(8, signed=code < 0), index)
    if isinstance(code, np.ndarray | np.integer) and code.dtype.kind in "iu":
        return _integer_bits(np.asarray(code)).ravel()
    raise InvalidArgument(
        f"codes[{index}] is {quoted(code)}: give a hex string, bytes, an integer of at most 64 bits, "
        "or a NumPy row of integers"
    )


def _integer_bits(codes: NDArray[Any]) -> NDArray[np.bool_]:
    if codes.ndim == 0 or (codes.ndim == 1 and codes.itemsize > 1):
        codes = codes[..., np.newaxis]
    octets = codes.astype(codes.dtype.newbyteorder(">"), order="C").view(np.uint8)
    return np.unpackbits(octets, axis=-1).view(bool)
