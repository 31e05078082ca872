"""Take in the span files that a tracer with no endpoint leaves in the home folder."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from morphtrace.errors import MorphtraceError
from morphtrace.home import SPOOL, SPOOL_SUFFIX
from morphtrace.records import SpanData
from morphtrace.redaction import Redactor
from morphtrace_store.records import LogEvent

_log = logging.getLogger("morphtrace.store")
_BYTES_AT_ONCE = 8 << 20

Write = Callable[[Sequence[SpanData], Sequence[LogEvent]], None]


class Spool:
    def __init__(self, home: Path, redactor: Redactor | None) -> None:
        self._redactor = redactor or Redactor()
        self._folder = home / SPOOL

    def drain(self, write: Write) -> None:
        """Remove a file only once it is stored. After a crash it is stored again, harmlessly."""
        waiting = sorted(self._folder.glob(f"*{SPOOL_SUFFIX}"))
        if not waiting:
            return
        from morphtrace_store.ingest import read_traces

        spans: list[SpanData] = []
        events: list[LogEvent] = []
        taken: list[Path] = []
        size = 0
        for path in waiting:
            try:
                body = path.read_bytes()
                batch = read_traces(body, self._redactor)
            except FileNotFoundError:
                pass  # another process on the same database took it
            except MorphtraceError as error:
                aside = path.replace(path.with_suffix(".unreadable"))
                _log.warning("%s could not be read, and was set aside. %s", aside, error)
            else:
                spans += batch.spans
                events += batch.events
                taken.append(path)
                size += len(body)
            if size >= _BYTES_AT_ONCE or path is waiting[-1]:
                write(spans, events)
                for stored in taken:
                    stored.unlink(missing_ok=True)
                spans, events, taken, size = [], [], [], 0
