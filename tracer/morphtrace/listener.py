"""Exports the app's own spans when they belong to a traced request or describe a model call."""

from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanProcessor
from opentelemetry.trace import StatusCode

from morphtrace import bridge, schema
from morphtrace.diagnostics import guarded
from morphtrace.records import SpanData, SpanEvent
from morphtrace.runtime import runtime
from morphtrace.scope import run_id_of, scope_of


def _data(span: ReadableSpan, run_id: str | None) -> SpanData:
    attributes = {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in (span.attributes or {}).items()
    }
    if run_id:
        attributes[schema.RUN_ID] = run_id
    failed = span.status.status_code is StatusCode.ERROR
    assert span.context
    return SpanData(
        trace_id=f"{span.context.trace_id:032x}",
        span_id=f"{span.context.span_id:016x}",
        parent_id=f"{span.parent.span_id:016x}" if span.parent else None,
        name=span.name,
        start_ns=span.start_time or 0,
        end_ns=span.end_time or 0,
        attributes=attributes,
        error=span.status.description or "" if failed else None,
        events=[SpanEvent(e.name, e.timestamp, dict(e.attributes or {})) for e in span.events],
        scope=bridge.scope_name(span),
    )


class Listener(SpanProcessor):
    @guarded
    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        if runtime.config is None or bridge.scope_name(span) == bridge.SCOPE_NAME:
            return
        bridge.last_started.set(span)
        if run_id := run_id_of(parent_context):
            bridge.note_trace(span.get_span_context().trace_id, run_id)
        if scope_of(parent_context).capture is not None:
            bridge.leave_out(span)  # the run sends its own record of the call

    @guarded
    def on_end(self, span: ReadableSpan) -> None:
        app, ids = bridge.app_provider(), span.context
        if not app or not ids or not ids.trace_flags.sampled or app.shares_endpoint():
            return
        if bridge.scope_name(span) == bridge.SCOPE_NAME or ids.span_id in bridge.left_out:
            return
        if ids.trace_id in bridge.own_traces or bridge.is_model_call(span):
            data = _data(span, bridge.own_traces.get(ids.trace_id))
            data.resource = app.config.resource
            size = sum(len(value) for value in data.attributes.values() if isinstance(value, str))
            runtime.submit(lambda: data, size)

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        runtime.flush(timeout_millis / 1000)
        return True  # False would keep the app's later processors from being flushed
