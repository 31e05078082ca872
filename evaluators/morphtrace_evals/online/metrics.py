"""The metrics that arms are compared on, and the part each plays in the decision."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from morphtrace_evals.online.settings import AbSettings
from morphtrace_evals.reports import figures

Role = Literal["primary", "guardrail", "shown"]

_SMALLEST_SHOWN = {"ratio": 0.01, "ms": 0.1, "usd": 1e-6, "count": 1}
_ROUNDING_NOISE = 1e-10
_NUMBER = re.compile(r"[0-9.]+")


@dataclass(frozen=True, slots=True)
class Metric:
    name: str
    title: str
    unit: Literal["ratio", "ms", "usd", "count"]
    role: Role = "shown"

    def show(self, value: float | None) -> str:
        if value is not None and self.unit == "ratio":
            return f"{value:.2%}"  # tolerances go down to half a point
        show = {"ms": figures.milliseconds, "usd": figures.dollars}.get(self.unit, figures.count)
        return show(value)

    def show_change(self, change: float) -> str:
        """A change too small for the metric's usual decimals gets two digits of its own."""
        size = abs(change) * (100 if self.unit == "ratio" else 1)
        text = f"{size:.2f} pts" if self.unit == "ratio" else self.show(size)
        if size < _ROUNDING_NOISE:
            return _NUMBER.sub("0", text)
        if size < _SMALLEST_SHOWN[self.unit]:
            text = _NUMBER.sub(f"{size:.{1 - math.floor(math.log10(size))}f}", text)
        return f"{'-' if change < 0 else '+'}{text}"


PRIMARY = Metric("success_rate", "success rate", "ratio", "primary")
METRICS = {
    metric.name: metric
    for metric in (
        PRIMARY,
        Metric("latency_mean_ms", "mean latency", "ms"),
        Metric("latency_p50_ms", "P50 latency", "ms"),
        Metric("latency_p95_ms", "P95 latency", "ms", "guardrail"),
        Metric("latency_p99_ms", "P99 latency", "ms"),
        Metric("retrieval_ms", "retrieval time", "ms"),
        Metric("rerank_ms", "rerank time", "ms"),
        Metric("generation_ms", "generation time", "ms"),
        Metric("input_tokens", "input tokens", "count"),
        Metric("output_tokens", "output tokens", "count"),
        Metric("cost_per_request", "cost a request", "usd", "guardrail"),
        Metric("complaint_rate", "complaint rate", "ratio", "guardrail"),
        Metric("rollback_rate", "rollback rate", "ratio", "guardrail"),
    )
}
FEEDBACK_METRICS = ("complaint_rate", "rollback_rate")


def tolerance(metric: Metric, control: float | None, settings: AbSettings) -> float | None:
    """Return how much worse than `control` is still acceptable, in the metric's own unit."""
    shares = {
        "latency_p95_ms": settings.latency_tolerance,
        "cost_per_request": settings.cost_tolerance,
    }
    if metric.name in shares:
        return None if control is None else shares[metric.name] * control
    return {
        "success_rate": settings.success_tolerance,
        "complaint_rate": settings.complaint_tolerance,
        "rollback_rate": settings.rollback_tolerance,
    }.get(metric.name)
