"""An agent's OpenAI calls under each tracer, for `worker.py`. It may run without morphtrace."""

import json
import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import openai


def _morphtrace(endpoint: str) -> Callable[[], bool]:
    import morphtrace

    morphtrace.init(service="morphtrace", endpoint=endpoint)
    return morphtrace.flush


def _official(endpoint: str) -> Callable[[], bool]:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    os.environ["OTEL_SERVICE_NAME"] = "official"
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{endpoint}/v1/traces")))
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    return provider.force_flush


_TRACERS = {"morphtrace": _morphtrace, "official": _official, "none": lambda _: lambda: True}


def calls(tracer: str, path: str, endpoint: str) -> Callable[[], None]:
    """`path` has a request and its reply on each line. The first call is made ahead, to warm up."""
    flush = _TRACERS[tracer](endpoint)
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    (first, *bodies), replies = zip(*map(json.loads, lines), strict=True)
    http = import_module("httpx2" if int(openai.__version__.split(".")[0]) >= 3 else "httpx")
    left = iter(replies)
    transport = http.MockTransport(lambda _: http.Response(200, json=next(left)))
    client = openai.OpenAI(http_client=http.Client(transport=transport))
    client.chat.completions.create(**first)
    flush()

    def work() -> None:
        for body in bodies:
            client.chat.completions.create(**body)
        assert flush()

    return work
