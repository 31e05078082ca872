"""What a run spends on cases that it never needs, and what it says when calls run out."""

import threading

import pytest

from morphtrace_evals import gate
from morphtrace_evals.cases.model import Case
from morphtrace_evals.metamorphic.report import gate_report
from morphtrace_evals.metamorphic.variants import Dealer, VariantSettings
from morphtrace_evals.reports.terminal import terminal
from tests.evaluators.gate.models import breaking, steady, suite
from tests.support.model_server import ModelServer


def test_cases_beyond_the_stop_are_not_dealt(monkeypatch):
    dealt, deal = [], Dealer.deal
    monkeypatch.setattr(Dealer, "deal", lambda *given: dealt.append(given) or deal(*given))
    cases = suite(1000)
    result = gate(cases, breaking(cases))
    assert (result.verdict, result.cases, result.calls_saved) == ("block", 20, 980 * 5)
    assert len(dealt) < 60 + 32  # the runner reads ahead, and the plan deals a stretch ahead


@pytest.mark.parametrize("operators", [(), ("voice", "homophone"), ("reorder",), ("case", "typo")])
@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_has_variant_agrees_with_the_deal(operators, count):
    dealer = Dealer(VariantSettings(operators=operators, count=count), seed=0)
    texts = ["1", "ok", "好", "¿Dónde está?", "把门关上", *(c["input"] for c in suite(20, 2))]
    for case in (Case(str(number), text) for number, text in enumerate(texts)):
        assert dealer.has_variant(case, 0) == bool(dealer.deal(case, 0).variants)


def test_a_budget_that_just_covers_the_suite_is_not_cut_short():
    cases = suite(101) + [f"订单 {2000 + n} 呢" for n in range(20)]
    model = breaking([{"input": case} for case in cases[101:]] + cases[:101])
    calls = gate(cases, model, full=True, variants=6, operators=["punctuation", "case"]).calls
    assert calls < len(cases) * 8
    result = gate(
        cases, model, full=True, variants=6, operators=["punctuation", "case"], max_calls=calls
    )
    assert result.calls == calls


def test_a_target_that_hangs_is_not_waited_for_on_every_case():
    never = threading.Event()
    result = gate(suite(200), lambda text: never.wait(), timeout=0.05)
    never.set()
    assert (result.cause, result.exit_code, result.errors) == ("errors", 3, 10)


def test_the_report_counts_flips_that_no_call_was_left_for():
    cases = suite(200)
    result = gate(cases, breaking(cases), shrink_calls=3)
    untried = 20 - len(result.fragile)
    assert (result.flipped_cases, result.untried_cases) == (20, untried)
    assert f"{untried} unconfirmed for lack of calls" in terminal(gate_report(result))


@pytest.mark.parametrize(("brittle", "exit_code"), [(True, 1), (False, 0)])
def test_a_judge_that_meets_the_budget_still_leaves_a_report(monkeypatch, brittle, exit_code):
    cases = suite(200)
    with ModelServer(lambda body: "Verdict: different") as judge:
        monkeypatch.setenv("OPENAI_BASE_URL", judge.url)
        result = gate(
            cases,
            breaking(cases) if brittle else steady,
            comparator="judge",
            judge="openai:judge",
            full=True,
            max_calls=400,
            shrink_calls=0 if brittle else 100,
        )
    assert result.exit_code == exit_code
    assert "The call budget ended the run." in result.warnings


def test_a_limit_may_be_a_percentage():
    assert gate(suite(5), steady, max_avs="12.5%").check("net_avs").limit == 0.125
