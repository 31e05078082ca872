"""Make decoded records fit to store: in the one schema, redacted, and cut to size."""

from morphtrace import schema
from morphtrace.export.limits import fit
from morphtrace.jsontext import as_text
from morphtrace.records import SpanData
from morphtrace.redaction import Redactor
from morphtrace_store.dialects import log_events, normalise
from morphtrace_store.dialects.common import SHAPE_FAULTS
from morphtrace_store.otlp.batch import Batch
from morphtrace_store.records import LogEvent


def clean(batch: Batch, redactor: Redactor) -> Batch:
    _clean_spans(batch.spans, redactor, batch.size)
    records, batch.events = batch.events, []
    last_ns: dict[tuple[str, str], int] = {}
    for record in sorted(records, key=lambda record: record.time_ns):
        record.name = record.name or str(record.attributes.get("event.name"))
        if record.name not in log_events.NAMES:
            batch.skipped["a log record is stored only if it carries GenAI messages"] += 1
            continue
        try:
            told = log_events.translate(record.name, record.body, record.attributes)
        except SHAPE_FAULTS:
            batch.rejected[f"a {record.name} event must follow the GenAI conventions"] += 1
            continue
        # Coarse clocks give a call's messages one time, which would lose their order.
        ids = record.trace_id, record.span_id
        time_ns = last_ns[ids] = max(record.time_ns, last_ns.get(ids, -1) + 1)
        carrier = SpanData(*ids, None, record.name, time_ns, time_ns, told)
        _clean_spans([carrier], redactor, batch.size)
        batch.events.append(LogEvent(*ids, time_ns, record.name, None, carrier.attributes))
    return batch


def _clean_spans(spans: list[SpanData], redactor: Redactor, size: int) -> None:
    for span in spans:
        normalise(span)
    redactor.spans(spans)
    if size > schema.MAX_ATTRIBUTE_BYTES:
        for span in spans:
            _cut(span, schema.MAX_ATTRIBUTE_BYTES)


def _cut(span: SpanData, limit: int) -> None:
    # Other tracers also send lists and maps, which can be cut only as JSON text.
    for name, value in span.attributes.items():
        if isinstance(value, (list, dict)) and len((text := as_text(value)).encode()) > limit:
            span.attributes[name] = text
    fit(span, limit)
