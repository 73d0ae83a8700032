"""A checked recall, energy or evaluate call, cut into tasks that all the workers can share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Generic, TypeVar

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, Rule, limits
from hopfield.wire.errors import one_each
from hopfield.wire.packing import check_shape, row_bytes
from hopfield_server import checks
from hopfield_server.options import check_external_input, check_options, has_weighted_pairs
from hopfield_storage.defaults import MAX_ITERATIONS, TOP, spelling_of
from hopfield_storage.networks.versions import Version
from hopfield_storage.redis.keys import Lane
from hopfield_storage.v1 import records_pb2 as records

Request = TypeVar("Request", pb.RecallRequest, pb.EnergyRequest)

# A call takes the quick lane if it would be this short even with every run reaching its cap.
QUICK_BATCH_SECONDS = 0.1
QUICK_FEW_SECONDS = 0.5
# How much more an iteration costs when most neurons change.
RESTLESS_FACTOR = 10
# Long enough to hide a task's round trip, and short enough to keep the workers level.
TASK_SECONDS = 0.05
USUAL_ITERATIONS = 3
# A dense network is read from memory once for all the probes of a task.
FEWEST_ROWS = 64
# The columns of fixed width: outcome, iterations, energy and so on.
FIXED_RESULT_BYTES = 32


def iteration_seconds(version: Version) -> float:
    """A rough cost of one iteration. It steers how work is cut and queued, and never a result."""
    network = version.network
    width = version.width + version.output_width
    if network.rule_in_force == Rule.DENSE:
        return 2e-7 + 1e-12 * width * network.pattern_count
    low_rank = network.rule_in_force not in (Rule.GIVEN, Rule.STORKEY, Rule.LOGISTIC)
    rank = min(width, network.pattern_count) if low_rank else width
    return 2e-7 + 1e-11 * width * (rank + 50)


class Plan(ABC, Generic[Request]):
    """What the first message of a call settles. `tasks` then cuts each message, the first included."""

    def __init__(self, version: Version, total: int, request_id: str, *, plain: bool) -> None:
        checks.usable(version)
        self.version = version
        self.total = total
        self._request_id = request_id
        self._plain = plain
        self.tally = checks.Tally(total, "states")
        self.iterations = 1
        self.row_result_bytes = 8

    @property
    def lane(self) -> Lane:
        longest = self.total * self.iterations * RESTLESS_FACTOR * iteration_seconds(self.version)
        quick = longest <= (QUICK_FEW_SECONDS if self.total <= limits.FEW_PROBES else QUICK_BATCH_SECONDS)
        return Lane.QUICK if quick else Lane.BULK

    def task_rows(self, workers: int, most_tasks: int | None = None) -> int:
        """How many states one task should hold."""
        rows = self.total
        if self.lane != Lane.QUICK:
            usual = min(self.iterations, USUAL_ITERATIONS) * iteration_seconds(self.version)
            by_time = max(
                FEWEST_ROWS, int(TASK_SECONDS / usual), self.total // most_tasks if most_tasks else 0
            )
            rows = min(by_time, math.ceil(self.total / max(1, 2 * workers)))
        return max(1, min(rows, 2 * limits.PART_BYTES // self.row_result_bytes))

    @abstractmethod
    def tasks(self, request: Request, rows: int) -> Iterator[bytes]:
        """Checks one message, and cuts it into serialised tasks of at most `rows` states."""

    def _spans(self, count: int, rows: int) -> list[tuple[int, int]]:
        """Cuts a message evenly. An empty call still gets a task, whose answer gives the shapes."""
        self.tally.add(count)
        pieces = math.ceil(count / rows) if self.total else 1
        return [(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]

    def _task(self) -> records.Task:
        return records.Task(version=self.version.raw, plain=self._plain, request_id=self._request_id)


def _cut(into: pb.States, states: pb.States, packed: bytes, start: int, stop: int) -> None:
    size = row_bytes(states.shape)
    into.count = stop - start
    into.packed = packed[start * size : stop * size]


class RecallPlan(Plan[pb.RecallRequest]):
    def __init__(self, version: Version, first: pb.RecallRequest, total: int, request_id: str) -> None:
        super().__init__(
            version, total or checks.count(first.probes), request_id, plain=bool(first.probes.rows)
        )
        self._options = options = first.options
        if first.HasField("options"):
            check_options(options, version)
        network = version.network
        self._side = (network.output_shape if options.reverse else None) or network.shape
        self._share_states = first.share_states
        self._header: pb.States | None = None
        self.iterations = options.max_iterations or MAX_ITERATIONS
        self.row_result_bytes = self._result_bytes()
        check_shape(self._side, self.total, "probes")
        limits.RESULT_BYTES.check(self.total * self.row_result_bytes)

    def _result_bytes(self) -> int:
        """The most that one probe's result can take, cycles aside."""
        options, width = self._options, math.prod(self._side)
        both_sides = self.version.width + self.version.output_width
        state, result = (width, both_sides) if self._plain else (row_bytes(self._side), both_sides // 8)
        top = options.top if options.HasField("top") else TOP
        result += FIXED_RESULT_BYTES + 8 * min(top, self.version.network.pattern_count)
        if options.HasField("gain"):
            result += 8 * width
        if options.trace:
            trace = (self.iterations + 1) * (state + 8)
            limits.TRACE_BYTES.check(trace)
            result += trace
        return result

    def tasks(self, request: pb.RecallRequest, rows: int) -> Iterator[bytes]:
        probes = checks.states(request.probes, "probes")
        side = "outputs" if self._options.reverse else "patterns"
        checks.fit(probes.shape, self._side, "probes", f"the network's {side}")
        known = self._known(request, probes.count) if request.HasField("known") else None
        if self._header is None:
            spelling = probes.spelling or spelling_of(self.version, outputs=self._options.reverse)
            self._header = pb.States(shape=probes.shape, spelling=spelling)

        packed, masks = probes.packed, known.packed if known else b""
        for start, stop in self._spans(probes.count, rows):
            task = self._task()
            task.recall.options.CopyFrom(self._options)
            task.recall.share_states = self._share_states
            task.recall.probes.CopyFrom(self._header)
            _cut(task.recall.probes, probes, packed, start, stop)
            if known:
                _cut(task.recall.known, known, masks, *((0, 1) if known.count == 1 else (start, stop)))
            yield task.SerializeToString()

    def _known(self, request: pb.RecallRequest, count: int) -> pb.States:
        known = checks.states(request.known, "known")
        checks.fit(known.shape, self._side, "masks in known", "the probes")
        if known.count != 1:
            one_each(known.count, "masks in known", count, "probes")
        return known


class EnergyPlan(Plan[pb.EnergyRequest]):
    def __init__(self, version: Version, first: pb.EnergyRequest, total: int, request_id: str) -> None:
        super().__init__(version, total or checks.count(first.states), request_id, plain=False)
        check_external_input(first, version)
        check_shape(version.network.shape, self.total, "states")
        self._external_input = first.external_input

    def tasks(self, request: pb.EnergyRequest, rows: int) -> Iterator[bytes]:
        states = checks.states(request.states, "states")
        checks.fit(states.shape, self.version.network.shape, "states", "the network's patterns")
        outputs = self._outputs(request, states.count)

        packed, paired = states.packed, outputs.packed if outputs else b""
        for start, stop in self._spans(states.count, rows):
            task = self._task()
            task.energy.external_input.extend(self._external_input)
            _cut(task.energy.states, states, packed, start, stop)
            if outputs:
                _cut(task.energy.outputs, outputs, paired, start, stop)
            yield task.SerializeToString()

    def _outputs(self, request: pb.EnergyRequest, count: int) -> pb.States | None:
        needed = has_weighted_pairs(self.version)
        if needed and not request.HasField("outputs"):
            raise InvalidArgument(
                "the energy of pairs with weights depends on both layers: give the output too"
            )
        if not needed and request.HasField("outputs"):
            raise InvalidArgument(
                "only pairs with weights have an energy that depends on the output: drop it"
            )
        if not needed:
            return None
        outputs = checks.states(request.outputs, "outputs")
        checks.fit(outputs.shape, self.version.network.output_shape or (), "outputs", "the network's outputs")
        one_each(outputs.count, "outputs", count, "states")
        return outputs


def evaluation_task(version: Version, request: pb.EvaluateRequest, request_id: str) -> bytes:
    checks.usable(version)
    if version.network.rule == Rule.GIVEN:
        raise InvalidArgument(
            "a network of given weights has no patterns to evaluate: recall probes of your own"
        )
    limits.NOISE_LEVELS.check(len(request.noise))
    limits.EVALUATION_PROBES.check(request.probes)
    for noise in request.noise:
        if not 0 <= noise <= 1:
            raise InvalidArgument(f"noise is the share of flipped neurons, not {noise}: give one from 0 to 1")
    if request.HasField("probes") and request.probes == 0:
        raise InvalidArgument("probes is 0: ask for at least 1")
    return records.Task(version=version.raw, evaluate=request, request_id=request_id).SerializeToString()
