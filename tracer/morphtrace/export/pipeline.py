"""The queue between the app's threads and the thread that maps, redacts and encodes spans."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from morphtrace import streams
from morphtrace.config import Config
from morphtrace.diagnostics import drop, dropped, guarded
from morphtrace.export.limits import prepare_group
from morphtrace.export.parcels import each, pack
from morphtrace.export.sender import Sender, Spool, no_fork, start_thread
from morphtrace.records import SpanData
from morphtrace.rules import rules

# Gives the span, the next step toward it, or None if sampling left it out.
SpanMaker = Callable[[], "SpanData | SpanMaker | None"]

_SPAN_BYTES = 2000  # a span's fixed cost in memory, beside its content
_GROUP_BYTES = 128 << 10
_WAKE_BYTES = 1 << 20
_BEHIND_BYTES = 4 << 20
_FULL_BYTES = 64 << 20
_EXIT_SEND_SECONDS = 1.0
_EXIT_REDACT_SECONDS = 1.25
_EXIT_ENCODE_SECONDS = 1.5
_LEFT_STREAM_SECONDS = 5
_CHECKS_PER_DELAY = 5


class Pipeline:
    # `submit` takes no lock: the garbage collector can end a stream in the middle of any code.

    def __init__(self, config: Config) -> None:
        self._config = config
        self._queue: deque[tuple[SpanMaker, int, bool]] = deque()
        self._stop_at = math.inf
        self._bytes = 0
        self._woken = False
        self._wake: SimpleQueue[threading.Event | None] = SimpleQueue()
        self._destination = Sender(config.endpoint, config) if config.endpoint else Spool(config)
        self._closed = False
        if not start_thread("morphtrace-encoder", self._run):
            self._closed = True

    def submit(self, make: SpanMaker, content_bytes: int, prepared: bool = False) -> None:
        if self._bytes > _FULL_BYTES:
            drop(1, "spans were made faster than they could be redacted")
            return
        size = content_bytes + _SPAN_BYTES
        self._bytes += size
        self._queue.append((make, size, prepared))
        if self._closed:
            self._encode()
        elif self._bytes > _WAKE_BYTES:
            if not self._woken:
                self._woken = True
                self._wake.put(None)
            if self._bytes > _BEHIND_BYTES:
                time.sleep(0.0001)  # hands the interpreter to the encoder, which has fallen behind

    def flush(self, seconds: float) -> bool:
        deadline, lost = time.monotonic() + seconds, dropped()
        # The caller is waiting anyway, so it encodes: that saves two switches between threads.
        if not no_fork.acquire(timeout=seconds):
            return False
        try:
            self._encode(deadline)
        finally:
            no_fork.release()
        in_time = time.monotonic() < deadline
        return in_time and self._destination.wait(deadline) and dropped() == lost

    def close(self) -> None:
        began = time.monotonic()
        self._stop_at = began + _EXIT_REDACT_SECONDS  # leaves time to keep what is done by then
        if self._encoded(_EXIT_ENCODE_SECONDS):
            self._destination.wait(began + _EXIT_SEND_SECONDS)
        if time.monotonic() >= self._stop_at and (left := len(self._queue)):
            self._queue.clear()
            drop(left, "the process ended before they were redacted")
        self._stop_at = math.inf
        self._closed = True
        self._wake.put(None)
        self._destination.close()

    def _encoded(self, seconds: float) -> bool:
        if self._closed:
            return True
        done = threading.Event()
        self._wake.put(done)
        return done.wait(seconds)

    def _run(self) -> None:
        while not self._closed:
            waiter = self._wait_for_work()
            self._woken = False
            with no_fork:
                streams.end_left(_LEFT_STREAM_SECONDS)
                self._encode()
            if waiter:
                waiter.set()

    def _wait_for_work(self) -> threading.Event | None:
        """Wait out the delay, or less if spans stop coming: the process may be stopped next."""
        seen = 0
        for _ in range(_CHECKS_PER_DELAY):
            with suppress(Empty):
                return self._wake.get(timeout=self._config.delay_seconds / _CHECKS_PER_DELAY)
            if len(self._queue) == seen > 0:
                break
            seen = len(self._queue)
        return None

    @guarded
    def _encode(self, deadline: float = math.inf) -> None:
        for parcel in pack(self._prepared(deadline), self._config.batch_spans):
            self._destination.put(parcel)

    def _prepared(self, deadline: float) -> Iterator[SpanData]:
        """Each step is taken for a group of spans in turn, which keeps its code in the CPU's
        caches and saves a quarter of the time."""
        left = len(self._queue)
        while left > 0 and time.monotonic() < min(deadline, self._stop_at):
            # A detector may be slow, so then the deadline is checked after every span.
            group = self._take(0 if rules.detectors else _GROUP_BYTES)
            left = left - len(group) if group else 0
            made = _made([make for make, prepared in group if not prepared])
            yield from prepare_group(made, self._config)
            yield from _made([make for make, prepared in group if prepared])

    def _take(self, most_bytes: int) -> list[tuple[SpanMaker, bool]]:
        group, taken = [], 0
        with suppress(IndexError):
            while taken <= most_bytes:
                make, size, prepared = self._queue.popleft()
                group.append((make, prepared))
                taken += size
        self._bytes -= taken
        return group


def _made(steps: list[Any]) -> list[SpanData]:
    while any(map(callable, steps)):
        steps = list(each(lambda step: step() if callable(step) else step, steps))
    return steps
