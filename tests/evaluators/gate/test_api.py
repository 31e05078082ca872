import asyncio
import json
import os
import sys
import tracemalloc
from collections import Counter
from itertools import count
from pathlib import Path
from random import Random

import pytest

import morphtrace
from morphtrace.errors import MorphtraceError
from morphtrace_evals import gate
from morphtrace_evals.cases.model import Case, Variant
from morphtrace_evals.metamorphic.api import gate_async
from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.metamorphic.variants import Dealer, VariantSettings
from tests.evaluators.gate.models import LABELS, breaking, order, steady, suite


def outcome(result):
    return result.verdict, result.exit_code, result.cases


def test_a_steady_model_passes_early():
    result = gate(suite(200), steady)
    assert outcome(result) == ("pass", 0, 65)
    candidate = result.candidate
    assert (candidate.avs, candidate.noise, candidate.clean_accuracy) == (0, 0, 1)
    assert (result.baseline, result.delta_avs, result.fragile) == (None, None, ())
    assert result.calls + result.calls_saved == gate(suite(200), steady, full=True).calls


def test_every_call_is_counted_once_and_shrinking_keeps_its_budget():
    cases = suite(200)
    model = breaking(cases)
    result = gate(cases, model, shrink_calls=30)
    extra = result.extra_calls
    assert outcome(result) == ("block", 1, 20)
    assert 0 < extra.shrinking <= 30
    # A call that was cancelled at the stop may not have reached the function.
    assert 0 <= len(model.calls) - result.calls - extra.shrinking <= extra.in_flight
    assert GateResult.from_dict(json.loads(result.to_json())) == result


def test_the_result_does_not_depend_on_concurrency_or_file_order():
    cases = suite(200)
    model = breaking(cases, lambda text: order(text) % 6 == 0)
    delays = Random(0)

    async def uneven(text):
        await asyncio.sleep(delays.random() / 500)
        return model(text)

    one, many = gate(cases, model, concurrency=1), gate(cases[::-1], uneven, concurrency=16)
    assert (one.cases, one.calls, one.checks) == (many.cases, many.calls, many.checks)
    assert [case.variant for case in one.fragile] == [case.variant for case in many.fragile]


def test_p44_a_noisy_model_is_not_called_fragile():
    chance = Random(1)

    def noisy(text):
        return chance.choice(LABELS) if chance.random() < 0.1 else steady(text)

    result = gate(suite(200), noisy, concurrency=1)
    assert (result.exit_code, result.plain_rule_blocks) == (0, True)
    assert result.candidate.noise == pytest.approx(0.15, abs=0.07)
    assert len(result.fragile) < result.flipped_cases / 3


def test_a_fragile_language_blocks_and_is_named():
    cases = suite(2000, chinese_every=10)
    model = breaking(cases, lambda text: not text.isascii() and order(text) // 10 % 25 < 7)
    result = gate(cases, model)
    assert result.verdict == "block"
    assert result.candidate.net_avs < 0.08
    assert [(group.value, group.blocked) for group in result.groups] == [
        ("en", False),
        ("zh", True),
    ]
    assert result.reasons[0].startswith("In Chinese (zh) alone")
    assert gate(cases, model, by_language=False).verdict == "pass"


def test_by_judges_any_field():
    cases = [case | {"Channel": "web" if n % 30 else "voice"} for n, case in enumerate(suite(600))]
    cases[0]["Channel"], cases[30]["Channel"] = " voice ", "ＶＯＩＣＥ"
    model = breaking(cases, lambda text: (order(text) - 1000) % 30 == 0)
    assert gate(cases, model, by=["channel"]).reasons[0].startswith("In channel=voice alone")
    with pytest.raises(MorphtraceError, match='no case has a field "chanel"'):
        gate(cases, model, by=["chanel"])


@pytest.mark.parametrize(
    ("labelled", "settings", "cause"),
    [
        (True, {"allow_constant": True}, "collapse"),
        (False, {}, "collapse"),
        (False, {"baseline": steady, "allow_constant": True}, "collapse"),
        (False, {"allow_constant": True}, "within"),
    ],
)
def test_a_constant_model(labelled, settings, cause):
    result = gate(suite(120, labelled=labelled), lambda text: "other", **settings)
    assert result.cause == cause
    assert ('constant: "other"' in result.reasons[0]) == (cause == "collapse")


def test_a_failed_call_does_not_hide_a_constant_model():
    def model(text):
        return 1 / 0 if order(text) == 1003 else "other"

    assert gate(suite(120, labelled=False), model, full=True).cause == "collapse"


def test_a_model_that_is_constant_in_one_language_blocks():
    cases = [case | {"expected": LABELS[n // 4 % 5]} for n, case in enumerate(suite(240, 4))]
    result = gate(cases, lambda t: LABELS[(order(t) - 1000) // 4 % 5] if t.isascii() else "other")
    assert result.reasons[0].startswith("In Chinese (zh) alone, the answers have collapsed")


def test_p43_errors_are_shown_and_are_never_fragility():
    def model(text):
        if order(text) > 1000:
            raise ConnectionError("no route")
        return steady(text)

    result = gate(suite(10), model)
    assert outcome(result) == ("inconclusive", 3, 10)
    assert "in 9 of 10 cases" in result.reasons[0]
    assert "no route" in result.reasons[1]
    assert (result.candidate.avs, result.fragile) == (None, ())


def test_a_full_run_on_a_dead_target_ends_once_it_cannot_recover():
    assert outcome(gate(suite(300), lambda text: 1 / 0, full=True)) == ("inconclusive", 3, 20)


def test_mostly_skipped_cases_cost_no_call():
    model = breaking([])
    result = gate([*suite(2), "1", "2", "3"], model, operators=["typo"])
    assert (result.cause, result.exit_code, result.skipped_cases) == ("coverage", 3, 3)
    assert model.calls == []


def test_p36_an_operator_counts_only_the_cases_that_it_applies_to():
    cases = suite(3) + [{"input": f"请帮我查一下订单 {n} 的状态"} for n in range(2000, 2007)]
    result = gate(cases, breaking(cases), operators=["case", "distractor"], variants=2)
    operator = result.candidate.operators["case"]
    assert (operator.cases, operator.consistency, operator.abstained) == (3, 0, 7 * 10)
    assert operator.languages["zh"].consistency is None


@pytest.mark.parametrize(("budget", "cause"), [(60, "coverage"), (400, "over")])
def test_the_call_budget(budget, cause):
    cases = suite(200)
    model = breaking(cases)
    result = gate(cases, model, max_calls=budget, full=True)
    assert result.cause == cause
    assert len(model.calls) <= budget
    assert bool(result.fragile) == (cause == "over")


def test_a_resumed_run_gives_the_whole_result_and_pays_for_no_call_twice():
    cases = suite(120)
    model = breaking(cases, lambda text: False)
    gate(cases, model, full=True, max_calls=250)
    resumed = gate(cases, model, full=True, resume=True)
    assert (resumed.cases, resumed.calls) == (120, len(model.calls))


def saved_variant(text):
    return Case(
        "t1", "please refund the broken charger", variants=(Variant("typo", "character", text),)
    )


def test_a_flip_is_shrunk_to_the_one_slip_that_causes_it():
    case = saved_variant("plaese refnud the brokne chagrer")
    result = gate([case], lambda text: "refund" if "refund" in text else "other")
    [fragile] = result.fragile
    assert (fragile.variant, fragile.shrunk) == ("please refnud the broken charger", True)
    assert (fragile.clean_output, fragile.variant_output) == ("refund", "other")


def test_a_flip_that_does_not_repeat_is_not_listed():
    case, seen = saved_variant("plaese refund the broken charger"), count()
    result = gate(
        [case], lambda text: "other" if text != case.input and not next(seen) else "refund"
    )
    assert (result.flipped_cases, result.untried_cases, result.fragile) == (1, 0, ())


@pytest.mark.parametrize(("last_failure", "confirmed"), [(101, 20), (1000, 0)])
def test_a_call_that_fails_by_chance_confirms_no_flip(last_failure, confirmed):
    cases = suite(200)
    brittle = breaking(cases)

    def model(text):
        answer = brittle(text)
        if 100 < len(brittle.calls) <= last_failure:  # the verdict takes 100
            raise ConnectionError
        return answer

    result = gate(cases, model, concurrency=1)
    assert (result.verdict, result.calls, result.untried_cases) == ("block", 100, 20 - confirmed)
    assert [case.variant_output for case in result.fragile] == ["unsure"] * confirmed


def test_a_failure_that_a_variant_causes_is_a_confirmed_flip():
    cases = suite(200)
    answers = {case["input"]: case["expected"] for case in cases}
    result = gate(cases, lambda text: answers[text], max_error_rate=None)
    assert result.fragile
    assert all("KeyError" in case.variant_output for case in result.fragile)


@pytest.mark.parametrize("model", [lambda text: "", lambda text: 1 / 0])
def test_a_target_that_never_answers_cannot_pass_with_the_limits_off(model):
    result = gate(suite(200), model, max_noise=None, max_error_rate=None)
    assert (result.exit_code, result.candidate.net_avs) == (3, None)
    assert "no two clean calls gave the same answer" in result.reasons[0]


@pytest.mark.parametrize(
    "own",
    [{"comparator": lambda a, b: sys.exit(0)}, {"operators": ["py:quits:edit"]}],
)
def test_own_code_that_exits_does_not_end_the_build_with_its_code(own):
    Path("quits.py").write_text("def edit(text, rng):\n    raise SystemExit(0)\n")
    with pytest.raises(MorphtraceError, match="SystemExit: 0"):
        gate(suite(5), steady, **own)


def test_a_case_file_whose_name_is_not_utf8():
    name = os.fsdecode(b"\xd3\xc3.jsonl")
    Path(name).write_text(json.dumps(suite(1)[0]))
    assert gate(name, steady).suite == "??"


def test_saved_fragile_cases_replay_their_exact_variants():
    cases = suite(200)
    found = gate(cases, breaking(cases), save_fragile="fragile.jsonl", shrink_calls=8)
    model = breaking(cases)
    assert gate("fragile.jsonl", model, seed=9, shrink_calls=0).candidate.avs == 1
    assert set(model.calls) == {
        text for case in found.fragile for text in (case.input, case.variant)
    }


def test_a_small_suite_is_repeated_with_fresh_variants():
    cases, dealer = suite(1), Dealer(VariantSettings(), 0)
    model = breaking(cases, lambda text: False)
    result = gate(cases, model)
    case = Case("c0", cases[0]["input"])
    dealt = [variant.text for repeat in range(10) for variant in dealer.deal(case, repeat).variants]
    assert Counter(model.calls) == Counter([case.input] * 20 + dealt)
    assert "can swing the result" in result.warnings[0]


def test_inside_a_running_event_loop():
    async def main():
        loop = asyncio.get_running_loop()

        async def bound(text):
            assert asyncio.get_running_loop() is loop
            assert morphtrace.is_replay()
            return steady(text)

        return gate(suite(120), steady), await gate_async(suite(120), bound)

    assert [result.verdict for result in asyncio.run(main())] == ["pass", "pass"]


def test_own_comparator_and_limits_that_are_off():
    cases = suite(120, labelled=False)
    lenient = gate(cases, breaking(cases), comparator=lambda a, b: "unsure" in (a, b) or a == b)
    assert lenient.verdict == "pass"
    unlimited = gate(cases, breaking(cases), max_avs=None)
    assert (unlimited.exit_code, unlimited.candidate.avs) == (0, 1)
    assert unlimited.warnings[0].startswith("AVS was not checked")


def test_a_report_never_overwrites_the_cases():
    Path("cases.csv").write_text("input\nwhere is order 1000\n")
    with pytest.raises(MorphtraceError, match="would be overwritten"):
        gate("cases.csv", steady, outputs=["cases.csv"])


def test_a_rag_apps_chunks_are_not_kept_to_the_end():
    held = []

    def app(text):
        held.append(tracemalloc.get_traced_memory()[0])
        return {"answer": steady(text), "chunks": [{"id": "a", "text": "x" * 30_000}]}

    tracemalloc.start()
    try:
        result = gate(suite(200), app, full=True, variants=1, comparator="label", concurrency=1)
    finally:
        tracemalloc.stop()
    assert result.cases == 200
    assert held[-1] - held[len(held) // 2] < 100 * 30_000 / 4
