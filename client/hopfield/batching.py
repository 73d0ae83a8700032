"""Single recalls that start in one turn of the event loop travel as one batch.

A probe's result is the same alone or in any batch, so callers see only that a busy client is faster.
"""

import asyncio
import copy
from collections.abc import Awaitable, Callable, Hashable

from hopfield.probes import Probes
from hopfield.results import Batch, Result
from hopfield.wire import HopfieldError, limits
from hopfield.wire.real_values import explained

Send = Callable[[Probes, float | None], Awaitable[Batch]]
Waiters = dict[asyncio.Future[Result], Probes]
"""The probes of one batch, each under the future that its caller awaits."""


class RecallBatcher:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._open_batches: dict[Hashable, tuple[Waiters, asyncio.Task[None]]] = {}

    async def recall(self, batch_key: Hashable, probe: Probes, timeout: float | None) -> Result:
        key = batch_key, timeout
        if key not in self._open_batches or len(self._open_batches[key][0]) == limits.FEW_PROBES:
            # The task first runs in the loop's next turn, when all this turn's callers have joined.
            fresh: Waiters = {}
            self._open_batches[key] = fresh, asyncio.create_task(self._send_batch(key, fresh, timeout))
        waiters, sending = self._open_batches[key]
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        waiters[result] = probe
        try:
            return await result
        except asyncio.CancelledError:
            if all(each.done() for each in waiters):
                self._close_batch(key, waiters)
                sending.cancel()
            raise

    def _close_batch(self, key: Hashable, waiters: Waiters) -> None:
        if key in self._open_batches and self._open_batches[key][0] is waiters:
            del self._open_batches[key]

    async def _send_batch(self, key: Hashable, waiters: Waiters, timeout: float | None) -> None:
        self._close_batch(key, waiters)
        try:
            batch = await self._send(Probes.joined(list(waiters.values())), timeout)
            for row, result in enumerate(waiters):
                if not result.done():
                    result.set_result(batch[row])
        except Exception as error:
            for result, probe in waiters.items():
                if not result.done():
                    own = explained(error, probe.not_bits) if isinstance(error, HopfieldError) else error
                    result.set_exception(copy.copy(own))
        finally:
            # Closing the client cancels this task, and its callers must not be left waiting.
            for result in waiters:
                result.cancel()
