"""What a client's `store` is given for patterns that were read from files."""

from typing import Any

from hopfield import InvalidArgument, Network, Neurons, Similarity
from hopfield_app.files.patterns import Patterns


def store_keywords(
    patterns: Patterns,
    before: Network | None,
    *,
    replace: bool = False,
    neurons: Neurons | str | None = None,
    similarity: Similarity | str | None = None,
    crop: bool = False,
) -> dict[str, Any]:
    """`before` is the network, if it exists already."""
    if replace and not patterns.labels:
        raise InvalidArgument("--replace goes by label, and these have none: name their column with --label")
    # A table's columns may differ in their units, unless they are the pixels of pictures.
    has_units = patterns.is_real and patterns.is_table and patterns.states.ndim == 2
    return {
        "patterns": patterns.states,
        "labels": patterns.labels,
        "outputs": patterns.outputs,
        "metadata": patterns.metadata,
        "replace": replace,
        "neurons": Neurons.REAL if patterns.is_real else neurons,
        "similarity": similarity or (Similarity.SCALED if has_units and not before else None),
        "names": None if before else patterns.header,
        "cropped": crop or None,
    }
