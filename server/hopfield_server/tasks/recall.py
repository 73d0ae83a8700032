"""The recall of a batch of probes."""

from collections.abc import Iterator

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument
from hopfield.wire.errors import one_each
from hopfield.wire.packing import check_shape
from hopfield_server import checks
from hopfield_server.tasks.batches import BatchPlanner, RowCutter
from hopfield_server.tasks.per_probe import SeedsAndStarts
from hopfield_server.tasks.planner import CallContext
from hopfield_server.tasks.recall_options import probe_cost
from hopfield_storage.defaults import spelling_of


class RecallPlanner(BatchPlanner[pb.RecallRequest]):
    def __init__(self, context: CallContext, first: pb.RecallRequest) -> None:
        super().__init__(context, first, first.probes)
        self._options = options = first.options
        self._plain = bool(first.probes.rows)
        self._share_states = first.share_states
        self._header: pb.States | None = None
        cost = probe_cost(options.SerializeToString(), self.version, self._plain)
        self._shape = self.version.output_shape if options.reverse else self.version.shape
        check_shape(self._shape, self.total, "probes", self.version.real)
        self.least_result_bytes = cost.usual_bytes(self.total)
        self.most_result_bytes = cost.most_bytes(self.total)
        self._set_costs(cost.usual_seconds, cost.worst_seconds, cost.rows_in_a_reply)

        names = context.names.outputs if options.reverse else context.names.neurons
        self._probe_order = self._mask_order = checks.neuron_order(first.probes, names, "probes")
        if first.known.names:
            self._mask_order = checks.neuron_order(first.known, names, "known")
            if self._mask_order and not first.probes.names:
                raise InvalidArgument(
                    "the columns of known are in another order than the network's neurons, and the probes "
                    "could be in either: give the probes as a data frame too"
                )

    @staticmethod
    def needs_names(first: pb.RecallRequest) -> bool:
        return bool(first.probes.names or first.known.names)

    def tasks(
        self, request: pb.RecallRequest, workers: int, most_tasks: int | None = None
    ) -> Iterator[bytes]:
        checked = checks.states(request.probes, "probes", real=self.version.real)
        side = "the network's outputs" if self._options.reverse else "the network's patterns"
        checks.fit(checked.shape, self._shape, "probes", side)
        known = self._known(request, checked.count) if request.HasField("known") else None
        if self._header is None:
            spelling = checked.spelling or spelling_of(self.version, outputs=self._options.reverse)
            self._header = pb.States(shape=checked.shape, spelling=spelling)

        packed = checks.packed_bytes(checked, "probes", self._counter.count, unknowns=True)
        probes = RowCutter(checked, self._probe_order, packed)
        zeros = (
            self._zeros(request, checked.count) if self.version.real and request.HasField("zeros") else None
        )
        masks = RowCutter(known, self._mask_order) if known else None
        extras = None
        if request.seeds or request.HasField("start_values"):
            extras = SeedsAndStarts(request, self._options, self.version, self._probe_order)
        for start, stop in self._spans(checked.count, workers, most_tasks):
            task = self._new_task()
            task.plain = self._plain
            if self._probe_order:
                task.column_order.extend(self._probe_order)
            task.recall.options.CopyFrom(self._options)
            task.recall.share_states = self._share_states
            task.recall.probes.CopyFrom(self._header)
            probes.copy(task.recall.probes, start, stop)
            if self.version.real:
                # Here the spelling says which numbers the probes hold, and each message has its own.
                task.recall.probes.spelling = checked.spelling
            if zeros:
                zeros.copy(task.recall.zeros, start, stop)
            if known and masks:
                masks.copy(task.recall.known, *((0, 1) if known.count == 1 else (start, stop)))
            if extras:
                extras.copy(task.recall, start, stop)
            yield task.SerializeToString()

    def _zeros(self, request: pb.RecallRequest, count: int) -> RowCutter:
        zeros = checks.states(request.zeros, "zeros")
        checks.fit(zeros.shape, self._shape, "masks in zeros", "the probes")
        one_each(zeros.count, "masks in zeros", count, "probes")
        return RowCutter(zeros, self._probe_order)

    def _known(self, request: pb.RecallRequest, count: int) -> pb.States:
        known = checks.states(request.known, "known")
        checks.fit(known.shape, self._shape, "masks in known", "the probes")
        if known.count != 1:
            one_each(known.count, "masks in known", count, "probes")
        return known
