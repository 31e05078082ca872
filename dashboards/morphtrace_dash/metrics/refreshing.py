"""Background work that follows the store closely while that is cheap, and rests when it is not."""

import logging
import threading
import time
from collections.abc import Callable

from morphtrace.errors import MorphtraceError

_log = logging.getLogger("morphtrace.metrics")

_BURST_SECONDS = 5
_RETRY_SECONDS = 10


class Allowance:
    """Time to work, earned at `share` of the time that passes. A few seconds can be saved up."""

    def __init__(self, share: float, now: float) -> None:
        self._share = share
        self._seconds: float = _BURST_SECONDS
        self._at = now

    def spend(self, began: float, ended: float) -> float:
        """Return how long to rest after this work."""
        # A rest that was cut short leaves no debt.
        saved = min(max(self._seconds + (began - self._at) * self._share, 0), _BURST_SECONDS)
        self._seconds, self._at = saved - (ended - began) * (1 - self._share), ended
        return max(-self._seconds / self._share, 0)


class Job:
    """A thread that does its work after each `wake`, within its allowance."""

    def __init__(self, name: str, work: Callable[[], None], share: float) -> None:
        self.name = name
        self.failures = 0
        self.seconds = 0.0
        self.behind_since: float | None = None  # of the oldest call whose work is not done
        self.thread = threading.Thread(target=self._run, name=f"metrics {name}", daemon=True)
        self._work = work
        self._allowance = Allowance(share, time.monotonic())
        self._stopped = False
        self._woken = threading.Event()
        self._hurried = threading.Event()
        self._released = threading.Event()
        self._released.set()

    def hold(self) -> None:
        """Start no work until `release`."""
        self._released.clear()

    def release(self) -> None:
        self._released.set()

    def wake(self) -> None:
        self.behind_since = self.behind_since or time.time()
        self._woken.set()

    def hurry(self) -> None:
        """End a rest that holds up work."""
        if self._woken.is_set():
            self._hurried.set()

    def stop(self) -> None:
        self._stopped = True
        for event in (self._woken, self._hurried, self._released):
            event.set()

    def _run(self) -> None:
        first = True  # it reads the whole history, once
        while self._woken.wait() and self._released.wait() and not self._stopped:
            self._woken.clear()
            began, began_at = time.monotonic(), time.time()
            done = self._attempt()
            ended = time.monotonic()
            self.seconds += ended - began
            rest = 0 if first else self._allowance.spend(began, ended)
            first = False
            if done:
                self.behind_since = began_at if self._woken.is_set() else None
            else:
                self.failures += 1
                self._woken.set()
                rest = max(rest, _RETRY_SECONDS)
            if self._stopped:
                return
            self._hurried.wait(rest)
            self._hurried.clear()

    def _attempt(self) -> bool:
        try:
            self._work()
        except Exception as error:  # the thread must outlive any fault, and the old series stay
            expected = isinstance(error, (MorphtraceError, OSError))
            message = "/metrics could not refresh its %s, and will try again. %s"
            _log.warning(message, self.name, error, exc_info=not expected)
            return False
        return True
