"""Whether a failed try is worth another, and when."""

import math
import time
from dataclasses import dataclass
from random import SystemRandom

from morphtrace_evals.targets.model import CallFailed, Refused

FIRST_BACKOFF_SECONDS = 0.25
_LONGEST_BACKOFF_SECONDS = 30
_RATE_LIMIT_RETRIES = 8
_FAILURES_WHEN_DOWN = 5
_SILENT_SECONDS_WHEN_DOWN = 30


@dataclass(slots=True)
class Health:
    """A target that is down gets no retries, which would only delay saying so."""

    failures_in_a_row: int = 0
    answered_at: float = -math.inf

    def answered(self) -> None:
        self.failures_in_a_row = 0
        self.answered_at = time.monotonic()

    def is_down(self) -> bool:
        # One that answered a moment ago may only be restarting.
        silent = time.monotonic() - self.answered_at > _SILENT_SECONDS_WHEN_DOWN
        return silent and self.failures_in_a_row >= _FAILURES_WHEN_DOWN


@dataclass(slots=True)
class Tries:
    """One call's failed tries. A rate limit is no fault, so it has its own allowance."""

    retries: int
    faults: int = 0
    rate_limits: int = 0

    @property
    def failed(self) -> int:
        return self.faults + self.rate_limits

    def wait_after(self, failure: CallFailed) -> float | None:
        """Return the seconds until the next try, or None if there is to be none."""
        if failure.too_fast:
            self.rate_limits += 1
        else:
            self.faults += 1
        spent = self.faults > self.retries or self.rate_limits > _RATE_LIMIT_RETRIES
        if spent or not failure.retry:
            return None
        if isinstance(failure, Refused) and failure.wait is not None:
            return failure.wait
        longest = min(_LONGEST_BACKOFF_SECONDS, FIRST_BACKOFF_SECONDS * 2 ** (self.failed - 1))
        return SystemRandom().uniform(longest / 2, longest)
