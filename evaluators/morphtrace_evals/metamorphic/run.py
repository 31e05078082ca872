"""Run a job, record it, and send its spans."""

import asyncio
from dataclasses import dataclass, fields
from pathlib import Path

from morphtrace_evals.cases.model import Case
from morphtrace_evals.cases.writer import cases_hash
from morphtrace_evals.metamorphic.job import Job
from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.metamorphic.session import Findings, Session
from morphtrace_evals.metamorphic.summary import summarise
from morphtrace_evals.runs.file import RunFile
from morphtrace_evals.runs.loop import run_to_end
from morphtrace_evals.runs.runner import Runner
from morphtrace_evals.runs.spans import send_run
from morphtrace_store.settings import StoreSettings


@dataclass(frozen=True, slots=True)
class Outcome:
    result: GateResult
    run_file: Path
    fragile_cases: list[Case]  # each replays the variant that flipped it


def _start_run(job: Job) -> RunFile:
    setup = job.setup
    config = {
        "cases": cases_hash(job.cases),
        "gate": setup.gate.model_dump(),
        "variants": setup.variants.model_dump(),
        "compare": setup.compare.model_dump(exclude={"embedding_url"}),
    }
    return RunFile.start("gate", job.suite, setup.targets, setup.run, config)


async def _make_calls(job: Job, run: RunFile) -> Findings:
    async with Runner(job.setup.run, run) as runner:
        return await Session(job, runner).run()


def _finish_run(job: Job, run: RunFile, found: Findings) -> Outcome:
    result = summarise(job, found, run.id)
    run.finish(
        {field.name: getattr(result, field.name) for field in fields(result)},
        items="fragile",
        group_by="operator",
        details={"repeats": found.evidence.for_baselines, "cases": found.evidence.repeat_keys},
    )
    return Outcome(result, run.path, [finding.case for finding in found.fragile])


def run_job(job: Job, store: StoreSettings | None = None) -> Outcome:
    with _start_run(job) as run:
        outcome = _finish_run(job, run, run_to_end(_make_calls(job, run)))
    send_run(outcome.run_file, store)
    return outcome


async def run_job_async(job: Job) -> Outcome:
    with _start_run(job) as run:
        outcome = _finish_run(job, run, await _make_calls(job, run))
    await asyncio.to_thread(send_run, outcome.run_file)
    return outcome
