"""The blocking client."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Generic, Self, Unpack

import grpc
from numpy.typing import ArrayLike

from hopfield import calls, changes
from hopfield.arguments import Labels
from hopfield.call import Call, T
from hopfield.connection import DEFAULT_TARGET, Connection
from hopfield.options import RecallOptions
from hopfield.probes import Probes
from hopfield.problems import Problem
from hopfield.reports import Evaluation, JobStatus, Names, Network, Report, Stored, Weights
from hopfield.results import Batch, Result
from hopfield.solving import Solution, SolveOptions
from hopfield.storing import Metadata
from hopfield.wire.enums import Neurons, Rule, Similarity
from hopfield.wire.packing import Array


class Client:
    """A connection to a Hopfield service. Threads may share one.

    `token` is a bearer token. `tls` is True to trust the system's authorities, or the path of a PEM
    file to trust instead. `timeout`, in seconds, replaces the default deadlines: 30 s for single
    states and look-ups, and 600 s for batches and learning. Each call takes a `timeout` too.
    """

    def __init__(
        self,
        target: str = DEFAULT_TARGET,
        *,
        token: str | None = None,
        tls: bool | str | PathLike[str] = False,
        timeout: float | None = None,
    ) -> None:
        self._connection = Connection(grpc, target, token, tls, timeout)

    def store(
        self,
        name: str,
        patterns: ArrayLike,
        *,
        labels: Labels | None = None,
        outputs: ArrayLike | None = None,
        metadata: Metadata | None = None,
        counts: ArrayLike | None = None,
        replace: bool = False,
        rule: Rule | str | None = None,
        neurons: Neurons | str | None = None,
        similarity: Similarity | str | None = None,
        thresholds: ArrayLike | None = None,
        names: Names | None = None,
        cropped: bool | None = None,
        next_label: int = 0,
        exist_ok: bool = True,
        timeout: float | None = None,
    ) -> Report:
        """Creates the network or adds to it, atomically, and reports the patterns that do not hold.

        The first axis counts the patterns. `outputs` makes pairs, whose `thresholds` are
        `(for_inputs, for_outputs)`. Options that are left out mean the network's own.
        `replace=True` first forgets these labels, in the same version. `metadata` has a JSON object for
        each pattern, and `counts` says how many rows each stands for. `neurons="real"` keeps any values.
        `cropped=True` records that the pictures were cut to their ink, so that probes can be cut alike.
        `next_label` is the least number for a default label.
        `exist_ok=False` refuses to add to a network that exists.
        """
        call = changes.store(
            name,
            patterns,
            labels=labels,
            outputs=outputs,
            metadata=metadata,
            counts=counts,
            replace=replace,
            rule=rule,
            neurons=neurons,
            similarity=similarity,
            thresholds=thresholds,
            names=names,
            cropped=cropped,
            next_label=next_label,
            exist_ok=exist_ok,
        )
        return self._run(call, timeout)

    def recall(
        self, name: str, probe: ArrayLike, *, timeout: float | None = None, **options: Unpack[RecallOptions]
    ) -> Result:
        """Runs one probe until it is stable, oscillates or reaches the cap."""
        return self._run(calls.recall(Probes(name, probe, options, single=True)), timeout)

    def recall_batch(
        self, name: str, probes: ArrayLike, *, timeout: float | None = None, **options: Unpack[RecallOptions]
    ) -> Batch:
        """Runs many probes, shared among all workers, on one version of the network."""
        return self._run(calls.recall_batch(name, probes, options), timeout)

    def submit(
        self, name: str, probes: ArrayLike, *, timeout: float | None = None, **options: Unpack[RecallOptions]
    ) -> "Job[Batch]":
        """Queues a batch as a job that outlives this client and the server."""
        return Job(self, *self._run(calls.submit(name, probes, options), timeout))

    def job(self, id: str) -> "Job[Any]":
        """The job with this id, whoever submitted it."""
        self._run(calls.job_status(id), None)
        return Job(self, id)

    def list_jobs(self, *, timeout: float | None = None) -> list[JobStatus]:
        """Every job that is still kept, oldest first."""
        return self._run(calls.list_jobs(), timeout)

    def energy(
        self,
        name: str,
        state: ArrayLike,
        *,
        output: ArrayLike | None = None,
        external_input: ArrayLike | None = None,
        beta: float | None = None,
        timeout: float | None = None,
    ) -> float:
        """The energy of one state. Pairs with weights need its `output` too."""
        return self._run(calls.energy(name, state, output, external_input, beta), timeout)

    def energy_batch(
        self,
        name: str,
        states: ArrayLike,
        *,
        outputs: ArrayLike | None = None,
        external_input: ArrayLike | None = None,
        beta: float | None = None,
        timeout: float | None = None,
    ) -> Array:
        """The energies of many states."""
        return self._run(calls.energy_batch(name, states, outputs, external_input, beta), timeout)

    def evaluate(
        self,
        name: str,
        *,
        noise: ArrayLike | None = None,
        probes: int | None = None,
        seed: int = 0,
        timeout: float | None = None,
    ) -> Evaluation:
        """Measures recall with `probes` damaged patterns (300) at each level of `noise` (0 to 0.4)."""
        return self._run(calls.evaluate(name, noise, probes, seed), timeout)

    def solve(
        self, problem: Problem | str, *, timeout: float | None = None, **options: Unpack[SolveOptions]
    ) -> Solution:
        """Searches on all the workers for a problem's best state, or for the named network's lowest."""
        return self._run(calls.solve(problem, options), timeout)

    def submit_solve(
        self, problem: Problem | str, *, timeout: float | None = None, **options: Unpack[SolveOptions]
    ) -> "Job[Solution]":
        """Queues a solve as a job, whose status shows the best value so far."""
        return Job(self, *self._run(calls.submit_solve(problem, options), timeout))

    def set_weights(
        self,
        name: str,
        matrix: ArrayLike,
        *,
        thresholds: ArrayLike | None = None,
        neurons: Neurons | str | None = None,
        patterns: ArrayLike | None = None,
        labels: Labels | None = None,
        names: Names | None = None,
        cropped: bool = False,
        exist_ok: bool = True,
        timeout: float | None = None,
    ) -> Network:
        """Makes a network from any finite square matrix, whose row i holds the weights into neuron i.

        `patterns` and their `labels` are kept for reference: recalls are matched against them.
        A matrix from scipy.sparse is filled in as it is sent.
        """
        call = changes.set_weights(
            name, matrix, thresholds, neurons, patterns, labels, names, cropped, exist_ok
        )
        return self._run(call, timeout)

    def get_weights(self, name: str, *, timeout: float | None = None) -> Weights:
        """The weights and thresholds in force."""
        return self._run(calls.get_weights(name), timeout)

    def patterns(
        self,
        name: str,
        *,
        labels: Labels | str | int | None = None,
        start: int = 0,
        count: int | None = None,
        timeout: float | None = None,
    ) -> Stored:
        """The stored patterns, with their labels, outputs, counts and metadata.

        `labels` keeps only the patterns that have one of them. `start` and `count` then pick a page.
        """
        return self._run(calls.patterns(name, labels, start, count), timeout)

    def forget(
        self, name: str, labels: Labels | str | int, *, missing_ok: bool = False, timeout: float | None = None
    ) -> Report:
        """Removes every pattern that has one of the labels, and learns the rest afresh."""
        return self._run(changes.forget(name, labels, missing_ok), timeout)

    def retrain(
        self,
        name: str,
        rule: Rule | str | None = None,
        *,
        similarity: Similarity | str | None = None,
        timeout: float | None = None,
    ) -> Report:
        """Learns the stored patterns afresh with another rule, or changes the similarity of real ones."""
        return self._run(changes.retrain(name, rule, similarity), timeout)

    def describe(self, name: str, *, timeout: float | None = None) -> Network:
        """The network's rule, shape and size."""
        return self._run(calls.describe(name), timeout)

    def names(self, name: str, *, timeout: float | None = None) -> Names:
        """The names that the neurons were given when the network was made."""
        return self._run(calls.names(name), timeout)

    def list_networks(self, *, timeout: float | None = None) -> list[Network]:
        """All networks, by name."""
        networks, token = self._run(calls.list_page(""), timeout)
        while token:
            page, token = self._run(calls.list_page(token), timeout)
            networks += page
        return networks

    def delete(self, name: str, *, timeout: float | None = None) -> None:
        """Removes the network for good."""
        self._run(changes.delete(name), timeout)

    def close(self) -> None:
        self._connection.closed = True
        self._connection.channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, call: Call[T], timeout: float | None) -> T:
        deadline = self._connection.deadline(call, timeout)
        attempts = itertools.count()
        while True:
            try:
                answer, streams = self._connection.start(call, deadline)
                return call.read(_gather(answer) if streams else [answer])
            except grpc.RpcError as failure:
                time.sleep(self._connection.pause_or_raise(call, failure, next(attempts), deadline))


def _gather(stream: Any) -> list[Any]:
    try:
        return list(stream)
    finally:
        # After Ctrl-C this stops the workers.
        stream.cancel()


@dataclass(frozen=True)
class Job(Generic[T]):
    """A handle on a submitted batch or solve. Keep `id` to find it again with `Client.job`."""

    _client: Client = field(repr=False)
    id: str
    _read: Callable[[list[Any]], T] = field(default=calls.read_any_job, repr=False, compare=False)

    def status(self, *, timeout: float | None = None) -> JobStatus:
        return self._client._run(calls.job_status(self.id), timeout)

    def result(self, *, timeout: float | None = None) -> T:
        """Waits for the job to end. If the timeout runs out first, the job goes on."""
        return self._client._run(calls.job_result(self.id, self._read), timeout)

    def cancel(self, *, timeout: float | None = None) -> JobStatus:
        """Stops the job, unless it has already ended."""
        return self._client._run(calls.cancel_job(self.id), timeout)

    def delete(self, *, timeout: float | None = None) -> None:
        """Stops the job and frees its results."""
        self._client._run(calls.delete_job(self.id), timeout)
