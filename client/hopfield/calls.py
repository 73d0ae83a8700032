"""The client methods that read, recall or concern jobs, each as a `Call`. No I/O."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike

from hopfield.arguments import (
    Labels,
    network_name,
    one_or_more,
    real,
    text,
    vector,
    whole,
)
from hopfield.call import LONG_TIMEOUT, SHORT_TIMEOUT, Call, new_request_id, upload
from hopfield.frames import pack_named
from hopfield.options import RecallOptions, has_large_results
from hopfield.probes import Probes
from hopfield.problems import Problem
from hopfield.reports import Evaluation, JobStatus, Names, Network, Stored, Weights
from hopfield.results import Batch, Result
from hopfield.solving import Solution, SolveOptions, SolveRequests
from hopfield.storing import paired_outputs
from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import limits
from hopfield.wire.columns import ColumnReader
from hopfield.wire.packing import Array, spans

T = TypeVar("T")
Submitted = tuple[str, Callable[[list[Any]], T]]
"""A job's id, and how to read its results."""

# A batch that fits one message and has no more rows than this is spared the cost of a stream.
UNARY_ROWS = 4096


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
    return upload(
        "RecallStream",
        lambda start, stop: pb.RecallStreamRequest(part=probes.request(start, stop), total=probes.count),
        probes.spans,
        lambda got: _batch([response.part for response in got], probes.dtype),
        probes.not_bits,
    )


def submit(name: str, states: ArrayLike, options: RecallOptions) -> Call[Submitted[Batch]]:
    probes = Probes(name, states, options)
    request_id = new_request_id()

    def part(start: int, stop: int) -> Message:
        return pb.SubmitJobRequest(
            part=probes.request(start, stop), total=probes.count, request_id=request_id
        )

    read = partial(_read_batch_job, probes.dtype)
    return upload("SubmitJob", part, probes.spans, lambda got: (got[0].job.id, read), probes.not_bits)


def _read_batch_job(dtype: np.dtype[Any] | None, responses: list[pb.ReadJobResponse]) -> Batch:
    return _batch([each.part for each in responses], dtype)


def read_any_job(responses: list[pb.ReadJobResponse]) -> Any:
    """For a job of which only the id is known."""
    solves = responses[0].HasField("solution")
    return Solution.read(None, responses) if solves else _read_batch_job(None, responses)


def solve(problem: Problem | str, options: SolveOptions) -> Call[Solution]:
    requests = SolveRequests(problem, options)
    call = upload("Solve", requests.part, requests.spans, partial(Solution.read, requests.variables))
    return call._replace(timeout=LONG_TIMEOUT + requests.time_limit)


def submit_solve(problem: Problem | str, options: SolveOptions) -> Call[Submitted[Solution]]:
    requests = SolveRequests(problem, options)
    request_id, read = new_request_id(), partial(Solution.read, requests.variables)
    return upload(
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
    return upload(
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


def get_weights(name: str) -> Call[Weights]:
    return Call("GetWeights", pb.GetWeightsRequest(name=network_name(name)), Weights.read, LONG_TIMEOUT)


def patterns(name: str, labels: Labels | str | int | None, start: int, count: int | None) -> Call[Stored]:
    request = pb.ReadPatternsRequest(
        name=network_name(name),
        labels=None if labels is None else one_or_more(labels),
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
