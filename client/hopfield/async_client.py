"""The asyncio client."""

import asyncio
import copy
import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from typing import Any, Generic, Self, Unpack

import grpc
from numpy.typing import ArrayLike

from hopfield import calls, changes
from hopfield.arguments import Labels
from hopfield.batching import RecallBatcher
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
from hopfield.wire.errors import HopfieldError
from hopfield.wire.packing import Array

MOST_UPLOADS = 256


class AsyncClient:
    """`Client`, awaited. It belongs to the first event loop that uses it.

    Batches are packed on a thread, so that a large one does not hold up the loop. Single
    recalls that start together share a round trip. Cancelling a call stops its work on the workers.
    """

    def __init__(
        self,
        target: str = DEFAULT_TARGET,
        *,
        token: str | None = None,
        tls: bool | str | PathLike[str] = False,
        timeout: float | None = None,
    ) -> None:
        self._connect = partial(Connection, grpc.aio, target, token, tls, timeout)
        self._bound: tuple[asyncio.AbstractEventLoop, Connection] | None = None
        self._uploads = Connection(grpc, target, token, tls, timeout)
        self._threads = ThreadPoolExecutor(MOST_UPLOADS, "hopfield")
        self._batcher = RecallBatcher(self._recall_few)

    def with_token(self, token: str | None) -> Self:
        """A client that sends another token over this one's connections. Close only this one."""
        other = copy.copy(self)
        other._bound = asyncio.get_running_loop(), self._connection.with_token(token)
        other._uploads = self._uploads.with_token(token)
        other._batcher = RecallBatcher(other._recall_few)
        return other

    async def store(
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
        call = await asyncio.to_thread(
            changes.store,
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
        return await self._run(call, timeout)

    async def recall(
        self, name: str, probe: ArrayLike, *, timeout: float | None = None, **options: Unpack[RecallOptions]
    ) -> Result:
        packed = Probes(name, probe, options, single=True)
        if batch_key := packed.batch_key():
            return await self._batcher.recall(batch_key, packed, timeout)
        return await self._run(calls.recall(packed), timeout)

    async def recall_batch(
        self, name: str, probes: ArrayLike, *, timeout: float | None = None, **options: Unpack[RecallOptions]
    ) -> Batch:
        return await self._run(await asyncio.to_thread(calls.recall_batch, name, probes, options), timeout)

    async def submit(
        self, name: str, probes: ArrayLike, *, timeout: float | None = None, **options: Unpack[RecallOptions]
    ) -> "AsyncJob[Batch]":
        call = await asyncio.to_thread(calls.submit, name, probes, options)
        return AsyncJob(self, *await self._run(call, timeout))

    async def job(self, id: str) -> "AsyncJob[Any]":
        await self._run(calls.job_status(id), None)
        return AsyncJob(self, id)

    async def list_jobs(self, *, timeout: float | None = None) -> list[JobStatus]:
        return await self._run(calls.list_jobs(), timeout)

    async def energy(
        self,
        name: str,
        state: ArrayLike,
        *,
        output: ArrayLike | None = None,
        external_input: ArrayLike | None = None,
        beta: float | None = None,
        timeout: float | None = None,
    ) -> float:
        return await self._run(calls.energy(name, state, output, external_input, beta), timeout)

    async def energy_batch(
        self,
        name: str,
        states: ArrayLike,
        *,
        outputs: ArrayLike | None = None,
        external_input: ArrayLike | None = None,
        beta: float | None = None,
        timeout: float | None = None,
    ) -> Array:
        call = await asyncio.to_thread(calls.energy_batch, name, states, outputs, external_input, beta)
        return await self._run(call, timeout)

    async def evaluate(
        self,
        name: str,
        *,
        noise: ArrayLike | None = None,
        probes: int | None = None,
        seed: int = 0,
        timeout: float | None = None,
    ) -> Evaluation:
        return await self._run(calls.evaluate(name, noise, probes, seed), timeout)

    async def solve(
        self, problem: Problem | str, *, timeout: float | None = None, **options: Unpack[SolveOptions]
    ) -> Solution:
        return await self._run(await asyncio.to_thread(calls.solve, problem, options), timeout)

    async def submit_solve(
        self, problem: Problem | str, *, timeout: float | None = None, **options: Unpack[SolveOptions]
    ) -> "AsyncJob[Solution]":
        call = await asyncio.to_thread(calls.submit_solve, problem, options)
        return AsyncJob(self, *await self._run(call, timeout))

    async def set_weights(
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
        call = await asyncio.to_thread(
            changes.set_weights, name, matrix, thresholds, neurons, patterns, labels, names, cropped, exist_ok
        )
        return await self._run(call, timeout)

    async def get_weights(self, name: str, *, timeout: float | None = None) -> Weights:
        return await self._run(calls.get_weights(name), timeout)

    async def patterns(
        self,
        name: str,
        *,
        labels: Labels | str | int | None = None,
        start: int = 0,
        count: int | None = None,
        timeout: float | None = None,
    ) -> Stored:
        return await self._run(calls.patterns(name, labels, start, count), timeout)

    async def forget(
        self, name: str, labels: Labels | str | int, *, missing_ok: bool = False, timeout: float | None = None
    ) -> Report:
        return await self._run(changes.forget(name, labels, missing_ok), timeout)

    async def retrain(
        self,
        name: str,
        rule: Rule | str | None = None,
        *,
        similarity: Similarity | str | None = None,
        timeout: float | None = None,
    ) -> Report:
        return await self._run(changes.retrain(name, rule, similarity), timeout)

    async def describe(self, name: str, *, timeout: float | None = None) -> Network:
        return await self._run(calls.describe(name), timeout)

    async def names(self, name: str, *, timeout: float | None = None) -> Names:
        return await self._run(calls.names(name), timeout)

    async def list_networks(self, *, timeout: float | None = None) -> list[Network]:
        networks, token = await self._run(calls.list_page(""), timeout)
        while token:
            page, token = await self._run(calls.list_page(token), timeout)
            networks += page
        return networks

    async def delete(self, name: str, *, timeout: float | None = None) -> None:
        await self._run(changes.delete(name), timeout)

    async def close(self) -> None:
        self._uploads.closed = True
        self._uploads.channel.close()
        self._threads.shutdown(wait=False)
        # Only its own loop can close a channel. If that loop has ended, so have the channel's calls.
        if self._bound and self._bound[0] is asyncio.get_running_loop():
            await self._bound[1].channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def _connection(self) -> Connection:
        """The channel of the running loop, which is made at the first call."""
        if self._uploads.closed:
            raise HopfieldError("this client is closed: make a new one")
        loop = asyncio.get_running_loop()
        self._bound = self._bound or (loop, self._connect())
        if self._bound[0] is not loop:
            raise HopfieldError(
                "this AsyncClient belongs to another event loop, and each asyncio.run() makes a new one: "
                "make a client inside each loop, or use the blocking Client"
            )
        return self._bound[1]

    async def _recall_few(self, probes: Probes, timeout: float | None) -> Batch:
        return await self._run(calls.recall_few(probes), timeout)

    async def _run(self, call: Call[T], timeout: float | None) -> T:
        deadline = self._connection.deadline(call, timeout)
        attempts = itertools.count()
        while True:
            try:
                return call.read(await self._attempt(call, deadline))
            except grpc.RpcError as failure:
                await asyncio.sleep(self._connection.pause_or_raise(call, failure, next(attempts), deadline))

    async def _attempt(self, call: Call[Any], deadline: float) -> list[Any]:
        if not callable(call.request):
            answer, streams = self._connection.start(call, deadline)
            return [part async for part in answer] if streams else [await answer]
        # If a call ends while grpc.aio is still writing, that replaces its status with INTERNAL.
        # The blocking API keeps it, so uploads of several messages take that, on a thread.
        stream, _ = self._uploads.start(call, deadline)
        try:
            return await asyncio.wrap_future(self._threads.submit(lambda: list(stream)))
        finally:
            stream.cancel()


@dataclass(frozen=True)
class AsyncJob(Generic[T]):
    """`Job`, awaited."""

    _client: AsyncClient = field(repr=False)
    id: str
    _read: Callable[[list[Any]], T] = field(default=calls.read_any_job, repr=False, compare=False)

    async def status(self, *, timeout: float | None = None) -> JobStatus:
        return await self._client._run(calls.job_status(self.id), timeout)

    async def result(self, *, timeout: float | None = None) -> T:
        return await self._client._run(calls.job_result(self.id, self._read), timeout)

    async def cancel(self, *, timeout: float | None = None) -> JobStatus:
        return await self._client._run(calls.cancel_job(self.id), timeout)

    async def delete(self, *, timeout: float | None = None) -> None:
        await self._client._run(calls.delete_job(self.id), timeout)
