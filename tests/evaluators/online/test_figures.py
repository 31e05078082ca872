"""What the SQL computes, against NumPy, tea-tasting and published results."""

import csv
import math
from collections import Counter
from dataclasses import asdict

import numpy as np
import pyarrow as pa
import pytest
import tea_tasting

from morphtrace import schema
from morphtrace_evals.online.report import ab_report
from morphtrace_evals.reports.model import Chart
from morphtrace_evals.stats import sequential
from morphtrace_store.queries.experiments import Experiments
from morphtrace_store.queries.experiments_records import Population
from morphtrace_store.queries.experiments_sums import SumsByArm
from morphtrace_store.records import Filters
from tests.evaluators.online.traffic import HALVES, arm, day, llm, request
from tests.support.needs import shared


def read_csv(name):
    with shared(name).open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


@pytest.fixture(scope="module")
def visits(store):
    """Heavy and light users over ten days, with tied latencies. Written twice, as on a resend."""
    rng = np.random.default_rng(1)
    rows = [
        {
            "arm": "ab"[user % 2],
            "user": f"u{user}",
            "at": rng.uniform(0, 10),
            "ms": float(round(rng.lognormal(5 + user % 7 / 9, 0.6))),
            "failure": rng.choice([None, "timeout", "parse"], p=[0.85, 0.1, 0.05]),
        }
        for user in range(500)
        for _ in range(math.ceil(rng.lognormal(1, 1)))
    ]
    spans = [span for row in rows for span in request("visits", **row, weights=HALVES)]
    store.write(spans)
    store.write(spans[::3])
    return rows


def expected_figures(rows):
    latencies = [row["ms"] for row in rows]
    return {
        "users": len({row["user"] for row in rows}),
        "requests": len(rows),
        "success_rate": np.mean([row["failure"] is None for row in rows]),
        "latency_mean_ms": np.mean(latencies),
        **{
            f"latency_p{p}_ms": np.percentile(latencies, p, method="inverted_cdf")
            for p in (50, 95, 99)
        },
    }


def assert_figures(figures, rows):
    expected = expected_figures(rows)
    assert {name: getattr(figures, name) for name in expected} == pytest.approx(expected, rel=1e-12)


def per_user(rows, value):
    totals, counts = Counter(), Counter()
    for row in rows:
        totals[row["arm"], row["user"]] += value(row)
        counts[row["arm"], row["user"]] += 1
    return [{"variant": key[0], "y": totals[key], "n": counts[key]} for key in counts]


def test_each_arms_figures_equal_numpys(ab, visits):
    for name, figures in ab("visits").arms.items():
        own = [row for row in visits if row["arm"] == name]
        assert_figures(figures, own)
        assert figures.failures == Counter(row["failure"] for row in own if row["failure"])


@pytest.mark.parametrize(
    ("metric", "value"),
    [
        ("success_rate", lambda row: row["failure"] is None),
        ("latency_mean_ms", lambda row: row["ms"]),
    ],
)
def test_the_sql_sums_give_tea_tastings_statistic(store, visits, metric, value):
    experiment = tea_tasting.Experiment(m=tea_tasting.RatioOfMeans("y", "n", use_t=False))
    oracle = experiment.analyze(pa.Table.from_pylist(per_user(visits, value)))["m"]
    a, b = (row.means[metric] for row in store.ask(SumsByArm(Population("visits"))))
    error = math.sqrt(sequential.variance(a) + sequential.variance(b))
    assert (b.y / b.n - a.y / a.n) / error == pytest.approx(oracle.statistic, rel=1e-9)


def test_the_p95_interval_is_woodruffs_clustered_by_user(ab, visits):
    z, ends = sequential.multiplier(500, 0.05, 5000), []
    for name in "ab":
        own = [row for row in visits if row["arm"] == name]
        latencies = [row["ms"] for row in own]
        q = np.quantile(latencies, 0.95, method="inverted_cdf")
        y, n = np.array([(u["y"], u["n"]) for u in per_user(own, lambda r, q=q: r["ms"] <= q)]).T
        variance = np.var(y - y.sum() / n.sum() * n, ddof=1) * len(n) / n.sum() ** 2
        w = z * math.sqrt(max(variance, 0.95 * 0.05 / n.sum()))
        ends.append(np.quantile(latencies, [0.95 - w, 0.95, 0.95 + w], method="inverted_cdf"))
    (low_a, a, high_a), (low_b, b, high_b) = ends
    found = ab("visits").comparisons[0].metrics["latency_p95_ms"]
    assert (found.low, found.high) == pytest.approx(
        (b - a - math.hypot(b - low_b, high_a - a), b - a + math.hypot(high_b - b, a - low_a))
    )


def test_a_window_sets_the_figures_and_leaves_the_decision_alone(ab, visits):
    whole, part = ab("visits"), ab("visits", filters=Filters(since=day(2), until=day(3)))
    assert_figures(part.arms["b"], [r for r in visits if r["arm"] == "b" and 2 <= r["at"] < 3])
    assert (part.decision, part.reasons) == (whole.decision, whole.reasons)
    assert part.comparisons[0].decided_on == whole.comparisons[0].metrics
    assert any("the decision covers the whole experiment" in each for each in part.warnings)


def test_an_empty_window_has_null_figures(ab, visits):
    result = ab("visits", filters=Filters(since=day(15)))
    assert (result.arms["a"].requests, result.arms["a"].success_rate) == (0, None)
    assert result.decision == ab("visits").decision


def test_another_filter_gives_figures_and_no_verdict(ab, visits):
    failed = ab("visits", filters=Filters(failure="timeout"))
    assert_figures(
        failed.arms["a"], [r for r in visits if (r["arm"], r["failure"]) == ("a", "timeout")]
    )
    newest = ab("visits", filters=Filters(limit=40))
    latest = sorted(visits, key=lambda row: row["at"])[-40:]
    assert_figures(newest.arms["a"], [row for row in latest if row["arm"] == "a"])
    assert failed.decision is newest.decision is failed.comparisons[0].decision is None


def test_each_look_is_the_report_as_it_stood_then(ab, visits):
    result = ab("visits", charts=True)
    middle, last = result.looks[5], result.looks[-1]
    then = ab("visits", filters=Filters(until=middle.time))
    for look, report in (middle, then), (last, result):
        for name, found in report.comparisons[0].metrics.items():
            assert asdict(look.differences["b"][name]) == pytest.approx(asdict(found))


def test_the_report_charts_the_judged_metrics_over_time(ab, visits):
    result = ab("visits", charts=True)
    success, *others = [each for each in ab_report(result).blocks if isinstance(each, Chart)]
    found, (series,) = result.comparisons[0].metrics["success_rate"], success.series
    assert (series.low[-1], series.high[-1]) == pytest.approx((found.low, found.high))
    assert success.x[-1] == result.last.timestamp()
    assert [chart.title for chart in others] == [
        "Difference from a in P95 latency, over time",
        "Latency distribution",
    ]


def test_the_latency_distribution_equals_numpys_histogram(ab, visits):
    bins = ab("visits", charts=True).latency_distribution
    latencies = [row["ms"] for row in visits if row["arm"] == "b"]
    counts, _ = np.histogram(latencies, [0, *(edge * (1 + 1e-12) for edge in bins.up_to_ms)])
    assert bins.requests["b"] == counts.tolist()
    assert sum(counts) == len(latencies)


def test_experiments_are_listed(store, visits):
    (found,) = store.ask(Experiments(Filters(experiment="visits")))
    assert (found.name, found.arms, found.users) == ("visits", ["a", "b"], 500)
    assert found.requests == len(visits)


def test_stages_tokens_cost_and_feedback(ab):
    usage = {schema.INPUT_TOKENS: 1000, schema.OUTPUT_TOKENS: 100}
    steps = [{schema.OPERATION: "retrieval"}, llm("gpt-4o-mini") | usage]
    spans = [
        *request("parts", "a", "u1", steps=steps, feedback="complaint"),
        *request("parts", "a", "u1", steps=steps, feedback="failure"),
        *request("parts", "a", "u2", feedback="rollback"),
        *request("parts", "a", "u2"),
        *request("parts", "a", "u3", attributes={schema.RUN_ID: "a-gate-run"}),
    ]
    found = ab("parts", spans).arms["a"]
    assert (found.retrieval_ms, found.rerank_ms, found.generation_ms) == (10, None, 10)
    assert (found.input_tokens, found.output_tokens) == (1000, 100)
    assert found.cost_per_request == pytest.approx(1000 * 0.15e-6 + 100 * 0.6e-6)
    assert (found.success_rate, found.complaint_rate, found.rollback_rate) == (0.75, 0.25, 0.25)


def test_feedback_rates_are_not_measured_until_there_is_feedback(ab):
    result = ab("silent", arm("silent", "a", 2) + arm("silent", "b", 2))
    assert (result.arms["a"].complaint_rate, result.arms["a"].cost_per_request) == (None, None)
    assert result.comparisons[0].metrics["rollback_rate"].note == "not measured"


def test_the_resume_experiment_gives_its_published_rates(ab):
    spans = [
        span
        for number, row in enumerate(read_csv("data/ab/resume_experiment.csv"))
        for span in request(
            "resume",
            row["race"],
            f"cv{number}",
            failure=None if float(row["received_callback"]) else "other",
        )
    ]
    result = ab("resume", spans, control="white")
    rates = {name: (each.users, each.success_rate) for name, each in result.arms.items()}
    assert rates == {"white": (2435, 235 / 2435), "black": (2435, 157 / 2435)}
    found = result.comparisons[0].metrics["success_rate"]
    assert found.difference == pytest.approx(-0.032033, abs=5e-7)
    assert result.decision == "roll_back"


@pytest.mark.parametrize(("slowdown", "decision"), [(1.25, "roll_back"), (1, "keep_running")])
def test_a_slowdown_in_the_azure_trace_is_rolled_back(ab, slowdown, decision):
    rng, name = np.random.default_rng(0), f"azure-{slowdown}"
    spans, rows = [], {"a": [], "b": []}
    for number, call in enumerate(read_csv("data/ab/AzureLLMInferenceTrace_conv.csv")):
        user = int(rng.integers(4000))
        ms = 150 + 0.125 * int(call["ContextTokens"]) + 20 * int(call["GeneratedTokens"])
        row = {"user": f"u{user}", "ms": ms * slowdown ** (user % 2), "failure": None}
        rows["ab"[user % 2]].append(row)
        spans += request(name, "ab"[user % 2], **row, at=number / 19_366 / 24, weights=HALVES)
    result = ab(name, spans)
    assert result.decision == decision
    assert result.reasons[0].startswith("harm: P95 latency" if slowdown > 1 else "wait for cycle")
    for arm_name, figures in result.arms.items():
        assert_figures(figures, rows[arm_name])
