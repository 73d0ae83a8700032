"""The processor time and the memory that one change gets from its server."""

import asyncio
import concurrent.futures
import contextlib
from collections.abc import Iterator

from hopfield_core import Stop
from hopfield_server.backend import Backend
from hopfield_server.budget import FREE_BYTES, Reservation
from hopfield_server.time_sharing import POLL_SECONDS, TimeSharedStop


class EditResources:
    """Made and released on the event loop, and used by the thread that makes the change."""

    stop: TimeSharedStop
    """What the present attempt passes to the core."""

    def __init__(self, backend: Backend, stop: Stop) -> None:
        self._backend = backend
        self._cancellation = stop
        self._loop = asyncio.get_running_loop()
        self._needed = 0
        self._reservation: Reservation | None = None

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """Surrounds each attempt at the change. Its memory stays reserved while the result is uploaded."""
        self.stop = TimeSharedStop(self._cancellation, self._backend.learning_slots)
        self._needed = 0
        try:
            yield
        finally:
            self.stop.give_up_slot()

    def admit(self, nbytes: int) -> None:
        """Waits until the budget has room for this much more."""
        self._needed += nbytes
        if not nbytes or self._needed < FREE_BYTES:
            return
        self.stop.give_up_slot()
        waiting = asyncio.run_coroutine_threadsafe(self._reserve(self._needed), self._loop)
        try:
            while not concurrent.futures.wait([waiting], POLL_SECONDS).done:
                self._cancellation.check()
        finally:
            waiting.cancel()
        self.stop.take_slot()

    async def _reserve(self, nbytes: int) -> None:
        # Two changes that each kept one claim while they waited for a larger could wait for each other.
        self.release()
        self._reservation = await self._backend.budget.reserve(nbytes, extra=True)
        if self._cancellation.is_set():
            self.release()

    def release(self) -> None:
        if self._reservation:
            self._reservation.release()
