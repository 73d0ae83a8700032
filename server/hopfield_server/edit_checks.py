"""Whether a rule suits a network, and whether an upload can be added to one."""

import numpy as np
from numpy.typing import NDArray

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, Neurons, Rule, Similarity
from hopfield_core import MODELS
from hopfield_server import checks
from hopfield_server.uploads import PatternUpload
from hopfield_storage.networks.versions import Version

Thresholds = NDArray[np.float64] | None


def check_rule(network: pb.Network, thresholds: Thresholds) -> None:
    rule, paired = Rule.of(network.rule), bool(network.output_shape)
    if not MODELS[rule].learns:
        raise InvalidArgument(f"{rule!r} is not a rule that learns: choose another, or call set_weights")
    if network.neurons == pb.NEURONS_REAL:
        if MODELS[rule].has_fields:
            raise InvalidArgument(
                f"rule {rule!r} learns neurons that are on or off: leave it out for real ones"
            )
        if thresholds is not None:
            raise InvalidArgument("real-valued neurons have no thresholds: leave them out")
    if paired and not MODELS[rule].takes_pairs:
        others = ", ".join(each for each in Rule if MODELS[each].takes_pairs)
        raise InvalidArgument(f"rule {rule!r} does not take pairs: use one of {others}")
    if thresholds is not None:
        checks.has_fields(rule, "thresholds", instead="hebb" if paired else "ridge")


def check_addition(base: Version, thresholds: Thresholds, upload: PatternUpload) -> None:
    network, header = base.network, upload.header
    checks.fit(upload.patterns.shape, base.shape, "patterns", "those in the network")
    if bool(upload.outputs.shape) != bool(network.output_shape):
        holds = "pairs: give outputs too" if network.output_shape else "no pairs: drop the outputs"
        raise InvalidArgument(f"the network holds {holds}, or use another name")
    if network.output_shape:
        checks.fit(upload.outputs.shape, base.output_shape, "outputs", "those in the network")
    if header.rule and header.rule != network.rule:
        raise InvalidArgument(
            f"the network's rule is {base.rule!r}, not {Rule.of(header.rule)!r}: "
            "leave the rule out, or retrain the network first"
        )
    if header.neurons and header.neurons != network.neurons:
        raise InvalidArgument(
            f"the network's neurons are {Neurons.of(network.neurons)}: leave them out, or use another name"
        )
    if header.similarity and header.similarity != network.similarity:
        checks.is_real(base, "similarity")
        raise InvalidArgument(
            f"the network's similarity is {Similarity.of(network.similarity)!r}: "
            "leave it out, or retrain the network first"
        )
    if header.HasField("cropped") and header.cropped != network.cropped:
        raise InvalidArgument(
            f"the network's pictures are {'' if network.cropped else 'not '}cropped: "
            "treat these alike, or use another name"
        )
    if upload.thresholds is not None:
        check_rule(network, upload.thresholds)
        if np.any(upload.thresholds != (0 if thresholds is None else thresholds)):
            raise InvalidArgument("the network has other thresholds: leave them out, or use another name")
