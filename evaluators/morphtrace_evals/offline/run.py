"""Run a job: a run file, a failures file and spans for each target."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from morphtrace.home import home, make_folder
from morphtrace_evals.cases.writer import cases_hash
from morphtrace_evals.offline.answers import Answer, collect_answers
from morphtrace_evals.offline.causes import Blame
from morphtrace_evals.offline.configuration import Observed
from morphtrace_evals.offline.failures import save_failures
from morphtrace_evals.offline.job import Job, Source
from morphtrace_evals.offline.recorded import Recorded
from morphtrace_evals.offline.report import eval_report, side_by_side_report
from morphtrace_evals.offline.result import EvalResult
from morphtrace_evals.offline.storing import kept_result, send_contexts
from morphtrace_evals.offline.summary import summarise
from morphtrace_evals.reports.model import Report
from morphtrace_evals.runs.file import RunFile
from morphtrace_evals.runs.loop import run_to_end
from morphtrace_evals.runs.runner import Runner
from morphtrace_evals.runs.saved import read_any_run
from morphtrace_evals.runs.spans import send_run
from morphtrace_evals.settings import load_settings
from morphtrace_evals.targets.secrets import Secrets
from morphtrace_store.settings import StoreSettings

_CALLS_OBSERVED = 200
_NOT_OF_THE_SCORES = {"min", "max", "max_error_rate", "output_schema", "scorers", "record"}


@dataclass(frozen=True, slots=True)
class Outcome:
    results: list[EvalResult]  # one for each target
    run_file: Path | None  # if there is one target

    @property
    def worst(self) -> EvalResult:
        return max(self.results, key=lambda result: result.exit_code)

    def report(self) -> Report:
        return eval_report(self.worst) if self.run_file else side_by_side_report(self.results)

    def to_json(self) -> bytes:
        if self.run_file:
            return self.worst.to_json()
        worst, targets = self.worst, {result.target: result for result in self.results}
        head = {"verdict": worst.verdict, "exit_code": worst.exit_code, "cases": worst.cases}
        return orjson.dumps(head | {"targets": targets}, option=orjson.OPT_INDENT_2)


def run_job(job: Job, store: StoreSettings | None = None) -> Outcome:
    shared = {"cases": cases_hash(job.cases), "seed": job.run.seed}
    with ExitStack() as stack:
        runs = [
            stack.enter_context(RunFile.start("eval", job.suite, [source], job.run, shared))
            for source in job.sources
        ]
        by_target = run_to_end(_collect(job, runs))
        blame = Blame(job, by_target)
        results = []
        for source, run, answers in zip(job.sources, runs, by_target, strict=True):
            config = shared | _configuration(job, source, run, answers)
            result = _with_failures(job, summarise(job, source, answers, blame, run.id, config))
            run.finish(kept_result(result), items="items", group_by="cause")
            results.append(result)
    store = store or load_settings(StoreSettings, "store")
    for run, result in zip(runs, results, strict=True):
        if send_run(run.path, store) and any(item.chunks for item in result.items):
            send_contexts(run.path, job.cases, store)
    return Outcome(results, runs[0].path if len(runs) == 1 else None)


async def _collect(job: Job, runs: Sequence[RunFile]) -> list[list[Answer]]:
    """The targets take turns, so that none slows another's calls. They share the budget."""
    by_target, budget = [], job.run.max_calls
    for source, run in zip(job.sources, runs, strict=True):
        async with Runner(job.run.model_copy(update={"max_calls": budget}), run) as runner:
            by_target.append(await collect_answers(job, source, runner))
        if budget is not None:
            budget = max(0, budget - runner.counts.sent - runner.counts.retries)
    return by_target


def _configuration(
    job: Job, source: Source, run: RunFile, answers: Sequence[Answer]
) -> dict[str, Any]:
    observed = Observed()
    if not isinstance(source, Recorded) and source.is_app:
        for call in islice(read_any_run(run.path).calls(), _CALLS_OBSERVED):
            observed.add(span["attributes"] for span in call.spans)
    models = sorted({answer.reply.model for answer in answers if answer.reply.model})
    sizes = [len(answer.context) for answer in answers if answer.context is not None]
    shape = job.shapes[source.name]
    has_plain_answers = any(not isinstance(case.expected, dict | None) for case in job.cases)
    config = {
        "target": {"name": source.name, **source.config},
        "observed": observed.facts()
        | {"served_by": ", ".join(models) or None, "most_chunks": max(sizes, default=None)},
        "scoring": {
            **job.settings.model_dump(exclude=_NOT_OF_THE_SCORES, exclude_defaults=True),
            **job.compare.model_dump(exclude={"embedding_url"}, exclude_defaults=True),
            "comparator": job.comparator_name if has_plain_answers else None,
            "schema": orjson.dumps(shape.json_schema).decode() if shape else None,
            "scorers": list(job.scorers),
        },
        "record": job.settings.record,
    }
    return dict(Secrets(source.secrets).hide(orjson.loads(orjson.dumps(config))))


def _with_failures(job: Job, result: EvalResult) -> EvalResult:
    path = job.failures_file
    if path is None and not result.failures:
        return result
    if path is None:
        path = make_folder(home(), "failures") / f"{result.run_id[:12]}.jsonl"
    elif len(job.sources) > 1:
        place = [source.name for source in job.sources].index(result.target) + 1
        name = re.sub(r"[^\w-]+", "-", result.target)[:60]
        path = path.with_stem(f"{path.stem}-{place}-{name}")
    # A named file is written even when empty, so that an older one is not taken for this run's.
    failed = (pair for pair in zip(job.cases, result.items, strict=True) if pair[1].cause)
    save_failures(path, failed, job.comparator_name)
    return replace(result, failures_file=str(path))
