"""How a trace's spans add up to a request."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphtrace import schema
from morphtrace_store.rows import COLUMNS, encode_rows
from morphtrace_store.summary import Facts, summarize
from tests.support.spans import chat, span, step

USAGE = {schema.INPUT_TOKENS: 200, schema.OUTPUT_TOKENS: 20}


def summary(*spans):
    rows = [dict(zip(COLUMNS, row, strict=True)) for row in encode_rows(spans, (), 1, {})[1]]
    return summarize("id", [Facts(*(row[name] for name in Facts._fields)) for row in rows])


def test_the_request_is_the_outermost_marked_span_else_the_root_else_the_earliest_orphan():
    marked = {schema.REQUEST: "answer"}
    root = span(1, 1, at=5, name="root")
    outer = span(1, 2, 1, at=7, name="outer", attributes=marked)
    inner = span(1, 3, 2, at=6, name="inner", attributes=marked)
    orphans = span(1, 4, 99, at=2, name="late"), span(1, 5, 99, at=1, name="early")
    child = span(1, 6, 5, at=0)
    heads = [
        summary(root, outer, inner, *orphans),
        summary(root, *orphans),
        summary(*orphans, child),
    ]
    assert [(head["name"], head["complete"]) for head in heads] == [
        ("outer", True),
        ("root", True),
        ("early", False),
    ]


def test_only_the_request_decides_failure_but_a_step_may_name_it():
    timeout = chat(1, error="", attributes={schema.ERROR_TYPE: "APITimeoutError"})
    assert summary(span(1), timeout)["span_failure"] == ""
    assert summary(span(1, error="boom"), timeout)["span_failure"] == "timeout"
    assert summary(span(1, error="boom"))["span_failure"] == "other"
    assert (
        summary(span(1, attributes={schema.FAILURE: "parse"}), timeout)["span_failure"] == "parse"
    )


@pytest.mark.parametrize(
    ("spans", "input_tokens"),
    [
        ([chat(1, 2), chat(1, 3)], 200),
        ([chat(1, 2), chat(1, 3, 2)], 100),
        ([chat(1, 2), span(1, 3, 2), chat(1, 4, 3)], 100),
        ([chat(1, 2), chat(1, 3, 2, tokens=None)], 100),
        ([chat(1, 2, tokens=None), chat(1, 3, 2)], 100),
        ([span(1, 2, 1, attributes=USAGE), chat(1, 3, 2), chat(1, 4, 2)], 200),
        ([chat(1, 2), step("execute_tool", 1, 3, 2), chat(1, 4, 3)], 200),
        ([chat(1, 2, tokens=None, error="rate limit"), chat(1, 3)], 100),
    ],
    ids=[
        "siblings",
        "wrapped",
        "wrapped afar",
        "outer only",
        "inner only",
        "agent",
        "tool",
        "retry",
    ],
)
def test_each_call_is_counted_once(spans, input_tokens):
    request = summary(span(1), *spans)
    assert request["input_tokens"] == input_tokens
    assert request["cost_usd"] == pytest.approx(input_tokens / 100 * 21e-6)


def test_p26_a_cost_that_is_partly_unknown_is_unknown():
    unpriced = chat(1, 3, attributes={schema.REQUEST_MODEL: "my-own-model"})
    assert summary(chat(1), unpriced)["cost_usd"] is None
    assert summary(chat(1), chat(1, 3, tokens=None))["cost_usd"] is None
    assert "input_tokens" not in summary(chat(1, tokens=None))


def test_nested_and_parallel_stages_count_once():
    request = summary(
        span(1, ms=1000),
        step("retrieval", 1, 2, at=0, ms=300),
        step("retrieval", 1, 3, 2, at=10, ms=100),
        step("rerank", 1, 4, 2, at=200, ms=80),
        chat(1, 5, 4, at=210, ms=60),
        chat(1, 6, at=400, ms=200),
        chat(1, 7, 6, at=410, ms=180),
        chat(1, 8, at=500, ms=200),
    )
    stages = [request[name] for name in ("retrieval_ms", "rerank_ms", "generation_ms")]
    assert stages == [220, 80, 300]


def test_the_configuration_lists_each_distinct_step_once():
    answer = {schema.PROMPT_NAME: "answer", schema.PROMPT_VERSION: "v2"}
    request = summary(
        step("retrieval", 1, 2, attributes={schema.RETRIEVAL_TOP_K: 5}),
        chat(1, 3, at=1, attributes=answer | {schema.TEMPERATURE: 1}),
        chat(1, 4, at=2, attributes=answer | {schema.TEMPERATURE: 1.0}),
    )
    assert json.loads(request["config"]) == [
        {"kind": "llm", "step": "answer", "prompt_name": "answer", "model": "gpt-4o-mini"}
        | {"prompt_version": "v2", "temperature": 1},
        {"kind": "retrieval", "step": "", "top_k": 5},
    ]


steps = st.tuples(
    st.sampled_from(["chat", "retrieval", "rerank", "execute_tool", "other"]),
    st.integers(0, 9),
    st.integers(0, 50),
    st.integers(0, 50),
    st.sampled_from([{}, USAGE, {schema.REQUEST: "r"}]),
)


@given(st.lists(steps, min_size=1, max_size=8), st.randoms(use_true_random=False))
def test_order_repeats_and_parent_loops_change_nothing(shapes, rng):
    spans = [
        step(operation, 1, number, parent, at=at, ms=ms, attributes=attributes)
        for number, (operation, parent, at, ms, attributes) in enumerate(shapes, 1)
    ]
    resent = spans + rng.choices(spans, k=3)
    rng.shuffle(resent)
    request = summary(*spans)
    assert summary(*resent) == request
    assert all(0 <= request.get(name, 0) <= 100 for name in ("retrieval_ms", "generation_ms"))
