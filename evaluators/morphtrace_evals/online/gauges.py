"""An A/B result as Prometheus samples. What was not measured has no sample."""

from collections.abc import Iterator
from typing import get_args

from morphtrace_evals.online.metrics import METRICS
from morphtrace_evals.online.result import AbResult, Arm, Comparison, Decision
from morphtrace_evals.reports.model import Gauge

Sample = tuple[str, float | None, dict[str, str]]

_HELP = {
    "users": "Users of the arm.",
    "requests": "Requests of the arm.",
    "success_ratio": "Share of the arm's requests that succeeded.",
    "latency_seconds": "A percentile of the arm's request latency.",
    "mean_latency_seconds": "Mean latency of the arm's requests.",
    "stage_seconds": "Mean time in a stage, over the arm's requests that reached it.",
    "tokens": "Mean tokens a request.",
    "cost_usd": "Mean cost of a request.",
    "complaint_ratio": "Share of the arm's requests with a complaint.",
    "rollback_ratio": "Share of the arm's requests that were rolled back.",
    "difference_ratio": "Arm minus control in a rate: the estimate and its sequential bounds.",
    "difference_seconds": "Arm minus control in a time: the estimate and its sequential bounds.",
    "difference_usd": "Arm minus control in cost: the estimate and its sequential bounds.",
    "difference_tokens": "Arm minus control in tokens: the estimate and its sequential bounds.",
    "decision": "1 for the experiment's current decision, 0 for the others.",
    "arm_decision": "1 for the current decision on the arm against control, 0 for the others.",
    "users_needed": "Further users that a verdict needs, if the estimates hold.",
    "sample_ratio_alarm": "1 if users are not split in the planned shares.",
    "users_in_two_arms": "Users left out because they were seen in more than one arm.",
}
_ARM_GAUGES: dict[str, tuple[str, dict[str, str]]] = {
    "success_rate": ("success_ratio", {}),
    "latency_mean_ms": ("mean_latency_seconds", {}),
    "latency_p50_ms": ("latency_seconds", {"percentile": "50"}),
    "latency_p95_ms": ("latency_seconds", {"percentile": "95"}),
    "latency_p99_ms": ("latency_seconds", {"percentile": "99"}),
    "retrieval_ms": ("stage_seconds", {"stage": "retrieval"}),
    "rerank_ms": ("stage_seconds", {"stage": "rerank"}),
    "generation_ms": ("stage_seconds", {"stage": "generation"}),
    "input_tokens": ("tokens", {"type": "input"}),
    "output_tokens": ("tokens", {"type": "output"}),
    "cost_per_request": ("cost_usd", {}),
    "complaint_rate": ("complaint_ratio", {}),
    "rollback_rate": ("rollback_ratio", {}),
}
_BASE_UNITS = {"ratio": "ratio", "ms": "seconds", "usd": "usd", "count": "tokens"}


def ab_gauges(result: AbResult) -> list[Gauge]:
    samples = [
        *_decision("decision", result.decision, {}),
        ("sample_ratio_alarm", result.validity.ratio_alarm, {}),
        ("users_in_two_arms", result.validity.users_in_two_arms, {}),
        *(sample for name, arm in result.arms.items() for sample in _arm(name, arm)),
        *(sample for comparison in result.comparisons for sample in _comparison(comparison)),
    ]
    return [
        Gauge(f"morphtrace_ab_{name}", _HELP[name], float(value), {"experiment": result.name} | own)
        for name, value, own in samples
        if value is not None
    ]


def _arm(name: str, arm: Arm) -> Iterator[Sample]:
    yield "users", arm.users, {"arm": name}
    yield "requests", arm.requests, {"arm": name}
    for metric, (gauge, labels) in _ARM_GAUGES.items():
        yield gauge, _in_base_unit(metric, getattr(arm, metric)), {"arm": name} | labels


def _comparison(comparison: Comparison) -> Iterator[Sample]:
    pair = {"arm": comparison.arm, "control": comparison.control}
    yield from _decision("arm_decision", comparison.decision, pair)
    yield "users_needed", comparison.needed.users if comparison.needed else None, pair
    for metric, found in comparison.metrics.items():
        gauge = f"difference_{_BASE_UNITS[METRICS[metric].unit]}"
        labels = pair | {"metric": metric.removesuffix("_ms")}
        for bound, value in (
            ("estimate", found.difference),
            ("low", found.low),
            ("high", found.high),
        ):
            yield gauge, _in_base_unit(metric, value), labels | {"bound": bound}


def _decision(gauge: str, decision: Decision | None, labels: dict[str, str]) -> Iterator[Sample]:
    for each in get_args(Decision) if decision else ():
        yield gauge, each == decision, labels | {"decision": each}


def _in_base_unit(metric: str, value: float | None) -> float | None:
    return value / 1000 if value is not None and METRICS[metric].unit == "ms" else value
