import gzip
import json
import random
import secrets
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from morphtrace import schema
from morphtrace.rebuild import chat_request
from morphtrace_store.otlp.errors import MAX_BYTES
from morphtrace_store.records import Filters
from morphtrace_store.remote import RemoteStore
from tests.store.otlp import payloads
from tests.store.otlp.payloads import as_json, as_protobuf, chat_span, field, log, span, traces
from tests.support.server import JSON, PROTOBUF

GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture
def send(open_server):
    def post(*spans):
        assert open_server.post("/v1/traces", as_protobuf(traces(*spans))).status == 200

    return post


def request_of(server, trace_id):
    (request,) = RemoteStore(server.url, None).requests(Filters(trace_ids=(trace_id.hex(),)))
    return request


def test_p21_each_reply_is_in_the_encoding_of_its_request(open_server):
    with_charset = {"Content-Type": "application/json; charset=utf-8"}
    replies = [
        open_server.post("/v1/traces", as_protobuf(traces(span()))),
        open_server.post("/v1/traces", as_json(traces(span())), with_charset),
        open_server.post("/v1/traces", b""),
        open_server.post("/v1/logs", b"{}", JSON),
    ]
    assert [(r.status, r.headers["Content-Type"], r.body) for r in replies] == [
        (200, "application/x-protobuf", b""),
        (200, "application/json", b"{}"),
    ] * 2


def test_p22_a_gzip_body_is_stored_as_the_plain_one_is(open_server, send, stored):
    plain = chat_span()
    zipped = plain | {"trace_id": secrets.token_bytes(16)}
    send(plain)
    open_server.post("/v1/traces", gzip.compress(as_protobuf(traces(zipped))), PROTOBUF | GZIP)
    (record,) = stored(zipped["trace_id"])
    assert [replace(record, trace_id=plain["trace_id"].hex())] == stored(plain["trace_id"])


def test_p23_json_and_protobuf_give_the_same_record(open_server, send, stored):
    sent, other_id = chat_span(span_id=b"\xab" * 8), "00" + secrets.token_hex(15)
    document = payloads.as_document(traces(sent))
    document["resourceSpans"][0]["scopeSpans"][0]["spans"][0] |= {
        "traceId": other_id.upper(),
        "spanId": "AB" * 8,
        "fromTheFuture": {"a": 1},
    }
    send(sent)
    open_server.post("/v1/traces", json.dumps(document), JSON)
    assert stored(other_id) == [replace(stored(sent["trace_id"])[0], trace_id=other_id)]


def test_p24_a_repeated_batch_counts_once(open_server, send, stored):
    root = span()
    batch = [root, chat_span(trace_id=root["trace_id"], parent_span_id=root["span_id"])]
    send(*batch)
    once = request_of(open_server, root["trace_id"])
    send(*batch)
    with ThreadPoolExecutor(2) as clients:
        list(clients.map(lambda _: send(*batch), range(2)))
    assert (once.spans, once.input_tokens, once.cost_usd) == (2, 100, pytest.approx(21e-6))
    assert request_of(open_server, root["trace_id"]) == once
    assert len(stored(root["trace_id"])) == 2


def test_p25_text_after_a_nul_comes_back(send, stored):
    sent = span({"note": "a\0b"}, name="c\0d")
    send(sent)
    (record,) = stored(sent["trace_id"])
    assert (record.attributes, record.name) == ({"note": "a\0b"}, "c\0d")


def test_p32_an_address_is_replaced_everywhere_before_it_is_stored(open_server, send, stored):
    address = "lin@example.com"
    call = {"function": {"name": "mail", "arguments": json.dumps({"to": [{"email": address}]})}}
    foreign = span(
        {
            "langfuse.observation.type": "generation",
            "langfuse.observation.output": json.dumps({"role": "assistant", "tool_calls": [call]}),
            "team.note": f"from {address}",
        }
    )
    trace_id = foreign["trace_id"]
    comment = {schema.FEEDBACK: "complaint", schema.FEEDBACK_COMMENT: f"write to {address}"}
    send(foreign, span(comment, trace_id=trace_id))
    message = log(foreign, "gen_ai.user.message", {"content": address})
    open_server.post("/v1/logs", as_protobuf(payloads.logs(message)))
    records = stored(trace_id)
    (call,) = (record for record in records if record.kind == "llm")
    placeholder = call.output_messages[0]["parts"][0]["arguments"]["to"][0]["email"]
    assert placeholder.startswith("[EMAIL_")
    assert call.attributes["team.note"] == f"from {placeholder}"
    assert call.input_messages[0]["parts"][0]["content"] == placeholder
    assert f"write to {placeholder}" in repr(records)
    assert address not in repr(records)


def test_messages_may_arrive_as_logs_before_their_span(open_server, send, stored):
    call = span({"gen_ai.operation.name": "chat", "gen_ai.system": "openai"})
    turns = [("system", "Be brief."), ("user", "运费谁出？")]
    records = [log(call, f"gen_ai.{role}.message", {"content": text}) for role, text in turns]
    for _ in range(2):
        assert open_server.post("/v1/logs", as_json(payloads.logs(*records)), JSON).body == b"{}"
    send(call)
    (record,) = stored(call["trace_id"])
    messages = [{"role": role, "content": text} for role, text in turns]
    assert chat_request(record.attributes) == {"messages": messages}


def test_partial_success_counts_what_was_left_out(open_server, stored):
    good = span()
    reply = open_server.post("/v1/traces", as_protobuf(traces(good, span(trace_id=bytes(16)))))
    partial = ExportTraceServiceResponse.FromString(reply.body).partial_success
    assert (reply.status, partial.rejected_spans, len(stored(good["trace_id"]))) == (200, 1, 1)
    assert "trace id" in partial.error_message
    reply = open_server.post("/v1/logs", as_json(payloads.logs(log(good, "", "started"))), JSON)
    assert json.loads(reply.body)["partialSuccess"]["rejectedLogRecords"] == "1"


def test_content_over_the_limit_is_cut_marked_and_not_replayed(send, stored):
    large, small = chat_span("many words " * 300_000), chat_span()
    send(large, small)
    (record,) = stored(large["trace_id"])
    assert len(record.attributes[schema.INPUT_MESSAGES].encode()) <= schema.MAX_ATTRIBUTE_BYTES
    assert record.attributes[schema.TRUNCATED] == [schema.INPUT_MESSAGES]
    assert chat_request(record.attributes) is None
    assert chat_request(stored(small["trace_id"])[0].attributes)


def test_no_value_under_a_schema_name_stops_a_batch_or_a_later_read(open_server, send, stored):
    names = [value for value in vars(schema).values() if isinstance(value, str) and "." in value]
    deep = "[" * 900 + "]" * 900
    for value in (True, -1, 4155552671, 2**63 - 1, 1e300, "x", "[1]", deep, [[1]], {"a": {}}):
        root = span()
        trace = {"trace_id": root["trace_id"], "parent_span_id": root["span_id"]}
        call = {schema.OPERATION: "chat", schema.REQUEST_MODEL: "gpt-4o", schema.INPUT_TOKENS: 1}
        send(root, *(span(call | {name: value}, **trace) for name in names))
        assert len(stored(root["trace_id"])) == len(names) + 1
        assert request_of(open_server, root["trace_id"]).name


BAD_BODIES = {
    "inflates to 1 GiB": (lambda: gzip.compress(bytes(1 << 24)) * 64, PROTOBUF | GZIP, 413),
    "millions of spans": (
        lambda: gzip.compress(field(1, field(2, b"\x12\x00" * 30_000_000)), 1),
        PROTOBUF | GZIP,
        413,
    ),
    "millions of objects": (
        lambda: gzip.compress(b'{"resourceSpans":[' + b"{}," * 20_000_000 + b"{}]}", 1),
        JSON | GZIP,
        413,
    ),
    "too long, in chunks": (lambda: iter([bytes(1 << 20)] * 65), PROTOBUF, 413),
    "said to be too long": (bytes, PROTOBUF | {"Content-Length": str(MAX_BYTES + 1)}, 413),
    "deep protobuf": (lambda: payloads.nested_protobuf(5000), PROTOBUF, 400),
    "deep JSON": (lambda: payloads.nested_json(100_000), JSON, 400),
    "cut protobuf": (lambda: as_protobuf(traces(span()))[:-4], PROTOBUF, 400),
    "cut JSON": (lambda: as_json(traces(span()))[:-4], JSON, 400),
    "cut gzip": (lambda: gzip.compress(as_protobuf(traces(span())))[:-4], PROTOBUF | GZIP, 400),
    "random bytes": (lambda: random.Random(0).randbytes(100_000), PROTOBUF, 400),
    "other compression": (bytes, PROTOBUF | {"Content-Encoding": "br"}, 415),
    "other type": (bytes, {"Content-Type": "text/plain"}, 415),
}


@pytest.mark.parametrize("name", BAD_BODIES)
def test_a_bad_body_is_refused_in_bounded_memory_and_the_server_goes_on(open_server, send, name):
    build, headers, status = BAD_BODIES[name]
    reply = open_server.post("/v1/traces", build(), headers)
    if headers["Content-Type"] == PROTOBUF["Content-Type"]:
        message = Status.FromString(reply.body).message
    else:
        message = json.loads(reply.body)["message"]
    assert (reply.status, bool(message)) == (status, True)
    assert peak_mib(open_server.process.pid) < 1024
    send(span())


def test_refused_bodies_do_not_pile_up_in_memory(open_server):
    body, process = gzip.compress(b"\xff" * (60 << 20), 1), psutil.Process(open_server.process.pid)
    before = process.memory_info().rss
    for _ in range(8):
        assert open_server.post("/v1/traces", body, JSON | GZIP).status == 400
    assert process.memory_info().rss - before < 200 << 20


def peak_mib(pid):
    if not psutil.LINUX:
        return psutil.Process(pid).memory_info().rss >> 20
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) >> 10


def test_other_methods_and_signals_get_a_status_message(open_server):
    assert open_server.get("/v1/traces").status == 405
    reply = open_server.post("/v1/metrics", b"")
    assert (reply.status, "/v1/traces" in Status.FromString(reply.body).message) == (404, True)
