"""An A/B result as JUnit checks. What is unproven is skipped, never passed."""

from collections.abc import Iterator
from typing import Literal

from morphtrace_evals.online.decision import describe, harmed, proven_safe
from morphtrace_evals.online.metrics import METRICS
from morphtrace_evals.online.result import AbResult, Comparison, Decision
from morphtrace_evals.reports.model import Check

Status = Literal["passed", "failed", "skipped", "error"]

_STATUS: dict[Decision | None, Status] = {
    "ship": "passed",
    "no_difference": "passed",
    "keep_running": "skipped",
    "roll_back": "failed",
    "invalid": "error",
    None: "skipped",
}


def ab_checks(result: AbResult) -> Iterator[Check]:
    yield Check("decision", _STATUS[result.decision], "; ".join(result.reasons))
    if result.decision is None:
        return
    alarm = result.validity.ratio_alarm
    detail = "no planned shares" if alarm is None else "users against the planned shares"
    yield Check("sample ratio", _status(alarm), detail)
    for comparison in result.comparisons:
        yield from _comparison(comparison, valid=not result.validity.faults)


def _comparison(comparison: Comparison, *, valid: bool) -> Iterator[Check]:
    changed = comparison.changed
    confounded = None if changed is None else len(changed) > 1
    detail = "no traced steps" if changed is None else f"changed: {', '.join(changed) or 'nothing'}"
    yield Check(f"{comparison.arm}: one variable", _status(confounded), detail)
    for name, found in (comparison.decided_on or comparison.metrics).items():
        if found.role != "shown":
            known = valid and (harmed(found) or proven_safe(found))
            metric = METRICS[name]
            status = _status(harmed(found) if known else None)
            yield Check(f"{comparison.arm}: {metric.title}", status, describe(metric, found))


def _status(failed: bool | None) -> Status:
    return "skipped" if failed is None else "failed" if failed else "passed"
