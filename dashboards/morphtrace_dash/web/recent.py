"""Slow results, kept for a while so that a page need not wait for them each time."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any, TypeVar

Result = TypeVar("Result")

_SLOW_SECONDS = 0.2
_KEPT_SECONDS = 60
_MOST_KEPT = 64


@dataclass(slots=True)
class _Entry:
    started: datetime = field(default_factory=lambda: datetime.now(timezone.utc))
    result: Future[Any] = field(default_factory=Future)
    expires: float = float("inf")  # while it is being worked out, others wait for it


class RecentResults:
    """A quick result is never kept, so a small store's pages are always current."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._entries: dict[Hashable, _Entry] = {}

    def get(self, key: Hashable, compute: Callable[[], Result]) -> tuple[Result, datetime]:
        """Return the result, and the time of the data that it covers."""
        began, own = self._clock(), _Entry()
        with self._lock:
            live = [pair for pair in self._entries.items() if pair[1].expires > began]
            self._entries = dict(live[-_MOST_KEPT:])
            entry = self._entries.setdefault(key, own)
        if entry is own:
            try:
                own.result.set_result(compute())
            except Exception as error:
                own.expires = began
                own.result.set_exception(error)
            else:
                ended = self._clock()
                own.expires = ended + _KEPT_SECONDS if ended - began > _SLOW_SECONDS else began
        return entry.result.result(), entry.started
