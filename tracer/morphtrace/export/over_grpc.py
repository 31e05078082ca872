"""OTLP over gRPC."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import grpc

from morphtrace.config import Endpoint
from morphtrace.export.transport import RefusedError, TryLaterError

_EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
_RETRYABLE = {
    "CANCELLED",
    "DEADLINE_EXCEEDED",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNAVAILABLE",
    "DATA_LOSS",
}
_RETRY_DETAILS = ("grpc-status-details-bin", "google.rpc.retryinfo-bin")
# gRPC's own pause between connections grows to two minutes, long after a receiver is back.
_OPTIONS = [("grpc.initial_reconnect_backoff_ms", 100), ("grpc.max_reconnect_backoff_ms", 2000)]


def _channel(endpoint: Endpoint) -> grpc.Channel:
    url = urlsplit(endpoint.url)
    compression = grpc.Compression.Gzip if endpoint.gzip else None
    if url.scheme != "https":
        return grpc.insecure_channel(url.netloc, _OPTIONS, compression)
    paths = (endpoint.certificate, endpoint.client_key, endpoint.client_certificate)
    credentials = grpc.ssl_channel_credentials(
        *(Path(p).read_bytes() if p else None for p in paths)
    )
    return grpc.secure_channel(url.netloc, credentials, _OPTIONS, compression)


class GrpcTransport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._channel = _channel(endpoint)
        self._export: grpc.UnaryUnaryMultiCallable[bytes, bytes] = self._channel.unary_unary(
            _EXPORT
        )

    def __call__(self, body: bytes) -> bytes:
        metadata = tuple(self._endpoint.headers.items())
        try:
            return self._export(body, timeout=self._endpoint.timeout_seconds, metadata=metadata)
        except grpc.RpcError as error:
            code = error.code().name
            # Only with retry details does RESOURCE_EXHAUSTED mean "busy" and not "too large".
            trailers: Any = error.trailing_metadata() or ()
            busy = code == "RESOURCE_EXHAUSTED" and any(
                key in _RETRY_DETAILS for key, _ in trailers
            )
            if busy or code in _RETRYABLE:
                raise TryLaterError(code) from None
            raise RefusedError(f"the receiver answered {code}") from None
