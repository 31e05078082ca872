"""The stock exporters deliver to a real server."""

import os
import subprocess

import grpc
import pytest
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as GrpcSpans
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpSpans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from morphtrace_store.otlp.errors import MAX_BYTES
from tests.support.needs import missing, program

try:
    from opentelemetry.exporter.otlp.proto.grpc import log_exporter as grpc_logs
    from opentelemetry.exporter.otlp.proto.http import log_exporter as http_logs
    from opentelemetry.sdk.logs import LoggerProvider, export
except ImportError:  # private names before OpenTelemetry 1.46
    from opentelemetry.exporter.otlp.proto.grpc import _log_exporter as grpc_logs
    from opentelemetry.exporter.otlp.proto.http import _log_exporter as http_logs
    from opentelemetry.sdk._logs import LoggerProvider, export

EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
NODE_PACKAGES = ["@opentelemetry/sdk-trace-base@2", "@opentelemetry/exporter-trace-otlp-http@0"]
NODE_APP = """
const { BasicTracerProvider, SimpleSpanProcessor } = require("@opentelemetry/sdk-trace-base");
const { OTLPTraceExporter } = require("@opentelemetry/exporter-trace-otlp-http");

const spanProcessors = [new SimpleSpanProcessor(new OTLPTraceExporter())];
const provider = new BasicTracerProvider({ spanProcessors });
const attributes = {
  "gen_ai.operation.name": "chat",
  "gen_ai.request.temperature": 0.5,
  "gen_ai.usage.input_tokens": 12,
  note: "运费🙂".slice(0, 3),
};
const span = provider.getTracer("app").startSpan("chat", { attributes });
span.end();
provider.shutdown().then(() => console.log(span.spanContext().traceId));
"""


def http_exporters(server):
    options = {"compression": Compression.Gzip}
    logs = http_logs.OTLPLogExporter(f"{server.url}/v1/logs")
    return HttpSpans(f"{server.url}/v1/traces", **options), logs


def grpc_exporters(server):
    options = {"insecure": True, "compression": grpc.Compression.Gzip}
    return GrpcSpans(server.grpc, **options), grpc_logs.OTLPLogExporter(server.grpc, insecure=True)


@pytest.mark.parametrize("exporters", [http_exporters, grpc_exporters])
def test_python_exporters_deliver_spans_and_message_events(open_server, stored, exporters):
    span_exporter, log_exporter = exporters(open_server)
    spans, logs = TracerProvider(resource=Resource({"service.name": "stock"})), LoggerProvider()
    spans.add_span_processor(SimpleSpanProcessor(span_exporter))
    logs.add_log_record_processor(export.SimpleLogRecordProcessor(log_exporter))
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 12}
    with spans.get_tracer("app").start_as_current_span("chat", attributes=attributes) as span:
        logs.get_logger("app").emit(event_name="gen_ai.user.message", body={"content": "Hi"})
    spans.shutdown()
    logs.shutdown()
    (record,) = stored(f"{span.context.trace_id:032x}")
    assert (record.service, record.kind, record.input_tokens) == ("stock", "llm", 12)
    assert record.input_messages == [{"role": "user", "parts": [{"type": "text", "content": "Hi"}]}]


def test_the_javascript_exporter_delivers_json(open_server, stored):
    install = [program("npm"), "install", "--prefix", ".", "--prefer-offline", "--no-audit"]
    if subprocess.run([*install, "--ignore-scripts", *NODE_PACKAGES], check=False).returncode:
        missing("needs the OpenTelemetry packages from npm")
    environment = os.environ | {"OTEL_EXPORTER_OTLP_ENDPOINT": open_server.url}
    trace_id = subprocess.check_output(
        [program("node"), "-e", NODE_APP], env=environment, text=True
    )
    (record,) = stored(trace_id.strip())
    assert (record.kind, record.temperature, record.input_tokens) == ("llm", 0.5, 12)
    assert record.attributes["note"] == "运费\ufffd"


@pytest.mark.parametrize(
    ("size", "byte", "code"),
    [
        (100, b"\xff", grpc.StatusCode.INVALID_ARGUMENT),
        (MAX_BYTES + 1, b"\0", grpc.StatusCode.RESOURCE_EXHAUSTED),
    ],
)
def test_grpc_refuses_a_bad_message_for_good_and_goes_on(open_server, size, byte, code):
    with grpc.insecure_channel(open_server.grpc, compression=grpc.Compression.Gzip) as channel:
        export = channel.unary_unary(EXPORT)
        with pytest.raises(grpc.RpcError) as refused:
            export(byte * size)
        assert refused.value.code() == code
        assert export(b"") == b""
