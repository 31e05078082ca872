"""What a decoder fills, and the rules that hold in either encoding."""

import math
from dataclasses import dataclass, field

from morphtrace.records import SpanData
from morphtrace_store.records import LogEvent

_NO_TRACE = "0" * 32
_NO_SPAN = "0" * 16
_LAST_NS = 2**63 - 1


@dataclass(slots=True)
class Batch:
    """The usable records of one payload, and a count of the others."""

    spans: list[SpanData] = field(default_factory=list)
    events: list[LogEvent] = field(default_factory=list)
    rejected: int = 0  # invalid
    skipped: int = 0  # valid, but of a kind that is not stored
    reason: str = ""  # for the first of either
    size: int = 0  # of the payload, in bytes after decompression

    def add_span(self, span: SpanData) -> None:
        if span.parent_id in ("", _NO_SPAN, span.span_id):
            span.parent_id = None
        if not _valid_ids(span.trace_id, span.span_id) or len(span.parent_id or _NO_SPAN) != 16:
            self.reject("a trace id must be 32 hex digits and a span id 16, not all zeros")
        elif not 0 < span.start_ns <= _LAST_NS or span.end_ns > _LAST_NS:
            self.reject("a span's times must be nanoseconds since 1970")
        else:
            if span.end_ns < span.start_ns:  # the sender's clock was set back
                span.end_ns = span.start_ns
            self.spans.append(span)

    def add_event(self, event: LogEvent) -> None:
        if not _valid_ids(event.trace_id, event.span_id):
            self.skip("a log record is stored only if it has the ids of a span")
        elif not 0 <= event.time_ns < _LAST_NS // 2:
            self.reject("a log record's time must be nanoseconds since 1970")
        else:
            self.events.append(event)

    def reject(self, reason: str) -> None:
        self.rejected += 1
        self.reason = self.reason or reason

    def skip(self, reason: str) -> None:
        self.skipped += 1
        self.reason = self.reason or reason


def _valid_ids(trace_id: str, span_id: str) -> bool:
    return (
        len(trace_id) == 32 and len(span_id) == 16 and trace_id != _NO_TRACE and span_id != _NO_SPAN
    )


def finite(number: float) -> float | str:
    """JSON has no NaN or infinity, so they are kept as text."""
    return number if math.isfinite(number) else str(number)
