"""A FastAPI app: streams, dependencies, and who may mark a request as a replay."""

import asyncio
import gc
from typing import Annotated

import httpx
import pytest
from fastapi import Depends, FastAPI, Request
from fastapi.responses import JSONResponse, StreamingResponse
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider

import morphtrace
from morphtrace.replay import baggage, replaying
from tests.tracer.servers import spooled

SECRET = "MORPHTRACE_REPLAY_SECRET"
PROXIED = {"x-forwarded-for": "10.0.0.9"}


@pytest.fixture
def app():
    return FastAPI()


def get(app, headers=None, peer="127.0.0.1"):
    """Calls the app in this process, as if from `peer`."""

    async def call():
        transport = httpx.ASGITransport(app, raise_app_exceptions=False, client=(peer, 1))
        async with httpx.AsyncClient(transport=transport, base_url="http://app") as client:
            return await client.get("/", headers=headers)

    return asyncio.run(call())


def generate(text="a"):
    with morphtrace.llm("m"):
        return text


def words():
    yield generate("a")
    yield generate("b")


async def async_words():
    for word in words():
        yield word


def assert_one_request_around(found, calls):
    *inside, request = found
    assert request["name"] == "answer"
    assert [(s["parent"], s["attributes"]["user.id"]) for s in inside] == [
        (request["id"], "u1")
    ] * calls
    assert all(span["end"] <= request["end"] for span in inside)
    return request


@pytest.mark.parametrize("body", [words, async_words])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_request_lasts_until_the_stream_that_it_returned_ends(spans, app, body, is_async):
    def route():
        return StreamingResponse(body())

    async def async_route():
        return route()

    app.get("/")(morphtrace.request("answer", user="u1")(async_route if is_async else route))
    assert get(app).text == "ab"
    request = assert_one_request_around(spans(), calls=2)
    assert "morphtrace.request.output" not in request["attributes"]


def test_an_error_in_the_stream_fails_the_request(spans, app):
    def body():
        yield "a"
        raise TimeoutError

    app.get("/")(morphtrace.request(lambda: StreamingResponse(body())))
    get(app)
    [request] = spans()
    assert request["attributes"]["morphtrace.failure"] == "timeout"


def test_a_stream_that_is_never_sent_does_not_cost_the_request(spans):
    with morphtrace.request("answer"):
        unsent = StreamingResponse(words())
    del unsent
    gc.collect()
    assert [span["name"] for span in spans()] == ["answer"]


def test_a_block_in_a_sync_generator_stays_open_between_its_items(spans, app):
    def body():
        with morphtrace.request("answer", user="u1"):
            yield from words()

    app.get("/")(lambda: StreamingResponse(body()))
    assert get(app).text == "ab"
    assert_one_request_around(spans(), calls=2)


def sync_request():
    with morphtrace.request("answer", user="u1"):
        yield


async def async_request():
    with morphtrace.request("answer", user="u1"):
        yield


@pytest.mark.parametrize("dependency", [sync_request, async_request])
def test_a_dependency_may_open_the_request(spans, app, dependency):
    app.get("/", dependencies=[Depends(dependency)])(generate)
    get(app)
    assert_one_request_around(spans(), calls=1)


def test_an_arm_from_a_sync_dependency_is_recorded_and_injected_objects_are_not(spans, app):
    def chosen():
        return [morphtrace.assign("test", ["v1"], user="u1")]

    @app.get("/")
    @morphtrace.request
    async def answer(http: Request, arms: Annotated[list, Depends(chosen)]):
        return JSONResponse({"answer": "Yes"})

    get(app)
    [request] = spans()
    assert request["attributes"]["feature_flag.result.variant"] == "v1"
    assert request["attributes"]["morphtrace.request.input"] == '{"arms":["v1"]}'
    assert request["attributes"]["morphtrace.request.output"] == '{"answer":"Yes"}'


def served(headers=None):
    with morphtrace.request("answer", user="u1", headers=headers):
        arm = morphtrace.assign("test", {"live": 1, "unreleased": 0})
        return [morphtrace.is_replay(), arm]


@pytest.fixture(params=["starlette", "headers"])
def serve(request, app, undone):
    morphtrace.init()
    app.get("/")(lambda: served())
    return served if request.param == "headers" else lambda headers: get(app, headers).json()


REPLAY, REAL = [True, "unreleased"], [False, "live"]


def mark():
    return {"baggage": baggage("run-1", {"test": "unreleased"})}


def test_with_no_secret_only_a_direct_caller_may_mark_a_replay(serve, caplog):
    assert serve(mark()) == REPLAY
    assert serve({}) == REAL
    assert serve(mark() | PROXIED) == REAL
    assert SECRET in caplog.text


def test_a_mark_from_a_public_address_is_ignored_and_not_passed_on(undone, app):
    @app.get("/")
    def answer(http: Request):
        with morphtrace.request("answer", headers=http.headers):
            return [morphtrace.is_replay(), "baggage" in morphtrace.headers()]

    morphtrace.init()
    assert get(app, mark(), peer="11.0.0.1").json() == [False, False]
    assert get(app, mark(), peer="10.0.0.9").json() == [True, True]


def test_with_a_secret_only_its_holder_may_mark_a_replay(serve, monkeypatch):
    unsigned = mark()
    monkeypatch.setenv(SECRET, "another")
    foreign = mark()
    monkeypatch.setenv(SECRET, "ours")
    edited = {"baggage": baggage("run-1", {"test": "live"}).replace("live", "unreleased")}
    with replaying("run-1", arms={"test": "unreleased"}):
        passed_on = morphtrace.headers()
    assert [serve(headers | PROXIED) for headers in (mark(), passed_on)] == [REPLAY] * 2
    assert [serve(headers) for headers in (unsigned, foreign, edited)] == [REAL] * 3


@pytest.mark.parametrize("dependency", [sync_request, async_request])
def test_fastapis_own_spans_lose_no_request_and_take_no_strangers_mark(
    undone, app, dependency, monkeypatch, tmp_path
):
    pytest.importorskip("fastapi.telemetry", reason="this FastAPI makes no spans of its own")
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", TracerProvider(shutdown_on_exit=False))
    morphtrace.init()
    app.get("/", dependencies=[Depends(dependency)])(generate)
    get(app, mark() | PROXIED)
    morphtrace.flush()
    found = {span["name"]: span["attributes"] for span in spooled(tmp_path)}
    assert found["chat m"]["user.id"] == "u1"
    assert "GET /" in found
    assert "run-1" not in str(found)
