"""Other tracers' spans, translated into the one schema.

A dialect is a module with `MARKERS`, the attribute names that give it away, and `translate`,
which changes a span in place. Content moves to its schema name; what is not understood stays.
"""

from morphtrace.records import SpanData
from morphtrace_store.dialects import genai, langfuse, logfire, openinference, openllmetry
from morphtrace_store.dialects.common import SHAPE_FAULTS
from morphtrace_store.dialects.conform import conform
from morphtrace_store.dialects.log_events import merge_log_events

__all__ = ["merge_log_events", "normalise"]

# The older OpenTelemetry names come last, as several of the others use them too.
_DIALECTS = (openinference, langfuse, openllmetry, logfire, genai)
_MARKERS = frozenset().union(*(dialect.MARKERS for dialect in _DIALECTS))


def normalise(span: SpanData) -> None:
    if span.events or not _MARKERS.isdisjoint(span.attributes):
        names = {*span.attributes, *(event.name for event in span.events)}
        for dialect in _DIALECTS:
            if not dialect.MARKERS.isdisjoint(names):
                as_sent = dict(span.attributes)
                try:
                    dialect.translate(span)
                except SHAPE_FAULTS:
                    span.attributes = as_sent
    conform(span.attributes)
