"""The recall options on the service's side: which networks each suits, and what it costs.

A worker hands every option to the core under its own name, so it needs no such list.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, Update, limits
from hopfield.wire.columns import Entries, entry_bytes
from hopfield.wire.packing import row_bytes
from hopfield_core import MODELS
from hopfield_server import checks
from hopfield_storage.defaults import TOP, max_iterations
from hopfield_storage.networks.versions import Version

# How much more an iteration costs when most neurons change.
RESTLESS_FACTOR = 10
USUAL_ITERATIONS = 3
# What it takes to draw one neuron's noise.
NOISE_SECONDS = 1e-8
# What protobuf adds to each label in a reply.
LABEL_OVERHEAD = 12
# Replies of long labels come quickly, and Redis serves nobody else while it writes each to disk.
LABEL_BYTES_IN_A_REPLY = limits.MIB
# Even if every run reports a cycle, a reply stays under gRPC's default limit of 4 MiB.
LARGEST_REPLY_BYTES = 4_000_000
# Options of more bytes than this hold an input for each neuron, and are not worth remembering.
REMEMBERED_OPTION_BYTES = 256
# The options that real-valued networks take. The seed does nothing there, as with most updates.
REAL_OPTIONS = {
    *("max_iterations", "tolerance", "beta", "seed", "reverse", "top", "trace", "trace_flips"),
    *("max_distance", "max_shift", "free_if_complete"),
}


def check_options(options: pb.RecallOptions, version: Version) -> None:
    checks.choice(options.update, pb.Update)
    if options.HasField("max_iterations"):
        limits.ITERATIONS.check(options.max_iterations)
        if options.max_iterations == 0:
            raise InvalidArgument("max_iterations is 0: allow at least 1, or ask for the energy instead")
    limits.TOP.check(options.top)
    if options.trace_flips and not options.trace:
        raise InvalidArgument("trace_flips adds to a trace: set trace too")

    if options.reverse and not version.output_width:
        raise InvalidArgument("reverse probes the outputs of pairs, and this network holds none: drop it")
    if version.has_weighted_pairs and options.update not in (pb.UPDATE_UNSPECIFIED, pb.UPDATE_SYNC):
        raise InvalidArgument(
            f"update {Update.of(options.update)!r} means nothing for pairs with weights, "
            "which update a whole layer at once: drop it"
        )
    check_external_input(options, version)
    check_beta(options, version)
    if version.real:
        _check_real(options)
    if options.temperature or options.temperatures:
        _check_temperature(options)
    if options.HasField("gain") or options.gains:
        _check_gain(options, version)
    elif not version.real and not (options.tolerance >= 0 and options.tolerance.is_integer()):
        raise InvalidArgument(
            f"tolerance is {options.tolerance}, but without a gain it counts neurons: give a whole number"
        )
    if options.HasField("max_distance"):
        _check_max_distance(options.max_distance, version)
        checks.has_patterns(version, "measure max_distance from")
    if options.max_shift:
        _check_shift(options, version)


def check_external_input(request: pb.RecallOptions | pb.EnergyRequest, version: Version) -> None:
    if request.external_input:
        if version.real:
            raise _not_for_real("external_input")
        _check_one_layer(version, "external_input")
        checks.vector(request.external_input, version.width, "external_input")


def check_beta(request: pb.RecallOptions | pb.EnergyRequest, version: Version) -> None:
    if request.HasField("beta"):
        checks.is_real(version, "beta")
        if not 1 / limits.MAGNITUDE <= request.beta <= limits.MAGNITUDE:
            raise InvalidArgument(
                f"beta is {request.beta}: give a number from {1 / limits.MAGNITUDE:g} to "
                f"{limits.MAGNITUDE:g}, or leave it out for the limit of infinity"
            )


def _check_real(options: pb.RecallOptions) -> None:
    for field, value in options.ListFields():
        if field.name not in REAL_OPTIONS and (field.name, value) != ("update", pb.UPDATE_SYNC):
            raise _not_for_real(field.name)
    _check_largest_move(options)


def _not_for_real(what: str) -> InvalidArgument:
    return InvalidArgument(
        f"{what} means nothing for real-valued neurons, which all move at once towards the patterns: "
        "drop it. To soften a recall, give a beta"
    )


def _check_max_distance(distance: float, version: Version) -> None:
    if version.real:
        if not distance >= 0:
            raise InvalidArgument(f"max_distance is {distance}: give a number that is not negative")
        return
    if not (distance >= 0 and distance.is_integer()):
        raise InvalidArgument(
            f"max_distance is {distance}, but it counts neurons: give a whole number that is not negative"
        )
    limits.DISTANCE.check(int(distance))


def _check_gain(options: pb.RecallOptions, version: Version) -> None:
    _check_one_layer(version, "gain")
    limits.SCHEDULE.check(len(options.gains))
    for gain in (*options.gains, options.gain):
        if not 0 < gain <= limits.MAGNITUDE:
            raise InvalidArgument(f"gain is {gain}: give a finite number above 0")
    _check_largest_move(options)


def _check_largest_move(options: pb.RecallOptions) -> None:
    if not 0 <= options.tolerance <= limits.MAGNITUDE:
        raise InvalidArgument(f"tolerance is {options.tolerance}: give a finite number from 0")


def _check_temperature(options: pb.RecallOptions) -> None:
    if options.HasField("gain"):
        raise InvalidArgument(
            "a gain makes neurons graded, and a temperature stochastic: drop one of the two"
        )
    if options.temperature and options.temperatures:
        raise InvalidArgument("temperature holds for a whole run, and temperatures for its start: give one")
    checks.schedule(options.temperatures or [options.temperature], "temperature")


def _check_one_layer(version: Version, what: str) -> None:
    if version.output_width:
        raise InvalidArgument(f"pairs take no {what}: drop it, or store the patterns without outputs")
    checks.has_fields(version.rule, what)


def _check_shift(options: pb.RecallOptions, version: Version) -> None:
    limits.SHIFT.check(options.max_shift)
    checks.has_patterns(version, "align a probe with under max_shift")
    shape = version.output_shape if options.reverse else version.shape
    if len(shape) != 2 and not (version.real and len(shape) == 3):
        raise InvalidArgument(
            f"max_shift moves pictures, but the network's have shape {shape}: "
            "drop it, or store patterns that have two axes; real-valued ones may have a third, for colours"
        )
    if options.max_shift >= min(shape[:2]):
        raise InvalidArgument(
            f"max_shift is {options.max_shift}, which would move all of a picture of shape {shape} "
            f"out of its frame: give less than {min(shape[:2])}"
        )


@dataclass(frozen=True)
class ProbeCost:
    """Estimates for one probe. They steer how work is cut and queued, and never a result."""

    usual_seconds: float
    worst_seconds: float
    fixed_bytes: int
    """Its result without labels, a cycle or flips, and with any trace at its cap."""
    varying_bytes: int
    """The longest cycle, and the most flips, that it can report."""
    usual_label_bytes: int
    most_label_bytes: int
    """This and the next count the metadata too, which travels as labels do."""
    all_label_bytes: float
    """A packed reply has each label once, so it never has more than this."""

    @property
    def rows_in_a_reply(self) -> int:
        """How many probes' results are sure to fit in one message."""
        for_labels = min(self.all_label_bytes, LABEL_BYTES_IN_A_REPLY)
        rows = min(
            limits.REPLY_BYTES // self.fixed_bytes,
            int(LARGEST_REPLY_BYTES - for_labels) // (self.fixed_bytes + self.varying_bytes),
        )
        if self.all_label_bytes > for_labels and self.most_label_bytes:
            rows = min(rows, LABEL_BYTES_IN_A_REPLY // self.most_label_bytes)
        return max(1, rows)

    def usual_bytes(self, probes: int) -> int:
        return probes * self.fixed_bytes + self._label_bytes(probes, self.usual_label_bytes)

    def most_bytes(self, probes: int) -> int:
        labels = self._label_bytes(probes, self.most_label_bytes)
        return probes * (self.fixed_bytes + self.varying_bytes) + labels

    def _label_bytes(self, probes: int, for_each: int) -> int:
        replies = math.ceil(probes / self.rows_in_a_reply) or 1
        return int(min(probes * for_each, replies * self.all_label_bytes))


def probe_cost(serialised_options: bytes, version: Version, plain: bool) -> ProbeCost:
    """Checks the options, and estimates a probe under them. Most calls repeat recent ones."""
    estimate = _remembered_cost if len(serialised_options) <= REMEMBERED_OPTION_BYTES else _estimate_cost
    return estimate(serialised_options, version, plain)


def _estimate_cost(serialised_options: bytes, version: Version, plain: bool) -> ProbeCost:
    options = pb.RecallOptions.FromString(serialised_options)
    check_options(options, version)
    width, other_width = version.width, version.output_width
    if options.reverse:
        width, other_width = other_width, width
    iterations = max_iterations(options)
    # With an infinite beta, a real-valued run ends as soon as it has stepped to a pattern.
    ends_early = version.real and not options.HasField("beta")
    likely_cap = min(iterations, USUAL_ITERATIONS) if ends_early else iterations
    top = min(options.top if options.HasField("top") else TOP, version.pattern_count)

    scheduled = min(
        iterations, iterations if options.temperature else len(options.temperatures or options.gains)
    )
    restless = scheduled * (RESTLESS_FACTOR * version.iteration_seconds + NOISE_SECONDS * width)
    offsets = (2 * options.max_shift + 1) ** 2 if options.max_shift else 0
    aligning = offsets * MODELS["dense"].iteration_seconds(
        8 * row_bytes([width], version.real), version.pattern_count
    )

    sizes = entry_bytes(width, other_width, plain=plain, real=version.real)
    trace_bytes = (iterations + 1) * sizes[Entries.TRACE] if options.trace else 0
    flip_bytes = 0
    if options.trace_flips and not version.real:
        trace_bytes += (iterations + 1) * sizes[Entries.FLIP_COUNTS]
        # Few runs flip every neuron each time, so the worker holds the real number to the limit.
        flip_bytes = min(iterations * width * sizes[Entries.FLIPS], limits.TRACE_BYTES.most - trace_bytes)
    limits.TRACE_BYTES.check(trace_bytes)
    entries = {
        Entries.ONE: 1,
        Entries.NEAREST: top,
        Entries.OUTPUT: 1 if other_width else 0,
        Entries.AXES: 2 if options.max_shift else 0,
        Entries.NEURONS: width if options.HasField("gain") else 0,
    }
    # Symmetric weights can only swing between two states.
    cycle_states = min(iterations, 2 if version.network.symmetric else limits.CYCLE_STATES)
    cycle_states = 0 if version.real else cycle_states
    labels = top + 1 if version.pattern_count else 0
    all_labels = version.label_bytes + LABEL_OVERHEAD * version.pattern_count
    longest_metadata = all_metadata = 0
    if version.metadata_bytes:
        longest_metadata = version.record.longest_metadata + LABEL_OVERHEAD
        all_metadata = version.metadata_bytes + LABEL_OVERHEAD * version.pattern_count
    return ProbeCost(
        usual_seconds=aligning + restless + min(iterations, USUAL_ITERATIONS) * version.iteration_seconds,
        worst_seconds=aligning + restless + likely_cap * RESTLESS_FACTOR * version.iteration_seconds,
        fixed_bytes=trace_bytes + sum(count * sizes[kind] for kind, count in entries.items()),
        varying_bytes=cycle_states * sizes[Entries.CYCLE] + flip_bytes,
        usual_label_bytes=labels * all_labels // max(1, version.pattern_count),
        most_label_bytes=labels * (version.longest_label + LABEL_OVERHEAD) + longest_metadata,
        all_label_bytes=math.inf if plain else all_labels + all_metadata,
    )


_remembered_cost = lru_cache(maxsize=256)(_estimate_cost)
