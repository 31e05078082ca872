"""`morphtrace gate`, as a Python function."""

import asyncio
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from morphtrace.errors import MorphtraceError
from morphtrace_evals.arguments import (
    Cases,
    Keywords,
    Place,
    TargetSpec,
    case_file,
    read_suite,
    write_reports,
)
from morphtrace_evals.cases.writer import write_cases
from morphtrace_evals.comparators import CompareSettings
from morphtrace_evals.metamorphic.baseline import BaselineSpec, resolve_baseline
from morphtrace_evals.metamorphic.job import Job, Setup
from morphtrace_evals.metamorphic.report import gate_report
from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.metamorphic.run import Outcome, run_job, run_job_async
from morphtrace_evals.metamorphic.settings import GateSettings
from morphtrace_evals.metamorphic.variants import VariantSettings
from morphtrace_evals.reports.render import check_files
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.targets.resolve import resolve_target

_SECTIONS: dict[type[BaseModel], str] = {
    GateSettings: "gate",
    RunSettings: "run",
    VariantSettings: "variants",
    CompareSettings: "compare",
}
_LIMITS = ("max_avs", "max_delta", "max_noise", "max_acc_drop", "max_error_rate")


def gate(
    cases: Cases,
    target: TargetSpec,
    baseline: BaselineSpec | None = None,
    *,
    outputs: Sequence[Place] = (),
    save_fragile: Place | None = None,
    **settings: Any,
) -> GateResult:
    """Replay `cases` (a file, or rows, texts or `Case`s) with harmless noise, and judge `target`.

    Other keywords are `full`, `system`, `variants` (how many) and the settings of `[gate]`,
    `[run]`, `[variants]` and `[compare]`. A limit of None is off. `operators` may hold your own,
    and `comparator` may be a function. It prints no report: see `result.exit_code`.
    """
    files = _Files.checked(cases, outputs, save_fragile)
    return files.write(run_job(_job(cases, target, baseline, settings)))


async def gate_async(
    cases: Cases,
    target: TargetSpec,
    baseline: BaselineSpec | None = None,
    *,
    outputs: Sequence[Place] = (),
    save_fragile: Place | None = None,
    **settings: Any,
) -> GateResult:
    """`gate` on the caller's event loop, for a target whose clients are bound to that loop."""
    files = _Files.checked(cases, outputs, save_fragile)
    job = _job(cases, _on_this_loop(target), _on_this_loop(baseline), settings)
    return files.write(await run_job_async(job))


def _on_this_loop(spec: Any) -> Any:
    """The runner awaits a target on a loop of its own, so an async one is sent back to this one."""
    if not inspect.iscoroutinefunction(spec):
        return spec
    loop = asyncio.get_running_loop()

    @wraps(spec)
    async def call(text: str) -> Any:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(spec(text), loop))

    return call


@dataclass(frozen=True, slots=True)
class _Files:
    outputs: list[Path]
    fragile: Path | None

    @staticmethod
    def checked(cases: Cases, outputs: Sequence[Place], save_fragile: Place | None) -> "_Files":
        files = _Files([*map(Path, outputs)], Path(save_fragile) if save_fragile else None)
        check_files(case_file(cases), files.outputs, files.fragile)
        return files

    def write(self, outcome: Outcome) -> GateResult:
        if self.outputs:
            write_reports(self.outputs, gate_report(outcome.result), outcome.run_file)
        if self.fragile:
            write_cases(self.fragile, outcome.fragile_cases)
        return outcome.result


def _job(
    cases: Cases, target: TargetSpec, baseline: BaselineSpec | None, given: dict[str, Any]
) -> Job:
    setup = _setup(target, baseline, given)
    job = setup.job(*read_suite(cases))
    if setup.run.dry_run:
        from morphtrace_evals.runs.estimate import estimate

        raise MorphtraceError(
            f"A dry run has no verdict. {estimate(job.planned_calls()).summary()}"
        )
    return job


def _setup(target: TargetSpec, baseline: BaselineSpec | None, given: dict[str, Any]) -> Setup:
    candidate = resolve_target(target, system=given.pop("system", None))
    given |= {name: "off" for name in _LIMITS if name in given and given[name] is None}
    if given.pop("full", False):
        given["early_stop"] = False
    if "variants" in given:
        given["count"] = given.pop("variants")
    comparator = given.pop("comparator") if callable(given.get("comparator")) else None
    operators = list(given.pop("operators", ()))
    given["operators"] = [each for each in operators if isinstance(each, str)] or None
    keywords = Keywords("gate", given, _SECTIONS)
    return Setup(
        candidate,
        resolve_baseline(baseline, candidate),
        keywords.settings(GateSettings),
        keywords.settings(RunSettings),
        keywords.settings(VariantSettings),
        keywords.settings(CompareSettings),
        [each for each in operators if not isinstance(each, str)],
        comparator,
    )
