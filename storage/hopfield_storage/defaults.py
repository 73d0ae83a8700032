"""What a request means where it is silent. Servers plan by these values, and workers run by them."""

from hopfield.v1 import hopfield_pb2 as pb
from hopfield_core import Options
from hopfield_storage.networks.versions import Version

MAX_ITERATIONS = Options().max_iterations
TOP = Options().top


def max_iterations(options: pb.RecallOptions) -> int:
    """The usual cap starts to count when a schedule is over."""
    return options.max_iterations or MAX_ITERATIONS + len(options.temperatures or options.gains)


def spelling_of(version: Version, *, outputs: bool = False) -> pb.Spelling.ValueType:
    """How to write states if the caller has not shown how: as they were stored, or else as neurons are."""
    if version.real:
        return pb.SPELLING_REAL
    stored = version.record.output_spelling if outputs else version.record.spelling
    return stored or (pb.SPELLING_ZERO_ONE if version.binary else pb.SPELLING_SIGNED)
