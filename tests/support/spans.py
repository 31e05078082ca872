"""Small spans for tests of the store. Ids are numbers, and times are ms after `START`."""

from datetime import datetime, timezone

from morphtrace import schema
from morphtrace.jsontext import as_text
from morphtrace.records import SpanData

START = datetime(2026, 3, 1, 12, tzinfo=timezone.utc)
DAY_MS = 86_400_000


def trace_id(number):
    return f"{number:032x}"


def span(trace, number=1, parent=None, *, at=0, ms=100, name="step", service="app", **more):
    """`attributes`, `error` and `events` pass through to SpanData."""
    start_ns = int(START.timestamp()) * 10**9 + at * 10**6
    parent_id = f"{parent:016x}" if parent else None
    ids = trace_id(trace), f"{number:016x}", parent_id
    resource = {schema.SERVICE: service}
    return SpanData(*ids, name, start_ns, start_ns + ms * 10**6, resource=resource, **more)


def step(operation, trace, number, parent=1, *, attributes=None, **more):
    attributes = {schema.OPERATION: operation} | (attributes or {})
    return span(trace, number, parent, name=operation, attributes=attributes, **more)


def chat(trace, number=2, parent=1, *, tokens=(100, 10), text="Hi", attributes=None, **more):
    message = {"role": "user", "parts": [{"type": "text", "content": text}]}
    own = {schema.REQUEST_MODEL: "gpt-4o-mini", schema.INPUT_MESSAGES: as_text([message])}
    if tokens:
        own |= {schema.INPUT_TOKENS: tokens[0], schema.OUTPUT_TOKENS: tokens[1]}
    return step("chat", trace, number, parent, attributes=own | (attributes or {}), **more)


def feedback(trace, kind, number=90, *, at=DAY_MS):
    attributes = {schema.FEEDBACK: kind}
    return span(trace, number, at=at, ms=0, name="feedback", attributes=attributes)
