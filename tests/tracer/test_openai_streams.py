import asyncio
import gc
import json
import threading

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

import morphtrace
from morphtrace import streams
from morphtrace.integrations.replies import server_sent_events
from morphtrace.runtime import runtime
from tests.tracer.replies import ASK, DONE, HEAD, USAGE, chunk, chunks
from tests.tracer.servers import BREAK, HOLD, content, output, said

STREAM = {**ASK, "stream": True}


def call_piece(index, arguments, call_id=None, name=None):
    return {"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}


def test_p1_p10_the_app_sees_the_same_chunks(client, async_client, model, request):
    model.reply = chunks("a", "b", "c")
    untraced = list(client.chat.completions.create(**STREAM))
    spans = request.getfixturevalue("spans")
    with client.chat.completions.create(**STREAM) as stream:
        assert type(stream) is openai.Stream
        assert list(stream) == untraced

    async def read():
        async with await async_client.chat.completions.create(**STREAM) as stream:
            return [each async for each in stream]

    assert asyncio.run(read()) == untraced
    found = spans()
    assert model.bodies == [STREAM] * 3
    assert [said(span) for span in found] == ["abc", "abc"]
    for span in found:
        assert not [name for name in span["attributes"] if name.startswith("gen_ai.usage")]
        waited = span["attributes"]["gen_ai.response.time_to_first_chunk"]
        assert 0 < waited <= (span["end"] - span["start"]) / 1e9


@pytest.mark.parametrize("compressed", [False, True])
def test_every_way_to_read_a_stream(spans, client, async_client, model, compressed):
    model.reply = [*chunks("a", "b")[:-1], {**HEAD, "choices": [], "usage": USAGE}, DONE]
    model.reply[-2]["object"] = "chat.completion.chunk"
    model.gzip = compressed
    completions = client.chat.completions
    list(completions.with_raw_response.create(**STREAM).parse())
    list(completions.create(**STREAM).response.iter_raw())
    for read in ("parse", "iter_lines", "iter_bytes"):
        with completions.with_streaming_response.create(**STREAM) as reply:
            list(getattr(reply, read)())
    with completions.stream(**ASK) as helper:
        assert helper.get_final_completion().choices[0].message.content == "ab"

    async def others():
        async with async_client.chat.completions.stream(**ASK) as helper:
            await helper.until_done()
        async with async_client.chat.completions.with_streaming_response.create(**STREAM) as reply:
            return [line async for line in reply.iter_lines()]

    asyncio.run(others())
    found = [(said(span), span["attributes"]["gen_ai.usage.output_tokens"]) for span in spans()]
    assert found == [("ab", 3)] * 8


def test_p2_break_and_close_unread(spans, client, model):
    model.reply = [chunk("a"), HOLD, *chunks("b", "c", "d", "e")]
    kept = client.chat.completions.create(**STREAM)
    for _ in kept:
        break
    [left] = spans()
    assert (said(left), output(left)["finish_reason"], left["error"]) == ("a", "incomplete", None)
    kept.close()
    client.chat.completions.create(**STREAM).close()
    [unread] = spans()
    assert "gen_ai.output.messages" not in unread["attributes"]
    assert content(unread, "gen_ai.input.messages")


def test_p2_async_break_close_and_cancel(spans, async_client, model):
    model.reply = [chunk("a"), HOLD, *chunks("b")]

    async def read_all(started):
        async for _ in await async_client.chat.completions.create(**STREAM):
            started.set()

    async def leave():
        kept = await async_client.chat.completions.create(**STREAM)
        async for _ in kept:
            break
        assert [said(span) for span in spans()] == ["a"]
        await (await async_client.chat.completions.create(**STREAM)).close()
        assert len(spans()) == 1
        started = asyncio.Event()
        task = asyncio.create_task(read_all(started))
        await started.wait()
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(leave())
    [cancelled] = spans()
    assert (said(cancelled), cancelled["attributes"]["error.type"]) == ("a", "CancelledError")


def test_p2_a_dropped_stream_ends_its_span_and_is_freed(spans, client, model):
    model.reply = [chunk("a"), HOLD, *chunks("b")]
    client.chat.completions.create(**STREAM)
    next(client.chat.completions.create(**STREAM))
    gc.collect()
    assert len(spans()) == 2
    assert not streams.reading


def test_a_stream_can_be_resumed_after_a_break_and_survives_a_flush(spans, client, model):
    model.reply = [chunk("a"), HOLD, *chunks("b", "c")]
    stream = client.chat.completions.create(**STREAM)
    next(iter(stream))
    rest = iter(stream)
    assert spans() == []
    model.released.set()
    list(rest)
    assert [said(span) for span in spans()] == ["abc"]


def test_p3_a_tool_between_chunks_belongs_to_the_request(spans, client, model):
    model.reply = chunks("a", "b")
    with morphtrace.request("answer"):
        stream = client.chat.completions.create(**STREAM)
        next(stream)
        with morphtrace.tool("lookup"):
            pass
    finisher = threading.Thread(target=list, args=(stream,))
    finisher.start()
    finisher.join()
    tool, request, call = spans()
    assert tool["parent"] == call["parent"] == request["id"]
    assert said(call) == "ab"


def test_p4_an_error_event_keeps_the_partial_text(spans, client, model):
    model.reply = [chunk("a"), chunk("b"), {"error": {"message": "busy", "type": "server_error"}}]
    with pytest.raises(openai.APIError, match="busy"):
        list(client.chat.completions.create(**STREAM))
    [span] = spans()
    assert (said(span), span["error"]) == ("ab", "busy")
    assert span["attributes"]["error.type"] == "server_error"


@pytest.mark.parametrize(
    ("ending", "failure"), [(BREAK, "other"), (HOLD, "timeout"), (b"data: {oops\n\n", "parse")]
)
def test_a_stream_that_breaks_raises_as_it_would_untraced(client, model, request, ending, failure):
    model.reply = [chunk("a"), ending]

    def raised():
        timeout = 0.5 if ending is HOLD else 30
        with pytest.raises(Exception) as caught:  # noqa: PT011
            list(client.chat.completions.create(**STREAM, timeout=timeout))
        return caught.type

    untraced = raised()
    spans = request.getfixturevalue("spans")
    assert raised() is untraced
    [span] = spans()
    assert (said(span), span["attributes"]["morphtrace.failure"]) == ("a", failure)


def test_a_stream_that_was_open_at_a_fork_is_not_reported_by_the_child(
    spans, client, model, monkeypatch
):
    model.reply = [chunk("a"), DONE]
    parents = client.chat.completions.create(**STREAM)
    monkeypatch.setattr(runtime, "process", -1)
    parents.close()
    list(client.chat.completions.create(**STREAM))
    assert [said(span) for span in spans()] == ["a"]


def test_p5_irregular_tool_call_pieces_join(spans, client, model):
    model.reply = [
        chunk(tool_calls=[call_piece(0, None, "c1", "find")]),
        chunk(tool_calls=[call_piece(0, '{"q":'), call_piece(0, ' "运')]),
        chunk(tool_calls=[call_piece(None, '费"}')]),
        chunk(tool_calls=[call_piece(0, '{"n"', "c2", "count"), call_piece(0, ": 2}")]),
        chunk(finish="tool_calls"),
    ]
    list(client.chat.completions.create(**STREAM))
    [span] = spans()
    assert output(span) == {
        "role": "assistant",
        "finish_reason": "tool_call",
        "parts": [
            {"type": "tool_call", "id": "c1", "name": "find", "arguments": {"q": "运费"}},
            {"type": "tool_call", "id": "c2", "name": "count", "arguments": {"n": 2}},
        ],
    }


def test_choices_and_reasoning_are_kept_apart(spans, client, model):
    model.reply = [
        chunk("x", index=1),
        chunk(reasoning_content="hm"),
        chunk("a"),
        chunk("y", index=1),
    ]
    list(client.chat.completions.create(**STREAM, n=2))
    [span] = spans()
    assert [message["parts"] for message in content(span, "gen_ai.output.messages")] == [
        [{"type": "reasoning", "content": "hm"}, {"type": "text", "content": "a"}],
        [{"type": "text", "content": "xy"}],
    ]


def test_an_address_split_over_chunks_is_redacted(spans, client, model):
    model.reply = chunks("请联系li", "n@exam", "ple.com谢谢")
    list(client.chat.completions.create(**STREAM))
    [span] = spans()
    assert said(span).startswith("请联系[EMAIL_")
    assert said(span).endswith("]谢谢")


def test_a_text_completion_stream(spans, client, model):
    pieces = [{"index": 0, "text": "a"}, {"index": 0, "text": "b", "finish_reason": "stop"}]
    model.reply = [{**HEAD, "choices": [piece]} for piece in pieces]
    list(client.completions.create(model="m", prompt="Hi", stream=True))
    [span] = spans()
    assert (said(span), output(span)["finish_reason"]) == ("ab", "stop")


def test_a_responses_stream_whole_failed_and_cut_short(spans, client, model):
    head = {"id": "r1", "model": "m-1", "status": "in_progress", "output": []}
    item = {"type": "message", "id": "i1", "role": "assistant", "content": []}
    call = {"type": "function_call", "call_id": "c1", "name": "find", "arguments": ""}
    start = [
        {"type": "response.created", "response": head},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_text.delta", "output_index": 0, "delta": "a"},
        {"type": "response.output_text.delta", "output_index": 0, "delta": "b"},
        {"type": "response.output_item.added", "output_index": 1, "item": call},
        {"type": "response.function_call_arguments.delta", "output_index": 1, "delta": '{"q"'},
    ]
    whole = {**item, "content": [{"type": "output_text", "text": "abc"}]}
    done = {**head, "status": "completed", "output": [whole], "usage": {"output_tokens": 3}}
    failed = {**head, "status": "failed", "error": {"code": "server_error", "message": "busy"}}
    for ending in (done, failed, head):
        model.reply = [*start, {"type": f"response.{ending['status']}", "response": ending}]
        list(client.responses.create(model="m", input="Hi", stream=True))
    found = spans()
    assert [(said(span), output(span)["finish_reason"], span["error"]) for span in found] == [
        ("abc", "stop", None),
        ("ab", "error", "busy"),
        ("ab", "incomplete", None),
    ]
    assert output(found[2])["parts"][1]["arguments"] == '{"q"'


@given(
    events=st.lists(st.dictionaries(st.sampled_from("ab"), st.text()), max_size=4),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    indent=st.sampled_from([None, 1]),
    ping=st.booleans(),
    cut=st.floats(0, 1),
)
def test_any_prefix_of_an_event_stream_gives_a_prefix_of_its_events(
    events, newline, indent, ping, cut
):
    blocks = [json.dumps(event, ensure_ascii=False, indent=indent).split("\n") for event in events]
    text = "".join(
        f": ping{newline}" * ping + "".join(f"data: {line}{newline}" for line in lines) + newline
        for lines in blocks
    )
    data = text.encode()
    assert server_sent_events(data + DONE) == events
    partial = server_sent_events(data[: int(cut * len(data))])
    assert partial == events[: len(partial)]
