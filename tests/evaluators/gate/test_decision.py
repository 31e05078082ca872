"""The decision on written-out outputs: `AB|AA!` is two clean calls, then three variants."""

from collections import Counter
from math import exp

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from morphtrace.errors import MorphtraceError
from morphtrace_evals.stats.betting import Wealth, interval, mean_of
from morphtrace_evals.stats.gate_checks import Limits
from morphtrace_evals.stats.gate_decision import Decision, is_collapse
from morphtrace_evals.stats.gate_scores import repeats_for, score_case, score_repeat

STEADY, ONE_FLIP, BROKEN = "AA|AAA", "AA|ABA", "AA|BBB"
ZH, EN = ("language", "zh"), ("language", "en")


def score(outputs):
    def differ(one, other):
        return one != other or one == "!"

    first, second, _, *variants = outputs.replace("-", "")
    return score_repeat(
        [differ(first, each) for each in variants],
        [differ(second, each) for each in variants],
        noisy=differ(first, second),
        correct=first == "A",
    )


def decide(cases, *, against=None, groups=None, fixed=None, **limits):
    decision = Decision(
        Limits(**limits),
        usable=len(cases),
        baseline=bool(against) if fixed is None else fixed,
        groups=Counter(groups or ()),
    )
    for at, outputs in enumerate(cases):
        case = score_case([score(outputs)], [score(against[at]) if against else None])
        calls = len(outputs.replace("-", "")) - 1
        own = groups[at : at + 1] if groups else ()
        if decision.add(case, calls=calls, failed_calls=outputs.count("!"), groups=own):
            break
    return decision


def outcome(decision):
    conclusion = decision.conclude()
    return conclusion.verdict, conclusion.exit_code, decision.total.cases


def digits(*values):
    return pytest.approx(values, abs=5e-7)


def test_worked_example():
    cases = [STEADY] * 10 + [ONE_FLIP] * 6 + ["AA|BBA"] * 2 + ["AB|AAB", "AA|!-A"]
    decision = decide(cases)
    raw = Counter(score(outputs).raw for outputs in cases)
    net, noise = decision.total.results()
    assert (mean_of(raw), *interval(raw, 0, 1)) == digits(0.208333, 0.077148, 0.418927)
    assert (net.mean, net.low, net.high, noise.mean) == digits(0.166667, -0.044872, 0.393846, 0.05)
    evidence = exp(decision.total.net.over.log()), exp(decision.total.net.under.log())
    assert evidence == digits(1.862617, 0.369748)
    assert (net.margin / 2.5, net.margin) == digits(0.035355, 0.088388)
    assert outcome(decision) == ("inconclusive", 1, 20)


def test_without_noise_any_estimate_over_the_limit_fails():
    assert outcome(decide([STEADY] * 15 + [ONE_FLIP] * 5)) == ("inconclusive", 1, 20)


def test_an_estimate_within_the_noise_fails_only_when_strict():
    cases = [STEADY] * 9 + [ONE_FLIP] * 9 + ["AB|AAB"] * 2
    net = decide(cases).total.results()[0]
    assert (net.mean, net.margin) == digits(0.1, 0.125)
    assert outcome(decide(cases)) == ("inconclusive", 0, 20)
    assert outcome(decide(cases, strict=True)) == ("inconclusive", 1, 20)


def test_a_flawless_model_passes_at_case_65():
    one_short, enough = decide([STEADY] * 64), decide([STEADY] * 200)
    evidence = exp(one_short.total.net.under.log()), exp(enough.total.net.under.log())
    assert evidence == digits(38.064966, 40.706848)
    assert outcome(one_short) == ("inconclusive", 0, 64)
    assert outcome(enough) == ("pass", 0, 65)


def test_a_flawless_model_passes_an_identical_baseline_at_case_269():
    assert outcome(decide([STEADY] * 300, against=[STEADY] * 300)) == ("pass", 0, 269)


def test_a_fragile_model_is_blocked_at_case_20():
    decision = decide([ONE_FLIP] * 200)
    assert (exp(decision.total.net.over.log()),) == digits(206.325953)
    assert outcome(decision) == ("block", 1, 20)


def test_without_early_stop_it_judges_once_at_the_end():
    cases = [ONE_FLIP] * 20 + [STEADY] * 480
    assert outcome(decide(cases)) == ("block", 1, 20)
    assert outcome(decide(cases, early_stop=False)) == ("pass", 0, 500)


def test_a_baseline_number_is_exact_even_when_zero():
    cases = [STEADY, STEADY, STEADY, STEADY, ONE_FLIP] * 400
    assert outcome(decide(cases, fixed=0.0, max_avs="off"))[:2] == ("block", 1)
    assert outcome(decide(cases, fixed=0.07, max_avs="off"))[:2] == ("pass", 0)
    with pytest.raises(MorphtraceError, match="sum is under 1"):
        decide(cases, fixed=0.99)


def test_noise_and_lost_accuracy_block_a_model_with_no_net_avs():
    assert outcome(decide(["AB|CDE"] * 200)) == ("block", 1, 20)
    assert outcome(decide(["BB|BBB"] * 200, against=[STEADY] * 200)) == ("block", 1, 20)


def test_errors_override_every_check():
    assert outcome(decide(["AA|!!!"] * 200)) == ("inconclusive", 3, 20)
    exactly_at_the_limit = ["AA|!AA"] * 5 + [STEADY] * 15
    assert decide(exactly_at_the_limit).conclude().cause == "likely_over"


@pytest.mark.parametrize(
    ("skipped", "run", "cause"), [(31, 30, "coverage"), (0, 19, "coverage"), (30, 30, "not_proven")]
)
def test_coverage(skipped, run, cause):
    decision = Decision(Limits(), usable=30, skipped=skipped)
    for _ in range(run):
        decision.add(score_case([score(STEADY)], [None]), calls=5)
    assert decision.conclude().cause == cause


@pytest.mark.parametrize(
    ("cases", "others", "should_be_others", "fires"),
    [(20, 0, 3, True), (20, 0, 2, False), (20, 2, 11, True), (20, 2, 10, False),
     (20, 3, 20, False), (5, 0, None, True), (4, 0, None, False), (50, 1, None, False)],
)  # fmt: skip
def test_collapse(cases, others, should_be_others, fires):
    assert is_collapse(cases, others, should_be_others) is fires


def test_a_small_group_blocks_where_the_total_would_pass():
    groups = ([EN] * 19 + [ZH]) * 100
    cases = [ONE_FLIP if group == ZH else STEADY for group in groups]
    assert outcome(decide(cases))[:2] == ("pass", 0)
    decision = decide(cases, groups=groups)
    assert outcome(decision)[:2] == ("block", 1)
    assert [group for group, checks in decision.groups.items() if checks.proven_over()] == [ZH]
    # Two groups, so each needs twice the evidence.
    alone = Wealth(0.08, -0.5)
    needed = next(n for n in range(1, 99) if alone.add(1 / 3) or exp(alone.log()) >= 80)
    assert decision.groups[ZH].cases == needed


@pytest.mark.parametrize(("every", "stop"), [(10, 500), (50, 2000), (200, 65)])
def test_a_pass_waits_for_50_cases_of_each_group_of_20_or_more(every, stop):
    groups = ([EN] * (every - 1) + [ZH]) * (2000 // every)
    assert outcome(decide([STEADY] * 2000, groups=groups)) == ("pass", 0, stop)


def test_p47_more_variants_of_the_same_cases_do_not_narrow_the_interval():
    few, many = (["AA|" + answer * n for answer in "AAAB" * 5] for n in (5, 50))
    assert decide(few).total.results() == decide(many).total.results()


def test_a_case_is_paired_over_its_matched_repeats():
    case = score_case([score(BROKEN), score(STEADY)], [score(ONE_FLIP), None])
    assert (case.candidate.net, case.delta) == digits(0.5, 2 / 3)


def test_repeats():
    assert [repeats_for(n) for n in (1, 20, 50, 100, 101, 2000)] == [10, 10, 4, 2, 1, 1]


@pytest.mark.parametrize("limit", [{"max_avs": 1}, {"max_avs": "nan"}, {"max_noise": 0}])
def test_a_limit_lies_strictly_inside_its_range(limit):
    with pytest.raises(ValidationError):
        Limits(**limit)


@given(st.lists(st.sampled_from([-0.5, -1 / 6, 0, 1 / 3, 2 / 3, 1]), min_size=1, max_size=80))
def test_the_interval_holds_the_mean_and_agrees_with_the_test(values):
    low, high = interval(Counter(values), -0.5, 1)
    over, under = Wealth(0.08, -0.5), Wealth(0.08, 1)
    for value in values:
        over.add(value)
        under.add(value)
    assert -0.5 <= low <= mean_of(Counter(values)) <= high <= 1
    assert (over.reaches(40), under.reaches(40)) == (low > 0.08, high < 0.08)
