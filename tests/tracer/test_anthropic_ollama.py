import asyncio
import inspect

import anthropic
import ollama
import pytest

from morphtrace.rebuild import chat_request, rebuild_request
from tests.tracer.replies import ASK
from tests.tracer.servers import HOLD, content, output, said

CLAUDE = {**ASK, "max_tokens": 20}
USAGE = {"input_tokens": 7, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 100}
MESSAGE = {"id": "m1", "type": "message", "role": "assistant", "model": "m-1", "content": []}


def block_events(index, block, kind, key, pieces):
    deltas = [{"type": kind, key: piece} for piece in pieces]
    return [
        {"type": "content_block_start", "index": index, "content_block": block},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]


TOOL_USE = {"type": "tool_use", "id": "c1", "name": "find", "input": {}}
EVENTS = [
    {"type": "message_start", "message": {**MESSAGE, "usage": {**USAGE, "output_tokens": 1}}},
    *block_events(0, {"type": "text", "text": ""}, "text_delta", "text", "ab"),
    *block_events(1, TOOL_USE, "input_json_delta", "partial_json", ['{"q"', ": 1}"]),
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 9}},
    {"type": "message_stop"},
]


@pytest.fixture
def claude(model):
    return anthropic.Anthropic(api_key="key", base_url=model.url, max_retries=0)


def test_p9_input_tokens_include_the_cache(spans, claude, model):
    blocks = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Hello"}]
    usage = {**USAGE, "output_tokens": 3}
    model.reply = {**MESSAGE, "content": blocks, "stop_reason": "end_turn", "usage": usage}
    claude.messages.create(**CLAUDE, system="Be brief.")
    claude.beta.messages.create(**CLAUDE, system="Be brief.")
    claude.messages.with_raw_response.create(**CLAUDE, system="Be brief.")
    found = spans()
    assert len(found) == 3
    for span in found:
        attributes = span["attributes"]
        assert attributes["gen_ai.provider.name"] == "anthropic"
        assert attributes["gen_ai.usage.input_tokens"] == 1007
        assert attributes["gen_ai.usage.cache_read.input_tokens"] == 900
        assert (said(span), output(span)["finish_reason"]) == ("Hello", "stop")
        assert rebuild_request(attributes) == model.bodies[0]


def test_anthropic_streams(spans, claude, model):
    model.reply = EVENTS
    list(claude.messages.create(**CLAUDE, stream=True))
    with claude.messages.stream(**CLAUDE) as helper:
        assert "".join(helper.text_stream) == "ab"

    async def read():
        client = anthropic.AsyncAnthropic(api_key="key", base_url=model.url)
        async with client.messages.stream(**CLAUDE) as helper:
            await helper.get_final_message()

    asyncio.run(read())
    found = spans()
    assert [span["attributes"]["gen_ai.usage.output_tokens"] for span in found] == [9] * 3
    assert [output(span)["parts"] for span in found] == 3 * [
        [
            {"type": "text", "content": "ab"},
            {"type": "tool_call", "id": "c1", "name": "find", "arguments": {"q": 1}},
        ]
    ]


def test_p2_p4_anthropic_streams_that_end_early(spans, claude, model):
    model.reply = [*EVENTS[:3], {"type": "error", "error": {"type": "overloaded_error"}}]
    with pytest.raises(anthropic.APIStatusError):
        list(claude.messages.create(**CLAUDE, stream=True))
    model.reply = [*EVENTS[:3], HOLD]
    kept = claude.messages.create(**CLAUDE, stream=True)
    for event in kept:
        if event.type == "content_block_delta":
            break
    failed, left = spans()
    assert (said(failed), failed["attributes"]["error.type"]) == ("a", "overloaded_error")
    assert (said(left), left["error"]) == ("a", None)
    assert "gen_ai.usage.output_tokens" not in left["attributes"]


def test_an_anthropic_tool_turn_replays_as_chat(spans, claude, model):
    model.reply = MESSAGE
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "found"}
    turns = [{"role": "assistant", "content": [TOOL_USE]}, {"role": "user", "content": [result]}]
    claude.messages.create(
        **{**CLAUDE, "messages": [*ASK["messages"], *turns]},
        tools=[{"name": "find", "input_schema": {"type": "object"}}],
        tool_choice={"type": "any"},
    )
    [span] = spans()
    call = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    assert chat_request(span["attributes"]) == {
        "model": "m",
        "max_tokens": 20,
        "messages": [
            *ASK["messages"],
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c1", "content": "found"},
        ],
        "tools": [
            {"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}
        ],
        "tool_choice": "required",
    }


def ollama_chunk(text, **fields):
    return {"model": "m", "message": {"role": "assistant", "content": text}, **fields}


LAST = {"done": True, "done_reason": "stop", "prompt_eval_count": 7, "eval_count": 3}


def test_ollama_chat(spans, model):
    model.reply = ollama_chunk('{"a": 1}', **LAST)
    options = {"temperature": 0, "num_predict": 9, "num_ctx": 512}
    ollama.Client(model.url).chat(**ASK, options=options, format="json")
    asyncio.run(ollama.AsyncClient(model.url).chat(**ASK, options=options, format="json"))
    first, second = spans()
    assert first["attributes"] == second["attributes"]
    assert first["attributes"]["gen_ai.usage.input_tokens"] == 7
    assert content(first, "morphtrace.parsed") == {"a": 1}
    assert rebuild_request(first["attributes"]) == model.bodies[0]
    assert chat_request(first["attributes"]) == {
        **ASK,
        "temperature": 0,
        "max_tokens": 9,
        "response_format": {"type": "json_object"},
    }


def test_ollama_streams_however_they_end(spans, model):
    client = ollama.Client(model.url)
    model.reply = [ollama_chunk("a"), ollama_chunk("b", **LAST)]
    stream = client.chat(**ASK, stream=True)
    assert inspect.isgenerator(stream)
    assert [each.message.content for each in stream] == ["a", "b"]

    async def read():
        return [each async for each in await ollama.AsyncClient(model.url).chat(**ASK, stream=True)]

    assert len(asyncio.run(read())) == 2
    kept = client.chat(**ASK, stream=True)
    for _ in kept:
        break
    assert [said(span) for span in spans()] == ["ab", "ab", "a"]
    client.chat(**ASK, stream=True).close()
    model.reply = [ollama_chunk("a"), {"error": "out of memory"}]
    with pytest.raises(ollama.ResponseError):
        list(client.chat(**ASK, stream=True))
    unread, failed = spans()
    assert "gen_ai.output.messages" not in unread["attributes"]
    assert (said(failed), failed["attributes"]["error.type"]) == ("a", "ResponseError")


def test_ollama_generate_images_and_embeddings(spans, model):
    client = ollama.Client(model.url)
    model.reply = [{"response": "a"}, {"response": "b", **LAST}]
    list(client.generate("m", "Hi", system="Be brief.", images=[b"picture" * 9], stream=True))
    model.reply = {"embeddings": [[0.5]], "embedding": [0.5], "prompt_eval_count": 2}
    client.embed("e", ["a", "b"])
    client.embeddings("e", "a")
    generated, *embedded = spans()
    assert said(generated) == "ab"
    assert content(generated, "gen_ai.input.messages")[0]["parts"][1]["size"] == 63
    assert "cGljdHVyZ" not in str(generated)
    assert [rebuild_request(span["attributes"]) for span in embedded] == model.bodies[1:]
    assert embedded[0]["attributes"]["gen_ai.usage.input_tokens"] == 2
