"""Through each real SDK: the rebuilt request is the one sent, and tracing changes no result."""

import json

import anthropic
import jsonschema
import ollama
import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import morphtrace
from morphtrace.providers import openai_chat, patch
from morphtrace.rebuild import chat_request, rebuild_request
from tests.support.needs import shared
from tests.tracer.replies import ASK, chunks, completion
from tests.tracer.servers import Model, spooled


def record(required=None, /, **optional):
    fields = {
        k: v if isinstance(v, st.SearchStrategy) else st.just(v)
        for k, v in (required or {}).items()
    }
    return st.fixed_dictionaries(fields, optional=optional)


def few(items, least=0):
    return st.lists(items, min_size=least, max_size=3)


# No digits and no "@", so that redaction has nothing to replace.
text = st.text('ab {}[]":,\\\n运费？🙂\0', max_size=8)
number = st.integers(0, 2) | st.floats(0, 2).map(lambda value: round(value, 2))
value = st.recursive(
    st.none() | st.booleans() | number | text,
    lambda inner: few(inner) | st.dictionaries(text, inner, max_size=2),
    max_leaves=4,
)
mapping = st.dictionaries(text, value, max_size=2)
arguments = text | mapping.map(json.dumps)
role = st.sampled_from(["system", "developer", "user", "assistant"])
URL = "https://example.com/a.png"
SCHEMA = {"type": "object", "properties": {"q": {"type": "string"}}}
cache = st.just({"type": "ephemeral"})
common = {"temperature": number | st.none(), "top_p": number, "extra_body": mapping}

chat_part = record({"type": "text", "text": text}, cache_control=cache) | record(
    {"type": "image_url", "image_url": record({"url": URL}, detail=st.just("low"))}
)
function = record({"name": "find", "arguments": arguments})
chat_message = st.one_of(
    record({"role": role, "content": text | few(chat_part)}, name=text),
    record(
        {"role": "assistant"},
        content=text | st.none(),
        refusal=text,
        reasoning_content=text,
        tool_calls=few(record({"id": text, "type": "function", "function": function})),
    ),
    record({"role": "tool", "tool_call_id": text, "content": text | few(chat_part)}),
)
definition = record({"name": "find"}, description=text, parameters=st.just(SCHEMA))
chat_tool = record({"type": "function", "function": definition})
chat = record(
    {"model": "m", "messages": few(chat_message)},
    tools=few(chat_tool),
    stop=text | few(text) | st.none(),
    seed=st.integers(-5, 5),
    max_tokens=st.integers(1, 9),
    max_completion_tokens=st.integers(1, 9),
    response_format=st.just({"type": "json_object"}),
    stream=st.booleans(),
    **common,
)
input_part = record({"type": "input_text", "text": text}) | record(
    {"type": "input_image", "image_url": URL, "detail": "auto"}
)
item = st.one_of(
    record({"role": role, "content": text | few(input_part)}, type=st.just("message")),
    record({"type": "function_call", "call_id": text, "name": "find", "arguments": arguments}),
    record({"type": "function_call_output", "call_id": text, "output": text}),
    record({"type": "reasoning", "id": text, "summary": few(record({"text": text}))}),
    record({"type": "item_reference", "id": text}),
)
responses = record(
    {"model": "m", "input": text | few(item)},
    instructions=text | st.none(),
    tools=few(record({"type": "web_search"}) | record({"type": "function", "name": "find"})),
    max_output_tokens=st.integers(1, 9),
    previous_response_id=text,
    **common,
)
text_block = record({"type": "text", "text": text}, cache_control=cache)
block = st.one_of(
    text_block,
    record({"type": "image", "source": {"type": "url", "url": URL}}),
    record({"type": "thinking", "thinking": text, "signature": text}),
    record({"type": "tool_use", "id": text, "name": "find", "input": mapping}),
    record({"type": "tool_result", "tool_use_id": text}, content=text, is_error=st.booleans()),
)
turn = record({"role": role, "content": text | few(block)})
messages = record(
    {"model": "m", "max_tokens": 9, "messages": few(turn)},
    system=text | few(text_block),
    stop_sequences=few(text),
    tools=few(record({"name": "find", "input_schema": SCHEMA}, type=st.just("custom"))),
    extra_body=record(temperature=number, top_k=st.integers(1, 5)),
)
options = record(temperature=number, stop=few(text), num_ctx=st.just(512))
ollama_call = record({"function": record({"name": "find", "arguments": mapping})})
ollama_turn = record({"role": role | st.just("tool")}, content=text, tool_calls=few(ollama_call))
ollama_chat = record(
    {"model": "m", "messages": few(ollama_turn)}, options=options, tools=few(chat_tool)
)

APIS = {
    "openai.chat.completions.create": chat,
    "openai.responses.create": responses,
    "openai.completions.create": record({"model": "m", "prompt": text | few(text)}, **common),
    "openai.embeddings.create": record({"model": "m", "input": text | few(text)}),
    "anthropic.messages.create": messages,
    "ollama.chat": ollama_chat,
    "ollama.generate": record({"model": "m", "prompt": text}, system=text, options=options),
}
# One body that every API can read as a reply.
REPLY = {
    **completion(),
    "data": [{"index": 0, "embedding": [0.5]}],
    "output": [{"type": "function_call", "call_id": "c", "name": "find", "arguments": "{}"}],
    "content": [{"type": "text", "text": "Hello"}],
    "message": {"role": "assistant", "content": "Hello"},
    "response": "Hello",
}


@pytest.fixture(scope="module")
def sdks():
    with Model() as server:
        yield (
            server,
            {
                "openai": openai.OpenAI(api_key="key", base_url=server.url, max_retries=0),
                "anthropic": anthropic.Anthropic(api_key="key", base_url=server.url, max_retries=0),
                "ollama": ollama.Client(server.url),
            },
        )


def outcome(method, request):
    try:
        result = method(**request)
        return list(result) if request.get("stream") else result
    except (openai.APIError, anthropic.APIError, ollama.ResponseError) as error:
        return type(error), str(error)


def traced(sdks, folder, api, request, status=200):
    server, clients = sdks
    streamed = request.get("stream") and status == 200
    server.status, server.reply = status, chunks("a", "b") if streamed else REPLY
    name, *path = api.split(".")
    method = clients[name]
    for step in path:
        method = getattr(method, step)
    untraced = outcome(method, request)
    morphtrace.init()
    try:
        assert outcome(method, request) == untraced
    finally:
        morphtrace.shutdown()
    assert server.bodies[-1] == server.bodies[-2]
    [span] = spooled(folder)
    next(folder.glob(".morphtrace/spool/*")).unlink()
    return span["attributes"], server.bodies[-1]


@pytest.mark.parametrize("api", APIS)
@settings(max_examples=50)
@given(data=st.data(), status=st.sampled_from([200, 200, 200, 400, 429]))
def test_the_rebuilt_request_is_the_one_sent(sdks, tmp_path, caplog, api, data, status):
    attributes, sent = traced(sdks, tmp_path, api, data.draw(APIS[api]), status)
    assert rebuild_request(attributes) == sent
    assert ("error.type" in attributes) == (status != 200)
    assert not [record for record in caplog.records if record.name == "morphtrace"]


@pytest.fixture(scope="module")
def validators():
    """Without the catch-all part, which would let a malformed text or tool call pass."""
    found = {}
    for name in ("input.messages", "output.messages", "system_instructions", "tool.definitions"):
        file = f"gen-ai-{name.replace('.', '-').replace('_', '-')}.json"
        schema = json.loads(shared(f"data/otlp/genai-schemas/{file}").read_text())
        known = ["text", "reasoning", "tool_call", "tool_call_response", "uri", "blob", "function"]
        for generic in {"GenericPart", "GenericToolDefinition"} & schema["$defs"].keys():
            schema["$defs"][generic]["properties"]["type"]["not"] = {"enum": known}
        found[f"gen_ai.{name}"] = jsonschema.Draft202012Validator(schema)
    return found


@pytest.mark.parametrize("api", APIS)
@settings(max_examples=15)
@given(data=st.data())
def test_content_follows_the_genai_schemas(sdks, tmp_path, validators, api, data):
    attributes, sent = traced(sdks, tmp_path, api, data.draw(APIS[api]))
    assert "gen_ai.input.messages" in attributes or sent["input"] == []
    assert "gen_ai.output.messages" in attributes or "embeddings" in api
    for name in validators.keys() & attributes.keys():
        validators[name].validate(json.loads(attributes[name]))


@given(st.dictionaries(st.sampled_from(["messages", "tools", "model", "stop", "n", "x"]), value))
def test_even_a_body_that_no_server_would_take_is_rebuilt(body):
    assert rebuild_request(openai_chat.request_attributes(body)) == body


@given(mapping, mapping)
def test_a_patch_turns_any_body_into_any_other(have, want):
    patch.apply(have, list(patch.differences(have, want)))
    assert have == want


def test_another_tracers_attributes_give_a_chat_request():
    attributes = {
        "gen_ai.request.model": "m",
        "gen_ai.system_instructions": '[{"type": "text", "content": "Be brief."}]',
        "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": "Hi"}]}],
    }
    system = {"role": "system", "content": "Be brief."}
    assert chat_request(attributes) == {"model": "m", "messages": [system, *ASK["messages"]]}
    assert chat_request({**attributes, "gen_ai.input.messages": "not JSON"}) is None
    assert chat_request({**attributes, "gen_ai.operation.name": "embeddings"}) is None
    assert chat_request({"gen_ai.request.model": "m"}) is None
