from dataclasses import replace

import pytest

from morphtrace_evals.online.decision import Circumstances, decide
from morphtrace_evals.online.differences import Design, Sample, difference
from morphtrace_evals.online.metrics import METRICS
from morphtrace_evals.online.result import Difference
from morphtrace_evals.online.settings import AbSettings
from morphtrace_evals.stats.sequential import multiplier
from morphtrace_store.queries.experiments_records import ArmSums, UserSums
from tests.evaluators.online.traffic import START

SETTINGS = AbSettings()
READY = Circumstances(faults=[], users={"a": 30, "b": 30}, days=7, changed={"model": "m → n"})
TWO_CHANGES = {"model": "m → n", "top_k": "3 → 5"}
BETTER, WORSE, FLAT, OPEN = (0.001, 0.05), (-0.05, -0.001), (-0.01, 0.01), (-0.011, 0.01)
SAFE, UNPROVEN, HARMFUL, UNBOUNDED = (-5, 10), (10, 30), (10.1, 30), (-5, None)


def metrics(success, latency):
    return {
        "success_rate": Difference("primary", 0.9, 0.9, 0, 0, *success, tolerance=0.01),
        "latency_p95_ms": Difference("guardrail", 100, 100, 0, 0, *latency, tolerance=10),
        "latency_p99_ms": Difference("shown", 100, 900, 800, 8, 700, 900),
        "cost_per_request": Difference("guardrail", None, None, note="not measured"),
    }


@pytest.mark.parametrize(
    ("success", "latency", "facts", "decision", "rule"),
    [
        (WORSE, SAFE, {"faults": ["x"], "users": {"a": 1, "b": 1}}, "invalid", "invalid"),
        (WORSE, SAFE, {"users": {"a": 900, "b": 29}}, "keep_running", "insufficient data"),
        (WORSE, SAFE, {"days": 0, "changed": TWO_CHANGES}, "roll_back", "harm"),
        (BETTER, HARMFUL, {"days": 0}, "roll_back", "harm"),
        (BETTER, SAFE, {"days": 0, "changed": TWO_CHANGES}, "invalid", "confounded"),
        (BETTER, SAFE, {"days": 6.99}, "keep_running", "wait for cycle"),
        (FLAT, SAFE, {"days": 6.99}, "keep_running", "wait for cycle"),
        (BETTER, SAFE, {}, "ship", "ship"),
        (BETTER, UNPROVEN, {}, "keep_running", "keep running"),
        (BETTER, UNBOUNDED, {}, "keep_running", "keep running"),
        (BETTER, (None, None), {}, "keep_running", "keep running"),
        ((0.001, 0.005), UNPROVEN, {}, "keep_running", "keep running"),
        (FLAT, UNPROVEN, {}, "no_difference", "no meaningful difference"),
        (OPEN, SAFE, {}, "keep_running", "keep running"),
    ],
)
def test_the_first_matching_rule_decides(success, latency, facts, decision, rule):
    verdict = decide(metrics(success, latency), replace(READY, **facts), SETTINGS)
    assert (verdict.decision, verdict.rule) == (decision, rule)
    if decision == "keep_running":
        assert verdict.reasons[0].startswith(rule)


def test_an_unproven_guardrail_is_named():
    *unproven, success = decide(metrics(BETTER, UNPROVEN), READY, SETTINGS).reasons
    assert success.startswith("so far: success rate")
    assert unproven == [
        "keep running: not yet proven within tolerance: "
        "P95 latency 0 ms [+10.0 ms, +30.0 ms], tolerance +10.0 ms"
    ]


def test_alpha_is_split_over_treatments_and_measured_guardrails():
    design = Design(SETTINGS, 2, frozenset({"success_rate", "latency_p95_ms", "cost_per_request"}))
    found = [design.multiplier(METRICS[name], 900) for name in ("success_rate", "latency_p95_ms")]
    assert found == [multiplier(900, 0.025, 5000), multiplier(900, 0.0125, 5000)]


def test_p53_a_tenfold_rate_among_a_million_users_is_significant():
    def sample(events, users=10**6):
        means = {"complaint_rate": UserSums(users, events, users, events, users, events)}
        return Sample(ArmSums(0, "a", True, users, users, 0, 1, START, START, means, {}, {}), {})

    design = Design(SETTINGS, 1, frozenset({"complaint_rate"}))
    found = difference(METRICS["complaint_rate"], sample(1000), sample(10_000), design)
    assert found.significant
    assert 0.0085 < found.low < found.difference < found.high < 0.0095
    assert found.relative == pytest.approx(9)


@pytest.mark.parametrize(
    ("metric", "change", "text"),
    [
        ("retrieval_ms", -0.0064, "-0.0064 ms"),
        ("retrieval_ms", -0.0, "0 ms"),
        ("retrieval_ms", 1234.5, "+1,234 ms"),
        ("output_tokens", 0.08, "+0.080"),
        ("output_tokens", -0.4, "-0.40"),
        ("cost_per_request", -3e-7, "-$0.00000030"),
        ("cost_per_request", 1e-19, "$0"),
        ("success_rate", -0.00002, "-0.0020 pts"),
        ("success_rate", 0.02, "+2.00 pts"),
    ],
)
def test_a_change_is_never_shown_as_a_signed_zero(metric, change, text):
    assert METRICS[metric].show_change(change) == text
