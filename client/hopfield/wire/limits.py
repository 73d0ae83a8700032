"""The fixed limits. Clients and servers both check them before they allocate."""

from dataclasses import dataclass

from hopfield.wire.errors import LimitExceeded

MIB = 2**20
GIB = 2**30


@dataclass(frozen=True)
class Limit:
    most: int
    of: str
    mend: str

    def check(self, amount: int) -> None:
        if amount > self.most:
            raise LimitExceeded(f"{amount:,} {self.of} is past the limit of {self.most:,}: {self.mend}")


NEURONS = Limit(2**21, "neurons in a pattern", "scale the patterns down")
AXES = Limit(8, "axes in a pattern", "flatten some of them")
PATTERNS = Limit(10_000_000, "patterns in a network", "spread them over several networks")
NETWORK_BYTES = Limit(
    GIB, "bytes of packed patterns, labels and metadata", "spread them over several networks"
)
BATCH = Limit(10_000_000, "states in a call", "split the batch")
BATCH_BYTES = Limit(GIB, "bytes of packed states in a call", "split the batch")
PLAIN_ROWS = Limit(65_536, "number lists in a message", "send several messages, or packed states")
JOB_PARTS = Limit(16_384, "parts in a job", "send more probes in each message")
RESULT_BYTES = Limit(4 * GIB, "bytes of results", "split the batch, or ask for less (trace, gain, top)")
UNARY_RESULT_BYTES = Limit(256 * MIB, "bytes of results in one message", "use RecallStream")
ITERATIONS = Limit(1_000_000, "iterations", "lower max_iterations")
TRACE_BYTES = Limit(32 * MIB, "bytes of trace for one probe", "lower max_iterations, or drop the trace")
TOP = Limit(1_000, "nearest patterns", "lower top")
DISTANCE = Limit(NEURONS.most, "neurons of distance", "lower max_distance")
SHIFT = Limit(16, "pixels of shift", "lower max_shift, or crop the pictures")
LABEL_BYTES = Limit(1_024, "bytes in a label", "shorten it")
NEXT_LABEL = Limit(2**63, "as the next default label", "lower next_label")
METADATA_BYTES = Limit(16_384, "bytes of metadata for one pattern", "keep a key to the rest instead")
METADATA_DEPTH = Limit(64, "levels of nesting in metadata", "flatten it")
COUNT = Limit(2**32 - 1, "repeats of a pattern", "scale the counts down")
NAME_BYTES = Limit(255, "bytes in a name or id", "shorten it")
NOISE_LEVELS = Limit(101, "noise levels", "ask for fewer")
EVALUATION_PROBES = Limit(100_000, "probes for each noise level", "ask for fewer")
VARIABLES = Limit(NEURONS.most, "variables in a problem", "split the problem")
TERMS = Limit(2**26, "terms in a problem", "give each coupling once, or split the problem")
SOLVE_SECONDS = Limit(12 * 3600, "seconds of solving", "lower time_limit")
RUNS = Limit(10**9, "runs", "ask for fewer, or give a time_limit instead")
SWEEPS = Limit(10**9, "sweeps", "ask for fewer")
SCHEDULE = Limit(10_000, "steps in a schedule", "give fewer")
KEPT_STATES = Limit(10_000, "states to keep", "lower keep")
KEPT_BYTES = Limit(16 * MIB, "bytes of states to keep", "lower keep")

MESSAGE_BYTES = 64 * MIB
"""The largest request message that a server reads."""
PART_BYTES = MIB
"""Large requests and responses are cut into messages of about this size."""
REPLY_BYTES = 2 * MIB
"""A task's results, without their labels and cycles, take no more than this, unless it has one probe."""
FEW_PROBES = 64
"""An AsyncClient joins at most this many single recalls, and a server treats them as it does one."""
CYCLE_STATES = 64
"""The most states of a cycle that a result holds."""
MAGNITUDE = 1e100
"""The largest weight, threshold, input or gain: their sums then stay finite."""
