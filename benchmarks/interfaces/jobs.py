"""The Python interface, for `worker.py`. Each job imports only what it uses."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

Work = Callable[[], object]


def gate(cases: str, app: str) -> Work:
    from morphtrace_evals import gate

    def work() -> None:
        result = gate(cases, resolve_name(app), full=True, progress=False)
        assert result.exit_code != 3, result.reasons

    return work


def evaluate(cases: str, app: str) -> Work:
    from morphtrace_evals import evaluate

    def work() -> None:
        assert evaluate(cases, resolve_name(app), progress=False).exit_code == 0

    return work


def compare_arms(experiment: str) -> Work:
    import morphtrace_store.embedded  # noqa: F401
    from morphtrace_evals import compare_arms

    return partial(compare_arms, experiment)


def read_cases(path: str) -> Work:
    from morphtrace_evals.cases.reader import read_cases

    return partial(read_cases, path)


def write_reports(suffix: str, gate_file: str, eval_file: str) -> Work:
    from morphtrace_evals.metamorphic.report import gate_report
    from morphtrace_evals.metamorphic.result import GateResult
    from morphtrace_evals.offline.report import eval_report
    from morphtrace_evals.offline.result import EvalResult
    from morphtrace_evals.reports.render import write_report
    from morphtrace_evals.runs.saved import read_run

    gated = GateResult.from_dict(read_run(gate_file).result)
    scored = EvalResult.from_dict(read_run(eval_file).result)

    def work() -> None:
        write_report(Path(f"gate{suffix}"), gate_report(gated), document=Path(gate_file))
        write_report(Path(f"eval{suffix}"), eval_report(scored), document=Path(eval_file))

    return work


def enlarge(copies: str, period_ns: str) -> Work:
    from benchmarks.fill_store import copy_across
    from morphtrace_store.connect import open_store
    from morphtrace_store.settings import StoreSettings

    def work() -> None:
        with open_store(StoreSettings()) as store:
            copy_across(store, int(copies), int(period_ns))

    return work
