"""Which recall options make sense together, and on which networks."""

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, Update, limits
from hopfield_server import checks
from hopfield_storage.networks.versions import Version


def check_options(options: pb.RecallOptions, version: Version) -> None:
    checks.choice(options.update, pb.Update)
    if options.HasField("max_iterations"):
        limits.ITERATIONS.check(options.max_iterations)
        if options.max_iterations == 0:
            raise InvalidArgument("max_iterations is 0: allow at least 1, or ask for the energy instead")
    limits.TOP.check(options.top)

    if options.reverse and not version.output_width:
        raise InvalidArgument("reverse probes the outputs of pairs, and this network holds none: drop it")
    if has_weighted_pairs(version) and options.update not in (pb.UPDATE_UNSPECIFIED, pb.UPDATE_SYNC):
        raise InvalidArgument(
            f"update {Update.of(options.update)!r} means nothing for pairs with weights, "
            "which update a whole layer at once: drop it"
        )
    check_external_input(options, version)
    if options.HasField("gain"):
        _check_gain(options, version)
    elif not (options.tolerance >= 0 and options.tolerance.is_integer()):
        raise InvalidArgument(
            f"tolerance is {options.tolerance}, but without a gain it counts neurons: give a whole number"
        )


def check_external_input(request: pb.RecallOptions | pb.EnergyRequest, version: Version) -> None:
    if request.external_input:
        _check_one_layer(version, "external_input")
        checks.vector(request.external_input, version.width, "external_input")


def has_weighted_pairs(version: Version) -> bool:
    return bool(version.output_width) and version.network.rule not in checks.WITHOUT_FIELDS


def _check_gain(options: pb.RecallOptions, version: Version) -> None:
    _check_one_layer(version, "gain")
    if not 0 < options.gain <= limits.MAGNITUDE:
        raise InvalidArgument(f"gain is {options.gain}: give a finite number above 0")
    if not 0 <= options.tolerance <= limits.MAGNITUDE:
        raise InvalidArgument(f"tolerance is {options.tolerance}: give a finite number from 0")


def _check_one_layer(version: Version, what: str) -> None:
    if version.output_width:
        raise InvalidArgument(f"pairs take no {what}: drop it, or store the patterns without outputs")
    checks.has_fields(version.network.rule, what)
