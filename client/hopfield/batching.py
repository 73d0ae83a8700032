"""Single recalls that start in one turn of the event loop travel as one batch.

A probe's result is the same alone or in any batch, so callers see only that a busy client is faster.
"""

import asyncio
import copy
from collections.abc import Awaitable, Callable, Hashable

from hopfield.probes import Probes
from hopfield.results import Batch, Result
from hopfield.wire import limits

Send = Callable[[Probes, float | None], Awaitable[Batch]]
Riders = dict[asyncio.Future[Result], Probes]


class RecallBatcher:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._boarding: dict[Hashable, tuple[Riders, asyncio.Task[None]]] = {}

    async def recall(self, kind: Hashable, probe: Probes, timeout: float | None) -> Result:
        key = kind, timeout
        if key not in self._boarding or len(self._boarding[key][0]) == limits.FEW_PROBES:
            # The task first runs in the loop's next turn, when all this turn's callers have joined.
            fresh: Riders = {}
            self._boarding[key] = fresh, asyncio.create_task(self._travel(key, fresh, timeout))
        riders, trip = self._boarding[key]
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        riders[result] = probe
        try:
            return await result
        except asyncio.CancelledError:
            if all(each.done() for each in riders):
                self._depart(key, riders)
                trip.cancel()
            raise

    def _depart(self, key: Hashable, riders: Riders) -> None:
        if key in self._boarding and self._boarding[key][0] is riders:
            del self._boarding[key]

    async def _travel(self, key: Hashable, riders: Riders, timeout: float | None) -> None:
        self._depart(key, riders)
        try:
            batch = await self._send(Probes.joined(list(riders.values())), timeout)
            for row, result in enumerate(riders):
                if not result.done():
                    result.set_result(batch[row])
        except Exception as error:
            for result in riders:
                if not result.done():
                    result.set_exception(copy.copy(error))
        finally:
            # If the client was closed under them, nobody is left waiting.
            for result in riders:
                result.cancel()
