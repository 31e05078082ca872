"""`morphtrace gate`, as a Python function."""

import asyncio
import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from morphtrace.errors import MorphtraceError
from morphtrace_evals.cases.model import Case
from morphtrace_evals.cases.reader import cases_from_rows, read_cases
from morphtrace_evals.cases.writer import write_cases
from morphtrace_evals.comparators import CompareSettings
from morphtrace_evals.metamorphic.baseline import BaselineSpec, resolve_baseline
from morphtrace_evals.metamorphic.job import Job, Setup
from morphtrace_evals.metamorphic.report import gate_report
from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.metamorphic.run import Outcome, run_job, run_job_async
from morphtrace_evals.metamorphic.settings import GateSettings
from morphtrace_evals.metamorphic.variants import VariantSettings
from morphtrace_evals.reports.render import check_files, write_report
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.settings import load_settings
from morphtrace_evals.targets.model import Target
from morphtrace_evals.targets.resolve import resolve_target
from morphtrace_store.announcement import server_url
from morphtrace_store.settings import StoreSettings

Place = str | os.PathLike[str]
Cases = Place | Iterable[Case | Mapping[str, Any] | str]
TargetSpec = str | Callable[[str], Any] | Target

_SECTIONS: tuple[type[BaseModel], ...] = (
    GateSettings,
    RunSettings,
    VariantSettings,
    CompareSettings,
)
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
        source = Path(cases) if isinstance(cases, str | os.PathLike) else None
        check_files(source, files.outputs, files.fragile)
        return files

    def write(self, outcome: Outcome) -> GateResult:
        for path in self.outputs:
            write_report(
                path,
                gate_report(outcome.result),
                document=outcome.run_file,
                server=server_url(load_settings(StoreSettings, "store")),
            )
        if self.fragile:
            write_cases(self.fragile, outcome.fragile_cases)
        return outcome.result


def _job(
    cases: Cases, target: TargetSpec, baseline: BaselineSpec | None, given: dict[str, Any]
) -> Job:
    setup = _setup(target, baseline, given)
    if isinstance(cases, str | os.PathLike):
        job = setup.job(Path(cases).stem, read_cases(Path(cases)))
    else:
        job = setup.job("cases", cases_from_rows(cases))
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
    for name in given:
        if not any(name in kind.model_fields for kind in _SECTIONS):
            raise TypeError(f"gate() got an unexpected keyword argument {name!r}")

    def flags(kind: type[BaseModel]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if name in kind.model_fields}

    return Setup(
        candidate,
        resolve_baseline(baseline, candidate),
        load_settings(GateSettings, "gate", **flags(GateSettings)),
        load_settings(RunSettings, "run", **flags(RunSettings)),
        load_settings(VariantSettings, "variants", **flags(VariantSettings)),
        load_settings(CompareSettings, "compare", **flags(CompareSettings)),
        [each for each in operators if not isinstance(each, str)],
        comparator,
    )
