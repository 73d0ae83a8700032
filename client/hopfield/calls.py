"""Each client method as a `Call`: the messages to send and how to read the answer. No I/O."""

import copy
import math
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import starmap
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike

from hopfield.arguments import (
    Labels,
    flag,
    label_list,
    network_name,
    real,
    text,
    thresholds_of,
    vector,
    whole,
)
from hopfield.frames import column_names, is_table, pack_named
from hopfield.options import RecallOptions, has_large_results
from hopfield.probes import Probes
from hopfield.problems import Problem
from hopfield.reports import Evaluation, JobStatus, Names, Network, Report, Stored, Weights
from hopfield.results import Batch, Result
from hopfield.solving import Solution, SolveOptions, SolveRequests
from hopfield.storing import Metadata, StoreRows, checked_labels, paired_outputs
from hopfield.terms import is_sparse
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.columns import ColumnReader
from hopfield.wire.enums import Neurons, Rule, Similarity
from hopfield.wire.errors import InvalidArgument
from hopfield.wire.packing import Array, numbers, spans

T = TypeVar("T")
Submitted = tuple[str, Callable[[list[Any]], T]]
"""A job's id, and how to read its results."""

SHORT_TIMEOUT = 30.0
LONG_TIMEOUT = 600.0
# A batch that fits one message and has no more rows than this is spared the cost of a stream.
UNARY_ROWS = 4096


class Call(NamedTuple, Generic[T]):
    method: str
    request: Message | Callable[[], Iterator[Message]]
    """The only message, or what makes several afresh for each attempt."""
    read: Callable[[list[Any]], T]
    timeout: float = SHORT_TIMEOUT
    not_bits: str = ""
    """As in `Packed`."""


def _upload(
    method: str,
    part: Callable[[int, int], Message],
    cuts: list[tuple[int, int]],
    read: Callable[[list[Any]], T],
    not_bits: str = "",
) -> Call[T]:
    """A call with a message for each span of rows."""
    request = part(*cuts[0]) if len(cuts) == 1 else lambda: starmap(part, cuts)
    return Call(method, request, read, LONG_TIMEOUT, not_bits)


def _request_id() -> str:
    return uuid.uuid4().hex


def store(
    name: str,
    patterns: ArrayLike,
    *,
    labels: Labels | None,
    outputs: ArrayLike | None,
    metadata: Metadata | None,
    counts: ArrayLike | None,
    replace: bool,
    rule: str | None,
    neurons: str | None,
    similarity: str | None,
    thresholds: Any,
    names: Names | None,
    cropped: bool | None,
    exist_ok: bool,
) -> Call[Report]:
    kind = Neurons.number(neurons)
    rows = StoreRows(patterns, labels, outputs, metadata, counts, kind == pb.NEURONS_REAL if kind else None)
    first, second = _layers(thresholds) if rows.outputs else (thresholds, None)
    header = pb.StoreRequest(
        name=network_name(name),
        replace=flag(replace, "replace"),
        rule=Rule.number(rule),
        neurons=kind,
        similarity=Similarity.number(similarity),
        tabular=kind == pb.NEURONS_REAL and is_table(patterns),
        thresholds=thresholds_of(first, math.prod(rows.patterns.shape)),
        output_thresholds=thresholds_of(second, math.prod(rows.outputs.shape)) if rows.outputs else None,
        total=rows.patterns.count,
        names=None if names is None else _names(names),
        cropped=None if cropped is None else flag(cropped, "cropped"),
        must_be_new=not exist_ok,
        request_id=_request_id(),
    )

    def part(start: int, stop: int) -> Message:
        return rows.write(copy.copy(header) if start == 0 else pb.StoreRequest(), start, stop)

    return _upload("Store", part, rows.spans, Report.read, rows.not_bits)


def _names(names: Names) -> pb.Names:
    if not isinstance(names, Names):
        raise InvalidArgument("names must be a hopfield.Names: give names=Names(for_neurons, for_outputs)")
    return pb.Names(neurons=label_list(names.neurons), outputs=label_list(names.outputs))


def _layers(thresholds: Any) -> tuple[ArrayLike | None, ArrayLike | None]:
    """The thresholds of pairs' inputs and outputs. A single number stands for both layers."""
    if thresholds is None or isinstance(thresholds, int | float | np.number):
        return thresholds, thresholds
    if not isinstance(thresholds, Sequence) or len(thresholds) != 2:
        raise InvalidArgument("pairs have two layers: give thresholds=(for_inputs, for_outputs)")
    return thresholds[0], thresholds[1]


def recall(probe: Probes) -> Call[Result]:
    return Call(
        "Recall",
        probe.request(),
        lambda got: Result.read(ColumnReader(got[0].columns[0], probe.dtype), 0),
        not_bits=probe.not_bits,
    )


def recall_few(probes: Probes, timeout: float = SHORT_TIMEOUT) -> Call[Batch]:
    return Call("Recall", probes.request(), lambda got: _batch(got, probes.dtype), timeout, probes.not_bits)


def _batch(responses: Sequence[pb.RecallResponse], dtype: np.dtype[Any] | None) -> Batch:
    return Batch([columns for response in responses for columns in response.columns], dtype)


def recall_batch(name: str, states: ArrayLike, options: RecallOptions) -> Call[Batch]:
    probes = Probes(name, states, options)
    if len(probes.spans) == 1 and probes.count <= UNARY_ROWS and not has_large_results(options):
        return recall_few(probes, LONG_TIMEOUT)
    return _upload(
        "RecallStream",
        lambda start, stop: pb.RecallStreamRequest(part=probes.request(start, stop), total=probes.count),
        probes.spans,
        lambda got: _batch([response.part for response in got], probes.dtype),
        probes.not_bits,
    )


def submit(name: str, states: ArrayLike, options: RecallOptions) -> Call[Submitted[Batch]]:
    probes = Probes(name, states, options)
    request_id = _request_id()

    def part(start: int, stop: int) -> Message:
        return pb.SubmitJobRequest(
            part=probes.request(start, stop), total=probes.count, request_id=request_id
        )

    read = partial(_read_batch_job, probes.dtype)
    return _upload("SubmitJob", part, probes.spans, lambda got: (got[0].job.id, read), probes.not_bits)


def _read_batch_job(dtype: np.dtype[Any] | None, responses: list[pb.ReadJobResponse]) -> Batch:
    return _batch([each.part for each in responses], dtype)


def read_any_job(responses: list[pb.ReadJobResponse]) -> Any:
    """For a job of which only the id is known."""
    solves = responses[0].HasField("solution")
    return Solution.read(None, responses) if solves else _read_batch_job(None, responses)


def solve(problem: Problem | str, options: SolveOptions) -> Call[Solution]:
    requests = SolveRequests(problem, options)
    call = _upload("Solve", requests.part, requests.spans, partial(Solution.read, requests.variables))
    return call._replace(timeout=LONG_TIMEOUT + requests.time_limit)


def submit_solve(problem: Problem | str, options: SolveOptions) -> Call[Submitted[Solution]]:
    requests = SolveRequests(problem, options)
    request_id, read = _request_id(), partial(Solution.read, requests.variables)
    return _upload(
        "SubmitSolve",
        lambda start, stop: pb.SubmitSolveRequest(part=requests.part(start, stop), request_id=request_id),
        requests.spans,
        lambda got: (got[0].job.id, read),
    )


def _job_id(job_id: str) -> str:
    return text(job_id, "a job's id")


def job_status(job_id: str) -> Call[JobStatus]:
    return Call("GetJob", pb.GetJobRequest(id=_job_id(job_id)), lambda got: JobStatus.read(got[0].job))


def cancel_job(job_id: str) -> Call[JobStatus]:
    return Call("CancelJob", pb.CancelJobRequest(id=_job_id(job_id)), lambda got: JobStatus.read(got[0].job))


def delete_job(job_id: str) -> Call[None]:
    return Call("DeleteJob", pb.DeleteJobRequest(id=_job_id(job_id)), lambda _: None)


def list_jobs() -> Call[list[JobStatus]]:
    def read(responses: list[pb.ListJobsResponse]) -> list[JobStatus]:
        jobs = {job.id: job for response in responses for job in response.jobs}
        return list(map(JobStatus.read, sorted(jobs.values(), key=lambda job: (job.submitted, job.id))))

    return Call("ListJobs", pb.ListJobsRequest(), read)


def job_result(job_id: str, read: Callable[[list[Any]], T]) -> Call[T]:
    return Call("ReadJob", pb.ReadJobRequest(id=_job_id(job_id)), read, LONG_TIMEOUT)


def _energy_header(name: str, external: ArrayLike | None, beta: float | None) -> pb.EnergyRequest:
    return pb.EnergyRequest(
        name=network_name(name),
        external_input=vector(external, "external_input"),
        beta=None if beta is None else real(beta, "beta"),
    )


def energy(
    name: str, state: ArrayLike, output: ArrayLike | None, external: ArrayLike | None, beta: float | None
) -> Call[float]:
    request, packed = _energy_header(name, external, beta), pack_named(state, "state", single=True)
    packed.write(request.states)
    not_bits = packed.not_bits
    if output is not None:
        paired = pack_named(output, "output", single=True)
        paired.write(request.outputs)
        not_bits = not_bits or paired.not_bits
    return Call("Energy", request, lambda got: float(got[0].energies[0]), not_bits=not_bits)


def energy_batch(
    name: str, states: ArrayLike, outputs: ArrayLike | None, external: ArrayLike | None, beta: float | None
) -> Call[Array]:
    header, packed = _energy_header(name, external, beta), pack_named(states, "states")
    paired = paired_outputs(outputs, packed, "states", real=None)
    not_bits = packed.not_bits or (paired.not_bits if paired else "")
    cuts = spans(packed.count, packed.row_size, paired.row_size if paired else 0)

    def request(start: int, stop: int) -> pb.EnergyRequest:
        part = copy.copy(header) if start == 0 else pb.EnergyRequest()
        packed.write(part.states, start, stop)
        if paired:
            paired.write(part.outputs, start, stop)
        return part

    if len(cuts) == 1:
        return Call(
            "Energy", request(*cuts[0]), lambda got: np.array(got[0].energies), LONG_TIMEOUT, not_bits
        )
    return _upload(
        "EnergyStream",
        lambda start, stop: pb.EnergyStreamRequest(part=request(start, stop), total=packed.count),
        cuts,
        lambda got: np.concatenate([np.array(response.part.energies) for response in got]),
        not_bits,
    )


def evaluate(name: str, noise: ArrayLike | None, probes: int | None, seed: int) -> Call[Evaluation]:
    request = pb.EvaluateRequest(
        name=network_name(name),
        noise=vector(noise, "noise"),
        probes=None if probes is None else whole(probes, "probes", limits.EVALUATION_PROBES),
        seed=whole(seed, "seed"),
    )
    return Call("Evaluate", request, Evaluation.read, LONG_TIMEOUT)


def set_weights(
    name: str,
    matrix: ArrayLike,
    thresholds: ArrayLike | None,
    neurons: str | None,
    patterns: ArrayLike | None,
    labels: Labels | None,
    names: Names | None,
    cropped: bool,
    exist_ok: bool,
) -> Call[Network]:
    weights: Any = matrix
    if is_sparse(weights):
        weights = weights.tocsr()
        numbers(weights.data, "the weight matrix")
    else:
        weights = numbers(weights, "the weight matrix")
    if weights.ndim != 2 or weights.shape[0] != weights.shape[1] or not weights.shape[0]:
        raise InvalidArgument(f"the weight matrix has shape {weights.shape}: give a square one, N×N")
    size = weights.shape[0]
    limits.NEURONS.check(size)
    references = None if patterns is None else pack_named(patterns, "patterns", real=False)
    count = references.count if references else 0
    if references and not count:
        raise InvalidArgument(
            "there are no patterns to keep for reference: give at least one, or leave them out"
        )
    texts, longest = checked_labels(labels, count)
    if names is None and (columns := column_names(matrix)):
        names = Names(columns)
    header = pb.SetWeightsRequest(
        name=network_name(name),
        matrix=pb.Matrix(rows=size, columns=size),
        thresholds=thresholds_of(thresholds, size),
        neurons=Neurons.number(neurons),
        total=count,
        names=None if names is None else _names(names),
        cropped=flag(cropped, "cropped"),
        must_be_new=not exist_ok,
        request_id=_request_id(),
    )

    def part(start: int, stop: int) -> Message:
        """The rows are numbered through the patterns first, and then through the matrix."""
        request = copy.copy(header) if start == 0 else pb.SetWeightsRequest()
        if references and start < count:
            references.write(request.patterns, start, stop)
            request.labels.extend(texts[start:stop])
        else:
            rows = weights[start - count : stop - count]
            rows = rows.toarray() if is_sparse(rows) else rows
            request.matrix.packed = rows.astype("<f8", copy=False).tobytes()
        return request

    cuts = spans(count, references.row_size, longest) if references else []
    cuts += [(count + start, count + stop) for start, stop in spans(size, 8 * size)]
    return _upload("SetWeights", part, cuts, lambda got: Network.read(got[0].network))


def get_weights(name: str) -> Call[Weights]:
    return Call("GetWeights", pb.GetWeightsRequest(name=network_name(name)), Weights.read, LONG_TIMEOUT)


def patterns(name: str, labels: Labels | str | int | None, start: int, count: int | None) -> Call[Stored]:
    request = pb.ReadPatternsRequest(
        name=network_name(name),
        labels=None if labels is None else _one_or_more(labels),
        start=whole(start, "start"),
        count=None if count is None else whole(count, "count"),
    )
    if labels is not None and not request.labels:
        # On the wire, no labels would mean all the patterns.
        request.count = 0
    return Call("ReadPatterns", request, Stored.read, LONG_TIMEOUT)


def describe(name: str) -> Call[Network]:
    request = pb.DescribeNetworkRequest(name=network_name(name))
    return Call("DescribeNetwork", request, lambda got: Network.read(got[0].network))


def names(name: str) -> Call[Names]:
    request = pb.DescribeNetworkRequest(name=network_name(name), with_names=True)
    return Call("DescribeNetwork", request, lambda got: Names.read(got[0].names))


def list_page(token: str) -> Call[tuple[list[Network], str]]:
    """Answers with one page of networks, and the token of the next."""
    request = pb.ListNetworksRequest(page_token=token)
    return Call(
        "ListNetworks",
        request,
        lambda got: (list(map(Network.read, got[0].networks)), got[0].next_page_token),
    )


def _one_or_more(labels: Labels | str | int) -> list[str]:
    return label_list([labels] if isinstance(labels, str | int | np.integer) else labels)


def forget(name: str, labels: Labels | str | int, missing_ok: bool) -> Call[Report]:
    request = pb.ForgetRequest(
        name=network_name(name),
        labels=_one_or_more(labels),
        missing_ok=flag(missing_ok, "missing_ok"),
        request_id=_request_id(),
    )
    return Call("Forget", request, Report.read, LONG_TIMEOUT)


def retrain(name: str, rule: str | None, similarity: str | None) -> Call[Report]:
    request = pb.RetrainRequest(
        name=network_name(name),
        rule=Rule.number(rule),
        similarity=Similarity.number(similarity),
        request_id=_request_id(),
    )
    return Call("Retrain", request, Report.read, LONG_TIMEOUT)


def delete(name: str) -> Call[None]:
    request = pb.DeleteNetworkRequest(name=network_name(name), request_id=_request_id())
    return Call("DeleteNetwork", request, lambda _: None)
