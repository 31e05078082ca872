"""What `init`'s arguments and the environment ask for."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from morphtrace import schema
from morphtrace.diagnostics import warn
from morphtrace.home import home

Protocol = Literal["http/protobuf", "grpc"]

LOOPBACK = ("localhost", "127.0.0.1", "::1")

_OTLP = "OTEL_EXPORTER_OTLP_"
_TRACES_PATH = "/v1/traces"


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    grpc: bool
    headers: Mapping[str, str] = field(repr=False)
    timeout_seconds: float
    gzip: bool
    certificate: str | None
    client_certificate: str | None
    client_key: str | None


@dataclass(frozen=True, slots=True)
class Config:
    resource: Mapping[str, str]
    endpoint: Endpoint | None  # None: the spool folder
    exports: bool
    home: Path
    delay_seconds: float
    batch_spans: int
    attribute_bytes: int
    disk_bytes: int


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def is_disabled() -> bool:
    return variable("OTEL_SDK_DISABLED").lower() == "true"


def content_is_allowed() -> bool:
    names = ("MORPHTRACE_REDACTION_CONTENT", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")
    refusals = ("false", "0", "no", "off", "no_content")
    return not any(variable(name).lower() in refusals for name in names)


def _number(name: str, default: int) -> int:
    text = variable(name)
    if text.isdecimal() and int(text) > 0:
        return int(text)
    if text:
        warn("%s must be a whole number above 0; using %d", name, default, topic=name)
    return default


def _pairs(text: str) -> dict[str, str]:
    pairs = (item.partition("=") for item in text.split(","))
    return {unquote(key).strip(): unquote(value).strip() for key, equals, value in pairs if equals}


def _otlp_name(setting: str) -> str:
    specific = f"{_OTLP}TRACES_{setting}"
    return specific if variable(specific) else _OTLP + setting


def _otlp(setting: str) -> str:
    return variable(_otlp_name(setting))


def _mentions_otlp_traces() -> bool:
    other_signals = (f"{_OTLP}METRICS_", f"{_OTLP}LOGS_")
    return any(
        name.startswith(_OTLP) and not name.startswith(other_signals) and variable(name)
        for name in os.environ
    )


def _endpoint(given: str | None, token: str | None, protocol: Protocol | None) -> Endpoint | None:
    own = given or variable("MORPHTRACE_ENDPOINT")
    if not own and not _mentions_otlp_traces():
        return None
    # MORPHTRACE_ENDPOINT is also what commands query, so it is always the HTTP port.
    grpc = (protocol or (_otlp("PROTOCOL") if given or not own else "")) == "grpc"
    url = own or _otlp("ENDPOINT") or f"http://localhost:{4317 if grpc else 4318}"
    if "://" not in url:
        secure = grpc and not own and _otlp("INSECURE").lower() != "true"
        url = f"{'https' if secure else 'http'}://{url}"
    if not grpc and (own or not variable(f"{_OTLP}TRACES_ENDPOINT")):
        url = url.rstrip("/").removesuffix(_TRACES_PATH) + _TRACES_PATH
    headers = {name.lower(): value for name, value in _pairs(_otlp("HEADERS")).items()}
    # The token in the environment is morphtrace's own: another backend must not receive it.
    if token := token or (own and variable("MORPHTRACE_TOKEN")):
        headers["authorization"] = f"Bearer {token}"
    return Endpoint(
        url=url,
        grpc=grpc,
        headers=headers,
        timeout_seconds=_timeout_seconds(),
        gzip=_otlp("COMPRESSION") == "gzip",
        certificate=_otlp("CERTIFICATE") or None,
        client_certificate=_otlp("CLIENT_CERTIFICATE") or None,
        client_key=_otlp("CLIENT_KEY") or None,
    )


def _timeout_seconds() -> float:
    # The specification says milliseconds and the Python exporters read seconds; both are in use.
    timeout = _number(_otlp_name("TIMEOUT"), 10)
    return timeout / 1000 if timeout >= 100 else timeout


def read_config(
    service: str | None = None,
    endpoint: str | None = None,
    token: str | None = None,
    protocol: Protocol | None = None,
) -> Config:
    resource = {"telemetry.sdk.language": "python", **_pairs(variable("OTEL_RESOURCE_ATTRIBUTES"))}
    if service := service or variable("OTEL_SERVICE_NAME"):
        resource[schema.SERVICE] = service
    resource.setdefault(schema.SERVICE, "unknown_service")
    any_length = _number("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", schema.MAX_ATTRIBUTE_BYTES)
    length = _number("OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT", any_length)
    return Config(
        resource=resource,
        endpoint=_endpoint(endpoint, token, protocol),
        exports=not is_disabled() and bool(endpoint or variable("OTEL_TRACES_EXPORTER") != "none"),
        home=home(),
        delay_seconds=_number("OTEL_BSP_SCHEDULE_DELAY", 1000) / 1000,
        batch_spans=_number("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", 512),
        attribute_bytes=min(length, schema.MAX_ATTRIBUTE_BYTES),
        disk_bytes=_number("MORPHTRACE_SPOOL_BYTES", 1 << 30),
    )
