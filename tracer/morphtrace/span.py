"""A span that costs the app almost nothing: mapping, redaction and encoding come later."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from opentelemetry import trace
from opentelemetry.trace import SpanContext, Status, StatusCode, TraceFlags, TraceState

from morphtrace import bridge, schema
from morphtrace.config import Config
from morphtrace.diagnostics import guarded
from morphtrace.export.limits import prepare
from morphtrace.failures import failure_type, is_failure, message_of, stack_of
from morphtrace.records import SpanData, SpanEvent
from morphtrace.runtime import runtime

_MOST_EVENTS = 1000


class Span(trace.Span):
    """It is an OpenTelemetry span, so other tracers can nest under it and add to it."""

    recording = True
    error: str | None = None
    end_ns = 0
    trace_state: TraceState | None = None
    captured: list[SpanData] | None = None
    twin: trace.Span | None = None  # the same span in the app's own tracer provider
    exported_here = True  # False if the app's provider already sends it to our endpoint
    complete: Callable[["Span"], object] | None = None  # work put off until the span is read
    held_bytes = 0  # what `complete` keeps in memory
    wraps_traced_call = False
    _holders = 1  # the block, and any response that it is still streaming
    _context: SpanContext | None = None

    def __init__(
        self, name: str, attributes: dict[str, Any], start_ns: int, config: Config | None
    ) -> None:
        self.name = name
        self.config = config
        self.attributes = attributes
        self.start_ns = start_ns
        self.trace_id = self.span_id = self.parent_id = 0
        self.events: list[SpanEvent] = []
        self._process = runtime.process

    def get_span_context(self) -> SpanContext:
        if self._context is None:
            flags = TraceFlags(TraceFlags.SAMPLED if self.recording else TraceFlags.DEFAULT)
            self._context = SpanContext(self.trace_id, self.span_id, False, flags, self.trace_state)
        return self._context

    def is_recording(self) -> bool:
        return self.recording and not self.end_ns

    def set_attribute(self, key: str, value: Any) -> None:
        self.set_attributes({key: value})

    def set_attributes(self, attributes: Mapping[str, Any]) -> None:
        if not self.end_ns:
            self.attributes.update({k: v for k, v in attributes.items() if v is not None})

    def add_event(
        self, name: str, attributes: Mapping[str, Any] | None = None, timestamp: int | None = None
    ) -> None:
        if not self.end_ns and len(self.events) < _MOST_EVENTS:
            self.events.append(SpanEvent(name, timestamp or time.time_ns(), dict(attributes or {})))

    def update_name(self, name: str) -> None:
        self.name = name

    def set_status(self, status: Status | StatusCode, description: str | None = None) -> None:
        if isinstance(status, Status):
            description, status = status.description, status.status_code
        if status is not StatusCode.UNSET and not self.end_ns:
            self.error = description or "" if status is StatusCode.ERROR else None

    def record_exception(
        self,
        exception: BaseException,
        attributes: Mapping[str, Any] | None = None,
        timestamp: int | None = None,
        escaped: bool = False,
    ) -> None:
        details = {
            "exception.type": type(exception).__qualname__,
            "exception.message": message_of(exception),
            "exception.stacktrace": stack_of(exception),
        }
        self.add_event("exception", {**details, **(attributes or {})}, timestamp)

    def fail(self, failure: schema.Failure, error_type: str, message: str) -> None:
        """The first failure type that is given stays."""
        self.attributes.setdefault(schema.FAILURE, failure)
        self.attributes[schema.ERROR_TYPE] = error_type
        self.error = message

    @guarded
    def fail_with(self, error: BaseException) -> None:
        if is_failure(error) and self.is_recording():
            name = type(error).__qualname__
            self.fail(failure_type(error), name, name)
            self.error = f"{name}: {message_of(error)}"  # second, since `str(error)` may raise
            self.record_exception(error)

    def hold(self) -> None:
        self._holders += 1

    def release(self) -> None:
        self._holders -= 1
        if not self._holders:
            self.end()

    @guarded
    def end(self, end_time: int | None = None) -> None:
        if self.end_ns:
            return
        self.end_ns = max(end_time or time.time_ns(), self.start_ns)
        if not self.recording or self._process != runtime.process:
            return
        if self.captured is not None:
            self.captured.append(self.data())
            return
        size = self.held_bytes + sum([len(v) for v in self.attributes.values() if type(v) is str])
        if self.twin is not None:
            # Now, since the app may flush or shut down its provider as soon as this returns.
            assert self.config  # a span that records outside a replay has one
            data = prepare(self.data(), self.config)
            if self.exported_here:
                runtime.submit(lambda: data, size, prepared=True)
            bridge.end_twin(self.twin, data)
        elif self.exported_here:
            runtime.submit(self.data, size)

    def data(self) -> SpanData:
        """The finished span, not yet redacted."""
        if complete := self.complete:
            self.complete = None
            complete(self)
        return SpanData(
            self.trace_id.to_bytes(16, "big").hex(),
            self.span_id.to_bytes(8, "big").hex(),
            self.parent_id.to_bytes(8, "big").hex() if self.parent_id else None,
            self.name,
            self.start_ns,
            self.end_ns,
            self.attributes,
            self.error,
            self.events,
            self.config.resource if self.config else {},
        )
