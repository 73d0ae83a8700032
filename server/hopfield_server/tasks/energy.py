"""The energies of a batch of states."""

from collections.abc import Iterator

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, limits
from hopfield.wire.errors import one_each
from hopfield.wire.packing import check_shape
from hopfield_server import checks
from hopfield_server.tasks.batches import BatchPlanner, RowCutter
from hopfield_server.tasks.planner import CallContext
from hopfield_server.tasks.recall_options import RESTLESS_FACTOR, check_beta, check_external_input

ENERGY_BYTES = 8


class EnergyPlanner(BatchPlanner[pb.EnergyRequest]):
    def __init__(self, context: CallContext, first: pb.EnergyRequest) -> None:
        super().__init__(context, first, first.states)
        check_external_input(first, self.version)
        check_beta(first, self.version)
        check_shape(self.version.shape, self.total, "states", self.version.real)
        self._beta = first.beta if first.HasField("beta") else None
        self._external_input = first.external_input
        self._state_order = checks.neuron_order(first.states, context.names.neurons, "states")
        self._output_order = checks.neuron_order(first.outputs, context.names.outputs, "outputs")
        self.least_result_bytes = self.most_result_bytes = ENERGY_BYTES * self.total
        seconds = self.version.iteration_seconds
        # A worker widens bits to real values, so their size bounds a task too.
        row_size = max(ENERGY_BYTES, self.version.layout.size if self.version.real else 0)
        self._set_costs(seconds, RESTLESS_FACTOR * seconds, limits.REPLY_BYTES // row_size)

    @staticmethod
    def needs_names(first: pb.EnergyRequest) -> bool:
        return bool(first.states.names or first.outputs.names)

    def tasks(
        self, request: pb.EnergyRequest, workers: int, most_tasks: int | None = None
    ) -> Iterator[bytes]:
        checked = checks.states(request.states, "states", real=self.version.real)
        checks.fit(checked.shape, self.version.shape, "states", "the network's patterns")
        states = RowCutter(
            checked, self._state_order, checks.packed_bytes(checked, "states", self._counter.count)
        )
        outputs = self._outputs(request, checked.count)
        for start, stop in self._spans(checked.count, workers, most_tasks):
            task = self._new_task()
            task.energy.external_input.extend(self._external_input)
            if self._beta is not None:
                task.energy.beta = self._beta
            task.energy.states.spelling = checked.spelling
            states.copy(task.energy.states, start, stop)
            if outputs:
                outputs.copy(task.energy.outputs, start, stop)
            yield task.SerializeToString()

    def _outputs(self, request: pb.EnergyRequest, count: int) -> RowCutter | None:
        if not self.version.has_weighted_pairs:
            if request.HasField("outputs"):
                raise InvalidArgument(
                    "only pairs with weights have an energy that depends on the output: drop it"
                )
            return None
        if not request.HasField("outputs"):
            raise InvalidArgument(
                "the energy of pairs with weights depends on both layers: give the output too"
            )
        outputs = checks.states(request.outputs, "outputs")
        checks.fit(outputs.shape, self.version.output_shape, "outputs", "the network's outputs")
        one_each(outputs.count, "outputs", count, "states")
        return RowCutter(outputs, self._output_order)
