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
        saved = min(self._seconds + (began - self._at) * self._share, _BURST_SECONDS)
        self._seconds, self._at = saved - (ended - began) * (1 - self._share), ended
        return max(-self._seconds / self._share, 0)


class Job:
    """A thread that does its work after each `wake`, within its allowance."""

    def __init__(
        self, name: str, work: Callable[[], None], share: float, stop: threading.Event
    ) -> None:
        self.name = name
        self.failures = 0
        self.seconds = 0.0
        self.behind_since: float | None = None  # of the oldest call whose work is not done
        self.thread = threading.Thread(target=self._run, name=f"metrics {name}", daemon=True)
        self._work = work
        self._allowance = Allowance(share, time.monotonic())
        self._stop = stop
        self._woken = threading.Event()

    def wake(self) -> None:
        self.behind_since = self.behind_since or time.time()
        self._woken.set()

    def _run(self) -> None:
        while self._woken.wait() and not self._stop.is_set():
            self._woken.clear()
            began, began_at = time.monotonic(), time.time()
            done = self._attempt()
            ended = time.monotonic()
            self.seconds += ended - began
            rest = self._allowance.spend(began, ended)
            if done:
                self.behind_since = began_at if self._woken.is_set() else None
            else:
                self.failures += 1
                self._woken.set()
                rest = max(rest, _RETRY_SECONDS)
            if self._stop.wait(rest):
                return

    def _attempt(self) -> bool:
        try:
            self._work()
        except Exception as error:  # the thread must outlive any fault, and the old series stay
            expected = isinstance(error, (MorphtraceError, OSError))
            message = "/metrics could not refresh its %s, and will try again. %s"
            _log.warning(message, self.name, error, exc_info=not expected)
            return False
        return True
