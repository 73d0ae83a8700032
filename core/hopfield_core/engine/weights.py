"""What the dynamics ask of their weights, whether those are full, factored or dense."""

from typing import Protocol

from ..bits import Floats
from .inputs import ProbeBatch, StopFlag
from .layer import Layer


class KernelWeights(Protocol):
    """Weights that remember one state of the source layer, and give the fields it causes in the target."""

    def prepare_run(self, layer: Layer, batch: ProbeBatch, run: int, is_stochastic: bool) -> None:
        """Called before each run, so that the weights can reuse work done for the whole batch.

        A stochastic run needs the exact size of every field, where others need only the sign of some.
        """

    def set_state(self, source: Layer) -> None:
        """Remember the source layer's present state."""

    def update_neuron(self, source: Layer, neuron: int, change: float) -> None:
        """Called after one neuron's value has changed by `change`. Cheaper than `set_state`."""

    def mark_signs(self, target: Layer, stop: StopFlag) -> bool:
        """Fill in the layer's `positive` and `negative`.

        Returns True if making the flips that they ask for cannot change the sign of any field, so that the
        order of the flips does not matter.
        """

    def weighted_sum(self, neuron: int, value: float) -> float:
        """Σ_j W_ij s_j for neuron i, whose own value is given."""

    def is_stable(self, target: Layer, neuron: int) -> bool:
        """A quick test that a neuron stays as it is. False may also mean that its field must be computed.

        It holds only for a neuron that is not unknown, and has not changed since `mark_signs`.
        """

    def coupling_energy(self, target: Layer) -> float:
        """The energy without its bias terms: -½ Σ_ij t_i W_ij s_j."""


class MatrixWeights(KernelWeights, Protocol):
    """Weights that are a matrix, and so can also serve graded neurons."""

    def set_values(self, values: Floats) -> None:
        """Remember a real-valued state."""
