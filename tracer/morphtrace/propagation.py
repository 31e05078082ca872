"""Carrying a trace from one service to the next in W3C headers."""

from collections.abc import Iterable, Mapping

from opentelemetry import baggage, trace
from opentelemetry.context import Context

from morphtrace import marks, schema
from morphtrace.diagnostics import guarded

Headers = Mapping[str, str] | Iterable[tuple[str, str]] | Iterable[tuple[bytes, bytes]]


def headers() -> dict[str, str]:
    """The headers to send with a call to another service, so that it continues this trace."""
    from opentelemetry import propagate

    carrier: dict[str, str] = {}
    propagate.inject(carrier)
    return carrier


def _text(value: str | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value


def lower_cased(incoming: Headers) -> dict[str, str]:
    carrier: dict[str, str] = {}
    for key, value in incoming.items() if hasattr(incoming, "items") else incoming:
        name = _text(key).lower()
        carrier[name] = f"{carrier[name]},{_text(value)}" if name in carrier else _text(value)
    return carrier


@guarded
def continued(incoming: Headers, current: Context) -> Context:
    """The context of a request that arrived with these headers."""
    from opentelemetry import propagate

    carrier = lower_cased(incoming)
    extracted = propagate.extract(carrier, current)
    if baggage.get_baggage(schema.RUN_ID, extracted) and marks.is_from_outside(carrier):
        extracted = marks.unmarked(extracted)
    local = trace.get_current_span(current)
    remote = trace.get_current_span(extracted).get_span_context()
    # A server's own instrumentation has read the same headers, and its span is the nearer parent.
    if local.get_span_context().trace_id == remote.trace_id:
        return trace.set_span_in_context(local, extracted)
    return extracted
