import anthropic
import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF

import morphtrace
from morphtrace.replay import baggage
from tests.tracer.replies import ASK
from tests.tracer.servers import said, spooled


@pytest.fixture
def set_provider(monkeypatch):
    """OpenTelemetry lets a process set its provider only once."""
    return lambda provider: monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)


@pytest.fixture
def app(set_provider):
    """The app's global provider, and what its exporter has received."""
    provider, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    set_provider(provider)
    return provider, exporter


@pytest.mark.parametrize("order", [("app", "spans"), ("spans", "app")])
def test_p15_both_exporters_get_the_whole_trace(request, client, order):
    ready = {name: request.getfixturevalue(name) for name in order}
    provider, exporter = ready["app"]
    tracer = provider.get_tracer("shop")
    with tracer.start_as_current_span("GET /health"):
        pass
    with (
        tracer.start_as_current_span("POST /ask"),
        morphtrace.request("answer", input="lin@example.com"),
        tracer.start_as_current_span("step"),
    ):
        client.chat.completions.create(**ASK)
    health, *theirs = exporter.get_finished_spans()
    ours = sorted(ready["spans"](), key=lambda span: span["end"])
    assert [span["name"] for span in ours] == ["chat m", "step", "answer", "POST /ask"]
    assert [span["parent"] for span in ours] == [*(span["id"] for span in ours[1:]), None]
    assert [f"{span.context.span_id:016x}" for span in theirs] == [span["id"] for span in ours]
    assert (health.name, theirs[0].attributes["gen_ai.usage.input_tokens"]) == ("GET /health", 7)
    assert "lin@" not in theirs[2].to_json()


class Unusual(trace.TracerProvider):
    def get_tracer(self, *args, **kwargs):
        return trace.NoOpTracer()


def test_p15_a_provider_that_is_not_the_sdks(set_provider, spans, client):
    set_provider(Unusual())
    with morphtrace.request("answer"), trace.get_tracer("shop").start_as_current_span("step"):
        client.chat.completions.create(**ASK)
    call, request = spans()
    assert call["parent"] == request["id"]


def test_the_apps_sampler_decides(set_provider, spans, client):
    set_provider(TracerProvider(ALWAYS_OFF, shutdown_on_exit=False))
    with morphtrace.request("answer"):
        client.chat.completions.create(**ASK)
    assert spans() == []


def test_init_leaves_the_global_provider_for_the_app(spans):
    with morphtrace.request("answer"):
        trace.get_current_span().set_attribute("shop.plan", "free")
    assert isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
    assert spans()[0]["attributes"]["shop.plan"] == "free"


@pytest.mark.parametrize("current", [True, False])
def test_a_call_that_another_tracer_covers_is_one_span_everywhere(app, spans, client, current):
    provider, exporter = app
    other = provider.get_tracer("other").start_span(
        "chat", attributes={"gen_ai.operation.name": "chat"}
    )
    with trace.use_span(other if current else trace.INVALID_SPAN):
        client.chat.completions.create(**ASK)
    other.end()
    [theirs], [ours] = exporter.get_finished_spans(), spans()
    assert (ours["id"], said(ours)) == (f"{theirs.context.span_id:016x}", "Hello")


def test_the_anthropic_sdks_own_span_is_not_doubled(app, spans, model):
    model.reply = {"id": "m1", "type": "message", "content": [{"type": "text", "text": "Hello"}]}
    anthropic.Anthropic(api_key="key", base_url=model.url).messages.create(**ASK, max_tokens=9)
    assert len(app[1].get_finished_spans()) == 1
    assert [said(span) for span in spans()] == ["Hello"]


def test_an_endpoint_that_the_app_also_exports_to_gets_each_span_once(app, receiver, client):
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    app[0].add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(f"{receiver.url}/v1/traces")))
    morphtrace.init(endpoint=receiver.url)
    with app[0].get_tracer("shop").start_as_current_span("POST /ask"):
        client.chat.completions.create(**ASK)
    morphtrace.flush(30)
    assert [span["name"] for span in receiver.spans()] == ["chat m", "POST /ask"]


def test_the_apps_server_span_of_a_replay_is_marked_too(app, spans):
    server = app[0].get_tracer("shop").start_as_current_span("POST /ask")
    with server, morphtrace.request("answer", headers={"baggage": baggage("run-1")}):
        pass
    assert [span["attributes"]["morphtrace.run.id"] for span in spans()] == ["run-1"] * 2


def test_after_shutdown_the_apps_provider_works_alone(app, client, tmp_path):
    morphtrace.init()
    morphtrace.shutdown()
    with app[0].get_tracer("shop").start_as_current_span("POST /ask"):
        client.chat.completions.create(**ASK)
    assert [span.name for span in app[1].get_finished_spans()] == ["POST /ask"]
    assert spooled(tmp_path) == []


def test_p15_a_provider_set_after_init_is_joined_before_its_first_span(script, tmp_path):
    script("""
        import morphtrace
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.trace import get_tracer, set_tracer_provider

        morphtrace.init()
        set_tracer_provider(TracerProvider())
        get_tracer("other").start_span("chat", attributes={"gen_ai.operation.name": "chat"}).end()
    """)
    assert [span["scope"] for span in spooled(tmp_path)] == ["other"]
