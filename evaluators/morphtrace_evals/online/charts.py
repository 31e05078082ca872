"""An A/B result's charts. They are empty unless the result was made with `charts=True`."""

from morphtrace_evals.online.metrics import METRICS
from morphtrace_evals.online.result import AbResult
from morphtrace_evals.reports.model import Chart, Series


def interval_charts(result: AbResult) -> dict[str, Chart]:
    """Return, for each metric that was measured, its difference and interval over time."""
    looks = result.looks or []
    charts = {}
    for name, metric in METRICS.items():
        series = []
        for comparison in result.comparisons:
            found = [look.differences[comparison.arm][name] for look in looks]
            values = [each.difference for each in found]
            if any(value is not None for value in values):
                low, high = [each.low for each in found], [each.high for each in found]
                series.append(Series(comparison.arm, values, low, high))
        if series:
            title = f"Difference from {result.control} in {metric.title}, over time"
            times = [look.time.timestamp() for look in looks]
            charts[name] = Chart(title, times, series, metric.unit, reference=0)
    return charts


def latency_chart(result: AbResult) -> Chart | None:
    """Return the share of each arm's requests in each latency bin."""
    bins = result.latency_distribution
    if bins is None or not bins.up_to_ms:
        return None
    series = [
        Series(arm, [count / total for count in counts])
        for arm, counts in bins.requests.items()
        if (total := sum(counts))
    ]
    return Chart("Latency distribution", bins.up_to_ms, series, "ratio", x_unit="ms")
