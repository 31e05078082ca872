"""Decisions and validity checks, from spans."""

import json

import orjson
import pytest

from morphtrace import schema
from morphtrace.errors import MorphtraceError
from morphtrace_evals.online.report import ab_report
from morphtrace_store.records import Filters
from tests.evaluators.online.traffic import HALVES, arm, day, llm, request


def pair(name, users, fails_a=0.0, fails_b=0.0, **options):
    a, b = (arm(name, x, users, fails=f, **options) for x, f in (("a", fails_a), ("b", fails_b)))
    return a + b


def test_a_better_arm_ships_only_after_the_cycle(ab):
    early = ab("better", pair("better", 600, 0.3, 0.1, days=2, weights=HALVES))
    assert early.reasons[0].startswith("wait for cycle: the arms have run for 2 days.")
    assert early.reasons[0].endswith("only harm is called before 7 days")
    assert early.reasons[1].startswith("so far: success rate +")
    assert (early.comparisons[0].needed.users, early.comparisons[0].needed.days) == (0, 5)
    assert ab("better", settings={"cycle_days": 2}).decision == "ship"
    assert ab("better", control="b").decision == "roll_back"


def test_equal_arms_with_enough_users_show_no_difference(ab):
    assert ab("equal", pair("equal", 1000)).decision == "no_difference"


def test_the_traffic_still_needed_is_what_a_verdict_takes(ab):
    more = ab("n0", pair("n0", 500, 0.2, 0.14)).comparisons[0].needed.users
    each = 500 + more // 2
    assert ab("n1", pair("n1", int(each * 0.9), 0.2, 0.14)).decision == "keep_running"
    assert ab("n2", pair("n2", int(each * 1.05), 0.2, 0.14)).decision == "ship"


def test_traffic_is_estimated_while_a_tail_is_still_unbounded(ab):
    (early,) = ab("t0", pair("t0", 100, 0.7, 0.1)).comparisons
    assert (early.rule, early.metrics["latency_p95_ms"].high) == ("keep running", None)
    assert ab("t1", pair("t1", 101 + early.needed.users // 2, 0.7, 0.1)).decision == "ship"


def test_complaints_are_a_guardrail(ab):
    spans = pair("angry", 300, 0.4, 0.1)
    spans += [s for u in range(90) for s in request("angry", "b", f"b{u}", feedback="complaint")]
    result = ab("angry", spans)
    assert result.decision == "roll_back"
    assert result.reasons[0].startswith("harm: complaint rate +23.08 pts")


def test_three_arms_are_each_judged_and_harm_leads(ab):
    spans = pair("three", 600, 0.3, 0.1) + arm("three", "c", 600, fails=0.5)
    result = ab("three", spans)
    assert {each.arm: each.decision for each in result.comparisons} == {
        "b": "ship",
        "c": "roll_back",
    }
    assert result.decision == "roll_back"
    assert result.reasons[0].startswith("c: harm")


def test_a_skewed_split_is_invalid_only_against_planned_shares(ab):
    unplanned = ab("skew", arm("skew", "a", 300) + arm("skew", "b", 150))
    assert (unplanned.decision, unplanned.validity.ratio_alarm) == ("keep_running", None)
    planned = ab("skew", settings={"experiments": {"skew": {"shares": {"a": 1, "b": 1}}}})
    assert planned.decision == "invalid"
    assert planned.reasons == [
        "sample ratio mismatch: of 450 users, "
        "a has 66.7% (planned 50.0%), b has 33.3% (planned 50.0%)"
    ]


def test_a_planned_arm_with_no_traffic_is_shown_empty(ab):
    result = ab("lost", arm("lost", "a", 60, weights=HALVES))
    assert (result.arms["b"].users, result.arms["b"].success_rate) == (0, None)
    assert (result.decision, result.validity.ratio_alarm) == ("invalid", True)


def test_p51_users_in_both_arms_after_a_change_of_weights(ab):
    spans = pair("moved", 100, days=3, weights=HALVES)
    for user, name in [(f"a{u}", "b" if u < 30 else "a") for u in range(100)]:
        spans += request("moved", name, user, at=5, weights={"a": 0.35, "b": 0.65})
    for user in range(100):
        spans += request("moved", "b", f"b{user}", at=5, weights={"a": 35, "b": 65})
    result = ab("moved", spans)
    assert {name: each.users for name, each in result.arms.items()} == {"a": 70, "b": 100}
    assert "Users seen in two arms: 30. They are left out of the comparison." in result.warnings
    assert any("planned shares changed" in each for each in result.warnings)
    assert result.reasons == ["30 of 200 users were in two arms, over the limit of 1%"]


def test_a_ramp_up_cannot_make_a_winner_out_of_a_bad_week(ab):
    def week(at, sizes, fails):
        return [
            span
            for name, size in sizes.items()
            for u in range(size)
            for span in request(
                "ramp", name, f"{name}{at}-{u}", at=at, weights=sizes, failure=fails(u)
            )
        ]

    spans = week(0, {"a": 450, "b": 50}, lambda u: "timeout" if u % 2 else None)
    result = ab(
        "ramp", spans + week(8, {"a": 250, "b": 250}, lambda u: None), settings={"cycle_days": 0}
    )
    assert result.comparisons[0].decided_on["success_rate"].difference == 0
    assert (result.decision, result.validity.users) == ("keep_running", {"a": 250, "b": 250})


def test_a_user_in_two_arms_counts_under_the_first_for_the_ratio(ab):
    spans = pair("one", 60) + request("one", "b", "x", at=1) + request("one", "a", "x", at=2)
    result = ab("one", spans)
    assert result.validity.users == {"a": 60, "b": 61}
    assert (result.decision, result.arms["b"].requests) == ("keep_running", 60)


@pytest.mark.parametrize(("users", "note"), [(1, "too few users"), (40, "no relative change")])
def test_p52_nothing_to_go_on_gives_nulls_with_reasons(ab, users, note):
    name = f"flat-{users}"
    result = ab(name, pair(name, users, feedback="success"), charts=True)
    complaints = result.comparisons[0].metrics["complaint_rate"]
    assert (result.decision, result.arms["b"].success_rate) == ("keep_running", 1)
    assert (complaints.control, complaints.relative) == (0, None)
    assert complaints.note.startswith(note)
    assert not any(found.significant for found in result.comparisons[0].metrics.values())
    assert "nan" not in repr((result, ab_report(result)))
    assert json.loads(orjson.dumps(result))["arms"]["a"]["latency_p99_ms"] == 100


def test_requests_with_no_user_still_show_figures(ab):
    spans = [
        span
        for n in range(80)
        for span in request(
            "anon", "ab"[n % 2], None, ms=n, attributes={schema.CONVERSATION: f"c{n % 8}"}
        )
    ]
    result = ab("anon", spans)
    found = result.arms["b"]
    assert (found.users, found.requests, found.latency_p50_ms, found.comparable) == (
        0,
        40,
        39,
        False,
    )
    assert (result.decision, result.comparisons[0].metrics["success_rate"].low) == ("invalid", None)
    for unit, users in ("request", 40), ("conversation", 4):
        declared = ab("anon", unit=unit)
        assert (declared.decision, declared.arms["b"].users) == ("keep_running", users)


def test_a_few_requests_with_no_user_are_left_out_and_counted(ab):
    result = ab("few", pair("few", 40) + request("few", "b", None, failure="parse"))
    assert (result.decision, result.arms["b"].success_rate) == ("keep_running", 1)
    assert result.validity.requests_without_user == 1


def search(top_k):
    return {schema.OPERATION: "retrieval", schema.RETRIEVAL_TOP_K: top_k}


def rerank(model):
    return {schema.OPERATION: "rerank", schema.REQUEST_MODEL: model}


SETUPS = {
    "nothing": (lambda u: [llm()], lambda u: [llm()], {}),
    "prompt and temperature": (
        lambda u: [llm(temperature=0.2)],
        lambda u: [llm(version="v2", temperature=0.7)],
        {"prompt_version": "v1 → v2", "temperature": "0.2 → 0.7"},
    ),
    "top_k and reranker": (
        lambda u: [search(3), rerank("r1"), llm()],
        lambda u: [search(5), rerank("r2"), llm()],
        {"top_k": "3 → 5", "reranker": "r1 → r2"},
    ),
    "an added reranker": (
        lambda u: [llm()],
        lambda u: [rerank("r"), llm()],
        {"reranker": "none → r"},
    ),
    "a renamed prompt": (
        lambda u: [llm(prompt="long")],
        lambda u: [llm("n", prompt="short")],
        {"model": "m → n", "prompt_version": "long → short"},
    ),
    "hashed versions": (
        lambda u: [llm(version="sha-1")],
        lambda u: [llm("n", version="sha-2")],
        {"model": "m → n"},
    ),
    "early exits": (
        lambda u: [llm("small", "route"), llm(max_tokens=99)],
        lambda u: [llm("small", "route", "v2"), *([llm(max_tokens=99)] if u < 25 else [])],
        {"prompt_version": "v1 → v2"},
    ),
    "a second experiment": (
        lambda u: [llm("mn"[u % 2])],
        lambda u: [llm("mn"[u % 3 % 2], version="v2")],
        {"prompt_version": "v1 → v2"},
    ),
    "a rare step": (
        lambda u: [llm(), *([llm("m", "rare")] if u < 2 else [])],
        lambda u: [llm(), *([llm("n", "rare")] if u < 2 else [])],
        {},
    ),
}


@pytest.mark.parametrize("name", SETUPS)
def test_changed_variables_are_named_from_the_spans(ab, name):
    *steps, changed = SETUPS[name]
    spans = [
        span
        for arm_name, steps_of in zip("ab", steps, strict=True)
        for u in range(100)
        for span in request(name, arm_name, f"{arm_name}{u}", steps=steps_of(u))
    ]
    result = ab(name, spans)
    assert result.comparisons[0].changed == changed
    assert any(each.startswith("A/A") for each in result.warnings) == (not changed)
    assert (result.decision == "invalid") == (len(changed) > 1)
    if len(changed) > 1:
        assert all(field in result.reasons[0] for field in changed)
        assert ab(name, settings={"ignore_fields": list(changed)[:1]}).decision == "keep_running"


def test_by_prompt_version_is_observational_with_the_older_as_control(ab):
    spans = [
        span
        for version, at in (("v9", 0), ("v10", 1), ("v11", 9))
        for u in range(40)
        for span in request(
            None, None, f"{version}{u}", at=at, steps=[llm(version=version)], service="by"
        )
    ]
    result = ab(None, spans, by="prompt_version", filters=Filters(service="by", until=day(5)))
    assert (list(result.arms), result.observational) == (["v9", "v10"], True)
    assert ab_report(result).verdict == "KEEP RUNNING (observational)"


def test_a_flags_off_variant_is_the_control_and_bad_weights_are_not_trusted(ab):
    spans = arm("flag", "new", 2, weights={"new": "half"}) + arm("flag", "off", 2)
    result = ab("flag", spans)
    assert (result.control, result.validity.ratio_alarm) == ("off", None)


def test_a_boolean_flag_without_variants_gives_arms(ab):
    flags = [{schema.EXPERIMENT: "bool", "feature_flag.result.value": on} for on in (True, False)]
    spans = [
        s for n, flag in enumerate(flags) for s in request(None, None, f"u{n}", attributes=flag)
    ]
    assert list(ab("bool", spans).arms) == ["false", "true"]


def test_names_with_quotes_stay_text(ab):
    name, odd = "it's {a:String} \\ 实验", "b') -- %s"
    result = ab(name, arm(name, "a", 200) + arm(name, odd, 200))
    assert result.comparisons[0].arm == odd
    assert result.comparisons[0].metrics["latency_p50_ms"].high == 0


def test_unknown_names_and_too_many_arms_are_refused(ab):
    ab("known", pair("known", 1))
    with pytest.raises(MorphtraceError, match=r"no arm 'c'.*'a', 'b'"):
        ab("known", control="c")
    with pytest.raises(MorphtraceError, match=r"no experiment 'unknown'. The latest are: '"):
        ab("unknown")
    with pytest.raises(MorphtraceError, match="There are 51 arms"):
        ab("wide", [span for n in range(51) for span in request("wide", f"x{n}", f"u{n}")])
