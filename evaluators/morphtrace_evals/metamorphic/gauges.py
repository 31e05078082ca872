"""A gate run as Prometheus gauges: the same in a `.prom` file, a Pushgateway and `/metrics`."""

from typing import get_args

from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.reports.model import Gauge
from morphtrace_evals.stats.gate_decision import Verdict

_HELP = {
    "avs_ratio": "The share of variants whose answer differed from the clean one.",
    "net_avs_ratio": "AVS net of the model's own randomness.",
    "net_avs_lower_ratio": "The lower end of the interval of net AVS.",
    "net_avs_upper_ratio": "The upper end of the interval of net AVS.",
    "net_avs_limit_ratio": "The limit on net AVS.",
    "baseline_net_avs_ratio": "The baseline's net AVS.",
    "delta_avs_ratio": "The rise in net AVS over the baseline.",
    "delta_avs_limit_ratio": "The limit on the rise in net AVS.",
    "noise_ratio": "The share of clean inputs whose answer changed when asked again.",
    "clean_accuracy_ratio": "Accuracy on the unchanged inputs.",
    "operator_avs_ratio": "AVS over one operator's variants.",
    "language_net_avs_ratio": "Net AVS over one language's cases.",
    "gate_verdict": "1 for the verdict of the latest gate run, 0 for the others.",
    "gate_exit_code": "0 the build may go on, 1 blocked, 3 could not judge.",
    "gate_cases": "Cases that entered the verdict.",
    "gate_flipped_cases": "Cases with a steady clean answer that a variant changed.",
    "gate_calls": "Calls that entered the verdict.",
    "gate_failed_calls": "Calls that entered the verdict and failed.",
    "gate_timestamp_seconds": "When the latest gate run finished.",
}


def gate_gauges(result: GateResult) -> list[Gauge]:
    """What was not measured has no series. `result.fragile` is not read."""
    run = {"suite": result.suite, "target": result.candidate.name, "source": result.source}
    if result.prompt_version:
        run["prompt_version"] = result.prompt_version
    gauges = []

    def add(name: str, value: float | None, **labels: str) -> None:
        if value is not None:
            gauges.append(Gauge(f"morphtrace_{name}", _HELP[name], float(value), run | labels))

    add("avs_ratio", result.candidate.avs)
    add("net_avs_ratio", result.candidate.net_avs)
    if net := result.check("net_avs"):
        add("net_avs_lower_ratio", net.low)
        add("net_avs_upper_ratio", net.high)
        add("net_avs_limit_ratio", net.limit)
        add("gate_flipped_cases", result.flipped_cases)
    if result.baseline:
        add("baseline_net_avs_ratio", result.baseline.net_avs)
    if delta := result.check("delta_avs"):
        add("delta_avs_ratio", delta.mean)
        add("delta_avs_limit_ratio", delta.limit)
    add("noise_ratio", result.candidate.noise)
    add("clean_accuracy_ratio", result.candidate.clean_accuracy)
    for name, operator in result.candidate.operators.items():
        if operator.consistency is not None:
            add("operator_avs_ratio", 1 - operator.consistency, operator=name)
    for group in result.groups:
        if group.field == "language":
            add("language_net_avs_ratio", group.checks[0].mean, language=group.value)
    for verdict in get_args(Verdict):
        add("gate_verdict", verdict == result.verdict, verdict=verdict)
    add("gate_exit_code", result.exit_code)
    add("gate_cases", result.cases)
    add("gate_calls", result.calls)
    add("gate_failed_calls", result.errors)
    add("gate_timestamp_seconds", result.finished_at)
    return gauges
