import asyncio
import inspect
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pydantic
import pytest

import morphtrace
from tests.tracer.replies import ASK, completion
from tests.tracer.servers import content, said, spooled


def test_a_whole_request_as_a_script_with_no_flush_and_no_server(script, model, tmp_path):
    done = script(f"""
        import morphtrace, openai

        client = openai.OpenAI(api_key="key", base_url="{model.url}")
        morphtrace.init(service="support-bot")
        with morphtrace.request("answer", user="u1", input="运费谁出？") as request:
            version = morphtrace.assign("prompt-test", {{"v1": 0.5, "v2": 0.5}})
            with morphtrace.retrieval("运费谁出？", top_k=5) as search:
                search.record([morphtrace.Chunk(id="refunds#2", score=0.82, text="卖家承担")])
            with morphtrace.prompt("answer", version=version):
                client.chat.completions.create(**{ASK}, temperature=0.2)
            request.fail("no_context")
        morphtrace.feedback(request.trace_id, "complaint")
        print(request.trace_id, version)
    """)
    trace_id, version = done.stdout.split()
    retrieval, call, request, feedback = found = spooled(tmp_path)
    assert {(s["trace"], s["resource"]["service.name"]) for s in found} == {
        (trace_id, "support-bot")
    }
    assert [span["parent"] for span in found] == [request["id"], request["id"], None, None]
    exposure = {
        "feature_flag.key": "prompt-test",
        "feature_flag.result.variant": version,
        "morphtrace.experiment.weights": '{"v1":0.5,"v2":0.5}',
        "user.id": "u1",
    }
    assert request["events"] == [("feature_flag.evaluation", exposure)]
    assert request["attributes"] == {
        "morphtrace.request": "answer",
        "morphtrace.request.input": "运费谁出？",
        "morphtrace.failure": "no_context",
        "error.type": "no_context",
        **exposure,
    }
    assert retrieval["attributes"] == {
        "gen_ai.operation.name": "retrieval",
        "gen_ai.retrieval.query.text": "运费谁出？",
        "gen_ai.retrieval.top_k": 5,
        "gen_ai.retrieval.documents": '[{"id":"refunds#2","score":0.82,"content":"卖家承担"}]',
        "user.id": "u1",
    }
    names = ("gen_ai.prompt.name", "gen_ai.prompt.version", "gen_ai.request.temperature", "user.id")
    assert [call["attributes"][name] for name in names] == ["answer", version, 0.2, "u1"]
    assert feedback["attributes"] == {"morphtrace.feedback": "complaint"}
    assert (tmp_path / ".morphtrace/.gitignore").read_text() == "*\n"
    assert done.stderr == ""


def test_without_init_the_helpers_work_and_write_nothing(tmp_path):
    with morphtrace.request("answer", user="u1") as request, morphtrace.context("text"):
        assert morphtrace.assign("test", {"only": 1}) == "only"
        request.fail("parse")
    assert morphtrace.flush()
    assert not list(tmp_path.iterdir())


def test_context_and_prompt_reach_the_model_calls_inside(spans, client):
    chunks = [morphtrace.Chunk("a", 0.5, "Returns are free"), {"id": 7, "text": "运费"}]
    with morphtrace.context(chunks), morphtrace.prompt("p", variables={"n": 1}, template="{n}"):
        client.chat.completions.create(**ASK)
    with morphtrace.context("text", tokens=9):
        pass
    client.chat.completions.create(**ASK)
    inside, context, counted, outside = spans()
    assert context["attributes"] == {
        "morphtrace.context.chunk_ids": ["a", "7"],
        "morphtrace.context.text": "Returns are free\n\n运费",
        "morphtrace.context.tokens": 7,
        "morphtrace.context.tokens_estimated": True,
    }
    assert context["attributes"].items() <= inside["attributes"].items()
    assert inside["attributes"]["gen_ai.prompt.version"].startswith("sha-")
    assert content(inside, "morphtrace.prompt.variables") == {"n": 1}
    assert counted["attributes"] == {
        "morphtrace.context.text": "text",
        "morphtrace.context.tokens": 9,
    }
    assert not [name for name in outside["attributes"] if "prompt" in name or "context" in name]


def test_decorators_take_their_fields_from_the_call(spans):
    @morphtrace.retrieval(source="help")
    def search(question, k):
        return [("a", 0.5)]

    @morphtrace.rerank(model="ranker")
    async def reorder(question, found):
        return found

    @morphtrace.tool
    def lookup(order):
        return {"state": "sent"}

    @morphtrace.llm(provider="local")
    def generate(text, model, temperature):
        return "Soon"

    @morphtrace.request
    async def answer(user_id, question):
        await reorder(question, search(question, k=3))
        lookup(12)
        return generate(question, "m", temperature=0)

    assert inspect.iscoroutinefunction(answer)
    assert asyncio.run(answer("u1", "When?")) == "Soon"
    retrieval, rerank, tool, call, request = spans()
    assert (retrieval["name"], retrieval["attributes"]["gen_ai.retrieval.top_k"]) == (
        "retrieval help",
        3,
    )
    assert rerank["attributes"]["gen_ai.retrieval.query.text"] == "When?"
    assert content(rerank, "gen_ai.retrieval.documents") == [{"id": "a", "score": 0.5}]
    assert content(tool, "gen_ai.tool.call.arguments") == {"order": 12}
    assert content(tool, "gen_ai.tool.call.result") == {"state": "sent"}
    assert (call["name"], said(call)) == ("chat m", "Soon")
    assert call["attributes"]["gen_ai.request.temperature"] == 0
    assert request["attributes"] == {
        "morphtrace.request": "answer",
        "morphtrace.request.input": "When?",
        "morphtrace.request.output": "Soon",
        "user.id": "u1",
    }


def test_llm_takes_a_completion_and_is_no_second_call_around_a_traced_client(spans, client):
    with morphtrace.llm("m", messages=ASK["messages"]) as call:
        call.record(completion("Hello"))
    with morphtrace.llm("m", messages=ASK["messages"]) as call:
        call.record(client.chat.completions.create(**ASK))
    found = spans()
    assert [span["attributes"].get("gen_ai.usage.input_tokens") for span in found] == [7, 7, None]
    assert "gen_ai.operation.name" not in found[2]["attributes"]


def test_p13_a_generators_span_lasts_and_is_current_only_while_it_runs(spans, client, async_client):
    @morphtrace.request
    def answer():
        yield "a"
        client.chat.completions.create(**ASK)
        yield "b"

    @morphtrace.request
    async def answer_async():
        yield "a"
        await async_client.chat.completions.create(**ASK)
        yield "b"

    async def read():
        async for _ in answer_async():
            morphtrace.tool(lambda: None)()

    for _ in answer():
        morphtrace.tool(lambda: None)()
    asyncio.run(read())
    found = spans()
    for between, call, last, request in (found[:4], found[4:]):
        assert (between["parent"], call["parent"]) == (None, request["id"])
        assert request["end"] >= last["end"]
        assert request["attributes"]["morphtrace.request.output"] == "ab"


def test_a_decorated_generator_keeps_send_throw_return_and_close(spans):
    closed = []

    @morphtrace.tool
    def echo():
        try:
            yield (yield 1)
        except KeyError:
            return "caught"
        finally:
            closed.append(True)

    generator = echo()
    assert (next(generator), generator.send(2)) == (1, 2)
    with pytest.raises(StopIteration, match="caught"):
        generator.throw(KeyError())
    generator = echo()
    next(generator)
    generator.close()
    assert closed == [True, True]
    assert [span["error"] for span in spans()] == [None, None]


def test_a_block_in_a_generator_may_end_on_another_thread(spans):
    def stream():
        with morphtrace.request("answer"):
            yield

    generator = stream()
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        first.submit(next, generator).result()
        second.submit(list, generator).result()
        first.submit(morphtrace.tool(lambda: None)).result()
    request, later = spans()
    assert (request["name"], later["parent"]) == ("answer", None)


def test_context_follows_threads_and_tasks_and_does_not_stay_behind(spans):
    work = morphtrace.tool("work")(lambda: None)

    async def in_tasks():
        loop = asyncio.get_running_loop()
        await asyncio.gather(asyncio.to_thread(work), loop.run_in_executor(None, work))

    with ThreadPoolExecutor(1) as pool:
        with morphtrace.request("answer", user="u1"):
            thread = threading.Thread(target=work)
            thread.start()
            thread.join()
            pool.submit(work).result()
            asyncio.run(in_tasks())
        pool.submit(work).result()
    *inside, request, after = spans()
    assert [(s["parent"], s["attributes"]["user.id"]) for s in inside] == [
        (request["id"], "u1")
    ] * 4
    assert after["parent"] is None


def test_a_worker_that_outlives_the_request_that_started_it_serves_new_requests(spans):
    over = threading.Event()

    def worker():
        over.wait()
        morphtrace.request("job")(lambda: None)()

    with morphtrace.request("first", user="u1"):
        thread = threading.Thread(target=worker)
        thread.start()
    over.set()
    thread.join()
    first, job = spans()
    assert job["trace"] != first["trace"]
    assert job["attributes"] == {"morphtrace.request": "job"}


def test_concurrent_requests_sharing_one_prompt_block_stay_apart(spans, async_client):
    shared = morphtrace.prompt("answer", version="v1")

    async def serve(user):
        async with morphtrace.request("answer", user=user), shared:
            await async_client.chat.completions.create(**ASK)

    async def serve_all():
        await asyncio.gather(*map(serve, "abcd"))

    asyncio.run(serve_all())
    found = spans()
    assert len({(span["trace"], span["attributes"]["user.id"]) for span in found}) == 4
    assert sum("gen_ai.prompt.version" in span["attributes"] for span in found) == 4


def test_w3c_headers_continue_a_trace_in_another_service(spans):
    with morphtrace.request("front"):
        sent = morphtrace.headers()
    for incoming in (
        {"TraceParent": sent["traceparent"]},
        [(b"traceparent", sent["traceparent"].encode())],
    ):
        with morphtrace.request("back", headers=incoming):
            pass
    with morphtrace.request("alone", headers={"traceparent": "garbled"}):
        pass
    front, *back, alone = spans()
    assert [(span["trace"], span["parent"]) for span in back] == [(front["trace"], front["id"])] * 2
    assert alone["parent"] is None


@pytest.mark.parametrize(
    ("error", "failure"),
    [
        (TimeoutError(), "timeout"),
        (asyncio.TimeoutError(), "timeout"),
        (json.JSONDecodeError("bad", "", 0), "parse"),
        (KeyError("a"), "other"),
        (SystemExit(0), None),
    ],
)
def test_an_exception_sets_the_failure_type_and_passes_through(spans, error, failure):
    with pytest.raises(type(error)) as raised, morphtrace.request("answer"):
        raise error
    [span] = spans()
    assert raised.value is error
    assert span["attributes"].get("morphtrace.failure") == failure


def test_p30_an_address_in_an_error_is_in_no_exported_byte(spans, tmp_path):
    with pytest.raises(ValueError, match="lin@example"), morphtrace.request("answer"):
        raise ValueError("no user lin@example.com")
    # Pydantic's message would quote this abridged, as "...mei.lin@exam...".
    text = "please write to mei.lin@example.com " + "about the parcel " * 9
    with pytest.raises(pydantic.ValidationError), morphtrace.request("answer"):
        pydantic.TypeAdapter(int).validate_python(text)
    morphtrace.flush()
    assert b"lin@" not in b"".join(f.read_bytes() for f in tmp_path.glob(".morphtrace/spool/*"))
    assert spans()[0]["error"].startswith("ValueError: no user [EMAIL_")


def test_a_personal_user_id_is_one_pseudonym_everywhere(spans):
    with morphtrace.request("answer", user="lin@example.com"), morphtrace.tool("work"):
        morphtrace.assign("test", ["a", "b"])
    tool, request = spans()
    [(_, exposure)] = request["events"]
    [user] = {each["user.id"] for each in (tool["attributes"], request["attributes"], exposure)}
    assert "lin" not in user


def test_a_value_that_cannot_be_recorded_costs_only_itself(undone, tmp_path, caplog):
    class Unprintable:
        def __str__(self):
            raise RuntimeError("lin@example.com")

    morphtrace.init()
    with morphtrace.request("answer", input=Unprintable()), morphtrace.retrieval("q") as search:
        search.record(None)
    morphtrace.flush()
    assert [span["name"] for span in spooled(tmp_path)] == ["retrieval", "answer"]
    assert "could not record" in caplog.text
    assert "lin@" not in caplog.text
