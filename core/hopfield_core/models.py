"""What each rule's networks are like. All code that depends on the rule reads it from this table."""

from collections.abc import Callable
from dataclasses import dataclass

from .rules import hebb, inverse, logistic, storkey
from .rules.training import LayerWeights, TrainingSet


@dataclass(frozen=True)
class Model:
    """One row of `MODELS`. The defaults suit any rule that learns a full matrix, and promise nothing."""

    learn_weights: Callable[[TrainingSet], LayerWeights] | None
    """None where no matrix is learnt: the weights are the patterns themselves, or were given."""
    learns: bool = True
    """Patterns can be stored and forgotten."""
    has_fields: bool = True
    """There is a weight matrix, so the neurons take thresholds, an external input and a gain."""
    symmetric: bool = False
    """The weights are always symmetric with a zero diagonal, so recall one neuron at a time cannot cycle."""
    takes_pairs: bool = False
    symmetric_pairs: bool = False
    """The weights from the outputs are the transpose of those to them."""
    low_rank: bool = False
    """The matrix has a rank of at most the number of patterns, and may be kept as factors."""
    binary_as_bipolar: bool = True
    """Binary neurons get the thresholds that make them act as bipolar ones, where otherwise θ = 0."""

    def iteration_seconds(self, width: int, pattern_count: int) -> float:
        """A rough cost of one iteration. It steers how work is cut and queued, and never a result."""
        scan = 2e-7 + 1e-12 * width * pattern_count
        if not self.has_fields:
            return scan
        rank = min(width, pattern_count) if self.low_rank else width
        return scan + 1e-11 * width * (rank + 50)


DEFAULT_RULE = "dense"
"""What `auto` stands for."""

MODELS = {
    "hebb": Model(
        hebb.hebb,
        symmetric=True,
        takes_pairs=True,
        symmetric_pairs=True,
        low_rank=True,
        binary_as_bipolar=False,
    ),
    "storkey": Model(storkey.storkey, symmetric=True),
    "pseudo_inverse": Model(inverse.pseudo_inverse, symmetric=True, takes_pairs=True, low_rank=True),
    "generalized_inverse": Model(
        inverse.generalized_inverse, symmetric=True, takes_pairs=True, low_rank=True
    ),
    "ridge": Model(inverse.ridge, symmetric=True, low_rank=True),
    "logistic": Model(logistic.logistic, symmetric=True),
    "dense": Model(None, has_fields=False, symmetric=True, takes_pairs=True, symmetric_pairs=True),
    "given": Model(None, learns=False, binary_as_bipolar=False),
}
MODELS["auto"] = MODELS[DEFAULT_RULE]
