import json
import sys
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel

from morphtrace.errors import MorphtraceError
from morphtrace_evals import evaluate
from morphtrace_evals.offline.result import EvalResult
from morphtrace_evals.runs.saved import read_run
from tests.support.model_server import last_text


class Ticket(BaseModel):
    intent: Literal["refund", "complaint"]
    urgent: bool = False


RIGHT = '{"intent": "refund", "urgent": true, "note": "not expected, so not scored"}'
OUTPUTS = [
    RIGHT,
    f"```json\n{RIGHT}\n```",
    f"Sure: {RIGHT}",
    RIGHT[:-5],
    "refund",
    '{"intent": "praise"}',
    '{"intent": "refund", "urgent": false}',
    '{"intent": "complaint", "urgent": true}',
]
CASES = [{"input": text, "expected": {"intent": "refund", "urgent": True}} for text in OUTPUTS]


def echo(text):
    return text


@pytest.mark.parametrize("schema", [Ticket, Ticket.model_json_schema()], ids=["model", "schema"])
def test_fenced_json_is_counted_apart_from_broken_json(schema):
    result = evaluate(CASES, echo, schema=schema)
    forms = {"bare": 3, "fenced": 1, "embedded": 1, "broken": 1, "absent": 1, "invalid": 1}
    assert result.json_forms == forms
    names = ("parse_rate", "fenced_rate", "match_rate", "accuracy.intent", "accuracy.urgent")
    assert [result.metrics[name] * 8 for name in names] == [4, 1, 2, 3, 3]
    assert result.intervals["parse_rate"] == pytest.approx((0.2152, 0.7848), abs=1e-4)
    assert result.causes == {"format": 4, "prompt_or_model": 2}
    confusion = {
        (cell.expected, cell.given): cell.cases for cell in result.classes["intent"].confusion
    }
    assert confusion == {("refund", "refund"): 3, ("refund", None): 4, ("refund", "complaint"): 1}


@pytest.mark.parametrize(("accept", "parsed"), [("bare", 4), ("fenced", 5), ("embedded", 6)])
def test_how_loose_the_json_may_be(accept, parsed):
    assert evaluate(CASES, echo, accept_json=accept).metrics["parse_rate"] * 8 == parsed


def test_a_models_defaults_count_and_nested_fields_are_scored_one_by_one():
    case = {"input": '{"intent": "refund"}', "expected": {"urgent": False}}
    assert evaluate([case], echo, schema=Ticket).metrics["match_rate"] == 1
    case = {
        "input": '{"to": {"city": "paris", "zip": 1}}',
        "expected": {"to": {"city": "Paris", "zip": 2}},
    }
    metrics = evaluate([case], echo).metrics
    assert (metrics["accuracy.to.city"], metrics["accuracy.to.zip"]) == (1, 0)


def test_broken_output_does_not_match_an_expected_null():
    assert evaluate([{"input": "{", "expected": {"order": None}}], echo).metrics["match_rate"] == 0


def test_a_plain_label_is_held_against_the_class_field_alone():
    output = '{"reason": "refund", "intent": "complaint"}'
    cases = [{"input": output, "expected": label} for label in ("refund", "complaint")]
    assert [item.passed for item in evaluate(cases, echo).items] == [False, True]


def test_tool_calls_are_scored_by_name_or_by_argument(model):
    call = {"function": {"name": "refund", "arguments": '{"amount": 5}'}}
    model.answer = lambda body: {"tool_calls": [call]}
    expected = ["refund", "cancel", {"amount": 5}, {"name": "refund", "arguments": {"amount": 6}}]
    result = evaluate([{"input": str(e), "expected": e} for e in expected], "openai:m")
    assert [item.passed for item in result.items] == [True, False, True, False]


def test_a_run_records_its_configuration_tokens_cost_and_each_case(model):
    Path("morphtrace.toml").write_text(
        '[store.prices.m]\ninput = 1000\noutput = 2000\n[targets.t]\nmodel = "m"\n'
        'prompt_version = "v7"\nparameters = { temperature = 0 }\n'
    )
    model.answer = last_text
    result = evaluate(CASES, "t", seed=5, record={"index": "2026-03"}, outputs=["run.json"])
    target = result.config["target"]
    assert (target["model"], target["prompt_version"]) == ("m", "v7")
    assert target["parameters"] == {"temperature": 0}
    assert (result.config["seed"], result.config["record"]) == (5, {"index": "2026-03"})
    assert result.config["cases"] != evaluate(CASES[1:], "t").config["cases"]
    assert (result.metrics["input_tokens"], result.metrics["output_tokens"]) == (160, 24)
    assert result.metrics["cost_usd"] == pytest.approx(0.16 + 0.048)
    assert result.metrics["latency_p95_ms"] == max(item.latency_ms for item in result.items)
    fenced = result.items[1]
    assert (fenced.output, fenced.parsed) == (OUTPUTS[1], json.loads(RIGHT))
    assert len({item.trace_id for item in result.items}) == 8
    assert EvalResult.from_dict(read_run(Path("run.json")).result) == result
    assert evaluate(CASES, "openai:unpriced").metrics["cost_usd"] is None


@pytest.mark.parametrize(
    ("schema", "message"),
    [({"type": "thing"}, "not valid"), ({"$ref": "other.json"}, "refers to other.json")],
)
def test_a_bad_schema_is_refused_before_any_call(model, schema, message):
    with pytest.raises(MorphtraceError, match=message):
        evaluate(CASES, "openai:m", schema=schema)
    assert model.requests == []


def test_users_own_scorers():
    def is_short(case, reply):
        return len(reply.output) < 3

    async def share_of_a(case, reply):
        return reply.output.count("a") / len(reply.output) if "a" in case.input else None

    result = evaluate(
        ["ab", "aaaa", "c"], echo, scorers=[is_short, share_of_a], min={"is_short": 0.9}
    )
    assert result.metrics["is_short"] == pytest.approx(2 / 3)
    assert (result.metrics["share_of_a"], result.counts["share_of_a"]) == (0.75, 2)
    assert (result.exit_code, result.items[1].evidence) == (1, "the scorer is_short failed it")


def test_a_scorer_gets_the_request_as_plain_data(model):
    request = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}

    def has_request(case, reply):
        return json.dumps(case.request) == json.dumps(request)

    result = evaluate([{"request": request}], "openai:m", scorers=[has_request])
    assert result.metrics["has_request"] == 1


@pytest.mark.parametrize(
    "scorer",
    [lambda case, reply: 1 / 0, lambda case, reply: float("nan"), lambda case, reply: sys.exit(0)],
)
def test_a_scorer_that_fails_is_an_error_and_no_score(scorer):
    result = evaluate(["a"], echo, scorers=[scorer])
    assert (result.errors, result.exit_code, result.causes) == (1, 3, {"infrastructure": 1})


def test_a_sheet_with_capitals_and_decimal_commas_is_scored_as_a_clean_one():
    Path("c.csv").write_text("INPUT;EXPECTED.AMOUNT;Expected.Days;expected.orderId\nx;20,5;3;7\n")
    assert (
        evaluate("c.csv", lambda text: {"amount": 20.5, "days": 3, "orderId": 7}).metrics[
            "match_rate"
        ]
        == 1
    )
    with pytest.raises(MorphtraceError, match="Use one of: Days, amount, orderId"):
        evaluate("c.csv", echo, class_field="Amount")


@pytest.mark.parametrize(
    ("cell", "given", "cause"),
    [
        ("1.234,5", 1234.5, None),
        ("1\xa0234,5", 1234.5, None),
        ("1.234,5", 1.2345, "prompt_or_model"),
        ("#DIV/0!", 1234.5, "data"),
        *((day, "2026-03-25", "data") for day in ("3/25/26", "25.03.2026", "25-Mar-26", "46106")),
        ("3/26/2026", "2026-03-25", "prompt_or_model"),
    ],
)
def test_a_label_that_a_spreadsheet_rewrote_is_not_blamed_on_the_model(cell, given, cause):
    Path("c.csv").write_text(f"input;expected.value\nx;{cell}\n", "utf-8")
    assert evaluate("c.csv", lambda text: {"value": given}).items[0].cause == cause
