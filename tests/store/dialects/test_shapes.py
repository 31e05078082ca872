"""Shapes that the captures lack: older versions, other kinds of step, and malformed values."""

import json

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphtrace import schema
from morphtrace.rebuild import chat_request
from morphtrace.records import SpanData, SpanEvent
from morphtrace_store.dialects import normalise

CALL = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": '{"n":7}'}}
CONVERSATION = [
    {"role": "user", "content": "Where is it?"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "Leeds"},
]


def normalised(attributes, events=(), scope="app"):
    span = SpanData("1" * 32, "2" * 16, None, "step", 1, 2, dict(attributes), scope=scope)
    span.events = [SpanEvent(name, 1, dict(values)) for name, values in events]
    normalise(span)
    return span


def answer(span):
    return json.loads(span.attributes[schema.OUTPUT_MESSAGES])[0]["parts"][0]["content"]


def test_numbered_openllmetry_names():
    span = normalised(
        {
            "llm.request.type": "chat",
            "gen_ai.system": "OpenAI",
            "gen_ai.prompt.0.role": "user",
            "gen_ai.prompt.0.content": "Where is it?",
            "gen_ai.prompt.1.role": "assistant",
            "gen_ai.prompt.1.tool_calls.0.id": "c1",
            "gen_ai.prompt.1.tool_calls.0.name": "track",
            "gen_ai.prompt.1.tool_calls.0.arguments": '{"n": 7}',
            "gen_ai.prompt.2.role": "tool",
            "gen_ai.prompt.2.tool_call_id": "c1",
            "gen_ai.prompt.2.content": "Leeds",
            "gen_ai.prompt.version": 3,
            "llm.request.functions.0.name": "track",
            "llm.request.functions.0.parameters": '{"type": "object"}',
            "gen_ai.completion.0.content": "In Leeds.",
            "gen_ai.usage.prompt_tokens": 9,
            "traceloop.association.properties.user_id": "u1",
        }
    )
    tool = {"type": "function", "function": {"name": "track", "parameters": {"type": "object"}}}
    assert chat_request(span.attributes) == {"messages": CONVERSATION, "tools": [tool]}
    names = (schema.PROVIDER, schema.PROMPT_VERSION, schema.INPUT_TOKENS, schema.USER)
    assert [span.attributes[name] for name in names] == ["openai", "3", 9, "u1"]
    assert answer(span) == "In Leeds."


def test_openinference_from_a_framework_keeps_order_and_leaves_out_its_own_settings():
    attributes = {
        "openinference.span.kind": "LLM",
        "llm.invocation_parameters": '{"_type": "openai-chat", "temperature": 0, "stop": null}',
        "llm.output_messages.0.message.contents.0.message_content.text": "Done.",
    }
    for index in reversed(range(12)):
        attributes[f"llm.input_messages.{index}.message.role"] = "user"
        attributes[f"llm.input_messages.{index}.message.content"] = f"turn {index}"
    span = normalised(attributes)
    messages = [{"role": "user", "content": f"turn {index}"} for index in range(12)]
    assert chat_request(span.attributes) == {"temperature": 0, "messages": messages}
    assert answer(span) == "Done."


def test_openinference_retrieval():
    span = normalised(
        {
            "openinference.span.kind": "RETRIEVER",
            "input.value": "运费谁出？",
            "retrieval.documents.0.document.id": 7,
            "retrieval.documents.0.document.score": 0.8,
            "retrieval.documents.0.document.content": "卖家",
            "team.own": "kept",
        }
    )
    assert span.attributes == {
        "openinference.span.kind": "RETRIEVER",
        "team.own": "kept",
        schema.OPERATION: "retrieval",
        schema.QUERY: "运费谁出？",
        schema.DOCUMENTS: '[{"id":"7","score":0.8,"content":"卖家"}]',
    }


@pytest.mark.parametrize("time", ["00:00:01.5Z", "00:00:01.500000000Z", "08:00:01.500+0800"])
def test_langfuse_first_chunk_time_is_read_at_any_precision(time):
    began = {"langfuse.observation.completion_start_time": f'"1970-01-01T{time}"'}
    span = normalised({"langfuse.observation.type": "generation"} | began)
    assert span.attributes[schema.TIME_TO_FIRST_CHUNK] == pytest.approx(1.5)


def test_langfuse_usage_kinds_add_up_and_a_level_can_fail_a_span():
    span = normalised(
        {
            "langfuse.observation.type": "generation",
            "langfuse.observation.model.parameters": '{"temperature": 1}',
            "langfuse.observation.usage_details": '{"input": 7, "cache_read_input_tokens": 900}',
            "langfuse.observation.output": '{"intent": "refund"}',
            "langfuse.observation.level": "ERROR",
        }
    )
    names = (schema.INPUT_TOKENS, schema.CACHE_READ_TOKENS, schema.TEMPERATURE)
    assert [span.attributes[name] for name in names] == [907, 900, 1]
    assert (answer(span), span.error) == ('{"intent": "refund"}', "")


@pytest.mark.parametrize(
    ("recorded", "kind"),
    [
        ({"gen_ai.openai.request.response_format": "json_object"}, "json_object"),
        (
            {"llm.request.type": "chat", "gen_ai.request.structured_output_schema": "{}"},
            "json_schema",
        ),
        (
            {
                "langfuse.observation.type": "generation",
                "langfuse.observation.metadata.response_format": '{"type": "json_object"}',
            },
            "json_object",
        ),
    ],
)
def test_a_recorded_response_format_is_replayed(recorded, kind):
    span = normalised({"gen_ai.prompt": "Answer in JSON"} | recorded)
    assert chat_request(span.attributes)["response_format"]["type"] == kind


@pytest.mark.parametrize(
    ("recorded", "text"),
    [('{"args": ["Hi"], "kwargs": {}}', "Hi"), ("Hi", "Hi"), ('{"args": ["Hi", "u1"]}', None)],
)
def test_a_decorated_functions_one_text_argument_is_the_requests_input(recorded, text):
    attributes = normalised({"langfuse.observation.input": recorded}).attributes
    assert attributes == (
        {schema.REQUEST_INPUT: text} if text else {"langfuse.observation.input": recorded}
    )


def test_logfire_before_the_conventions():
    request = {"model": "m", "messages": CONVERSATION}
    response = {"message": {"role": "assistant", "content": "Hi"}, "usage": {"prompt_tokens": 4}}
    recorded = {"request_data": json.dumps(request), "response_data": json.dumps(response)}
    span = normalised({"logfire.span_type": "span"} | recorded, scope="logfire.openai")
    assert chat_request(span.attributes) == request
    assert (answer(span), span.attributes[schema.INPUT_TOKENS]) == ("Hi", 4)


@pytest.mark.parametrize(
    "events",
    [
        [
            ("gen_ai.content.prompt", {"gen_ai.prompt": '[{"role": "user", "content": "Hi"}]'}),
            ("gen_ai.content.completion", {"gen_ai.completion": "Hello"}),
        ],
        [
            ("gen_ai.user.message", {"gen_ai.event.content": '{"content": "Hi"}'}),
            ("gen_ai.choice", {"message": '{"content": "Hello"}', "finish_reason": "stop"}),
        ],
    ],
)
def test_messages_in_span_events(events):
    span = normalised({"gen_ai.system": "openai"}, [*events, ("retry", {})])
    assert chat_request(span.attributes) == {"messages": [{"role": "user", "content": "Hi"}]}
    assert (answer(span), [event.name for event in span.events]) == ("Hello", ["retry"])


def test_values_get_their_schema_types_or_are_set_aside():
    span = normalised(
        {
            schema.INPUT_TOKENS: "12",
            schema.OUTPUT_TOKENS: -1,
            schema.TEMPERATURE: "nan",
            schema.USER: 7,
            schema.INPUT_MESSAGES: [{"role": "user", "parts": []}],
        }
    )
    assert span.attributes == {
        schema.INPUT_TOKENS: 12,
        schema.USER: "7",
        schema.INPUT_MESSAGES: '[{"role":"user","parts":[]}]',
        f"morphtrace.unreadable.{schema.OUTPUT_TOKENS}": -1,
        f"morphtrace.unreadable.{schema.TEMPERATURE}": "nan",
    }


def test_a_span_that_cannot_be_translated_is_kept_as_sent():
    sent = {
        "langfuse.observation.type": "generation",
        "langfuse.observation.model.name": "m",
        "langfuse.observation.usage_details": "lots",
    }
    assert normalised(sent).attributes == sent


KINDS = st.sampled_from(
    [
        *({"openinference.span.kind": kind} for kind in ("LLM", "EMBEDDING", "RETRIEVER")),
        *({"langfuse.observation.type": kind} for kind in ("generation", "embedding")),
        {"llm.request.type": "chat"},
        {"logfire.span_type": "log"},
        {"gen_ai.system": "openai"},
    ]
)
NAMES = st.sampled_from(
    [
        *(f"langfuse.observation.{name}" for name in ("input", "output", "usage_details")),
        *("langfuse.observation.completion_start_time", "llm.invocation_parameters"),
        *("input.value", "output.value", "llm.input_messages.0.message.content", "events"),
        *("gen_ai.prompt.0.content", "gen_ai.prompt", "gen_ai.openai.api_base", "duration"),
        *("request_data", "response_data", "embedding.embeddings.0.embedding.text"),
        *(schema.INPUT_TOKENS, schema.TOOL_DEFINITIONS, schema.FINISH_REASONS),
    ]
)
KEYS = st.sampled_from(["role", "content", "messages", "prompt_tokens", "input", "event.name"])
VALUES = st.recursive(
    st.none() | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e300, 1e300) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=300)
@given(KINDS, st.dictionaries(NAMES, VALUES | VALUES.map(json.dumps), max_size=5))
def test_no_value_breaks_a_dialect(kind, attributes):
    span = normalised(kind | attributes, scope="logfire.openai")
    assert orjson.loads(orjson.dumps(span.attributes)) == span.attributes
    assert type(span.attributes.get(schema.INPUT_TOKENS, 0)) is int
    assert 0 < span.start_ns <= span.end_ns
