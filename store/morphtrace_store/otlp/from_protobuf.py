"""OTLP protobuf into records."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import orjson
from google.protobuf.message import DecodeError
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import Status, TracesData

from morphtrace.records import SpanData, SpanEvent
from morphtrace_store.otlp import wire
from morphtrace_store.otlp.batch import Batch, finite
from morphtrace_store.otlp.errors import MAX_DEPTH, BadPayload, TooDeep
from morphtrace_store.records import LogEvent

_REMEMBERED_BYTES = 128
_FAILED = Status.STATUS_CODE_ERROR


def decode_traces(body: bytes) -> Batch:
    batch = Batch(size=len(body))
    attributes = _Attributes()
    with _as_bad_payload("trace"):
        for by_resource in wire.parse(body, TracesData).resource_spans:
            resource = attributes.read(by_resource.resource.attributes)
            resource_bytes = len(orjson.dumps(resource))
            for by_scope in by_resource.scope_spans:
                scope = _text(by_scope.scope.name)
                batch.expect(len(by_scope.spans), resource_bytes + len(scope))
                for span in by_scope.spans:
                    batch.add_span(_span(span, attributes, resource, scope))
    return batch


def decode_logs(body: bytes) -> Batch:
    batch = Batch(size=len(body))
    attributes = _Attributes()
    with _as_bad_payload("logs"):
        for by_resource in wire.parse(body, LogsData).resource_logs:
            for by_scope in by_resource.scope_logs:
                batch.expect(len(by_scope.log_records))
                for record in by_scope.log_records:
                    batch.add_event(_log_event(record, attributes))
    return batch


@contextmanager
def _as_bad_payload(signal: str) -> Iterator[None]:
    try:
        yield
    except DecodeError:
        raise BadPayload(f"not a whole OTLP protobuf {signal} request") from None


class _Attributes(dict[bytes, tuple[str, Any]]):
    """Decodes encoded key-value pairs, and remembers the short ones, which mostly repeat."""

    def __init__(self) -> None:
        self._lists: dict[bytes, tuple[str, list[str]]] = {}

    def read(self, encoded: Any) -> dict[str, Any]:
        # One slice is cheaper than iterating the repeated field.
        return dict(map(self.__getitem__, encoded[:]))

    def __missing__(self, encoded: bytes) -> tuple[str, Any]:
        pair: tuple[str, Any] | None = wire.plain_text_pair(encoded)
        if pair is None:
            if listed := self._lists.get(encoded):
                return listed[0], listed[1].copy()
            message = wire.KeyValue.FromString(encoded)
            holder = message.value
            # Most of the rest are counts, and this test is cheaper than asking a value's kind.
            value = holder.int_value or _value(holder)
            pair = _text(message.key), value
            if isinstance(value, (list, dict)):
                if len(encoded) <= _REMEMBERED_BYTES and _is_list_of_texts(value):
                    self._lists[encoded] = pair[0], list(value)
                return pair
        if len(encoded) <= _REMEMBERED_BYTES:
            self[encoded] = pair
        return pair


def _is_list_of_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _span(span: Any, attributes: _Attributes, resource: dict[str, Any], scope: str) -> SpanData:
    failed = span.HasField("status") and span.status.code == _FAILED
    events = span.events
    return SpanData(
        span.trace_id.hex(),
        span.span_id.hex(),
        span.parent_span_id.hex(),
        span.name.decode("utf-8", "replace"),
        span.start_time_unix_nano,
        span.end_time_unix_nano,
        attributes.read(span.attributes),
        _text(span.status.message) if failed else None,
        _span_events(events, attributes) if events else [],
        resource,
        scope,
    )


def _span_events(events: Iterable[Any], attributes: _Attributes) -> list[SpanEvent]:
    return [
        SpanEvent(_text(event.name), event.time_unix_nano, attributes.read(event.attributes))
        for event in events
    ]


def _log_event(record: Any, attributes: _Attributes) -> LogEvent:
    return LogEvent(
        trace_id=record.trace_id.hex(),
        span_id=record.span_id.hex(),
        time_ns=record.time_unix_nano or record.observed_time_unix_nano,
        name=_text(record.event_name),
        body=_value(record.body),
        attributes=attributes.read(record.attributes),
    )


def _text(encoded: bytes) -> str:
    return encoded.decode("utf-8", "replace")


def _value(holder: Any) -> Any:
    # Not recursive: each level would hold its own copy of the bytes below it.
    unfilled: list[tuple[Any, bytes, int]] = []
    value = _start_value(holder, 1, unfilled)
    while unfilled:
        container, encoded, depth = unfilled.pop()
        if depth > MAX_DEPTH:
            raise TooDeep
        if isinstance(container, list):
            for item in wire.ArrayValue.FromString(encoded).values:
                container.append(_start_value(item, depth + 1, unfilled))
        else:
            for pair in wire.KeyValueList.FromString(encoded).values:
                container[_text(pair.key)] = _start_value(pair.value, depth + 1, unfilled)
    return value


def _start_value(holder: Any, depth: int, unfilled: list[tuple[Any, bytes, int]]) -> Any:
    """Return a scalar, or an empty container that is noted in `unfilled`."""
    match kind := holder.WhichOneof("value"):
        case "int_value" | "bool_value":
            return getattr(holder, kind)
        case "string_value":
            return _text(holder.string_value)
        case "double_value":
            return finite(holder.double_value)
        case "array_value" | "kvlist_value":
            container: Any = [] if kind == "array_value" else {}
            unfilled.append((container, getattr(holder, kind), depth))
            return container
        case "bytes_value":
            return b64encode(holder.bytes_value).decode()
    return None
