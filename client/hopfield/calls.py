"""Each client method as a `Call`: the messages to send and how to read the answer. No I/O."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike

from hopfield import limits
from hopfield.arguments import Labels, RecallOptions, label_list, recall_options, text, vector, whole
from hopfield.enums import Neurons, Rule
from hopfield.errors import InvalidArgument
from hopfield.packing import Array, Packed, check_shape, numbers, pack
from hopfield.reports import Evaluation, JobStatus, Network, Report, Stored, Weights
from hopfield.results import Batch, Part, Result
from hopfield.v1 import hopfield_pb2 as pb

T = TypeVar("T")

SHORT_TIMEOUT = 30.0
LONG_TIMEOUT = 600.0
# A batch that fits one message and has no more rows than this is spared the cost of a stream.
UNARY_ROWS = 4096


@dataclass(frozen=True)
class Call(Generic[T]):
    method: str
    requests: Callable[[], Iterator[Message]]
    """Makes the messages afresh for each attempt."""
    read: Callable[[list[Any]], T]
    timeout: float


def _unary(
    method: str, request: Message, read: Callable[[list[Any]], T], timeout: float = SHORT_TIMEOUT
) -> Call[T]:
    return Call(method, lambda: iter((request,)), read, timeout)


def _name(name: str) -> str:
    return text(name, "a network's name")


def _request_id() -> str:
    return uuid.uuid4().hex


def _spans(count: int, row_size: int) -> list[tuple[int, int]]:
    """Cuts `count` rows into messages; no rows still make one."""
    step = max(1, limits.PART_BYTES // row_size)
    return [(start, start + step) for start in range(0, max(count, 1), step)]


def _row_size(*stacks: Packed | None) -> int:
    return sum(stack.rows.shape[1] for stack in stacks if stack is not None)


def _rows(stack: Packed | None, start: int = 0, stop: int | None = None) -> pb.States | None:
    return None if stack is None else stack.message(start, stop)


def _stack(values: ArrayLike, what: str, *, single: bool = False) -> Packed:
    return pack(numbers(values, what), what, single=single)


def _one_each(count: int, what: str, wanted: int, of: str) -> None:
    if count != wanted:
        raise InvalidArgument(f"there are {count:,} {what} for {wanted:,} {of}: give one for each")


def store(
    name: str,
    patterns: ArrayLike,
    labels: Labels | None,
    outputs: ArrayLike | None,
    rule: str | None,
    neurons: str | None,
    thresholds: Any,
) -> Call[Report]:
    inputs = _stack(patterns, "patterns")
    paired = None if outputs is None else _stack(outputs, "outputs")
    names = [] if labels is None else label_list(labels)
    if labels is not None:
        _one_each(len(names), "labels", len(inputs), "patterns")
    if paired is not None:
        _one_each(len(paired), "outputs", len(inputs), "patterns")
    first, second = _layers(thresholds) if paired is not None else (thresholds, None)
    header = pb.StoreRequest(
        name=_name(name),
        rule=Rule.number(rule),
        neurons=Neurons.number(neurons),
        thresholds=vector(first, "thresholds"),
        output_thresholds=vector(second, "thresholds"),
        total=len(inputs),
        request_id=_request_id(),
    )
    longest = max(names, key=len, default="")
    limits.LABEL_BYTES.check(len(longest.encode()))

    def requests() -> Iterator[Message]:
        for start, stop in _spans(len(inputs), _row_size(inputs, paired) + len(longest)):
            part = pb.StoreRequest(
                patterns=inputs.message(start, stop),
                outputs=_rows(paired, start, stop),
                labels=names[start:stop],
            )
            if start == 0:
                part.MergeFrom(header)
            yield part

    return Call("Store", requests, Report.read, LONG_TIMEOUT)


def _layers(thresholds: Any) -> tuple[ArrayLike | None, ArrayLike | None]:
    if thresholds is None:
        return None, None
    if not isinstance(thresholds, Sequence) or len(thresholds) != 2:
        raise InvalidArgument("pairs have two layers: give thresholds=(for_inputs, for_outputs)")
    return thresholds[0], thresholds[1]


class _Probes:
    """A recall's probes, masks and options, ready to be cut into requests."""

    def __init__(self, name: str, probes: ArrayLike, options: RecallOptions, *, single: bool = False) -> None:
        what = "probe" if single else "probes"
        self._name = _name(name)
        self._options = recall_options(options)
        array = numbers(probes, what)
        self.dtype = array.dtype
        self._known: Packed | None = None
        self._shared_mask = True
        if (known := options.get("known")) is not None:
            array = self._mask(array, numbers(known, "known"), array.shape if single else array.shape[1:])
        self._probes = pack(array, what, single=single)
        self.count = len(self._probes)
        self.spans = _spans(self.count, _row_size(self._probes, self._known))

    def _mask(self, probes: Array, known: Array, shape: tuple[int, ...]) -> Array:
        """Packs the masks, and returns the probes with their unknown neurons on, whatever they held."""
        check_shape(shape, probes.size // max(1, int(np.prod(shape))), "probes")
        self._shared_mask = known.shape in (shape, (np.prod(shape),))
        if not self._shared_mask and known.shape != probes.shape:
            raise InvalidArgument(
                f"known has shape {known.shape}, but a probe has shape {shape}: "
                "give one mask of that shape, or one for each probe"
            )
        known = known.reshape(shape) if self._shared_mask else known
        self._known = pack(known, "known", single=self._shared_mask)
        return np.where(known > 0, probes, probes.dtype.type(1))

    def request(self, start: int = 0, stop: int | None = None) -> pb.RecallRequest:
        known = _rows(self._known) if self._shared_mask else _rows(self._known, start, stop)
        options = self._options if start == 0 else None
        probes = self._probes.message(start, stop)
        return pb.RecallRequest(name=self._name, probes=probes, known=known, options=options)


def recall(name: str, probe: ArrayLike, options: RecallOptions) -> Call[Result]:
    probes = _Probes(name, probe, options, single=True)
    return _unary("Recall", probes.request(), lambda got: Part(got[0].columns[0], probes.dtype).result(0))


def _batch(responses: Sequence[pb.RecallResponse], dtype: np.dtype[Any] | None) -> Batch:
    return Batch([columns for response in responses for columns in response.columns], dtype)


def recall_batch(name: str, states: ArrayLike, options: RecallOptions) -> Call[Batch]:
    probes = _Probes(name, states, options)
    bulky = options.get("trace") or options.get("gain") is not None
    if len(probes.spans) == 1 and probes.count <= UNARY_ROWS and not bulky:
        return _unary("Recall", probes.request(), lambda got: _batch(got, probes.dtype), LONG_TIMEOUT)
    return Call(
        "RecallStream",
        lambda: (pb.RecallStreamRequest(part=probes.request(*s), total=probes.count) for s in probes.spans),
        lambda got: _batch([response.part for response in got], probes.dtype),
        LONG_TIMEOUT,
    )


def submit(name: str, states: ArrayLike, options: RecallOptions) -> Call[tuple[str, np.dtype[Any]]]:
    """Answers with the job's id, and the dtype in which to read its results."""
    probes = _Probes(name, states, options)
    request_id = _request_id()

    def requests() -> Iterator[Message]:
        for span in probes.spans:
            yield pb.SubmitJobRequest(part=probes.request(*span), total=probes.count, request_id=request_id)

    return Call("SubmitJob", requests, lambda got: (got[0].job.id, probes.dtype), LONG_TIMEOUT)


def job_status(job_id: str) -> Call[JobStatus]:
    return _unary("GetJob", pb.GetJobRequest(id=text(job_id, "a job's id")), JobStatus.read)


def cancel_job(job_id: str) -> Call[JobStatus]:
    return _unary("CancelJob", pb.CancelJobRequest(id=text(job_id, "a job's id")), JobStatus.read)


def job_result(job_id: str, dtype: np.dtype[Any] | None) -> Call[Batch]:
    request = pb.ReadJobRequest(id=text(job_id, "a job's id"))
    return _unary("ReadJob", request, lambda got: _batch([each.part for each in got], dtype), LONG_TIMEOUT)


def energy(name: str, state: ArrayLike, output: ArrayLike | None, external: ArrayLike | None) -> Call[float]:
    request = pb.EnergyRequest(
        name=_name(name),
        states=_stack(state, "state", single=True).message(),
        outputs=None if output is None else _stack(output, "output", single=True).message(),
        external_input=vector(external, "external_input"),
    )
    return _unary("Energy", request, lambda got: float(got[0].energies[0]))


def energy_batch(
    name: str, states: ArrayLike, outputs: ArrayLike | None, external: ArrayLike | None
) -> Call[Array]:
    name = _name(name)
    stack = _stack(states, "states")
    paired = None if outputs is None else _stack(outputs, "outputs")
    if paired is not None:
        _one_each(len(paired), "outputs", len(stack), "states")
    external_input = vector(external, "external_input")
    spans = _spans(len(stack), _row_size(stack, paired))

    def request(start: int, stop: int) -> pb.EnergyRequest:
        return pb.EnergyRequest(
            name=name,
            states=stack.message(start, stop),
            outputs=_rows(paired, start, stop),
            external_input=external_input if start == 0 else None,
        )

    if len(spans) == 1:
        return _unary("Energy", request(*spans[0]), lambda got: np.array(got[0].energies), LONG_TIMEOUT)
    return Call(
        "EnergyStream",
        lambda: (pb.EnergyStreamRequest(part=request(*span), total=len(stack)) for span in spans),
        lambda got: np.concatenate([np.array(response.part.energies) for response in got]),
        LONG_TIMEOUT,
    )


def evaluate(name: str, noise: ArrayLike | None, probes: int | None, seed: int) -> Call[Evaluation]:
    request = pb.EvaluateRequest(
        name=_name(name),
        noise=vector(noise, "noise"),
        probes=None if probes is None else whole(probes, "probes", limits.EVALUATION_PROBES),
        seed=whole(seed, "seed"),
    )
    return _unary("Evaluate", request, Evaluation.read, LONG_TIMEOUT)


def set_weights(
    name: str, matrix: ArrayLike, thresholds: ArrayLike | None, neurons: str | None
) -> Call[Network]:
    weights = numbers(matrix, "the weight matrix")
    if weights.ndim != 2 or weights.shape[0] != weights.shape[1] or not weights.size:
        raise InvalidArgument(f"the weight matrix has shape {weights.shape}: give a square one, N×N")
    size = len(weights)
    limits.NEURONS.check(size)
    header = pb.SetWeightsRequest(
        name=_name(name),
        matrix=pb.Matrix(rows=size, columns=size),
        thresholds=vector(thresholds, "thresholds"),
        neurons=Neurons.number(neurons),
        request_id=_request_id(),
    )

    def requests() -> Iterator[Message]:
        yield header
        for start, stop in _spans(size, 8 * size):
            packed = weights[start:stop].astype("<f8", copy=False).tobytes()
            yield pb.SetWeightsRequest(matrix=pb.Matrix(packed=packed))

    return Call("SetWeights", requests, lambda got: Network.read(got[0].network), LONG_TIMEOUT)


def get_weights(name: str) -> Call[Weights]:
    return _unary("GetWeights", pb.GetWeightsRequest(name=_name(name)), Weights.read, LONG_TIMEOUT)


def patterns(name: str) -> Call[Stored]:
    return _unary("ReadPatterns", pb.ReadPatternsRequest(name=_name(name)), Stored.read, LONG_TIMEOUT)


def describe(name: str) -> Call[Network]:
    request = pb.DescribeNetworkRequest(name=_name(name))
    return _unary("DescribeNetwork", request, lambda got: Network.read(got[0].network))


def list_page(token: str) -> Call[tuple[list[Network], str]]:
    """Answers with one page of networks, and the token of the next."""
    request = pb.ListNetworksRequest(page_token=token)
    return _unary(
        "ListNetworks",
        request,
        lambda got: (list(map(Network.read, got[0].networks)), got[0].next_page_token),
    )


def forget(name: str, labels: Labels | str | int) -> Call[Report]:
    several = [labels] if isinstance(labels, str | int | np.integer) else labels
    request = pb.ForgetRequest(name=_name(name), labels=label_list(several), request_id=_request_id())
    return _unary("Forget", request, Report.read, LONG_TIMEOUT)


def retrain(name: str, rule: str) -> Call[Report]:
    request = pb.RetrainRequest(name=_name(name), rule=Rule.number(rule), request_id=_request_id())
    return _unary("Retrain", request, Report.read, LONG_TIMEOUT)


def delete(name: str) -> Call[None]:
    request = pb.DeleteNetworkRequest(name=_name(name), request_id=_request_id())
    return _unary("DeleteNetwork", request, lambda _: None)
