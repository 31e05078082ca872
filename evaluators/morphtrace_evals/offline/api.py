"""`morphtrace eval`, as a Python function."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, overload

from pydantic import BaseModel

from morphtrace.errors import MorphtraceError
from morphtrace_evals.arguments import (
    Cases,
    Keywords,
    TargetSpec,
    case_file,
    read_suite,
    write_reports,
)
from morphtrace_evals.cases.model import Case
from morphtrace_evals.comparators import CompareSettings
from morphtrace_evals.offline.answers import SLOT
from morphtrace_evals.offline.job import Job, make_job
from morphtrace_evals.offline.result import EvalResult
from morphtrace_evals.offline.run import run_job
from morphtrace_evals.offline.settings import EvalSettings
from morphtrace_evals.reports.render import check_files
from morphtrace_evals.runs.estimate import Estimate, estimate
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.targets.model import Call
from morphtrace_evals.targets.resolve import load_schema, resolve_target

_SECTIONS: dict[type[BaseModel], str] = {
    EvalSettings: "eval",
    RunSettings: "run",
    CompareSettings: "compare",
}


@overload
def evaluate(cases: Cases, target: list[TargetSpec], **settings: Any) -> list[EvalResult]: ...
@overload
def evaluate(cases: Cases, target: TargetSpec, **settings: Any) -> EvalResult: ...
def evaluate(
    cases: Cases, target: TargetSpec | list[TargetSpec], **settings: Any
) -> EvalResult | list[EvalResult]:
    """Score `target` on `cases` (a file, or rows, texts or `Case`s); a list gives a result each.

    Keywords are `outputs`, `failures`, `system`, `schema` and the settings of `[eval]`, `[run]` and
    `[compare]`. `scorers` and `comparator` may be functions. It prints no report.
    """
    outputs = [Path(path) for path in settings.pop("outputs", ())]
    failures = Path(given) if (given := settings.pop("failures", None)) else None
    check_files(case_file(cases), outputs, failures)
    suite, found = read_suite(cases)
    job = _job(suite, found, target if isinstance(target, list) else [target], failures, settings)
    if job.run.dry_run:
        raise MorphtraceError(f"A dry run has no result. {planned(job).summary()}")
    outcome = run_job(job)
    if outputs:
        write_reports(outputs, outcome.report(), outcome.run_file or outcome.to_json())
    return outcome.results if isinstance(target, list) else outcome.results[0]


def planned(job: Job) -> Estimate:
    return estimate((target, Call(case, SLOT)) for target in job.targets() for case in job.cases)


def _job(
    suite: str,
    cases: Sequence[Case],
    specs: Sequence[TargetSpec],
    failures: Path | None,
    given: dict[str, Any],
) -> Job:
    if not specs:
        raise MorphtraceError("There is no target. Give at least one.")
    system = given.pop("system", None)
    schema = given.pop("schema", None) or given.pop("output_schema", None)
    comparator = given.pop("comparator") if callable(given.get("comparator")) else None
    scorers = list(given.pop("scorers", ()))
    given["scorers"] = [each for each in scorers if isinstance(each, str)] or None
    keywords = Keywords("evaluate", given, _SECTIONS)
    return make_job(
        suite,
        cases,
        [resolve_target(spec, system=system) for spec in specs],
        keywords.settings(EvalSettings),
        keywords.settings(RunSettings),
        keywords.settings(CompareSettings),
        failures_file=failures,
        schema=load_schema(str(schema)) if isinstance(schema, str | os.PathLike) else schema,
        scorers=[each for each in scorers if not isinstance(each, str)],
        comparator=comparator,
    )
