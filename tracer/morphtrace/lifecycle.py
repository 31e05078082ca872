"""Turning tracing on and off."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import get_args

from opentelemetry import trace

from morphtrace import bridge, diagnostics, integrations, streams
from morphtrace.config import Protocol, is_disabled, read_config
from morphtrace.errors import ArgumentError, MorphtraceError
from morphtrace.redaction import Detector
from morphtrace.rules import rules
from morphtrace.runtime import runtime
from morphtrace.scope import scope_of


def init(
    service: str | None = None,
    *,
    endpoint: str | None = None,
    token: str | None = None,
    protocol: Protocol | None = None,
    content: bool = True,
    redact_patterns: Mapping[str, str] | None = None,
    detectors: Sequence[Detector] = (),
    redaction_key: str | None = None,
) -> None:
    """Trace every model and retrieval call from here on.

    With no `endpoint`, here or in the environment, spans go to files under `MORPHTRACE_HOME`.
    Calling it again replaces the service and the endpoint, and adds to the redaction rules.
    """
    if protocol not in (None, *get_args(Protocol)):
        raise ArgumentError(f'Unknown protocol {protocol!r}. Use "http/protobuf" or "grpc".')
    if not isinstance(redact_patterns, Mapping | None):
        raise ArgumentError('Give each of `redact_patterns` a name, as in {"badge": "B-[0-9]+"}.')
    rules.add(redact_patterns, detectors, content, redaction_key)
    if runtime.owners or scope_of().capture is not None or is_disabled():
        return
    config = read_config(service, endpoint, token, protocol)
    if config.endpoint and config.endpoint.grpc and not find_spec("grpc"):
        raise MorphtraceError("Export over gRPC needs grpcio. Install morphtrace-tracer[grpc].")
    if config != runtime.config:
        runtime.start(config)
    trace.get_tracer_provider()  # loads one that the environment names
    bridge.app_provider()
    integrations.install()


def flush(timeout_seconds: float = 5) -> bool:
    """Wait until every finished span is sent or written. False if some were not.

    Spans that could not be sent yet are kept and retried. The process flushes by itself at exit.
    """
    return runtime.flush(timeout_seconds)


def shutdown() -> None:
    """Send what is left, then undo `init`: patches, threads and added redaction rules."""
    streams.end_all()
    integrations.uninstall()
    runtime.stop()
    rules.reset()
    diagnostics.reset()
