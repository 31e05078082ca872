"""OTLP JSON into records. A field that is absent or null has its default, as in protobuf."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson

from morphtrace.records import SpanData, SpanEvent
from morphtrace_store.otlp.batch import Batch, finite
from morphtrace_store.otlp.errors import MAX_DEPTH, MAX_ITEMS, BadPayload, TooDeep, TooLarge
from morphtrace_store.records import LogEvent

_HEX = re.compile("[0-9a-fA-F]*")
_FAILED = (2, "STATUS_CODE_ERROR")
# An escaped backslash or a whole pair, to step over; or half a pair.
_SURROGATES = re.compile(
    rb"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)
# Each value that protobuf counts once takes about this many brackets and commas in JSON.
_MARKS_PER_ITEM = 3


class BadJson(BadPayload):
    def __init__(self, error: orjson.JSONDecodeError) -> None:
        super().__init__(f"not valid JSON ({error.msg}, column {error.colno})")
        self.line = error.lineno


def parse(body: bytes) -> dict[str, Any]:
    most_marks = _MARKS_PER_ITEM * MAX_ITEMS
    if len(body) > most_marks and sum(map(body.count, b"{[,")) > most_marks:
        raise TooLarge(f"{MAX_ITEMS:,} values")
    # JavaScript writes half a surrogate pair when text was cut in the middle of an emoji.
    if b"\\ud" in body or b"\\uD" in body:
        body = _SURROGATES.sub(lambda found: found[1] or rb"\ufffd", body)
    try:
        document = orjson.loads(body.removeprefix(codecs.BOM_UTF8) or b"{}")
    except orjson.JSONDecodeError as error:
        raise BadJson(error) from None
    if not isinstance(document, dict):
        raise BadPayload("not OTLP JSON (the document must be an object)")
    return document


def decode_traces(document: dict[str, Any], size: int) -> Batch:
    batch = Batch(size=size)
    with _as_bad_payload():
        for by_resource in _top_level(document, "resourceSpans"):
            resource = _attributes(by_resource.get("resource") or {})
            resource_bytes = len(orjson.dumps(resource))
            for by_scope in _items(by_resource, "scopeSpans"):
                scope = _text(by_scope.get("scope") or {}, "name")
                spans = _items(by_scope, "spans")
                batch.expect(len(spans), resource_bytes + len(scope))
                for span in spans:
                    batch.add_span(_span(span, resource, scope))
    return batch


def decode_logs(document: dict[str, Any], size: int) -> Batch:
    batch = Batch(size=size)
    with _as_bad_payload():
        for by_resource in _top_level(document, "resourceLogs"):
            for by_scope in _items(by_resource, "scopeLogs"):
                records = _items(by_scope, "logRecords")
                batch.expect(len(records))
                for record in records:
                    batch.add_event(_log_event(record))
    return batch


@contextmanager
def _as_bad_payload() -> Iterator[None]:
    try:
        yield
    except AttributeError:
        raise BadPayload("not OTLP JSON (an object was expected, not a list or value)") from None


def _top_level(document: dict[str, Any], key: str) -> list[Any]:
    # Unknown keys are ignored, but here that would acknowledge a batch and store none of it.
    if key not in document and any(other.startswith("resource") for other in document):
        raise BadPayload(f'not OTLP JSON of this signal (there is no "{key}")')
    return _items(document, key)


def _span(span: Any, resource: dict[str, Any], scope: str) -> SpanData:
    status = span.get("status") or {}
    return SpanData(
        _id(span, "traceId"),
        _id(span, "spanId"),
        _id(span, "parentSpanId"),
        _text(span, "name"),
        _integer(span, "startTimeUnixNano"),
        _integer(span, "endTimeUnixNano"),
        _attributes(span),
        _text(status, "message") if status.get("code") in _FAILED else None,
        [
            SpanEvent(_text(event, "name"), _integer(event, "timeUnixNano"), _attributes(event))
            for event in _items(span, "events")
        ],
        resource,
        scope,
    )


def _log_event(record: Any) -> LogEvent:
    return LogEvent(
        trace_id=_id(record, "traceId"),
        span_id=_id(record, "spanId"),
        time_ns=_integer(record, "timeUnixNano") or _integer(record, "observedTimeUnixNano"),
        name=_text(record, "eventName"),
        body=_value(record.get("body"), 1),
        attributes=_attributes(record),
    )


def _attributes(owner: Any, key: str = "attributes", depth: int = 1) -> dict[str, Any]:
    return {_text(pair, "key"): _value(pair.get("value"), depth) for pair in _items(owner, key)}


def _value(holder: Any, depth: int) -> Any:
    if holder is None:
        return None
    for kind, value in holder.items():
        if value is None:
            continue
        match kind:
            case "stringValue" | "bytesValue":
                return value if type(value) is str else _text(holder, kind)
            case "intValue":
                return _integer(holder, kind)
            case "doubleValue":
                return _double(value)
            case "boolValue" if type(value) is bool:
                return value
            case "boolValue":
                raise _wrong(kind, "true or false")
            case "arrayValue" | "kvlistValue" if depth > MAX_DEPTH:
                raise TooDeep
            case "arrayValue":
                return [_value(item, depth + 1) for item in _items(value, "values")]
            case "kvlistValue":
                return _attributes(value, "values", depth + 1)
    return None


def _items(owner: Any, key: str) -> list[Any]:
    value = owner.get(key)
    if type(value) is list:
        return value
    if value is None:
        return []
    raise _wrong(key, "a list")


def _text(owner: Any, key: str) -> str:
    value = owner.get(key)
    if type(value) is str:
        return value
    if value is None:
        return ""
    raise _wrong(key, "a string")


def _id(owner: Any, key: str) -> str:
    """An id that is not hex comes back with an impossible length, which rejects its record."""
    value = _text(owner, key)
    return value.lower() if _HEX.fullmatch(value) else "-"


def _integer(owner: Any, key: str) -> int:
    try:
        number = int(owner.get(key) or 0)
    except (TypeError, ValueError):
        raise _wrong(key, "an integer") from None
    if not -(2**63) <= number < 2**64:
        raise _wrong(key, "a 64-bit integer")
    return number


def _double(value: Any) -> float | str:
    try:
        return finite(float(value))
    except (TypeError, ValueError):
        raise _wrong("doubleValue", "a number") from None


def _wrong(key: str, expected: str) -> BadPayload:
    return BadPayload(f'not OTLP JSON ("{key}" must be {expected})')
