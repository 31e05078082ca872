"""What a decoder fills, and the rules that hold in either encoding."""

import math
from collections import Counter
from dataclasses import dataclass, field

from morphtrace.records import SpanData
from morphtrace_store.otlp.errors import MAX_RECORDS, MAX_STORED_BYTES, TooLarge
from morphtrace_store.records import LogEvent

# Batches are written together up to this size: past it, an insert's fixed cost no longer shows.
GROUP_BYTES = 8 << 20

_NO_TRACE = "0" * 32
_NO_SPAN = "0" * 16
_LAST_NS = 2**63 - 1


@dataclass(slots=True)
class Batch:
    """The usable records of one payload, and a count of the others."""

    spans: list[SpanData] = field(default_factory=list)
    events: list[LogEvent] = field(default_factory=list)
    rejected: Counter[str] = field(default_factory=Counter)  # invalid, by reason
    skipped: Counter[str] = field(default_factory=Counter)  # valid, but of a kind not stored
    size: int = 0  # about how many bytes it will be as rows

    def expect(self, records: int, shared_bytes: int = 0) -> None:
        """Account for records that are about to be read, before they take any memory."""
        self.size += records * shared_bytes
        if len(self.spans) + len(self.events) + records > MAX_RECORDS:
            raise TooLarge(f"{MAX_RECORDS:,} records")
        if self.size > MAX_STORED_BYTES:
            raise TooLarge(f"{MAX_STORED_BYTES >> 20} MiB, counting the resource with each span")

    def add_span(self, span: SpanData) -> None:
        if span.parent_id in ("", _NO_SPAN, span.span_id):
            span.parent_id = None
        if not _valid_ids(span.trace_id, span.span_id) or len(span.parent_id or _NO_SPAN) != 16:
            self.rejected["a trace id must be 32 hex digits and a span id 16, not all zeros"] += 1
        elif not 0 < span.start_ns <= _LAST_NS or span.end_ns > _LAST_NS:
            self.rejected["a span's times must be nanoseconds since 1970"] += 1
        else:
            if span.end_ns < span.start_ns:  # the sender's clock was set back
                span.end_ns = span.start_ns
            self.spans.append(span)

    def add_event(self, event: LogEvent) -> None:
        if not _valid_ids(event.trace_id, event.span_id):
            self.skipped["a log record is stored only if it has the ids of a span"] += 1
        elif not 0 <= event.time_ns < _LAST_NS // 2:
            self.rejected["a log record's time must be nanoseconds since 1970"] += 1
        else:
            self.events.append(event)


def _valid_ids(trace_id: str, span_id: str) -> bool:
    return (
        len(trace_id) == 32 and len(span_id) == 16 and trace_id != _NO_TRACE and span_id != _NO_SPAN
    )


def finite(number: float) -> float | str:
    """JSON has no NaN or infinity, so they are kept as text."""
    return number if math.isfinite(number) else str(number)
