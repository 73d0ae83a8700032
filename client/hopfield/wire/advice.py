"""What to tell a caller whose values are not bits. The right mend depends on what they seem to be."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Enough values to tell what kind of data this is.
SAMPLE_SIZE = 2**16
# Whole numbers up to this are more likely counts or categories than bytes.
LARGEST_COUNT = 31


def how_to_make_bits(values: NDArray[Any], axes: int = 1) -> str:
    """The second half of a refusal. `axes` is how many axes one state has."""
    if values.dtype.kind in "US":
        return "convert them first; for hashes in hex or bytes, `hopfield.unpack(codes)` gives their bits"
    if values.dtype.kind not in "biuf":
        return "convert them first, and leave out any column of text"
    return f'{_mend_for_numbers(values, axes)}. To keep the values, store the patterns with neurons="real"'


def _mend_for_numbers(values: NDArray[Any], axes: int) -> str:
    sample = values.flat[:SAMPLE_SIZE].astype(float)
    sample = sample[np.isfinite(sample)]
    lowest, highest = sample.min(initial=0), sample.max(initial=0)
    if values.dtype.kind in "iu" and max(highest, -lowest) >= 2**16:
        return "if these are hashes packed into integers, `hopfield.unpack(codes)` gives their bits"
    if lowest < 0:
        return "to make bits of embeddings, keep only their signs, as in `values > 0`"
    if axes > 1:
        middle = 0.5 if highest <= 1 else 128 if highest < 256 else 32768
        return f"turn grey levels into on and off first, as in `picture < {middle}`"
    if (sample == np.rint(sample)).all() and LARGEST_COUNT < highest < 256:
        return (
            "if these are bytes of a hash, `hopfield.unpack(codes)` gives their bits; "
            "if they are grey levels, compare them with a threshold"
        )
    return "compare measurements with a threshold, and give each value of a category a neuron of its own"
