"""An eval run as Prometheus gauges: the same in a `.prom` file, a Pushgateway and `/metrics`."""

from morphtrace_evals.offline.metrics import is_ratio
from morphtrace_evals.offline.result import CAUSE_TITLES, EvalResult
from morphtrace_evals.reports.model import Gauge

_HELP = {
    "score_ratio": "One metric of the latest eval run.",
    "threshold_met": "1 if the metric kept to its limit, 0 if it did not.",
    "latency_mean_seconds": "The mean time of the calls that were answered.",
    "latency_p95_seconds": "The 95th percentile of the time of those calls.",
    "tokens": "Tokens that the run used.",
    "cost_usd": "What the run's calls cost.",
    "cases": "Cases in the run.",
    "errors": "Cases whose call, judge or scorer failed.",
    "failed_cases": "Cases that did not pass, by likely cause.",
    "exit_code": "0 the build may go on, 1 past a threshold, 3 could not judge.",
    "timestamp_seconds": "When the latest eval run finished.",
}


def eval_gauges(result: EvalResult) -> list[Gauge]:
    """What was not measured has no series. `result.items` is not read."""
    run = {"suite": result.suite, "target": result.target, "source": result.source}
    gauges = []

    def add(name: str, value: float | None, **labels: str) -> None:
        if value is not None:
            gauges.append(Gauge(f"morphtrace_eval_{name}", _HELP[name], float(value), run | labels))

    for metric, value in result.metrics.items():
        if is_ratio(metric):
            add("score_ratio", value, metric=metric)
    for threshold in result.thresholds:
        add("threshold_met", threshold.met, metric=threshold.metric, bound=threshold.bound)
    for figure in ("latency_mean", "latency_p95"):
        if (milliseconds := result.metrics.get(f"{figure}_ms")) is not None:
            add(f"{figure}_seconds", milliseconds / 1000)
    for direction in ("input", "output"):
        add("tokens", result.metrics.get(f"{direction}_tokens"), direction=direction)
    add("cost_usd", result.metrics.get("cost_usd"))
    add("cases", result.cases)
    add("errors", result.errors)
    for cause in CAUSE_TITLES:
        add("failed_cases", result.causes.get(cause, 0), cause=cause)
    add("exit_code", result.exit_code)
    add("timestamp_seconds", result.finished_at)
    return gauges
