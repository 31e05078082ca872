import pytest

from morphtrace.errors import MorphtraceError
from morphtrace_evals import gate
from tests.evaluators.gate.models import breaking, order, steady, suite

CASES = suite(120)


def every(nth):
    return breaking(CASES, lambda text: order(text) % nth == 0)


def test_a_saved_run_pairs_exactly_as_the_live_target_does():
    saved = gate(CASES, every(10), full=True, outputs=["base.json"])
    live, *stored = (
        gate(CASES, every(2), baseline, max_avs=None)
        for baseline in (every(10), "base.json", saved, saved.run_id)
    )
    assert live.reasons[0].startswith("The rise in net AVS is")
    for result in stored:
        assert (result.checks, result.baseline.operators) == (live.checks, live.baseline.operators)
        assert result.calls == live.calls / 2


def test_a_grown_suite_pairs_the_repeats_that_match():
    gate(CASES[:40], steady, full=True, outputs=["base.json"])
    result = gate(CASES, steady, "base.json", full=True)
    assert (result.unpaired_cases, result.check("delta_avs").cases) == (80, 40)
    assert "80 of 120 cases are not in the saved baseline" in result.warnings[-1]


def test_a_corrected_label_is_applied_to_the_saved_answers():
    gate(CASES, steady, full=True, outputs=["base.json"])
    relabelled = [case | {"expected": "refund"} for case in CASES]
    result = gate(relabelled, steady, "base.json", full=True)
    assert (result.baseline.clean_accuracy, result.check("accuracy_drop").mean) == (0.2, 0)


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        (lambda text: "other", {}, "one answer to nearly every case"),
        (lambda text: 1 / 0, {}, "too many of its calls failed"),
        (steady, {"max_calls": 5}, "too few of its cases could be judged"),
        (steady, {"comparator": "number"}, "compared by number"),
        (steady, {"variants": 1}, "shares no case"),
    ],
)
def test_an_unfit_saved_run_is_refused_before_any_call(model, settings, message):
    gate(CASES, model, outputs=["base.json"], **settings)
    candidate = every(2)
    with pytest.raises(MorphtraceError, match=message):
        gate(CASES, candidate, "base.json", comparator="label")
    assert candidate.calls == []


def test_a_baseline_that_stopped_early_is_called_out():
    gate(CASES, steady, outputs=["base.json"])
    assert "Save it with --full" in gate(CASES, steady, "base.json").warnings[0]


@pytest.mark.parametrize("number", [0.035, "0.035", "3.5%"])
def test_a_number(number):
    result = gate(CASES, every(10), number, full=True)
    assert (result.baseline.avs, result.baseline.net_avs) == (None, 0.035)
    assert result.delta_avs == pytest.approx(0.1 - 0.035)
    assert result.check("accuracy_drop") is None
    assert "its own uncertainty is ignored" in result.warnings[-1]


@pytest.mark.parametrize("number", [float("nan"), "nan", "inf", 3.5])
def test_p43_a_number_that_is_no_avs_is_refused(number):
    with pytest.raises(MorphtraceError, match="is not a net AVS") as refusal:
        gate(CASES, steady, number)
    assert refusal.value.exit_code == 2


def test_the_same_fragile_model_on_both_sides():
    model = every(2)
    result = gate(CASES, model, model)
    assert (result.verdict, result.delta_avs) == ("block", 0)
    assert "the same endpoint, model and prompt" in result.warnings[0]
    assert "over the limit too" in result.warnings[1]


def test_lost_accuracy_blocks_a_steady_model():
    result = gate(CASES, lambda text: steady(str(order(text) + 1)), steady)
    assert result.verdict == "block"
    assert result.reasons[0].startswith("The drop in clean accuracy is +100.0 pts")
