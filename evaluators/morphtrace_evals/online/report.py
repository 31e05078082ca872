"""An A/B result, or the list of experiments, as a report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from morphtrace_evals.online.analysis import BY_HINT
from morphtrace_evals.online.charts import interval_charts, latency_chart
from morphtrace_evals.online.checks import ab_checks
from morphtrace_evals.online.decision import harmed, proven_safe, show_interval
from morphtrace_evals.online.gauges import ab_gauges
from morphtrace_evals.online.metrics import METRICS, Metric
from morphtrace_evals.online.notices import show_time
from morphtrace_evals.online.result import AbResult, Comparison, Decision, Difference, Validity
from morphtrace_evals.reports import figures
from morphtrace_evals.reports.model import Cell, Facts, Report, Table, Tone
from morphtrace_store.queries.experiments_records import ExperimentRecord

VERDICTS: dict[Decision | None, tuple[str, Tone]] = {
    "ship": ("SHIP", "good"),
    "keep_running": ("KEEP RUNNING", "warn"),
    "no_difference": ("NO DIFFERENCE", "plain"),
    "roll_back": ("ROLL BACK", "bad"),
    "invalid": ("INVALID", "bad"),
    None: ("NO VERDICT", "plain"),
}


def ab_report(result: AbResult) -> Report:
    verdict, tone = VERDICTS[result.decision]
    charts = [chart for name, chart in interval_charts(result).items() if _judged(name)]
    return Report(
        title=f"A/B: {result.name}",
        verdict=f"{verdict} (observational)" if result.observational else verdict,
        tone=tone,
        reasons=result.reasons,
        warnings=result.warnings,
        blocks=[
            _arms_table(result),
            *(table for each in result.comparisons for table in _comparison_tables(result, each)),
            Facts("Experiment", list(_facts(result))),
            *charts,
            *filter(None, [latency_chart(result)]),
        ],
        checks=list(ab_checks(result)),
        records=list(_records(result)),
        gauges=ab_gauges(result),
        summary={"experiment": result.name, "decision": result.decision},
    )


def experiments_report(experiments: Sequence[ExperimentRecord]) -> Report:
    columns = ["experiment", "arms", "users", "requests", "first", "last"]
    rows = [
        [
            each.name,
            ", ".join(each.arms),
            *map(figures.count, (each.users, each.requests)),
            *map(show_time, (each.first, each.last)),
        ]
        for each in experiments
    ]
    note = "Name one to compare its arms: morphtrace ab EXPERIMENT"
    return Report(
        title="Experiments",
        verdict=f"{len(rows)} found",
        tone="plain",
        reasons=[]
        if rows
        else ["Call `morphtrace.assign` in a request to start one.", f"{BY_HINT}."],
        blocks=[Table("Most recent first", columns, rows, note)] if rows else [],
        records=[dict(zip(columns, row, strict=True)) for row in rows],
    )


def _judged(metric: str) -> bool:
    return METRICS[metric].role != "shown"


def _arms_table(result: AbResult) -> Table:
    arms = result.arms.values()
    rows = [
        [f"{result.unit}s" if result.unit != "request" else "units"]
        + [figures.count(arm.users) for arm in arms],
        ["requests", *(figures.count(arm.requests) for arm in arms)],
    ]
    unmeasured = []
    for name, metric in METRICS.items():
        values = [getattr(arm, name) for arm in arms]
        if any(value is not None for value in values):
            rows.append([metric.title, *map(metric.show, values)])
        else:
            unmeasured.append(metric.title)
    for failure in sorted({failure for arm in arms for failure in arm.failures}):
        rows.append([f"failed: {failure}", *(f"{arm.failures.get(failure, 0):,}" for arm in arms)])
    columns = [f"{arm} (control)" if arm == result.control else arm for arm in result.arms]
    note = f"Not measured: {', '.join(unmeasured)}." if unmeasured else ""
    return Table("Arms", ["metric", *columns], rows, note)


def _comparison_tables(result: AbResult, comparison: Comparison) -> Iterator[Table]:
    title = f"{comparison.arm} against {comparison.control}"
    note = f"{(1 - result.alpha) * 100:g}% intervals, valid however often you look."
    sound = result.decision is not None and not result.validity.faults
    if comparison.decided_on is None:
        yield from _differences_table(title, comparison.metrics, note, marked=sound)
        return
    judged = {name: found for name, found in comparison.decided_on.items() if _judged(name)}
    yield from _differences_table(f"{title}, in the window", comparison.metrics, "", marked=False)
    yield from _differences_table(f"{title}, for the decision", judged, note, marked=sound)


def _differences_table(
    title: str, metrics: Mapping[str, Difference], note: str, *, marked: bool
) -> Iterator[Table]:
    rows = [
        _difference_row(METRICS[name], found, marked=marked)
        for name, found in metrics.items()
        if found.difference is not None
    ]
    if rows:
        columns = ["metric", "change", "relative", "interval", *(["standing"] if marked else [])]
        yield Table(title, columns, rows, note)


def _difference_row(metric: Metric, found: Difference, *, marked: bool) -> list[str | Cell]:
    return [
        metric.title,
        metric.show_change(found.difference or 0),
        _relative(found.relative),
        show_interval(metric, found),
        *([_standing(found)] if marked else []),
    ]


def _relative(change: float | None) -> str:
    if change is None:
        return "undefined"
    return f"{change:+.1%}" if round(change, 3) else "0.0%"


def _standing(found: Difference) -> Cell:
    if found.role == "shown":
        direction = "higher" if (found.difference or 0) > 0 else "lower"
        return Cell(direction if found.significant else "")
    if harmed(found):
        return Cell("harm", "bad")
    if found.role == "primary" and found.significant:
        return Cell("better", "good")
    return Cell("within tolerance", "good") if proven_safe(found) else Cell("unproven", "warn")


def _facts(result: AbResult) -> Iterator[tuple[str, str | Cell]]:
    yield "requests seen", f"{show_time(result.first)} to {show_time(result.last)}"
    since, until = result.window.since, result.window.until
    if since or until:
        start, end = show_time(since) if since else "start", show_time(until) if until else "now"
        yield "window", f"{start} to {end}"
    yield "sample ratio", _sample_ratio(result.validity)
    for comparison in result.comparisons:
        changed = comparison.changed
        fields = "; ".join(f"{field} {how}" for field, how in (changed or {}).items())
        yield f"{comparison.arm} changes", "not checked" if changed is None else fields or "nothing"
        if comparison.needed:
            yield f"{comparison.arm} still needs", _needed(comparison, result.unit)


def _sample_ratio(validity: Validity) -> str | Cell:
    if validity.ratio_alarm is None:
        return "not checked: no planned shares"
    return Cell("mismatch", "bad") if validity.ratio_alarm else "as planned"


def _needed(comparison: Comparison, unit: str) -> str:
    needed = comparison.needed
    if needed is None or needed.users is None or needed.days is None:
        return "unknown: at today's estimates no verdict is in sight"
    days = f"{needed.days:,.1f} more days"
    if not needed.users:
        return days
    traffic = f"{needed.users:,} more {unit}s over all arms and {days}"
    if comparison.rule == "insufficient data":
        return f"at least {traffic}"
    return f"about {traffic}, if the estimates hold"


def _records(result: AbResult) -> Iterator[dict[str, Any]]:
    """Yield a row for each arm and metric."""
    comparisons = {each.arm: each for each in result.comparisons}
    for name, arm in result.arms.items():
        comparison = comparisons.get(name)
        for metric in METRICS:
            found = asdict(comparison.metrics[metric]) if comparison else {}
            yield {
                "experiment": result.name,
                "arm": name,
                "control": result.control,
                "decision": comparison.decision if comparison else None,
                "users": arm.users,
                "requests": arm.requests,
                "metric": metric,
                "value": getattr(arm, metric),
                **{
                    key: found.get(key) for key in ("difference", "relative", "low", "high", "note")
                },
            }
