"""The tracer's state in this process, and what happens to it at a fork and at exit."""

import atexit
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from morphtrace import streams
from morphtrace.config import Config, variable
from morphtrace.diagnostics import guarded
from morphtrace.export.pipeline import Pipeline, SpanMaker
from morphtrace.export.sender import no_fork

if TYPE_CHECKING:
    from opentelemetry.sdk.trace.sampling import Sampler

_FORK_WAIT_SECONDS = 2


class Runtime:
    def __init__(self) -> None:
        self.config: Config | None = None  # None until `init`
        self.sampler: Sampler | None = None  # None: follow the parent, else keep
        self.owners = 0  # runs in progress, during which `init` only adds redaction rules
        self.process = os.getpid()
        self._exporting: Config | None = None  # also set by feedback without `init`
        self._pipeline: Pipeline | None = None
        self._starting = threading.RLock()

    def start(self, config: Config) -> None:
        self.config, self.sampler = config, None
        self.export_to(config)
        if variable("OTEL_TRACES_SAMPLER"):
            from opentelemetry.sdk.trace import TracerProvider

            self.sampler = TracerProvider(shutdown_on_exit=False).sampler

    def stop(self) -> None:
        self.config = None
        self.export_to(None)

    def export_to(self, config: Config | None) -> None:
        with self._starting:
            before, self._exporting = self._exporting, config
        if config != before:
            self.drain()

    def drain(self) -> None:
        """Send or save all that is in memory. A later span starts the threads again."""
        pipeline, self._pipeline = self._pipeline, None
        if pipeline:
            pipeline.close()

    @guarded
    def pipeline(self) -> Pipeline | None:
        """Threads start with the first span, so a server can fork its workers without any."""
        if self._pipeline is None and (config := self._exporting) and config.exports:
            with self._starting:
                if self._pipeline is None:
                    self._pipeline = Pipeline(config)
                    self._watch_worker_exit()
        return self._pipeline

    def submit(self, make: SpanMaker, content_bytes: int, prepared: bool = False) -> None:
        """Queue a span, to be redacted and cut unless it is `prepared` already."""
        if pipeline := self._pipeline or self.pipeline():
            pipeline.submit(make, content_bytes, prepared)

    def flush(self, seconds: float) -> bool:
        streams.end_left()
        return self._pipeline.flush(seconds) if self._pipeline else True

    def at_exit(self) -> None:
        streams.end_all()
        if self._pipeline:
            self._pipeline.close()

    def in_forked_child(self) -> None:
        """Whatever was queued or open belongs to the parent."""
        self.process = os.getpid()
        self._pipeline = None
        self._starting = threading.RLock()
        streams.reading.clear()
        no_fork._at_fork_reinit()  # type: ignore[attr-defined]

    def _watch_worker_exit(self) -> None:
        """A multiprocessing worker skips `atexit`, and a pool ends its workers with SIGTERM."""
        multiprocessing = sys.modules.get("multiprocessing")
        if multiprocessing is None or multiprocessing.parent_process() is None:
            return
        from multiprocessing.util import Finalize

        Finalize(None, self.at_exit, exitpriority=0)
        unhandled = signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
        if multiprocessing.current_process().daemon and unhandled:
            with suppress(ValueError):  # only the main thread may set a handler
                signal.signal(signal.SIGTERM, self._terminate)

    def _terminate(self, number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        self.at_exit()
        signal.raise_signal(number)


def _after_fork_in_parent() -> None:
    with suppress(RuntimeError):  # the wait ran out
        no_fork.release()


runtime = Runtime()
atexit.register(runtime.at_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: no_fork.acquire(timeout=_FORK_WAIT_SECONDS),
        after_in_parent=_after_fork_in_parent,
        after_in_child=runtime.in_forked_child,
    )
