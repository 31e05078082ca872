"""Failed cases, as a case file that `eval` takes back."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from morphtrace_evals.cases.model import Case
from morphtrace_evals.cases.writer import write_cases
from morphtrace_evals.offline.result import ScoredCase

_COMPARATOR = "failure_comparator"
_FINDINGS = ("failure_cause", "failure_type", "failure_evidence", "failure_output", "failure_trace")
_COLUMNS = (*_FINDINGS, _COMPARATOR)


def save_failures(path: Path, failed: Iterable[tuple[Case, ScoredCase]], comparator: str) -> None:
    def noted(case: Case, item: ScoredCase) -> Case:
        found = (item.cause, item.failure, item.evidence, item.output, item.trace_id, comparator)
        return replace(case, fields={**case.fields, **dict(zip(_COLUMNS, found, strict=True))})

    write_cases(path, (noted(*pair) for pair in failed))


def earlier_comparator(cases: Sequence[Case]) -> str | None:
    """A few failures do not show what kind of suite they came from, so their file says it."""
    names = {str(case.fields.get(_COMPARATOR)) for case in cases}
    # A case file is data: it never names code to import or a judge to pay.
    return names.pop() if len(names) == 1 and names <= {"label", "number", "text"} else None


def without_findings(cases: Sequence[Case]) -> list[Case]:
    """Return each case as it was before it failed."""
    return [
        case
        if case.fields.keys().isdisjoint(_COLUMNS)
        else replace(case, fields={k: v for k, v in case.fields.items() if k not in _COLUMNS})
        for case in cases
    ]
