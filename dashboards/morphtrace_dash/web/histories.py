"""Traffic and runs over time, as charts."""

from collections.abc import Sequence

from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.reports.model import Chart, Series
from morphtrace_store.queries.overview import TrafficHistory

_MOST_LINES = 6  # as many as there are colours


def traffic_charts(history: TrafficHistory) -> list[Chart]:
    times = [start.timestamp() for start in history.starts]

    def series(name: str, figure: str) -> Series:
        return Series(name, [getattr(period, figure) for period in history.periods])

    counts = [series("requests", "requests"), series("failed", "failures")]
    latencies = [series(f"P{level}", f"latency_p{level}_ms") for level in (50, 95, 99)]
    charts = [
        Chart("Traffic", times, counts, "count", bars=True),
        Chart("Success rate", times, [series("succeeded", "success_rate")], "ratio"),
        Chart("Latency", times, latencies, "ms"),
    ]
    if history.total.cost_usd is not None:
        charts.append(Chart("Cost", times, [series("spent", "cost_usd")], "usd", bars=True))
    return charts


def avs_chart(newest_first: Sequence[GateResult]) -> Chart:
    """A line for each of the latest suites and targets; with its interval, if it is alone."""
    checks = {
        (f"{result.candidate.name} on {result.suite}", result.finished_at): check
        for result in newest_first
        if (check := result.check("net_avs"))
    }
    names = list(dict.fromkeys(name for name, _ in checks))[:_MOST_LINES]
    times = sorted({time for name, time in checks if name in names})

    def figures(name: str, figure: str) -> list[float | None]:
        return [getattr(checks.get((name, time)), figure, None) for time in times]

    bounds = ("low", "high") if len(names) == 1 else ()
    series = [
        Series(name, figures(name, "mean"), *(figures(name, bound) for bound in bounds))
        for name in names
    ]
    limits = {check.limit for check in checks.values()}
    limit = limits.pop() if len(limits) == 1 else None
    return Chart("Net AVS over time", times, series, "ratio", reference=limit)
