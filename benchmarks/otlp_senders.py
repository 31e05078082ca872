"""The three ways to send spans to a server. Encoding is apart, so that it need not be timed."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import grpc
import orjson

from morphtrace.otlp import encode_spans
from morphtrace.records import SpanData
from tests.support.server import JSON, PROTOBUF, Server

_EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
_KINDS = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}


class Sender(NamedTuple):
    encode: Callable[[Sequence[SpanData]], bytes]
    send: Callable[[Server, bytes], None]  # returns once the batch is acknowledged


def encode_json(spans: Sequence[SpanData]) -> bytes:
    """Written directly, as protobuf's own converter would take longer than the server does."""
    by_source = defaultdict(list)
    for span in spans:
        by_source[tuple(span.resource.items()), span.scope].append(_span(span))
    groups = [
        {
            "resource": {"attributes": _pairs(dict(resource))},
            "scopeSpans": [{"scope": {"name": scope}, "spans": listed}],
        }
        for (resource, scope), listed in by_source.items()
    ]
    return orjson.dumps({"resourceSpans": groups})


def _span(span: SpanData) -> dict[str, object]:
    return {
        "traceId": span.trace_id,
        "spanId": span.span_id,
        "parentSpanId": span.parent_id or "",
        "name": span.name,
        "startTimeUnixNano": str(span.start_ns),
        "endTimeUnixNano": str(span.end_ns),
        "attributes": _pairs(span.attributes),
        "events": [
            {"name": e.name, "timeUnixNano": str(e.time_ns), "attributes": _pairs(e.attributes)}
            for e in span.events
        ],
        "status": {} if span.error is None else {"code": 2, "message": span.error},
    }


def _pairs(attributes: Mapping[str, object]) -> list[dict[str, object]]:
    return [{"key": key, "value": _value(value)} for key, value in attributes.items()]


def _value(value: object) -> dict[str, object]:
    if isinstance(value, list | tuple):
        return {"arrayValue": {"values": [_value(item) for item in value]}}
    return {_KINDS[type(value)]: str(value) if type(value) is int else value}


def post(server: Server, body: bytes, headers: dict[str, str] = PROTOBUF) -> None:
    answer = server.post("/v1/traces", body, headers)
    if answer.status != 200:
        raise RuntimeError(f"a batch got {answer.status}: {answer.body[:200]!r}")


def _call(server: Server, body: bytes) -> None:
    with grpc.insecure_channel(server.grpc, [("grpc.enable_http_proxy", 0)]) as channel:
        channel.unary_unary(_EXPORT)(body, timeout=120)


SENDERS = {
    "HTTP protobuf": Sender(encode_spans, post),
    "HTTP JSON": Sender(encode_json, lambda server, body: post(server, body, JSON)),
    "gRPC": Sender(encode_spans, _call),
}
