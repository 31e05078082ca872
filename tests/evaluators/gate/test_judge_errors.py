"""A judge that gives no verdict on some pairs."""

import pytest

from morphtrace_evals import gate
from tests.evaluators.gate.models import breaking, order, steady, suite
from tests.support.model_server import ModelServer


def judge(body):
    return "Hard to say." if "unsure" in body["messages"][-1]["content"] else "Verdict: different"


@pytest.fixture
def judged_gate(monkeypatch):
    with ModelServer(answer=judge) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield lambda *sides, **settings: gate(*sides, judge="openai:judge", full=True, **settings)


def test_p42_a_pair_without_a_verdict_is_neither_a_flip_nor_a_pass(judged_gate):
    cases = suite(400)
    result = judged_gate(cases, breaking(cases, lambda text: order(text) == 1007), steady)
    assert (result.verdict, result.candidate.avs, result.stopped_early) == ("pass", 0, False)
    assert (result.candidate.cases, result.baseline.cases) == (399, 399)
    assert result.errors > 0
    [warning] = [warning for warning in result.warnings if "Judge errors" in warning]
    assert "1 of the repeats" in warning
    assert "no verdict" in warning


@pytest.mark.parametrize(("every", "limit"), [(5, 0.05), (1, 0.05), (1, None)])
def test_p42_many_judge_errors_mean_could_not_judge(judged_gate, every, limit):
    cases = suite(101)
    model = breaking(cases, lambda text: order(text) % every == 0)
    result = judged_gate(cases, model, max_error_rate=limit)
    assert (result.verdict, result.exit_code, result.candidate.avs) == ("inconclusive", 3, None)
    assert "no verdict" in result.reasons[1]


@pytest.mark.parametrize(("odd_ones", "cause"), [(1, "collapse"), (60, "within")])
def test_p42_the_check_for_collapse_leaves_out_what_was_not_judged(judged_gate, odd_ones, cause):
    def model(text):
        return f"unsure of {order(text)}" if order(text) < 1000 + odd_ones else "other"

    assert judged_gate(suite(101, labelled=False), model).cause == cause


def test_repeats_that_run_at_once_ask_about_a_pair_once(monkeypatch):
    asked = []
    cases = suite(1)
    with ModelServer(answer=lambda body: asked.append(body) or "Verdict: different") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        result = gate(cases, breaking(cases), comparator="judge", judge="openai:judge")
    assert (result.candidate.avs, len(asked)) == (1, 1)


@pytest.mark.parametrize("auto", ["auto", "Auto"])
def test_auto_in_any_letter_case_uses_the_named_judge(judged_gate, auto):
    assert judged_gate(suite(1), lambda text: "refund", comparator=auto).comparator == "judge"
