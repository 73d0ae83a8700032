"""What the networks ask of their weights, whichever form those take."""

from typing import Protocol

from ..bits import Floats
from .batch import Batch, Flag
from .layer import Layer


class Form(Protocol):
    """Weights that remember one state of the source layer, and give the fields it causes in the target."""

    def expect(self, layer: Layer, batch: Batch, run: int) -> None:
        """Hear which probe of a batch the layer now holds."""

    def read(self, source: Layer) -> None:
        """Take in the state of the source layer."""

    def shift(self, source: Layer, neuron: int, change: float) -> None:
        """Take in that one neuron's value has changed."""

    def mark_signs(self, target: Layer, stop: Flag) -> bool:
        """Fill in `rising` and `falling`. True promises that following them changes none of them."""

    def inflow(self, neuron: int, value: float) -> float:
        """Σ_j W_ij s_j for neuron i, whose own value is given."""

    def is_content(self, target: Layer, neuron: int) -> bool:
        """True if it is cheap to prove that a decided neuron, unchanged since `mark_signs`, stays."""

    def coupling_energy(self, target: Layer) -> float:
        """The energy without its bias terms: -½ Σ_ij t_i W_ij s_j."""


class LinearForm(Form, Protocol):
    """Weights that are a matrix, and so can also serve graded neurons."""

    def read_values(self, values: Floats) -> None:
        """Take in a real-valued state."""
