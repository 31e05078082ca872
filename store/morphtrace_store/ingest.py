"""From OTLP bytes to records that may be stored: decoded, in the one schema, and redacted."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, SecretStr

from morphtrace import schema
from morphtrace.errors import InputError
from morphtrace.export.limits import cut
from morphtrace.jsontext import as_text
from morphtrace.records import SpanData
from morphtrace.redaction import Redactor
from morphtrace_store.dialects import log_events, normalise
from morphtrace_store.dialects.common import SHAPE_FAULTS
from morphtrace_store.otlp import from_json, from_protobuf
from morphtrace_store.otlp.batch import Batch
from morphtrace_store.otlp.files import decode_file
from morphtrace_store.records import LogEvent


class RedactionSettings(BaseModel):
    """The `[redaction]` settings, for spans that come from any tracer."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    patterns: dict[str, str] = Field(
        default={}, description="More to redact: a name for each, and a regular expression."
    )
    content: bool = Field(
        default=True, description="Whether to keep messages and other texts at all."
    )
    key: SecretStr | None = Field(
        default=None, description="Keys the hashes in placeholders and pseudonyms."
    )

    def redactor(self) -> Redactor:
        key = self.key.get_secret_value() if self.key else None
        return Redactor(patterns=self.patterns, content=self.content, key=key)


def read_traces(body: bytes, redactor: Redactor, *, json: bool = False) -> Batch:
    """Read an ExportTraceServiceRequest, or raise BadPayload."""
    if json:
        return _prepare(from_json.decode_traces(from_json.parse(body), len(body)), redactor)
    return _prepare(from_protobuf.decode_traces(body), redactor)


def read_logs(body: bytes, redactor: Redactor, *, json: bool = False) -> Batch:
    """Read an ExportLogsServiceRequest, or raise BadPayload."""
    if json:
        return _prepare(from_json.decode_logs(from_json.parse(body), len(body)), redactor)
    return _prepare(from_protobuf.decode_logs(body), redactor)


def read_file(path: Path, redactor: Redactor) -> Iterator[Batch | InputError]:
    """Yield each request in a file, or what is wrong with it."""
    for item in decode_file(path):
        yield item if isinstance(item, InputError) else _prepare(item, redactor)


def _prepare(batch: Batch, redactor: Redactor) -> Batch:
    for span in batch.spans:
        _clean(span, redactor, batch)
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
        _clean(carrier, redactor, batch)
        batch.events.append(LogEvent(*ids, time_ns, record.name, None, carrier.attributes))
    return batch


def _clean(span: SpanData, redactor: Redactor, batch: Batch) -> None:
    normalise(span)
    redactor.span(span)
    if batch.size > schema.MAX_ATTRIBUTE_BYTES:
        for attributes in (span.attributes, *(event.attributes for event in span.events)):
            _cut_to_size(attributes, span)


def _cut_to_size(attributes: dict[str, Any], span: SpanData) -> None:
    """Unlike the tracer's own values, these may be lists and maps, which count as their JSON."""
    limit = schema.MAX_ATTRIBUTE_BYTES
    for name, value in list(attributes.items()):
        if isinstance(value, (str, list, dict)) and len((text := as_text(value)).encode()) > limit:
            attributes[name] = cut(text, limit)
            marked = span.attributes.get(schema.TRUNCATED, ())
            span.attributes[schema.TRUNCATED] = sorted({name, *marked})
