"""Shares a server's cores among the threads that learn.

Every change starts at once, so a small one never waits for large ones. One that has used up a slice
of processor time, or has asked for much memory to learn in, must then hold a slot. There are few of
those, and it gives its slot up after each slice.
"""

import threading
import time
from collections import deque

from hopfield_core import Stop

SLICE_SECONDS = 0.1
POLL_SECONDS = 0.1


class Slots:
    """A semaphore that serves its waiters in order. Python's own lets the last holder take it again."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._lock = threading.Lock()
        self._line: deque[threading.Event] = deque()
        """The holders, and then the waiters."""

    def join(self) -> threading.Event:
        """The event is set once the caller holds a slot. Pass it to `leave` in any case."""
        place = threading.Event()
        with self._lock:
            self._line.append(place)
            if len(self._line) <= self._count:
                place.set()
        return place

    def leave(self, place: threading.Event) -> None:
        with self._lock:
            self._line.remove(place)
            if len(self._line) >= self._count:
                self._line[self._count - 1].set()


class TimeSharedStop(Stop):
    """A stop flag whose `check`, which learning calls often, is also where its thread waits for a slot."""

    def __init__(self, stop: Stop, slots: Slots) -> None:
        self.flag = stop.flag
        self._slots = slots
        self._place: threading.Event | None = None
        self._slice_ends = time.thread_time() + SLICE_SECONDS

    def check(self) -> None:
        super().check()
        if time.thread_time() >= self._slice_ends:
            self.give_up_slot()
            self._place = self._slots.join()
            while not self._place.wait(POLL_SECONDS):
                super().check()
            self._slice_ends = time.thread_time() + SLICE_SECONDS

    def take_slot(self) -> None:
        """For work that is known to be heavy. Many first slices at once would crowd out all other calls."""
        self._slice_ends = 0.0
        self.check()

    def give_up_slot(self) -> None:
        """Call this at the end, and before waiting for anything else."""
        if self._place:
            self._slots.leave(self._place)
            self._place = None
