"""OTLP requests for tests, built with the stock protobuf classes."""

import json
import secrets
import time
from base64 import b64decode

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

NOW_NS = time.time_ns()


def any_value(value):
    match value:
        case None:
            return {}
        case list():
            return {"array_value": {"values": [any_value(item) for item in value]}}
        case dict():
            return {"kvlist_value": {"values": pairs(value)}}
    kind = {str: "string", bool: "bool", int: "int", float: "double", bytes: "bytes"}[type(value)]
    return {f"{kind}_value": value}


def pairs(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def span(attributes=None, **fields):
    return {
        "trace_id": secrets.token_bytes(16),
        "span_id": secrets.token_bytes(8),
        "name": "step",
        "start_time_unix_nano": NOW_NS,
        "end_time_unix_nano": NOW_NS + 5_000_000,
        "attributes": pairs(attributes or {}),
    } | fields


def chat_span(text="Where is my order?", **fields):
    messages = [{"role": "user", "parts": [{"type": "text", "content": text}]}]
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "gpt-4o-mini",
        "gen_ai.input.messages": json.dumps(messages),
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 10,
    }
    return span(attributes, **fields)


def traces(*spans, service="shop", scope="tests"):
    by_scope = {"scope": {"name": scope}, "spans": spans}
    resource = {"attributes": pairs({"service.name": service})}
    return ExportTraceServiceRequest(
        resource_spans=[{"resource": resource, "scope_spans": [by_scope]}]
    )


def log(owner, name, body=None, attributes=None, **fields):
    return {
        "trace_id": owner["trace_id"],
        "span_id": owner["span_id"],
        "time_unix_nano": NOW_NS,
        "event_name": name,
        "body": any_value(body),
        "attributes": pairs(attributes or {}),
    } | fields


def logs(*records):
    return ExportLogsServiceRequest(resource_logs=[{"scope_logs": [{"log_records": records}]}])


def as_protobuf(request):
    return request.SerializeToString()


def as_document(request):
    return _with_hex_ids(MessageToDict(request, use_integers_for_enums=True))


def as_json(request):
    return json.dumps(as_document(request)).encode()


def _with_hex_ids(value):
    if isinstance(value, list):
        return [_with_hex_ids(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: b64decode(item).hex() if key.endswith("Id") else _with_hex_ids(item)
        for key, item in value.items()
    }


def field(number, payload):
    """One length-delimited field, for bodies that the stock classes refuse to build."""
    size, prefix = len(payload), bytearray([number << 3 | 2])
    while size > 0x7F:
        prefix.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes(prefix) + bytes([size]) + payload


def protobuf_with_value(encoded_value):
    one = traces(span()).resource_spans[0].scope_spans[0].spans[0].SerializeToString()
    attribute = field(9, field(1, b"odd") + field(2, encoded_value))
    return field(1, field(2, field(2, one + attribute)))


def nested_protobuf(depth):
    value = field(1, b"core")
    for _ in range(depth):
        value = field(6, field(1, field(1, b"k") + field(2, value)))
    return protobuf_with_value(value)


def nested_json(depth):
    opening, closing = '{"kvlistValue":{"values":[{"key":"k","value":', "}]}}"
    value = opening * depth + '{"stringValue":"core"}' + closing * depth
    body = as_json(traces(span({"odd": "HERE"}))).decode()
    return body.replace('{"stringValue": "HERE"}', value).encode()
