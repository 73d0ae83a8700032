"""Picks the kind of memory that a network needs."""

from .binary_memory import BinaryMemory
from .memory import EmptyMemory, Memory
from .models import MODELS
from .patterns import PatternSet
from .real.memory import RealMemory
from .weight_matrix import Arrays


def open_memory(
    rule: str,
    patterns: PatternSet,
    outputs: PatternSet | None,
    *,
    binary: bool,
    arrays: Arrays,
    similarity: str = "euclidean",
) -> Memory:
    """Make a network ready from its patterns and the arrays of `learn` or `from_weights`.

    Given weights may come with no patterns, or with any that results should be compared with.
    `similarity` is for real-valued patterns.
    """
    model = MODELS[rule]
    if model.learns and not len(patterns):
        return EmptyMemory(model, patterns, outputs)
    if patterns.real:
        return RealMemory(model, patterns, outputs, similarity)
    return BinaryMemory(model, patterns, outputs, binary, arrays)
