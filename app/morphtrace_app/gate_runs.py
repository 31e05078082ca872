"""The steps of `morphtrace gate` on either side of its runs."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import orjson

from morphtrace_app.options import Selection
from morphtrace_evals.cases.model import Case
from morphtrace_evals.cases.writer import write_cases
from morphtrace_evals.metamorphic.job import Job, Setup
from morphtrace_evals.metamorphic.report import gate_report, severity, versions_report
from morphtrace_evals.metamorphic.run import Outcome
from morphtrace_evals.metamorphic.versions import MAX_VERSIONS, cases_by_version, version_jobs
from morphtrace_evals.reports.delivery import Delivery
from morphtrace_evals.reports.figures import counted
from morphtrace_evals.reports.render import print_json


def traced_jobs(
    setup: Setup,
    selection: Selection,
    *,
    prompt: str | None,
    sample: int | None,
    each_version: bool,
) -> list[Job]:
    from morphtrace_evals.cases.traced import cases_from_traces

    suite = selection.filters.service or "traces"
    # With a model on either side, the cases need their traced requests.
    only_apps = setup.run.whole_app and all(target.is_app for target in setup.targets)
    with selection.open() as store:

        def draw(version: str | None, size: int | None) -> list[Case]:
            filters = (
                replace(selection.filters, prompt_version=version) if version else selection.filters
            )
            found = cases_from_traces(
                store, filters, prompt=prompt, sample=size, seed=setup.run.seed, whole_app=only_apps
            )
            if version is None:
                print(found.summary(), file=sys.stderr)
            return found.cases

        if not each_version:
            return [setup.job(suite, draw(None, sample))]
        by_version, left_out = cases_by_version(draw, sample)
    if left_out:
        print(
            f"Left out {left_out:,} prompt versions beyond the {MAX_VERSIONS} commonest.",
            file=sys.stderr,
        )
    return version_jobs(setup, suite, by_version)


def print_estimate(jobs: Sequence[Job], *, as_json: bool) -> None:
    from morphtrace_evals.runs.estimate import estimate

    planned = estimate(call for job in jobs for call in job.planned_calls())
    cases = sum(len(job.cases) for job in jobs)
    shrinking = sum(job.setup.gate.shrink_calls for job in jobs)
    if as_json:
        print_json(orjson.dumps({"cases": cases, **asdict(planned), "shrink_calls": shrinking}))
    else:
        print(f"{counted(cases, 'case')}. {planned.summary()}")
        print(f"Fragile cases take up to {shrinking:,} more; a judge or a paraphraser is extra.")


def deliver(outcomes: Sequence[Outcome], delivery: Delivery, save_fragile: Path | None) -> int:
    """Report the runs as one, under the worst verdict, and return its exit code."""
    results = [outcome.result for outcome in outcomes]
    worst = max(results, key=severity)
    if save_fragile:
        write_cases(save_fragile, [case for each in outcomes for case in each.fragile_cases])
    if len(results) == 1:
        report, document, run_file = gate_report(worst), worst.to_json(), outcomes[0].run_file
    else:
        document = orjson.dumps(asdict(worst) | {"runs": results}, option=orjson.OPT_INDENT_2)
        report, run_file = versions_report(results), None
    # One group for all versions, so that a retired version's series go with the next push.
    suite = worst.suite.removesuffix(f"@{worst.prompt_version}")
    group = {"gate": suite, "target": worst.candidate.name, "source": worst.source}
    delivery.send(report, document, run_file=run_file, grouping=group)
    return worst.exit_code
