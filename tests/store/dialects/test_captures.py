"""One conversation, as five real tracers exported it."""

import json
from collections import Counter
from dataclasses import replace

import pytest

from morphtrace import schema
from morphtrace.rebuild import chat_request
from morphtrace.redaction import Redactor
from morphtrace_store.connect import open_store
from morphtrace_store.ingest import read_traces
from morphtrace_store.queries.traces import TraceSpans
from morphtrace_store.records import STREAM_OPENING, Filters
from morphtrace_store.settings import StoreSettings
from tests.support.needs import shared

PEERS = ["official", "langfuse", "openinference", "openllmetry", "logfire"]
WEATHER = {"id": "call_weather_1", "name": "get_weather", "arguments": {"city": "Paris"}}
ANSWERS = [
    {"type": "text", "content": "The capital is Paris."},
    {"type": "text", "content": "One, two, three."},
    {"type": "tool_call"} | WEATHER,
]


def capture(peer):
    return shared(f"data/dialects/{peer}.pb").read_bytes()


def calls(peer):
    spans = read_traces(capture(peer), Redactor()).spans
    return [span for span in spans if schema.OPERATION in span.attributes]


def column(peer, name):
    return [span.attributes.get(name) for span in calls(peer)]


@pytest.mark.parametrize("peer", PEERS)
def test_each_call_counts_once_with_its_tokens(peer):
    assert column(peer, schema.OPERATION) == ["chat", "chat", "chat", "embeddings"]
    assert column(peer, schema.INPUT_TOKENS) == [21, 12, 48, 4]
    assert column(peer, schema.OUTPUT_TOKENS) == [5, 6, 14, None]
    assert column(peer, schema.RESPONSE_MODEL)[:3] == ["gpt-4o-mini-2024-07-18"] * 3


@pytest.mark.parametrize("peer", PEERS)
def test_each_request_is_rebuilt_as_it_was_sent(peer):
    sent = json.loads(shared("data/dialects/expected.json").read_text())["calls"]
    unrecorded = {"stream", "stream_options"} | ({"model"} if peer == "langfuse" else set())
    expected = [{k: v for k, v in c["request"].items() if k not in unrecorded} for c in sent[:3]]
    assert [chat_request(span.attributes) for span in calls(peer)] == [*expected, None]


@pytest.mark.parametrize("peer", PEERS)
def test_each_answer_is_kept(peer):
    answers = [json.loads(text) for text in column(peer, schema.OUTPUT_MESSAGES)[:3]]
    assert [[message["parts"] for message in answer] for answer in answers] == [
        [[part]] for part in ANSWERS
    ]


@pytest.mark.parametrize("peer", [peer for peer in PEERS if peer != "langfuse"])
def test_provider_ids_and_finish_reasons(peer):
    assert column(peer, schema.PROVIDER) == ["openai"] * 4
    ids = ["chatcmpl-chat", "chatcmpl-stream", "chatcmpl-tool", None]
    assert column(peer, schema.RESPONSE_ID) == ids
    assert column(peer, schema.FINISH_REASONS) == [["stop"], ["stop"], ["tool_calls"], None]


@pytest.mark.parametrize(
    ("peer", "seconds"),
    [
        ("official", 0.004796),
        ("langfuse", 0.009505),
        ("openinference", 0.002686),
        ("openllmetry", 0.003895),
    ],
)
def test_time_to_first_chunk(peer, seconds):
    expected = [None, pytest.approx(seconds, abs=1e-6), None, None]
    assert column(peer, schema.TIME_TO_FIRST_CHUNK) == expected


def test_a_logfire_stream_has_its_real_length_and_a_filled_name():
    chat, stream, *_ = calls("logfire")
    assert stream.end_ns - stream.start_ns == pytest.approx(10_728_512, abs=1)
    assert chat.name == "Chat Completion with 'gpt-4o-mini'"


@pytest.mark.parametrize("peer", PEERS)
def test_with_content_off_no_dialect_keeps_a_word_of_it(peer):
    spans = read_traces(capture(peer), Redactor(content=False)).spans
    assert sum(span.attributes.get(schema.INPUT_TOKENS, 0) for span in spans) == 85
    for words in ("Paris", "Count to three", "concise", "first text"):
        assert words not in repr(spans)


def test_four_calls_are_four_requests_whoever_traced_them():
    spans = [span for peer in PEERS for span in read_traces(capture(peer), Redactor()).spans]
    [opening] = [span for span in spans if STREAM_OPENING in span.attributes]
    http_call = replace(opening, span_id="1" * 16, parent_id=opening.span_id, attributes={})
    with open_store(StoreSettings()) as store:
        store.write([replace(http_call, start_ns=opening.start_ns + 1)])
        store.catch_up()
        store.write(spans)
        tokens = Counter(request.input_tokens for request in store.requests(Filters()))
        assert len(store.ask(TraceSpans(opening.trace_id))) == 2
    assert tokens == dict.fromkeys([21, 12, 48, 4], len(PEERS))
