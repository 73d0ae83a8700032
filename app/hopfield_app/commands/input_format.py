"""What a network asks of the files that it is given."""

import math
from dataclasses import dataclass
from typing import Self

from hopfield import Client, Names, Network, Neurons, Similarity, Stored
from hopfield.wire.packing import Array
from hopfield_app.files.levels import Levels
from hopfield_app.files.patterns import Shape

# Enough of a network's first patterns to tell the scale of its values.
SAMPLE_VALUES = 2**18
MOST_SAMPLE_PATTERNS = 1000


@dataclass(frozen=True)
class InputFormat:
    """A new network asks nothing, unless it is to be real-valued."""

    shape: Shape | None = None
    names: Names | None = None
    cropped: bool = False
    real: bool = False
    scaled: bool = False
    """Each neuron has a unit of its own."""
    sample: Array | None = None
    """Some of a real-valued network's patterns."""
    answer_sample: Array | None = None
    """The other sides of those, if they are pairs."""

    @classmethod
    def of(
        cls, network: Network, names: Names, first: Stored | None = None, *, reverse: bool = False
    ) -> Self:
        """With `reverse`, the probes are the outputs of pairs.

        `first` holds the first `sample_size` patterns. Without them, pictures are taken to be 0 to 1.
        """
        real, scaled = network.neurons == Neurons.REAL, network.similarity == Similarity.SCALED
        inputs, outputs = (first.patterns, first.outputs) if first else (None, None)
        if reverse:
            shape, swapped = network.output_shape or network.shape, Names(names.outputs, names.neurons)
            return cls(shape, swapped, False, real, scaled, outputs, inputs)
        return cls(network.shape, names, network.cropped, real, scaled, inputs, outputs)

    @property
    def levels(self) -> Levels | None:
        """What stands for black and white in the network. Pictures from arrays may be 0 to 255."""
        return None if self.sample is None else Levels.of(self.sample)


def sample_size(network: Network) -> int:
    """How many patterns `InputFormat.of` wants. It is 0 for a network of bits."""
    if network.neurons != Neurons.REAL:
        return 0
    width = math.prod(network.shape) + math.prod(network.output_shape or (0,))
    return min(network.pattern_count, MOST_SAMPLE_PATTERNS, max(2, SAMPLE_VALUES // width))


def input_format(client: Client, network: Network, *, reverse: bool = False) -> InputFormat:
    first = client.patterns(network.name, count=count) if (count := sample_size(network)) else None
    return InputFormat.of(
        network, first.names if first else client.names(network.name), first, reverse=reverse
    )
