"""The three ways to send spans to a server. Encoding is apart, so that it need not be timed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import grpc
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from morphtrace.otlp import encode_spans
from morphtrace.records import SpanData
from tests.store.otlp.payloads import as_json
from tests.support.server import JSON, PROTOBUF, Server

_EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"


class Sender(NamedTuple):
    encode: Callable[[Sequence[SpanData]], bytes]
    send: Callable[[Server, bytes], None]  # returns once the batch is acknowledged


def encode_json(spans: Sequence[SpanData]) -> bytes:
    return as_json(ExportTraceServiceRequest.FromString(encode_spans(spans)))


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
