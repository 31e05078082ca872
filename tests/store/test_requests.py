"""The request view, on every form of the store."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from morphtrace import schema
from morphtrace.errors import MorphtraceError
from morphtrace.records import SpanEvent
from morphtrace_store.queries.requests import RequestPage
from morphtrace_store.records import Filters, RequestRecord
from tests.support.spans import DAY_MS, START, chat, feedback, span, step, trace_id


def answered(trace, at=0):
    exposure = {schema.EXPERIMENT: "prompt-test", schema.ARM: "v2"}
    root = {schema.REQUEST: "answer", schema.REQUEST_INPUT: "运费谁出？", schema.USER: "user_a"}
    flag = {schema.EXPERIMENT: "reranker", schema.ARM: "on"}
    events = [SpanEvent(schema.EXPOSURE_EVENT, 1, exposure)]
    return [
        span(trace, at=at, ms=500, name="answer", attributes=root, events=events),
        step("retrieval", trace, 2, at=at + 10, ms=40),
        step("rerank", trace, 3, at=at + 50, ms=20, attributes=flag),
        chat(trace, 4, at=at + 70, ms=400, attributes={schema.PROMPT_VERSION: "v2"}),
    ]


ANSWERED = RequestRecord(
    trace_id=trace_id(1),
    name="answer",
    service="app",
    start=START,
    duration_ms=500,
    user="user_a",
    input="运费谁出？",
    arms={"prompt-test": "v2", "reranker": "on"},
    model="gpt-4o-mini",
    prompt_version="v2",
    outcome="success",
    failure=None,
    feedback=[],
    retrieval_ms=40,
    rerank_ms=20,
    generation_ms=400,
    input_tokens=100,
    output_tokens=10,
    cost_usd=pytest.approx(100 * 0.15e-6 + 10 * 0.6e-6),
    spans=4,
)


def listed(store, **filters):
    return [int(request.trace_id, 16) for request in store.requests(Filters(**filters))]


def test_p24_a_batch_sent_twice_and_by_two_clients_at_once_counts_once(store):
    store.write(answered(1))
    assert list(store.requests(Filters())) == [ANSWERED]
    store.write(answered(1))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(store.write, [answered(1), answered(1) * 2]))
    assert list(store.requests(Filters())) == [ANSWERED]
    assert [len(spans) for spans in store.traces(Filters())] == [4]


def test_spans_that_come_one_by_one_with_the_root_last_are_always_one_request(store):
    for arrived, late in enumerate(reversed(answered(1)), 1):
        store.write([late])
        assert [request.spans for request in store.requests(Filters())] == [arrived]
    assert list(store.requests(Filters())) == [ANSWERED]


def test_a_request_that_spans_days_is_one_request(store):
    store.write([chat(1, 2, at=3 * DAY_MS)])
    assert listed(store) == [1]
    store.write([span(1)])
    assert listed(store) == [1]
    store.write([chat(1, 3, at=9 * DAY_MS)])
    [request] = store.requests(Filters())
    assert (request.start, request.input_tokens) == (START, 200)


def test_feedback_joins_its_request_days_later_or_before_it_arrives(store):
    store.write([*answered(1), *answered(3, at=2), feedback(2, "complaint")])
    assert listed(store) == [3, 1]
    store.write([*answered(2, at=1), feedback(1, "failure", at=40 * DAY_MS)])
    store.write([feedback(3, "success", 91, at=2 * DAY_MS), feedback(3, "failure")] * 2)
    first_day = Filters(until=START + timedelta(hours=1))
    assert [(r.outcome, r.feedback, r.duration_ms, r.spans) for r in store.requests(first_day)] == [
        ("success", ["failure", "success"], 500, 4),
        ("success", ["complaint"], 500, 4),
        ("failure", ["failure"], 500, 4),
    ]
    assert [spans[-1].name for spans in store.traces(first_day)] == ["feedback"] * 3


def test_each_filter_finds_its_requests_and_evaluation_traffic_stays_out(store):
    other = {schema.REQUEST_MODEL: "o'; --", schema.PROMPT_NAME: "route"}
    store.write(
        [
            *answered(1),
            span(2, at=1000, ms=3000, attributes={schema.FAILURE: "no_context"}),
            chat(2, at=1000, service="worker", attributes=other),
            chat(2, 3, at=1001),
            span(3, at=2000, error="", attributes={schema.ERROR_TYPE: "ReadTimeout"}),
            feedback(3, "rollback"),
            span(4, at=3000),
            chat(4, at=3000, attributes={schema.RUN_ID: "run"}),
        ]
    )
    second = START + timedelta(seconds=1)
    expected = [
        ({}, [3, 2, 1]),
        ({"limit": 2}, [3, 2]),
        ({"since": second}, [3, 2]),
        ({"until": second}, [1]),
        ({"service": "worker"}, [2]),
        ({"model": "o'; --"}, [2]),
        ({"model": "gpt-4o-mini", "prompt_version": "v2"}, [1]),
        ({"prompt_name": "route"}, [2]),
        ({"failure": "any"}, [3, 2]),
        ({"failure": "timeout"}, [3]),
        ({"feedback": "rollback"}, [3]),
        ({"feedback": "complaint"}, []),
        ({"user": "a", "pseudonym": "user_a"}, [1]),
        ({"experiment": "reranker"}, [1]),
        ({"experiment": "reranker", "arm": "v2"}, []),
        ({"arm": "v2"}, [1]),
        ({"min_duration_ms": 1000}, [2]),
        ({"run_id": "run"}, [4]),
        ({"trace_ids": (trace_id(4), trace_id(1))}, [4, 1]),
    ]
    assert [(filters, listed(store, **filters)) for filters, _ in expected] == expected


def test_search_finds_text_as_typed_and_not_the_json_round_it(store):
    texts = ["Où est mon COLIS", "运费谁出？🙂", 'say "50%_off"\nC:\\temp (now)', '{"intent": 1}']
    store.write([chat(n, parent=None, at=n, text=text) for n, text in enumerate(texts, 1)])
    store.write([span(9, at=9, name="POST /ask", error="Upstream refused")])
    expected = {
        "OÙ EST mon colis": [1],
        "谁出？🙂": [2],
        '"50%_off"\nC:\\temp (': [3],
        "intent": [4],
        "post /ASK": [9],
        "upstream": [9],
        "content": [],
        "gen_ai": [],
        ".*": [],
    }
    assert {text: listed(store, search=text) for text in expected} == expected


def test_pages_neither_skip_nor_repeat_when_times_tie_and_more_arrives(store):
    store.write([span(n, at=n // 700, name=f"n{n % 1100}") for n in range(1, 2301)])
    first = store.ask(RequestPage(Filters(), size=1000))
    store.write([span(5000, at=DAY_MS)])
    second = store.ask(RequestPage(Filters(), first.next, size=2000))
    ids = [int(request.trace_id, 16) for request in first.requests + second.requests]
    assert (sorted(ids), second.next) == (list(range(1, 2301)), None)
    assert listed(store, search="n1099") == [2199, 1099]
    assert len({spans[0].trace_id for spans in store.traces(Filters(limit=777))}) == 777
    with pytest.raises(MorphtraceError, match="not a page's cursor"):
        store.ask(RequestPage(Filters(), "1 OR 1"))
