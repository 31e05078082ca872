"""An eval run, or several targets' runs side by side, as a report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.offline.configuration import flattened
from morphtrace_evals.offline.gauges import eval_gauges
from morphtrace_evals.offline.metrics import BEFORE_RERANK, RANKING, SYSTEM, family, in_order, shown
from morphtrace_evals.offline.result import CAUSE_TITLES, EvalResult, ScoredCase
from morphtrace_evals.reports.figures import count, counted, percent
from morphtrace_evals.reports.model import Cell, Check, Facts, Report, Table, Tone
from morphtrace_evals.stats.classes import Classification

_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "inconclusive": "warn"}
_LARGEST_MATRIX = 12
_FAILURES_LISTED = 500
_NO_ANSWER = "(no answer)"


def eval_report(result: EvalResult) -> Report:
    """Without `result.items`, the report lists no cases."""
    answers = [name for name in result.metrics if family(name) not in (*RANKING, *SYSTEM)]
    system = [name for name in result.metrics if name in SYSTEM]
    blocks: list[Table | Facts] = [
        _rates("Answers", result, answers),
        _retrieval(result),
        Facts("System", [(name, shown(name, result.metrics[name])) for name in system]),
        Facts("JSON", [(form, count(cases)) for form, cases in result.json_forms.items()]),
    ]
    for field, scores in result.classes.items():
        blocks += [_classes(field, scores), _confusion(field, scores)]
    blocks += [_causes(result), failures_table(result.items), _configuration(result)]
    verdict, tone = _headline([result])
    return Report(
        f"{result.suite}: {result.target}, {counted(result.cases, 'case')}",
        verdict,
        tone,
        result.reasons,
        result.warnings,
        [block for block in blocks if (block.rows if isinstance(block, Table) else block.items)],
        list(_checks(result)),
        [_record(result, item) for item in result.items],
        eval_gauges(result),
        {"cases": result.cases, "errors": result.errors, "metrics": result.metrics},
    )


def side_by_side_report(results: Sequence[EvalResult]) -> Report:
    names = in_order(list(dict.fromkeys(name for result in results for name in result.metrics)))
    targets = [result.target for result in results]
    figures: list[list[str | Cell]] = [
        [name, *(_with_interval(result, name) for result in results)] for name in names
    ]
    causes = [
        [title, *(count(result.causes.get(cause, 0)) for result in results)]
        for cause, title in CAUSE_TITLES.items()
    ]
    files = [
        (result.target, f"run {result.run_id[:8]}, {result.failures_file or 'no failures'}")
        for result in results
    ]
    verdict, tone = _headline(results)
    return Report(
        f"{results[0].suite}: {len(results)} targets, {counted(results[0].cases, 'case')} each",
        verdict,
        tone,
        [f"{result.target}: {reason}" for result in results for reason in result.reasons],
        [f"{result.target}: {warning}" for result in results for warning in result.warnings],
        [
            Table("Metrics, with 95% intervals", ["metric", *targets], figures),
            Table("Failures by likely cause", ["cause", *targets], causes),
            Facts("Runs", files),
        ],
        [check for result in results for check in _checks(result, f"{result.target}: ")],
        [_record(result, item) for result in results for item in result.items],
        [gauge for result in results for gauge in eval_gauges(result)],
        {"targets": {result.target: result.metrics for result in results}},
    )


def failures_table(items: Sequence[ScoredCase]) -> Table:
    """The causes take turns, so that the first rows show each of them."""
    seen: Counter[str] = Counter()
    turns: list[tuple[int, int, str, ScoredCase]] = []
    for item in items:
        if item.cause:
            seen[item.cause] += 1
            turns.append((seen[item.cause], len(turns), CAUSE_TITLES[item.cause], item))
    rows: list[list[str | Cell]] = [
        [
            Cell(item.id, trace_id=item.trace_id),
            cause,
            item.evidence or "",
            item.input,
            item.output or "",
        ]
        for *_, cause, item in sorted(turns)[:_FAILURES_LISTED]
    ]
    note = f"The failures file has all {len(turns):,}." if len(turns) > len(rows) else ""
    return Table("Failures", ["case", "likely cause", "evidence", "input", "output"], rows, note, 5)


def _headline(results: Sequence[EvalResult]) -> tuple[str, Tone]:
    worst = max(results, key=lambda result: result.exit_code)
    if worst.verdict == "pass" and not worst.thresholds:
        return "SCORED", "plain"
    return worst.verdict.upper(), _TONES[worst.verdict]


def _interval(result: EvalResult, name: str) -> str:
    return " to ".join(shown(name, end) for end in result.intervals.get(name, ()))


def _with_interval(result: EvalResult, name: str) -> Cell:
    missed = any(each.metric == name and not each.met for each in result.thresholds)
    interval = f" ({_interval(result, name)})" if name in result.intervals else ""
    return Cell(shown(name, result.metrics.get(name)) + interval, "bad" if missed else "plain")


def _rates(title: str, result: EvalResult, names: Sequence[str]) -> Table:
    missed = {each.metric for each in result.thresholds if not each.met}
    rows: list[list[str | Cell]] = [
        [
            name,
            Cell(shown(name, result.metrics[name]), "bad" if name in missed else "plain"),
            _interval(result, name),
            count(result.counts[name]) if name in result.counts else "",
        ]
        for name in names
    ]
    return Table(title, ["metric", "value", "95% interval", "cases"], rows)


def _retrieval(result: EvalResult) -> Table:
    names = [name for name in result.metrics if family(name) in RANKING]
    final = [name for name in names if "." not in name]
    if final == names:
        return _rates("Retrieval", result, names)
    rows: list[list[str | Cell]] = [
        [name, _with_interval(result, f"{name}.{BEFORE_RERANK}"), _with_interval(result, name)]
        for name in final
    ]
    return Table("Retrieval", ["metric", "before the rerank", "after it"], rows)


def _classes(field: str, scores: Classification) -> Table:
    rows = [
        [c.label, count(c.cases), percent(c.precision), percent(c.recall), f"{c.f1:.3f}"]
        for c in sorted(scores.classes, key=lambda c: (not c.cases, c.f1))
    ]
    left_out = scores.class_count - len(rows)
    note = f"{left_out:,} rarer classes are not listed." if left_out else ""
    columns = ["class", "cases", "precision", "recall", "F1"]
    return Table(f"Classes of {field}, the weakest first", columns, rows, note, _LARGEST_MATRIX)


def _confusion(field: str, scores: Classification) -> Table:
    title = f"Confusion of {field}"
    if scores.class_count > _LARGEST_MATRIX:
        mistakes = [
            [cell.expected, _NO_ANSWER if cell.given is None else cell.given, count(cell.cases)]
            for cell in scores.confusion
            if cell.given != cell.expected
        ]
        return Table(title, ["expected", "given", "cases"], mistakes, preview_rows=5)
    cells = {(cell.expected, cell.given): cell.cases for cell in scores.confusion}
    given: list[str | None] = [each.label for each in scores.classes]
    if any(answer is None for _, answer in cells):
        given.append(None)
    rows: list[list[str | Cell]] = []
    for each in scores.classes:
        if each.cases:
            row: list[str | Cell] = [each.label]
            for answer in given:
                cases = cells.get((each.label, answer), 0)
                tone: Tone = "good" if answer == each.label and cases else "plain"
                row.append(Cell(count(cases), tone, heat=cases / each.cases))
            rows.append(row)
    columns = [_NO_ANSWER if label is None else label for label in given]
    return Table(title, ["expected ↓ given →", *columns], rows)


def _causes(result: EvalResult) -> Facts:
    items = [(CAUSE_TITLES[cause], count(cases)) for cause, cases in result.causes.items()]
    if result.failures_file:
        items.append(("saved in", result.failures_file))
    return Facts("Failures by likely cause", items)


def _configuration(result: EvalResult) -> Facts:
    return Facts("Configuration", [("run", result.run_id), *flattened(result.config).items()])


def _checks(result: EvalResult, prefix: str = "") -> Iterator[Check]:
    """They follow the exit code: failed cases alone fail no build."""
    name = f"{prefix}the run could be judged"
    if result.verdict == "inconclusive":
        yield Check(name, "error", "\n".join(result.reasons))
    else:
        yield Check(name, "passed")
    for each in result.thresholds:
        sign = "at least" if each.bound == "min" else "at most"
        yield Check(
            f"{prefix}{each.metric} is {sign} {each.limit:g}",
            "skipped" if each.met is None else "passed" if each.met else "failed",
            f"{each.metric} is {shown(each.metric, each.value)}",
        )


def _record(result: EvalResult, item: ScoredCase) -> dict[str, Any]:
    return {
        "target": result.target,
        "id": item.id,
        "input": item.input,
        "expected": None if item.expected is None else as_text(item.expected),
        "output": item.output,
        "passed": item.passed,
        "failure": item.failure,
        "cause": item.cause,
        "evidence": item.evidence,
        "latency_ms": item.latency_ms,
        "trace_id": item.trace_id,
    } | {f"score.{name}": score for name, score in item.scores.items()}
