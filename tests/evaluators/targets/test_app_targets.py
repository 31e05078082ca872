import asyncio
import json
import sys
import threading
from pathlib import Path

import pydantic
import pytest

import morphtrace
from morphtrace.errors import MorphtraceError
from morphtrace.records import Chunk
from morphtrace_evals.cases.model import Case
from morphtrace_evals.targets.resolve import resolve_target
from tests.support.calls import call_all, call_one
from tests.support.model_server import Fault


class Ticket(pydantic.BaseModel):
    intent: str


async def shout(text):
    await asyncio.sleep(0)
    return text.upper()


async def shout_in_pieces(text):
    for letter in text:
        yield letter.upper()


@pytest.mark.parametrize(
    ("function", "output"),
    [
        (str.upper, "HELLO"),
        (shout, "HELLO"),
        (lambda text: shout(text), "HELLO"),
        (shout_in_pieces, "HELLO"),
        (lambda text: (letter.upper() for letter in text), "HELLO"),
        (lambda text: Ticket(intent="退货"), '{"intent":"退货"}'),
        (lambda text: {"answer": "a", "sure": True}, '{"answer":"a","sure":true}'),
        (len, "5"),
    ],
)
def test_what_a_function_may_return(function, output):
    sys.modules["an_app"] = type(sys)("an_app")
    sys.modules["an_app"].answer = function
    reply = call_one("py:an_app:answer")
    assert (reply.output, reply.error) == (output, None)


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda text: 1 / 0, "ZeroDivisionError: division by zero"),
        (lambda text: sys.exit(0), "SystemExit: 0"),
        (lambda text: None, "returned no answer"),
        (lambda text: object(), "neither text nor JSON"),
        (lambda text: {"answer": "a", "chunks": [{"text": "no id"}]}, 'with an "id"'),
    ],
)
def test_a_function_that_gives_no_answer_fails_its_call(function, error):
    assert error in call_one(function).error


def test_sync_functions_run_side_by_side():
    all_there = threading.Barrier(8, timeout=20)
    replies = call_all(lambda text: all_there.wait(), "abcdefgh")
    assert sorted(reply.output for reply in replies) == list("01234567")


@pytest.mark.parametrize("kind", ["sync", "async", "async and blocking"])
def test_a_hung_function_times_out_and_later_calls_go_on(kind):
    release = threading.Event()

    def answer(text):
        return release.wait() if text == "hang" else text

    async def answer_async(text):
        if text == "hang" and kind == "async":
            await asyncio.Event().wait()
        return answer(text)

    target = answer if kind == "sync" else answer_async
    hung, later = call_all(target, ["hang", "fine"], timeout=0.5, concurrency=1)
    release.set()
    assert (hung.failure, later.output) == ("timeout", "fine")


@pytest.mark.parametrize("function", ["hang", "hang_on_a_thread"])
def test_a_hung_printing_function_spoils_neither_the_json_nor_the_exit(cli, function):
    Path("cases.csv").write_text("text\nWhere is my new card?")
    Path("hung.py").write_text(
        "import asyncio, time\n"
        "def hang(text):\n"
        "    while True: print('waiting'); time.sleep(0.002)\n"
        "async def hang_on_a_thread(text): await asyncio.to_thread(hang, text)\n"
    )
    options = ("--target", f"py:hung:{function}", "--timeout", "0.01", "--json")
    done = cli("gate", "cases.csv", *options, timeout=120)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (3, "inconclusive")


def test_a_function_sees_the_mark_and_its_arm_and_prints_to_standard_error(capsys):
    def answer(text):
        print("noise")
        with morphtrace.request("answer", user="u1"):
            return [morphtrace.is_replay(), morphtrace.assign("test", {"v1": 0.999, "v2": 0.001})]

    assert call_one(answer, Case("c", "hi", arms={"test": "v2"})).output == '[true,"v2"]'
    assert capsys.readouterr() == ("", "noise\n")


def test_chunks_are_read_from_the_result_or_else_from_the_spans():
    found = (Chunk("a", 0.9, "one"), Chunk("b", 0.1, "two"))

    def traced(text):
        with morphtrace.retrieval(text, top_k=2) as search:
            search.record(found)
        with morphtrace.rerank(text) as rerank:
            rerank.record([Chunk("b", 0.7)])
        return "answer"

    returned = call_one(lambda text: {"answer": "answer", "chunks": found})
    assert (returned.output, returned.chunks) == ("answer", found)
    reply = call_one(traced)
    assert (reply.retrieved, reply.chunks) == (found, (Chunk("b", 0.7, "two"),))


@pytest.mark.parametrize(
    ("spec", "source", "message"),
    [
        ("py:absent_app:f", None, "there is no module absent_app"),
        ("py:empty_app:f", "", 'empty_app has no "f"'),
        ("py:broken_app:f", "\nimport absent_library", "absent_library.*broken_app.py:2"),
        ("py:two_app:f", "def f(a, b): ...", "cannot be called with one text"),
        ("py:just_a_module", None, "py:module:function"),
        ("gpt", None, 'there is no target "gpt"'),
    ],
)
def test_a_target_that_cannot_be_loaded_says_why(spec, source, message):
    if source is not None:
        Path(f"{spec.split(':')[1]}.py").write_text(source)
    with pytest.raises(MorphtraceError, match=message):
        resolve_target(spec)


def app_at(server, settings=""):
    Path("morphtrace.toml").write_text(f"[targets.app]\nurl = '{server.url}/ask'\n{settings}")
    return "app"


def test_an_http_retriever_says_that_it_has_no_answer(model):
    model.answer = lambda body: Fault(200, {"query": "Who pays?", "docs": [{"id": "a"}]})
    assert 'nothing at "answer"' in call_one(app_at(model, 'chunks_path = "docs"')).error
    reply = call_one(app_at(model, 'chunks_path = "docs"\nanswer_path = ""'))
    assert (reply.output, reply.chunks) == ('{"chunks":["a"]}', (Chunk("a"),))


def test_an_http_app_gets_the_input_the_mark_and_its_arm(model, monkeypatch):
    monkeypatch.setenv("APP_TOKEN", "token-12345678")
    model.answer = lambda body: Fault(200, {"data": [{"say": "Free."}], "docs": [{"id": "a"}]})
    settings = """
        body = {query = {text = "{input}"}, top_k = 3}
        headers = {X-Token = "${APP_TOKEN}"}
        answer_path = "data.0.say"
        chunks_path = "docs"
        arms = {test = "v2"}
    """
    reply = call_one(app_at(model, settings), 'a "quoted" {input}')
    assert (reply.output, reply.chunks) == ("Free.", (Chunk("a"),))
    assert model.requests == [{"query": {"text": 'a "quoted" {input}'}, "top_k": 3}]
    [headers] = model.headers
    assert headers["x-token"] == "token-12345678"
    assert reply.trace_id in headers["traceparent"]
    with morphtrace.request("answer", user="u1", headers=headers):
        assert morphtrace.is_replay()
        assert morphtrace.assign("test", {"v1": 0.999, "v2": 0.001}) == "v2"


@pytest.mark.parametrize("body", [b"Free.", "Free.", {"answer": "Free.", "request_id": 7}])
def test_an_http_app_needs_no_path_for_a_plain_answer(model, body):
    model.answer = lambda _: Fault(200, body)
    assert call_one(app_at(model)).output == "Free."


def test_a_remote_app_gets_a_warning_until_a_replay_secret_is_set(monkeypatch, capsys):
    Path("morphtrace.toml").write_text("[targets.app]\nurl = 'https://staging.invalid/ask'")
    resolve_target("app")
    assert "MORPHTRACE_REPLAY_SECRET" in capsys.readouterr().err
    monkeypatch.setenv("MORPHTRACE_REPLAY_SECRET", "ours")
    resolve_target("app")
    assert capsys.readouterr().err == ""


def test_an_app_that_may_have_acted_is_not_asked_again(model):
    script = iter([Fault(503, headers={"retry-after": "0"}), Fault(500)])
    model.answer = lambda _: next(script)
    assert call_one(app_at(model)).error == "HTTP 500: scripted fault"
    assert model.requests == [{"input": "hello"}] * 2
