"""Two runs' comparison, as a report."""

from collections.abc import Iterator, Sequence

from morphtrace_evals.offline.comparison import ALPHA, ChangedCase, Comparison, RunName
from morphtrace_evals.offline.metrics import LOWER_IS_BETTER, family, shown
from morphtrace_evals.reports.figures import count
from morphtrace_evals.reports.model import Cell, Check, Report, Table, Tone

_TONES: dict[str, Tone] = {"better": "good", "worse": "bad", "no_clear_change": "plain"}
_LOWER_IS_BETTER = (*LOWER_IS_BETTER, "avs", "net_avs", "noise")
_CASES_LISTED = 500


def comparison_report(comparison: Comparison) -> Report:
    reason = (
        f"Of {comparison.cases:,} shared cases, {len(comparison.fixed):,} were fixed and "
        f"{len(comparison.broken):,} broke (exact McNemar p = {comparison.p_value:.3g})."
    )
    differences: list[list[str | Cell]] = [
        [name, old or "(not set)", Cell(new or "(not set)", edited_from=old if new else None)]
        for name, (old, new) in comparison.config.items()
    ]
    same = "" if differences else "Nothing that the runs recorded differs."
    return Report(
        f"{_name(comparison.before)} → {_name(comparison.after)}",
        comparison.verdict.replace("_", " ").upper(),
        _TONES[comparison.verdict],
        [reason],
        list(_warnings(comparison)),
        [
            _metrics(comparison),
            Table("Configuration", ["setting", "before", "after"], differences, same),
            _cases("Broken", comparison.broken),
            _cases("Fixed", comparison.fixed),
        ],
        [Check("no worse", "failed" if comparison.verdict == "worse" else "passed", reason)],
        [
            {"id": case.id, "change": change, "input": case.after.input}
            | {"before": case.before.output, "after": case.after.output}
            for change, cases in (("broken", comparison.broken), ("fixed", comparison.fixed))
            for case in cases
        ],
    )


def _name(run: RunName) -> str:
    return f"{run.target} ({run.run_id[:8]})"


def _warnings(comparison: Comparison) -> Iterator[str]:
    unpaired = {
        "only in the first run": comparison.only_before,
        "only in the second": comparison.only_after,
        "edited between the runs": comparison.edited,
    }
    if listed := ", ".join(f"{cases:,} {why}" for why, cases in unpaired.items() if cases):
        yield f"Cases that were left out: {listed}."
    if comparison.failed_calls:
        yield f"{comparison.failed_calls:,} of the changes are calls that failed in one run."


def _metrics(comparison: Comparison) -> Table:
    rows: list[list[str | Cell]] = []
    for name, change in comparison.metrics.items():
        tone: Tone = "plain"
        if change.p_value is not None and change.p_value < ALPHA:
            rose = (change.after or 0) > (change.before or 0)
            tone = "good" if rose != (family(name) in _LOWER_IS_BETTER) else "bad"
        rows.append(
            [
                name,
                shown(name, change.before),
                Cell(shown(name, change.after), tone),
                "whole run" if change.cases is None else count(change.cases),
                "" if change.p_value is None else f"{change.p_value:.3g}",
            ]
        )
    return Table("Metrics", ["metric", "before", "after", "cases", "p"], rows)


def _cases(title: str, cases: Sequence[ChangedCase]) -> Table:
    rows: list[list[str | Cell]] = [
        [
            case.id,
            case.after.input,
            Cell(case.before.output or "", trace_id=case.before.trace_id),
            Cell(case.after.output or "", trace_id=case.after.trace_id),
            case.after.evidence or case.before.evidence or "",
        ]
        for case in cases[:_CASES_LISTED]
    ]
    note = f"A .csv or .json report has all {len(cases):,}." if len(cases) > len(rows) else ""
    return Table(title, ["case", "input", "before", "after", "why it failed"], rows, note, 10)
