"""Stops work that has run for too long."""

import threading
import time

from hopfield_core import Stop

CHECK_SECONDS = 0.01


class TimeLimit:
    """Watches one piece of work at a time, from a thread of its own that sleeps while there is none."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._current: tuple[Stop, float] | None = None
        self._busy = threading.Event()
        self._has_started = False
        threading.Thread(target=self._watch, name="time limit", daemon=True).start()

    def start(self, stop: Stop) -> None:
        """Sets `stop` if `end` is not called in time."""
        self._current = stop, time.monotonic() + self._seconds
        self._has_started = True
        if not self._busy.is_set():
            self._busy.set()

    def end(self) -> None:
        self._current = None

    def _watch(self) -> None:
        while self._busy.wait():
            time.sleep(CHECK_SECONDS)
            # Waking this thread delays a piece of work, so it stays awake while they keep coming.
            # Clearing comes before reading, so that work which starts in between is not missed.
            if not self._has_started:
                self._busy.clear()
            self._has_started = False
            if current := self._current:
                self._busy.set()
                stop, deadline = current
                if time.monotonic() >= deadline:
                    stop.set()
