import asyncio
import base64
import json

import openai
import pydantic
import pytest

import morphtrace
from morphtrace.rebuild import chat_request, rebuild_request
from tests.tracer.replies import ASK, USAGE, completion
from tests.tracer.servers import HOLD, content, output, said


class Ticket(pydantic.BaseModel):
    intent: str


def response(text):
    part = {"type": "output_text", "text": text, "annotations": []}
    item = {"type": "message", "id": "i1", "role": "assistant", "content": [part]}
    usage = {"input_tokens": 9, "output_tokens": 4, "input_tokens_details": {"cached_tokens": 5}}
    return {"id": "r1", "model": "m-1", "status": "completed", "output": [item], "usage": usage}


def test_a_chat_call_is_one_whole_span(spans, client, model):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    client.chat.completions.create(
        model="m", messages=messages, temperature=0.2, max_completion_tokens=50, logprobs=True
    )
    [span] = spans()
    assert (span["name"], span["kind"], span["error"], span["events"]) == ("chat m", 3, None, [])
    assert json.loads(span["attributes"].pop("morphtrace.parameters")) == {
        "max_completion_tokens": 50,
        "logprobs": True,
    }
    assert span["attributes"] == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "m",
        "gen_ai.request.temperature": 0.2,
        "gen_ai.request.max_tokens": 50,
        "gen_ai.prompt.version": "sha-213c22ed",
        "gen_ai.input.messages": '[{"role":"system","parts":[{"type":"text","content":"Be brief."}]'
        '},{"role":"user","parts":[{"type":"text","content":"Hi"}]}]',
        "gen_ai.output.messages": '[{"role":"assistant","parts":[{"type":"text","content":"Hello"}]'
        ',"finish_reason":"stop"}]',
        "gen_ai.response.id": "c1",
        "gen_ai.response.model": "m-1",
        "gen_ai.response.finish_reasons": ["stop"],
        "gen_ai.usage.input_tokens": 7,
        "gen_ai.usage.output_tokens": 3,
        "morphtrace.api": "openai.chat",
        "server.address": "127.0.0.1",
        "server.port": model.server_port,
    }


def test_a_client_made_and_used_before_init_is_traced(client, request):
    raw = client.chat.completions.with_raw_response
    raw.create(**ASK)
    spans = request.getfixturevalue("spans")
    raw.create(**ASK)
    assert [said(span) for span in spans()] == ["Hello"]


def test_every_way_to_reach_a_response(spans, client, async_client):
    completions = client.chat.completions
    assert completions.with_raw_response.create(**ASK).parse().id == "c1"
    for read in ("parse", "json", "text", "read"):
        with completions.with_streaming_response.create(**ASK) as reply:
            assert getattr(reply, read)()
    client.post("/chat/completions", body=ASK, cast_to=object)

    async def others():
        await async_client.chat.completions.create(**ASK)
        await async_client.chat.completions.with_raw_response.create(**ASK)
        async with async_client.chat.completions.with_streaming_response.create(**ASK) as reply:
            await reply.parse()

    asyncio.run(others())
    assert [said(span) for span in spans()] == ["Hello"] * 9


def test_azure(spans, model):
    azure = openai.AzureOpenAI(api_key="key", azure_endpoint=model.url, api_version="2024-10-21")
    azure.chat.completions.create(**ASK)
    [span] = spans()
    assert span["attributes"]["gen_ai.provider.name"] == "azure.ai.openai"
    assert rebuild_request(span["attributes"]) == model.bodies[0]


def test_p6_zero_is_recorded_and_unset_values_are_not(spans, client, recwarn):
    omit = getattr(openai, "omit", openai.NOT_GIVEN)  # older SDKs have only the latter
    client.chat.completions.create(
        **ASK, temperature=0, top_p=openai.NOT_GIVEN, seed=omit, stop=None
    )
    [span] = spans()
    sampling = {k: v for k, v in span["attributes"].items() if k.startswith("gen_ai.request.")}
    assert sampling == {"gen_ai.request.model": "m", "gen_ai.request.temperature": 0}
    assert not [each for each in recwarn if each.category is not ResourceWarning]


def test_p7_generators_reach_the_server_and_the_span(spans, client, model):
    tools = [{"type": "function", "function": {"name": "find"}}]
    client.chat.completions.create(model="m", messages=iter(ASK["messages"]), tools=iter(tools))
    [span] = spans()
    assert model.bodies == [{**ASK, "tools": tools}] == [rebuild_request(span["attributes"])]


def test_changing_the_messages_afterwards_does_not_change_the_span(spans, client):
    messages = [{"role": "user", "content": "Hi"}]
    reply = client.chat.completions.create(model="m", messages=messages)
    messages[0]["content"] = reply.choices[0].message.content = "changed"
    assert "changed" not in str(spans())


def test_p8_parse_records_the_schema_and_the_result(spans, client, model):
    model.reply = completion('{"intent": "refund"}')
    reply = client.chat.completions.parse(**ASK, response_format=Ticket)
    assert reply.choices[0].message.parsed == Ticket(intent="refund")
    model.reply = response('{"intent": "refund"}')
    reply = client.responses.parse(model="m", input="Hi", text_format=Ticket)
    assert reply.output_parsed == Ticket(intent="refund")
    found = spans()
    assert [content(span, "morphtrace.parsed") for span in found] == [{"intent": "refund"}] * 2
    formats = [chat_request(span["attributes"])["response_format"] for span in found]
    assert formats == [model.bodies[0]["response_format"]] * 2


@pytest.mark.parametrize("reply", [completion('{"other": 1}'), completion('{"in', "length")])
def test_a_reply_that_does_not_validate_is_a_parse_failure(spans, client, model, reply):
    model.reply = reply
    errors = (pydantic.ValidationError, openai.LengthFinishReasonError)
    with pytest.raises(errors), morphtrace.request("answer"):
        client.chat.completions.parse(**ASK, response_format=Ticket)
    call, request = spans()
    assert call["attributes"]["morphtrace.failure"] == "parse"
    assert request["attributes"]["morphtrace.failure"] == "parse"
    assert said(call) == reply["choices"][0]["message"]["content"]


def test_a_timeout_sets_the_failure_type(spans, client, model):
    model.reply = HOLD
    with pytest.raises(openai.APITimeoutError):
        client.chat.completions.create(**ASK, timeout=0.05)
    [span] = spans()
    assert span["attributes"]["morphtrace.failure"] == "timeout"
    assert span["attributes"]["error.type"] == "APITimeoutError"
    assert rebuild_request(span["attributes"]) == ASK


def test_the_sdks_retries_are_one_span(spans, client, model, monkeypatch):
    monkeypatch.setattr(type(client), "_calculate_retry_timeout", lambda *args, **kwargs: 0)
    model.status, model.reply = 500, {"error": {"message": "busy"}}
    with pytest.raises(openai.InternalServerError):
        client.with_options(max_retries=2).chat.completions.create(**ASK)
    [span] = spans()
    assert (len(model.bodies), span["attributes"]["error.type"]) == (3, "InternalServerError")


def test_p11_a_call_with_200_messages_and_100_tools(spans, client, model):
    messages = [{"role": "user", "content": f"line {n}"} for n in range(200)]
    tools = [{"type": "function", "function": {"name": f"t{n}"}} for n in range(100)]
    client.chat.completions.create(model="m", messages=messages, tools=tools)
    [span] = spans()
    assert rebuild_request(span["attributes"]) == model.bodies[0]
    assert span["attributes"]["gen_ai.usage.input_tokens"] == 7
    assert len(span["attributes"]) < 20


def test_p12_chinese_and_emoji_stay_readable(spans, client, model):
    model.reply = completion("卖家承担🙂")
    client.chat.completions.create(
        model="m", messages=[{"role": "user", "content": "运费谁出？🙂"}]
    )
    [span] = spans()
    assert "运费谁出？🙂" in span["attributes"]["gen_ai.input.messages"]
    assert "卖家承担🙂" in span["attributes"]["gen_ai.output.messages"]


def test_p18_half_an_emoji_in_a_reply(spans, client, model):
    model.reply = completion("cut \ud83d")
    client.chat.completions.create(**ASK)
    assert [said(span) for span in spans()] == ["cut \ufffd"]


def test_p19_a_20_mb_image_is_recorded_by_type_and_size(spans, client):
    url = "data:image/png;base64," + base64.b64encode(bytes(15_000_000)).decode()
    parts = [{"type": "text", "text": "What?"}, {"type": "image_url", "image_url": {"url": url}}]
    for number in range(51):
        text = parts if number == 25 else "Hi"
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": text}])
    found = spans()
    [large] = [span for span in found if "morphtrace.truncated" in span["attributes"]]
    assert len(found) == 51
    assert len(str(large)) < 3000
    assert content(large, "gen_ai.input.messages")[0]["parts"][1] == {
        "type": "blob",
        "modality": "image",
        "mime_type": "image/png",
        "content": "",
        "size": 15_000_000,
    }
    assert chat_request(large["attributes"]) is None


def test_audio_is_recorded_by_size_both_ways(spans, client, model):
    sound = base64.b64encode(b"sound" * 20).decode()
    model.reply = completion(None, audio={"id": "a", "data": sound, "transcript": "Hello"})
    part = {"type": "input_audio", "input_audio": {"data": sound, "format": "wav"}}
    client.chat.completions.create(model="m", messages=[{"role": "user", "content": [part]}])
    [span] = spans()
    [sent] = content(span, "gen_ai.input.messages")[0]["parts"]
    assert (sent["mime_type"], sent["size"]) == ("audio/wav", 100)
    assert (output(span)["parts"][0]["size"], said(span)) == (100, "Hello")
    assert sound[:20] not in str(span)


def test_responses(spans, client, model):
    model.reply = response("Hello")
    client.responses.create(model="m", input="Hi", instructions="Be brief.", max_output_tokens=20)
    [span] = spans()
    assert (said(span), output(span)["finish_reason"]) == ("Hello", "stop")
    assert span["attributes"]["gen_ai.usage.cache_read.input_tokens"] == 5
    assert span["attributes"]["gen_ai.prompt.version"] == "sha-213c22ed"
    assert chat_request(span["attributes"]) == {
        "model": "m",
        "max_tokens": 20,
        "messages": [{"role": "system", "content": "Be brief."}, *ASK["messages"]],
    }


def test_text_completions(spans, client, model):
    model.reply = {"choices": [{"text": " there", "finish_reason": "length"}], "usage": USAGE}
    client.completions.create(model="m", prompt="Hi")
    [span] = spans()
    assert (span["name"], said(span)) == ("text_completion m", " there")


@pytest.mark.parametrize("raw", [False, True])
def test_embeddings_keep_texts_and_tokens_but_no_vectors(spans, client, model, raw):
    data = [{"index": 0, "embedding": [0.123456]}]
    model.reply = {"model": "e-1", "data": data, "usage": {"prompt_tokens": 2}}
    embeddings = client.embeddings.with_raw_response if raw else client.embeddings
    with morphtrace.prompt("answer", version="v1"):
        embeddings.create(model="e", input=["a", "b"])
    [span] = spans()
    assert span["attributes"]["gen_ai.usage.input_tokens"] == 2
    assert rebuild_request(span["attributes"]) == model.bodies[0]
    assert "0.123456" not in str(span)
    assert "gen_ai.prompt.version" not in span["attributes"]


def test_token_ids_are_not_recorded_since_redaction_cannot_read_them(spans, client, model):
    model.reply = {"data": [{"index": 0, "embedding": [0.5]}], "usage": {"prompt_tokens": 2}}
    client.embeddings.create(model="e", input=[[98765, 43210]])
    [span] = spans()
    assert "98765" not in span["attributes"]["morphtrace.parameters"]
    assert span["attributes"]["morphtrace.truncated"]


def test_other_endpoints_are_not_traced(spans, client, model):
    model.reply = {"id": "x", "results": []}
    client.moderations.create(input="Hi")
    assert spans() == []


def test_shutdown_restores_the_sdk(client, tmp_path):
    before = openai._base_client.SyncAPIClient.request
    morphtrace.init()
    assert openai._base_client.SyncAPIClient.request is not before
    morphtrace.shutdown()
    assert openai._base_client.SyncAPIClient.request is before
    client.chat.completions.create(**ASK)
    assert not (tmp_path / ".morphtrace").exists()


def test_content_off_leaves_no_text_anywhere(spans, client, model):
    morphtrace.init(service="test", content=False)
    model.reply = completion("SECRET")
    part = {"type": "text", "text": "SECRET", "note": "SECRET"}
    with (
        morphtrace.request("answer", input="SECRET"),
        morphtrace.context("SECRET"),
        morphtrace.prompt("p", variables={"a": "SECRET"}),
    ):
        client.chat.completions.create(
            model="m",
            messages=[{"role": "user", "content": [part]}],
            prediction={"type": "content", "content": "SECRET"},
        )
    found = spans()
    assert found[0]["attributes"]["gen_ai.usage.input_tokens"] == 7
    assert "SECRET" not in str(found)
