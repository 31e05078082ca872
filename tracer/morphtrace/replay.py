"""Evaluation traffic: calls that a run makes, which must not count as production."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from urllib.parse import quote

from opentelemetry import context
from opentelemetry.baggage import set_baggage

from morphtrace import integrations, marks, streams
from morphtrace.records import SpanData
from morphtrace.redaction import Redactor
from morphtrace.rules import rules
from morphtrace.runtime import runtime
from morphtrace.scope import Capture, Scope, leave, run_id_of, with_scope
from morphtrace.starting import new_id


def is_replay() -> bool:
    """Whether this code is serving an evaluation run. Check it before a side effect."""
    return run_id_of() is not None


@contextmanager
def replaying(
    run_id: str, *, arms: Mapping[str, str] | None = None, trace_id: str | None = None
) -> Iterator[list[SpanData]]:
    """Mark the work inside as one call of a run. Yields its finished spans, not yet redacted."""
    integrations.install()
    capture = Capture([], int(trace_id, 16) if trace_id else new_id(128))
    marked = context.Context()
    for key, value in marks.entries(run_id, arms).items():
        marked = set_baggage(key, value, marked)
    context.attach(with_scope(Scope(capture, context.get_current(), capture=capture), marked))
    try:
        yield capture.spans
    finally:
        leave(capture)
        streams.end_captured(capture.spans)


@contextmanager
def own_tracing() -> Iterator[None]:
    """While this is open, a target's own `init()` adds its redaction rules and nothing else."""
    runtime.owners += 1
    try:
        yield
    finally:
        runtime.owners -= 1


def redactor() -> Redactor:
    """The default rules, and those that any `init()` in this process has added."""
    return rules.redactor()


def stricter_redactor(patterns: Mapping[str, str], *, content: bool, key: str | None) -> Redactor:
    """`redactor()` with more rules, which the app's own tracing does not take on."""
    return copy(rules).add(patterns, content=content, key=key)


def baggage(run_id: str, arms: Mapping[str, str] | None = None) -> str:
    """The W3C `baggage` header that marks a request to an HTTP target."""
    entries = marks.entries(run_id, arms).items()
    return ",".join(f"{key}={quote(value, safe='')}" for key, value in entries)
