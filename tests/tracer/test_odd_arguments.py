"""The helpers, given what apps really hold."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import BaseModel

import morphtrace
from tests.tracer.replies import chunk
from tests.tracer.servers import content, said

PIECES = ("card 4111 1111 ", "1111 1111")


@pytest.mark.parametrize(
    ("found", "recorded"),
    [
        (np.array([3, 4]), [{"id": "3"}, {"id": "4"}]),
        ([(np.int64(3), np.float32(0.5))], [{"id": "3", "score": 0.5}]),
        ([["a", 0.5, "words"]], [{"id": "a", "score": 0.5, "content": "words"}]),
        ([("a", "words"), None], [{"id": "a", "content": "words"}]),
        ({"ids": [["a"]], "distances": [[0.5]], "documents": None}, [{"id": "a", "score": 0.5}]),
        (SimpleNamespace(points=[SimpleNamespace(id=1, score=0.5)]), [{"id": "1", "score": 0.5}]),
        ({"a": 0.5}, [{"id": "a", "score": 0.5}]),
        ({"chunk_id": 0, "text": "words"}, [{"id": "0", "content": "words"}]),
        (morphtrace.Chunk("a", float("nan")), [{"id": "a"}]),
        ([{"id": "a", "score": "high"}, ("b", 1)], [{"id": "a"}, {"id": "b", "score": 1}]),
    ],
)
def test_search_results_in_any_shape(spans, found, recorded):
    with morphtrace.retrieval("q") as search:
        search.record(found)
    assert content(*spans(), "gen_ai.retrieval.documents") == recorded


def test_numpy_numbers_stay_numbers(spans):
    with morphtrace.tool("work") as work:
        work.set_attribute("share", np.float32(0.5))
        work.set_attribute(7, np.int64(3))
    [span] = spans()
    assert (span["attributes"]["share"], span["attributes"]["7"]) == (0.5, 3)


class Body(BaseModel):
    language: str = "en"
    question: str = "When?"
    user_id: int = 7


@pytest.mark.parametrize(
    ("arguments", "text", "user"),
    [
        ({"session_id": "s1", "words": "When?"}, "When?", None),
        ({"tenant": "acme", "query": "When?", "user": SimpleNamespace(id=7)}, "When?", "7"),
        ({"tenant": "acme", "body": Body()}, "When?", "7"),
        ({"body": {"message": "When?", "user": "u1"}}, "When?", "u1"),
        ({"order": 12, "database": object()}, '{"order":12}', None),
    ],
)
def test_a_decorated_request_finds_the_users_words(spans, arguments, text, user):
    source = f"lambda {', '.join(arguments)}: iter('a stream')"
    assert "".join(morphtrace.request(eval(source))(**arguments)) == "a stream"
    [span] = spans()
    assert span["attributes"]["morphtrace.request.input"] == text
    assert span["attributes"].get("user.id") == user
    assert "morphtrace.request.output" not in span["attributes"]


@pytest.mark.parametrize("helper", [morphtrace.request, morphtrace.llm])
@pytest.mark.parametrize(
    "frame",
    [
        str,
        str.encode,
        chunk,
        lambda text: f"data: {text}\n\n",
        lambda text: json.dumps({"token": text}) + "\n",
        lambda text: {"token": text},
    ],
)
def test_a_card_split_over_a_generators_items_is_not_exported(spans, helper, frame):
    @helper
    def answer():
        yield from map(frame, PIECES)

    assert list(answer()) == list(map(frame, PIECES))
    [span] = spans()
    assert "1111" not in str(span["attributes"])


def test_llm_assembles_the_chunks_of_a_generator(spans):
    @morphtrace.llm("m")
    def answer(question):
        yield from map(chunk, PIECES)

    list(answer("Which card?"))
    assert said(*spans()).startswith("card [CARD_")
