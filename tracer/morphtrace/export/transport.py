"""What the HTTP and gRPC transports have in common."""

from collections.abc import Callable

from morphtrace.config import Endpoint
from morphtrace.diagnostics import drop
from morphtrace.export.parcels import Parcel

Transport = Callable[[bytes], bytes]  # an encoded request -> the encoded reply


class TryLaterError(Exception):
    def __init__(self, reason: str, after_seconds: float = 0) -> None:
        super().__init__(reason)
        self.after_seconds = after_seconds


class RefusedError(Exception):
    """OTLP forbids sending this batch again."""


def open_transport(endpoint: Endpoint) -> Transport:
    if endpoint.grpc:
        from morphtrace.export.over_grpc import GrpcTransport

        return GrpcTransport(endpoint)
    from morphtrace.export.over_http import HttpTransport

    return HttpTransport(endpoint)


def deliver(transport: Transport, parcel: Parcel) -> bool:
    """Send once. False if the receiver refused spans for good; TryLaterError if only for now."""
    try:
        rejected = _rejected_spans(transport(parcel.body))
    except RefusedError as refusal:
        drop(parcel.spans, str(refusal))
        return False
    if rejected:
        drop(rejected, "the receiver rejected them")
    return not rejected


def _rejected_spans(reply: bytes) -> int:
    if len(reply) <= len(b"\x0a\x00"):  # nothing, or an empty `partial_success`
        return 0
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

    try:
        return ExportTraceServiceResponse.FromString(reply).partial_success.rejected_spans
    except DecodeError:  # some backends answer in JSON whatever was sent
        return 0
