"""The one budget of memory against which a server admits its work."""

import asyncio
from collections.abc import Callable
from typing import Self

from hopfield.wire import LimitExceeded

# Work that needs less than this is not worth the accounting.
FREE_BYTES = 2**16
# Each call that waits still holds its first message, and gRPC's buffer of the next.
MOST_WAITING = 128


class Reservation:
    """A claim on memory. Release it, or use it as a context manager."""

    def __init__(self, budget: "MemoryBudget", nbytes: int, *, extra: bool) -> None:
        self._budget = budget
        self.nbytes = nbytes
        self.extra = extra
        self.granted = asyncio.Event()

    def release(self) -> None:
        self._budget.release(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class MemoryBudget:
    """For use on the event loop only. `on_change` hears how many bytes are still free.

    Three quarters of the budget are granted in order of arrival, so that large work never starves.
    The last quarter lets small work overtake: a claim on it must leave as much free as it takes, so
    no number of equal claims can shut out a smaller one.
    """

    def __init__(self, total: int, on_change: Callable[[int], None]) -> None:
        self._total = total
        self._on_change = on_change
        self._waiting: list[Reservation] = []
        self._in_order: set[Reservation] = set()
        self._overtaking: set[Reservation] = set()

    async def reserve(self, nbytes: int, *, extra: bool = False) -> Reservation:
        """Waits for room. Work that needs over half of the budget counts as half, and so runs alone.

        `extra` marks the claim of work that already holds another. Such claims go first, and one of
        them is granted even without room, since all the holders may be waiting for the same.
        """
        reservation = Reservation(self, min(nbytes, self._total // 2), extra=extra)
        if nbytes < FREE_BYTES:
            return reservation
        self._waiting.append(reservation)
        self._waiting.sort(key=lambda each: not each.extra)
        self._grant()
        try:
            if len(self._waiting) > MOST_WAITING and not (extra or reservation.granted.is_set()):
                raise LimitExceeded(
                    f"{MOST_WAITING} calls are waiting for this server's memory: retry in 1 second, "
                    "or raise --memory-mib",
                    retry_after=1.0,
                )
            await reservation.granted.wait()
        except BaseException:
            reservation.release()
            raise
        return reservation

    def release(self, reservation: Reservation) -> None:
        if reservation in self._waiting:
            self._waiting.remove(reservation)
        elif not reservation.granted.is_set():
            return
        self._in_order.discard(reservation)
        self._overtaking.discard(reservation)
        self._grant()

    def _grant(self) -> None:
        quarter = self._total // 4
        in_order, overtaking = (
            sum(each.nbytes for each in held) for held in (self._in_order, self._overtaking)
        )
        still_waiting: list[Reservation] = []
        for claim in self._waiting:
            fits = in_order + claim.nbytes <= 3 * quarter
            if not still_waiting and (
                fits or (claim.extra and not any(each.extra for each in self._in_order))
            ):
                self._in_order.add(claim)
                in_order += claim.nbytes
            elif overtaking + 2 * claim.nbytes <= quarter:
                self._overtaking.add(claim)
                overtaking += claim.nbytes
            else:
                still_waiting.append(claim)
                continue
            claim.granted.set()
        self._waiting = still_waiting
        self._on_change(self._total - in_order - overtaking)
