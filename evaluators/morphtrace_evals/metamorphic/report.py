"""A gate result as a `Report`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any, Literal

from morphtrace_evals.metamorphic import wording
from morphtrace_evals.metamorphic.gauges import gate_gauges
from morphtrace_evals.metamorphic.result import Consistency, GateResult, SideResult
from morphtrace_evals.reports.figures import count, percent, points
from morphtrace_evals.reports.model import Cell, Check, Facts, Report, Table, Tone
from morphtrace_evals.stats.gate_checks import CheckResult

_FIGURES = ("avs", "net_avs", "noise", "clean_accuracy")
_PREVIEW_CASES = 3
_WEBHOOK_CASES = 20


def gate_report(result: GateResult) -> Report:
    against = f" against {result.baseline.name}" if result.baseline else ""
    tables = [_figures(result), _groups(result), _operators(result), _fragile(result)]
    return Report(
        title=f"{result.candidate.name}{against} on {result.suite}",
        verdict=wording.headline(result),
        tone=_tone(result),
        reasons=result.reasons,
        warnings=result.warnings,
        blocks=[*(tables if result.checks else ()), Facts("Run", list(_facts(result)))],
        checks=list(_junit_checks(result)),
        records=list(_records(result)),
        gauges=gate_gauges(result),
        summary={
            "verdict": result.verdict,
            "exit_code": result.exit_code,
            "suite": result.suite,
            "run_id": result.run_id,
            **{name: getattr(result.candidate, name) for name in _FIGURES},
            "delta_avs": result.delta_avs,
            "fragile": [asdict(case) for case in result.fragile[:_WEBHOOK_CASES]],
        },
    )


def severity(result: GateResult) -> tuple[bool, bool, bool]:
    return result.exit_code == 1, result.exit_code != 0, result.verdict != "pass"


def versions_report(results: Sequence[GateResult]) -> Report:
    """One run for each prompt version, under the worst one's verdict."""
    reports = {result.prompt_version or "no version": gate_report(result) for result in results}
    worst = max(results, key=severity)
    each = list(reports.items())
    return replace(
        gate_report(worst),
        title=f"{worst.candidate.name} on each prompt version ({len(results)})",
        reasons=[f"{name}: {r.verdict}. {' '.join(r.reasons)}" for name, r in each],
        warnings=[f"{name}: {warning}" for name, r in each for warning in r.warnings],
        blocks=[
            replace(block, title=f"{name}: {block.title or 'Figures'}")
            for name, r in each
            for block in r.blocks
        ],
        checks=[replace(c, name=f"{name}: {c.name}") for name, r in each for c in r.checks],
        records=[{"prompt_version": name, **row} for name, r in each for row in r.records],
        gauges=[gauge for _, r in each for gauge in r.gauges],
    )


def _tone(result: GateResult) -> Tone:
    if result.verdict == "pass":
        return "good"
    return "bad" if result.exit_code == 1 else "warn"


def _figures(result: GateResult) -> Table:
    new, old = result.candidate, result.baseline
    raw_interval = " to ".join(map(percent, new.avs_interval or ()))
    rows: list[list[str | Cell]] = []

    def add(title: str, before: str, value: str, tested: Sequence[str | Cell]) -> None:
        rows.append([title, *([before] if old else []), value, *tested])

    def baseline(name: str) -> str:
        value = getattr(old, name, None)
        return "–" if value is None else percent(value)

    add("Raw AVS", baseline("avs"), percent(new.avs), [raw_interval, "", ""])
    add("Noise floor", baseline("noise"), percent(new.noise), _tested(result.check("noise")))
    add("Net AVS", baseline("net_avs"), percent(new.net_avs), _tested(result.check("net_avs")))
    delta = result.check("delta_avs")
    add("Δ net AVS", "", points(delta.mean) if delta else "", _tested(delta))
    if new.clean_accuracy is not None:
        drop = result.check("accuracy_drop")
        add("Clean accuracy", baseline("clean_accuracy"), percent(new.clean_accuracy), [""] * 3)
        add("Accuracy drop", "", points(drop.mean) if drop else "", _tested(drop))
    sides = ["Baseline", "Candidate"] if old else ["Candidate"]
    return Table("", ["", *sides, _interval_title(result), "Limit", "Check"], rows)


def _interval_title(result: GateResult) -> str:
    return f"{100 * (1 - result.alpha):g}% interval"


def _tested(check: CheckResult | None) -> list[str | Cell]:
    if check is None:
        return ["", "", _status(None)]
    limit = "off" if check.limit is None else wording.figure(check, check.limit)
    return [wording.span(check), limit, _status(check)]


def _status(check: CheckResult | None) -> Cell:
    if check is None or check.status is None:
        return Cell("not checked")
    return Cell(check.status.replace("_", " "), "bad" if wording.looks_over(check) else "plain")


def _groups(result: GateResult) -> Table:
    paired = result.check("delta_avs") is not None
    rows: list[list[str | Cell]] = []
    for group in sorted(result.groups, key=lambda g: (not g.blocked, -g.checks[0].mean)):
        net = group.checks[0]
        delta = next((check.mean for check in group.checks if check.name == "delta_avs"), None)
        title = wording.group_title(group.field, group.value)
        figures = [percent(net.mean), wording.span(net), *([points(delta)] if paired else [])]
        status = _status(wording.worst_check(group))
        rows.append([title, count(group.cases), *figures, status])
    columns = ["Group", "Cases", "Net AVS", _interval_title(result), *(["Δ"] * paired), "Check"]
    return Table("Judged alone", columns, rows, preview_rows=10)


def _operators(result: GateResult) -> Table:
    operators = result.candidate.operators
    before = result.baseline.operators if result.baseline else {}
    languages = sorted({name for each in operators.values() for name in each.languages})
    if len(languages) == 1:
        languages = []
    used = {name: each for name, each in operators.items() if each.variants}
    rows: list[list[str | Cell]] = [
        [
            name,
            count(each.cases),
            *([_consistency(before.get(name))] if before else []),
            _consistency(each),
            "–".join(map(percent, each.interval or ())).replace("%", "", 1),
            *(_consistency(each.languages.get(language)) for language in languages),
            count(each.abstained),
        ]
        for name, each in sorted(used.items(), key=lambda item: item[1].consistency or 0)
    ]
    sides = ["Baseline", "Candidate"] if before else ["Candidate"]
    columns = ["Operator", "Cases", *sides, _interval_title(result), *languages, "Abstained"]
    note = f"With no edit at all: {percent(1 - (result.candidate.noise or 0))}."
    if idle := [name for name in operators if name not in used]:
        note += f" Applied to no case: {', '.join(idle)}."
    return Table("Consistency by operator", columns, rows, note)


def _consistency(score: Consistency | None) -> Cell:
    if score is None or score.consistency is None:
        return Cell("–")
    return Cell(percent(score.consistency), heat=1 - score.consistency)


def _fragile(result: GateResult) -> Table:
    rows: list[list[str | Cell]] = [
        [
            f"{case.id} ({case.operator})",
            case.input,
            Cell(case.variant, edited_from=case.input),
            case.clean_output,
            Cell(case.variant_output, "bad", trace_id=case.variant_trace_id),
        ]
        for case in result.fragile
    ]
    columns = ["Case", "Input", "Variant", "Answer", "Became"]
    if any(case.trace_id for case in result.fragile):
        columns.append("Trace")
        for row, case in zip(rows, result.fragile, strict=True):
            row.append(Cell(case.trace_id or "", trace_id=case.trace_id))
    note = f"{wording.flips(result, len(rows))}."
    return Table("Fragile cases", columns, rows, note * bool(result.flipped_cases), _PREVIEW_CASES)


def _facts(result: GateResult) -> Iterator[tuple[str, str]]:
    cases = f"{result.cases:,} of {result.suite_cases:,}"
    if result.stopped_early:
        cases = f"stopped after {cases} cases"
    repeats = f", {result.repeats} repeats each" if result.repeats > 1 else ""
    yield "Cases", f"{cases}{repeats}; {result.skipped_cases:,} skipped, {result.no_ops:,} no-ops"
    if result.stopped_early and result.checks:
        yield "", "figures cover these only and lean toward the verdict; the intervals hold"
    extra = result.extra_calls
    others = {
        "in flight at the stop": extra.in_flight,
        "to confirm and shrink": extra.shrinking,
        "to a judge or paraphraser": extra.helpers,
    }
    saved = f"about {result.calls_saved:,}" if result.calls_saved else "0"
    yield "Calls", f"{result.calls:,} judged, {result.errors:,} failed, {saved} saved"
    if any(others.values()):
        yield "Other calls", ", ".join(f"{n:,} {why}" for why, n in others.items() if n)
    if result.plain_rule_blocks is not None:
        outcome = "would block" if result.plain_rule_blocks else "would not block"
        yield "Plain rule", f"the limits on raw AVS {outcome} (for information)"
    compared = f", comparator {result.comparator}" if result.comparator else ""
    yield "Run", f"{result.run_id}, seed {result.seed}{compared}"


def _junit_checks(result: GateResult) -> Iterator[Check]:
    statuses: dict[int, Literal["passed", "failed", "skipped", "error"]] = {
        0: "passed" if result.verdict == "pass" else "skipped",
        1: "failed",
        3: "error",
    }
    detail = f"{wording.headline(result)}: " + "\n".join(result.reasons)
    yield Check("verdict", statuses[result.exit_code], detail)
    for check in result.checks:
        sentence = wording.capitalised(wording.describe(check))
        if wording.looks_over(check):
            yield Check(check.name, "failed", sentence)
        else:
            proven = check.status == "within" and result.verdict != "inconclusive"
            yield Check(check.name, "passed" if proven else "skipped", sentence)


def _records(result: GateResult) -> Iterator[dict[str, Any]]:
    """One sheet: `record` says what each row is."""
    sides: dict[str, SideResult | None] = {
        "baseline": result.baseline,
        "candidate": result.candidate,
    }
    yield {"record": "verdict", "name": result.verdict, "cases": result.cases}
    for name in _FIGURES:
        values = {title: getattr(side, name, None) for title, side in sides.items()}
        yield {"record": "figure", "name": name, **values}
    groups = [(f"{group.field}={group.value}", group.checks) for group in result.groups]
    for group, checks in [(None, result.checks), *groups]:
        for check in checks:
            figures = {"candidate": check.mean, "low": check.low, "high": check.high}
            place = {"record": "check", "name": check.name, "group": group, "cases": check.cases}
            yield place | figures | {"limit": check.limit, "status": check.status}
    for name, operator in result.candidate.operators.items():
        before = result.baseline.operators.get(name) if result.baseline else None
        parts = [(None, operator, before)] + [
            (f"language={language}", score, before and before.languages.get(language))
            for language, score in operator.languages.items()
        ]
        for group, new, old in parts:
            yield {
                "record": "consistency",
                "name": name,
                "group": group,
                "cases": new.cases,
                "baseline": old and old.consistency,
                "candidate": new.consistency,
                "abstained": new.abstained,
            }
    yield from ({"record": "fragile", **asdict(case)} for case in result.fragile)
