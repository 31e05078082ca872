"""Starting a span: its place in a trace, whether it is kept, and what it inherits."""

import os
import random
import time
from typing import Any

from opentelemetry import context, trace
from opentelemetry.context import Context
from opentelemetry.trace import SpanContext

from morphtrace import bridge, exposures, schema
from morphtrace.config import Config
from morphtrace.runtime import runtime
from morphtrace.scope import run_id_of, scope_of
from morphtrace.span import Span

[_CURRENT_SPAN] = trace.set_span_in_context(trace.INVALID_SPAN, Context())  # its key in a context
# Not the global generator: an app that seeds it would repeat its trace ids.
_random = random.Random()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_random.seed)


def new_id(bits: int) -> int:
    return _random.getrandbits(bits) or 1


def should_trace() -> bool:
    current = context.get_current()
    tracing = runtime.config is not None or scope_of(current).capture is not None
    return tracing and not current.get(context._SUPPRESS_INSTRUMENTATION_KEY)


def start_span(
    name: str,
    attributes: dict[str, Any],
    current: Context,
    *,
    start_ns: int = 0,
    model_call: bool = False,
) -> Span:
    """Start a span under `current`, without making it the current one."""
    scope = scope_of(current)
    span = Span(name, attributes, start_ns or time.time_ns(), runtime.config)
    run_id = _inherit(attributes, current, model_call)
    if scope.capture is not None:
        span.captured = scope.capture.spans
        span.trace_id, span.span_id = scope.capture.trace_id, new_id(64)
        span.parent_id = scope.span.span_id if scope.span else 0
        return span
    if not (span.config and _place_beside_app_spans(span, current, model_call)):
        _place(span, current)
    bridge.note_trace(span.trace_id, run_id)
    if scope.request is None:
        exposures.attach_waiting(span)
    return span


def can_start_late(current: Context) -> bool:
    """Whether nobody would notice if a model call's span were made later, on another thread."""
    if current:
        scope = scope_of(current)
        if scope.capture is not None or current.get(_CURRENT_SPAN) is not scope.span:
            return False
    return not bridge.has_app_provider() and not exposures.waiting.get()


def start_late(
    name: str, attributes: dict[str, Any], current: Context, start_ns: int, config: Config
) -> Span:
    span = Span(name, attributes, start_ns, config)
    _inherit(attributes, current, model_call=True)
    _place(span, current)
    return span


def _inherit(attributes: dict[str, Any], current: Context, model_call: bool) -> str | None:
    """Add what the enclosing blocks say. Returns the run's id, in a replay."""
    if not current:
        return None
    scope = scope_of(current)
    if scope.user is not None:
        attributes.setdefault(schema.USER, scope.user)
    if scope.conversation is not None:
        attributes.setdefault(schema.CONVERSATION, scope.conversation)
    if model_call and attributes[schema.OPERATION] != "embeddings":
        attributes.update(scope.prompt)
        attributes.update(scope.final_context)
    if run_id := run_id_of(current):
        attributes[schema.RUN_ID] = run_id
    return run_id


def _take_ids(span: Span, ids: SpanContext, parent: SpanContext | None) -> None:
    span.trace_id, span.span_id, span.trace_state = ids.trace_id, ids.span_id, ids.trace_state
    span.parent_id = parent.span_id if parent and parent.is_valid else 0


def _parent(current: Context) -> SpanContext | None:
    if not current:
        return None
    parent = trace.get_current_span(current).get_span_context()
    if not parent.is_valid and (own := scope_of(current).span):
        parent = own.get_span_context()  # a no-op tracer's span stands in between
    return parent if parent.is_valid else None


def _place(span: Span, current: Context) -> None:
    parent = _parent(current)
    span.span_id = new_id(64)
    if parent:
        span.trace_id, span.parent_id = parent.trace_id, parent.span_id
        span.trace_state = parent.trace_state
    else:
        span.trace_id = new_id(128)
    if span.config is None:
        span.recording = False
    elif runtime.sampler is not None:
        sampling = runtime.sampler.should_sample(current, span.trace_id, span.name)
        span.recording = sampling.decision.name == "RECORD_AND_SAMPLE"
    elif parent:
        span.recording = parent.trace_flags.sampled


def _place_beside_app_spans(span: Span, current: Context, model_call: bool) -> bool:
    """Take the ids of another tracer's span for this call, or of a twin in the app's provider."""
    app = bridge.app_provider()
    if model_call and (cover := bridge.adopt_cover(current)):
        _take_ids(span, cover.get_span_context(), cover.parent)
        span.start_ns = cover.start_time or span.start_ns
    elif app and (twin := app.start_twin(span.name, span.attributes, current, span.start_ns)):
        _take_ids(span, twin.get_span_context(), trace.get_current_span(current).get_span_context())
        span.twin, span.recording = twin, twin.is_recording()
    else:
        return False
    if app:
        span.config, span.exported_here = app.config, not app.shares_endpoint()
    return True
