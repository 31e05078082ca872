import json
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service

import morphtrace
from morphtrace.config import read_config
from morphtrace.export import pipeline, send_spans, sender
from morphtrace.export.limits import cut
from morphtrace.otlp import encode_spans
from morphtrace.records import SpanData, SpanEvent
from morphtrace.runtime import runtime
from tests.support.needs import free_port
from tests.tracer.replies import ASK
from tests.tracer.servers import BREAK, HOLD, Receiver, content, decode, spooled

REJECTED = service.ExportTraceServiceResponse(partial_success={"rejected_spans": 1})


def serve(count=1, text="Hi"):
    for _ in range(count):
        with morphtrace.request("answer", input=text):
            pass


scalars = st.one_of(
    st.text(),
    st.booleans(),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False),
    st.binary(),
)
values = st.recursive(scalars, lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=4)
attributes = st.dictionaries(st.text(), values, max_size=4)


@given(attributes, attributes, st.none() | st.text(), st.sampled_from([0, 120, 16_380, 70_000]))
def test_the_official_classes_read_what_is_encoded(own, other, error, length):
    own = {**own, "long": "x" * length}
    event = SpanEvent("event", 5, other)
    span = SpanData("ab" * 16, "cd" * 8, "ef" * 8, "名", 1, 2**63, own, error, [event], other, "s")
    bare = SpanData("ab" * 16, "01" * 8, None, "", 1, 2)
    first, second = decode(encode_spans([span, bare]))
    assert first == {
        "name": "名",
        "trace": "ab" * 16,
        "id": "cd" * 8,
        "parent": "ef" * 8,
        "kind": 1,
        "start": 1,
        "end": 2**63,
        "error": error,
        "attributes": own,
        "events": [("event", other)],
        "resource": other,
        "scope": "s",
    }
    assert [type(v) for v in first["attributes"].values()] == [type(v) for v in own.values()]
    assert (second["parent"], second["resource"], second["scope"]) == (None, {}, "morphtrace")


def test_p14_init_twice_gives_one_span(receiver, client):
    morphtrace.init(endpoint=receiver.url)
    morphtrace.init(endpoint=receiver.url)
    client.chat.completions.create(**ASK)
    morphtrace.init("renamed", endpoint=receiver.url)
    client.chat.completions.create(**ASK)
    assert morphtrace.flush(30)
    services = sorted(span["resource"]["service.name"] for span in receiver.spans())
    assert services == ["renamed", "unknown_service"]


@pytest.mark.parametrize(
    ("source", "given", "path"),
    [
        ("argument", "", "/v1/traces"),
        ("argument", "/", "/v1/traces"),
        ("argument", "/v1/traces", "/v1/traces"),
        ("MORPHTRACE_ENDPOINT", "/base/", "/base/v1/traces"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "", "/v1/traces"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "/", "/v1/traces"),
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "/own?a=1", "/own?a=1"),
    ],
)
def test_p17_endpoints(receiver, monkeypatch, source, given, path):
    monkeypatch.setenv(source, receiver.url + given)
    morphtrace.init(endpoint=receiver.url + given if source == "argument" else None)
    serve()
    assert morphtrace.flush(30)
    assert [asked for asked, _ in receiver.requests] == [path]


def test_otel_variables(receiver, monkeypatch):
    for name, value in {
        "OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url,
        "OTEL_EXPORTER_OTLP_HEADERS": "X-Project=a%20b, x-key=k=",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_SERVICE_NAME": "bot",
        "OTEL_RESOURCE_ATTRIBUTES": "service.name=ignored,team=help",
        "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "2",
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "NO_CONTENT",
        "MORPHTRACE_TOKEN": "not for this backend",
    }.items():
        monkeypatch.setenv(name, value)
    morphtrace.init()
    serve(5)
    assert morphtrace.flush(30)
    headers, span = receiver.requests[0][1], receiver.spans()[0]
    assert (headers["x-project"], headers["x-key"], headers["content-encoding"]) == (
        "a b",
        "k=",
        "gzip",
    )
    assert "authorization" not in headers
    assert max(len(decode(body)) for body in receiver.bodies) == 2
    assert (span["resource"]["service.name"], span["resource"]["team"]) == ("bot", "help")
    assert span["attributes"] == {"morphtrace.request": "answer"}


def test_a_metrics_endpoint_does_not_take_the_spans(monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT", "http://127.0.0.1:1")
    assert read_config().endpoint is None


@pytest.mark.parametrize(
    ("name", "value"), [("OTEL_SDK_DISABLED", "true"), ("OTEL_TRACES_EXPORTER", "none")]
)
def test_export_can_be_turned_off(undone, monkeypatch, tmp_path, name, value):
    monkeypatch.setenv(name, value)
    morphtrace.init()
    serve()
    morphtrace.flush()
    assert spooled(tmp_path) == []


def test_sampling_keeps_or_drops_whole_traces(undone, monkeypatch, tmp_path, client):
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "parentbased_traceidratio")
    monkeypatch.setenv("OTEL_TRACES_SAMPLER_ARG", "0.5")
    morphtrace.init()
    for _ in range(40):
        with morphtrace.request("answer"):
            client.chat.completions.create(**ASK)
    morphtrace.flush(30)
    traces = [span["trace"] for span in spooled(tmp_path)]
    assert 0 < len(traces) < 80
    assert traces[::2] == traces[1::2]


def test_a_proxy_carries_the_export(receiver, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", receiver.url)
    monkeypatch.setattr("morphtrace.export.over_http.LOOPBACK", ())
    url = f"http://127.0.0.1:{free_port()}"
    assert send_spans([SpanData("ab" * 16, "cd" * 8, None, "a", 1, 2)], endpoint=url)
    assert receiver.requests[0][0] == f"{url}/v1/traces"


def test_grpc_with_a_token_and_a_retry(undone):
    seen = []

    def export(body, call):
        seen.append((body, dict(call.invocation_metadata())["authorization"]))
        if len(seen) == 1:
            call.abort(grpc.StatusCode.UNAVAILABLE, "starting")
        return b""

    name = service.DESCRIPTOR.services_by_name["TraceService"].full_name
    methods = {"Export": grpc.unary_unary_rpc_method_handler(export)}
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(name, methods)]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        morphtrace.init(endpoint=f"http://127.0.0.1:{port}", protocol="grpc", token="t0")
        serve()
        assert morphtrace.flush(30)
    finally:
        server.stop(0).wait()
    assert [(len(decode(body)), token) for body, token in seen] == [(1, "Bearer t0")] * 2


def test_p18_a_lone_surrogate_loses_nothing(spans):
    for number in range(50):
        serve(text={"text": "a\ud83d"} if number == 7 else "b\ud83d" if number == 8 else "Hi")
    inputs = [span["attributes"]["morphtrace.request.input"] for span in spans()]
    assert (len(inputs), inputs[7:9]) == (50, ['{"text":"a\ufffd"}', "b\ufffd"])


def test_p19_long_content_is_cut_marked_and_still_json(spans, client):
    messages = [{"role": "user", "content": "运费 " * 500_000}, *ASK["messages"]]
    client.chat.completions.create(model="m", messages=messages)
    [span] = spans()
    assert span["attributes"]["morphtrace.truncated"] == ["gen_ai.input.messages"]
    assert len(span["attributes"]["gen_ai.input.messages"].encode()) <= 1 << 20
    long, short = (each["parts"][0]["content"] for each in content(span, "gen_ai.input.messages"))
    assert (long[:2], long[-5:], short) == ("运费", "[cut]", "Hi")


@given(
    st.lists(st.text(max_size=300) | st.lists(st.integers(0, 9), max_size=200)),
    st.integers(10, 400),
)
def test_cut_fits_any_limit(items, limit):
    text = json.dumps(items, ensure_ascii=False)
    assert len(cut(f"plain {text}", limit).encode()) <= limit
    assert len(cut(text, limit).encode()) <= limit
    assert isinstance(json.loads(cut(text, limit)), list)


@pytest.mark.parametrize("trouble", [BREAK, 429, 502, 503, 504])
def test_p20_a_failed_batch_is_retried_quietly(receiver, caplog, trouble):
    receiver.script = [trouble]
    morphtrace.init(endpoint=receiver.url)
    serve()
    assert morphtrace.flush(30)
    assert (len(receiver.requests), len(receiver.spans()), caplog.text) == (2, 1, "")


def test_a_refusal_is_counted_logged_and_not_retried(receiver, caplog):
    receiver.script = [401, (200, REJECTED.SerializeToString())]
    morphtrace.init(endpoint=receiver.url)
    for _ in range(2):
        serve()
        morphtrace.flush(30)
    assert len(receiver.requests) == 2
    assert morphtrace.dropped() == {
        "the receiver answered HTTP 401; check the token": 1,
        "the receiver rejected them": 1,
    }
    assert "check the token" in caplog.text


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.1 200 OK\r\nDate: now\r\nCONTENT-LENGTH:4\r\nConnection: keep-alive\r\n\r\n%b",
        b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\nConnection: close\r\n\r\n%b",
        b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n%b",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\n%b\r\n0\r\n\r\n",
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\n%b",
    ],
)
def test_an_answer_is_read_to_its_end_however_it_is_framed(receiver, answer):
    receiver.script = [answer % REJECTED.SerializeToString()]
    morphtrace.init(endpoint=receiver.url)
    for delivered in (False, True):
        serve()
        assert morphtrace.flush(30) is delivered
    assert (len(receiver.requests), morphtrace.dropped()) == (2, {"the receiver rejected them": 1})


def test_p20_spans_from_an_outage_arrive_afterwards_even_from_disk(undone, monkeypatch, tmp_path):
    monkeypatch.setattr(sender, "_MEMORY_BYTES", 1)
    monkeypatch.setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "10")
    port = free_port()
    morphtrace.init(endpoint=f"127.0.0.1:{port}")
    serve(50)
    assert not morphtrace.flush(30)
    assert list(tmp_path.glob(".morphtrace/outbox-*/*.otlp"))
    with Receiver(port) as receiver:
        assert any(morphtrace.flush(30) for _ in range(3))
    assert len({span["id"] for span in receiver.spans()}) == len(receiver.spans()) == 50
    assert not list(tmp_path.glob(".morphtrace/outbox-*/*"))


def test_an_outage_loses_nothing_where_the_disk_is_read_only(receiver, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MORPHTRACE_HOME", str(tmp_path / "file" / "home"))
    receiver.script = [503, 503]
    morphtrace.init(endpoint=receiver.url)
    serve(3)
    assert morphtrace.flush(30)
    assert len(receiver.spans()) == 3


def test_what_a_hung_receiver_missed_is_sent_by_the_next_run(script, receiver):
    source = f"""
        import morphtrace
        morphtrace.init(endpoint="{receiver.url}")
        with morphtrace.request("answer"):
            pass
    """
    receiver.script = [HOLD]
    assert "kept unsent spans" in script(source, OTEL_EXPORTER_OTLP_TIMEOUT="600000").stderr
    script(source + "    morphtrace.flush(30)")
    assert len({span["id"] for span in receiver.spans()}) == 2


def test_the_spool_is_bounded(undone, monkeypatch, tmp_path):
    monkeypatch.setenv("MORPHTRACE_SPOOL_BYTES", "25000")
    morphtrace.init()
    results = [serve(text="a b " * 2500) or morphtrace.flush(30) for _ in range(4)]
    assert results[:2] == [True, True]
    assert len(spooled(tmp_path)) == sum(morphtrace.dropped().values()) == 2


def test_the_queue_is_bounded_when_redaction_cannot_keep_up(undone, monkeypatch, tmp_path):
    monkeypatch.setattr(pipeline, "_FULL_BYTES", 10_000)
    morphtrace.init()
    with sender.no_fork:  # holds the encoder up
        serve(100)
    morphtrace.flush(30)
    assert (len(spooled(tmp_path)), sum(morphtrace.dropped().values())) == (5, 95)


def test_at_exit_a_slow_detector_loses_only_the_spans_it_did_not_reach(
    undone, monkeypatch, tmp_path
):
    def detector(text):
        if text == "slow":
            queue._stop_at = 0  # as if this had taken all the time there was
        return []

    monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "600000")
    morphtrace.init(detectors=[detector])
    queue = runtime.pipeline()
    for text in ("quick", "slow", "late", "later"):
        serve(text=text)
    runtime.at_exit()
    assert len(spooled(tmp_path)) == 2
    assert morphtrace.dropped() == {"the process ended before they were redacted": 2}


def test_a_span_that_cannot_be_made_is_dropped_alone(undone, tmp_path):
    morphtrace.init()
    serve()
    runtime.submit(lambda: 1 / 0, 0)
    runtime.submit(lambda: SpanData("not hex", "", None, "a", 1, 2), 0)
    serve()
    morphtrace.flush(30)
    assert (len(spooled(tmp_path)), sum(morphtrace.dropped().values())) == (2, 2)


def test_a_home_that_cannot_be_written_is_logged(undone, tmp_path, caplog):
    (tmp_path / ".morphtrace").write_text("a file")
    morphtrace.init()
    serve()
    morphtrace.flush(30)
    assert "dropped 1 spans: cannot write in" in caplog.text


def test_spans_leave_without_a_flush(receiver, monkeypatch):
    monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "10")
    morphtrace.init(endpoint=receiver.url)
    serve()
    while not receiver.bodies:
        time.sleep(0.01)
    assert [span["name"] for span in receiver.spans()] == ["answer"]


def test_send_spans_redacts_a_copy_and_reports_failure(receiver):
    span = SpanData("ab" * 16, "cd" * 8, None, "a", 1, 2, {"note": "lin@example.com"})
    receiver.script = [503, 200, 400]
    assert send_spans([span], endpoint=receiver.url, token="t0")
    assert not send_spans([span], endpoint=receiver.url)
    assert not send_spans([span], endpoint="http://127.0.0.1:port")
    assert receiver.requests[0][1]["authorization"] == "Bearer t0"
    assert b"lin@" not in receiver.bodies[0]
    assert span.attributes == {"note": "lin@example.com"}


def test_send_spans_redacts_each_of_many_spans_and_loses_only_a_broken_one(receiver):
    notes = [f"note {n}: lin{n}@example.com" if n % 7 == 0 else f"note {n}" for n in range(150)]
    spans = [SpanData("ab" * 16, "cd" * 8, None, "a", 1, 2, {"note": note}) for note in notes]
    broken = SpanData("ab" * 16, "cd" * 8, None, "a", 1, 2, attributes=None)
    assert not send_spans([*spans[:70], broken, *spans[70:]], endpoint=receiver.url)
    sent = [span["attributes"]["note"].partition("_")[0] for span in receiver.spans()]
    assert sent == [f"note {n}: [EMAIL" if n % 7 == 0 else f"note {n}" for n in range(150)]


def test_spans_leave_early_once_no_more_come(monkeypatch):
    waits = []

    class Instant(pipeline.SimpleQueue):
        def get(self, timeout):
            waits.append(timeout)
            raise pipeline.Empty

    monkeypatch.setattr(pipeline, "SimpleQueue", Instant)
    monkeypatch.setattr(pipeline, "start_thread", lambda name, work: True)
    queue = pipeline.Pipeline(read_config())
    queue._wait_for_work()
    assert sum(waits) == pytest.approx(1)
    waits.clear()
    queue.submit(lambda: None, 0)
    queue._wait_for_work()
    assert sum(waits) == pytest.approx(0.4)
