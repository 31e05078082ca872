"""The list of gate and eval runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone

from morphtrace.errors import InputError
from morphtrace_evals.offline.metrics import shown
from morphtrace_evals.offline.saved import GATE_METRICS
from morphtrace_evals.reports.figures import count
from morphtrace_evals.reports.model import Report, Table
from morphtrace_evals.runs.saved import read_any_run, read_head, run_paths
from morphtrace_store.queries.runs import Runs
from morphtrace_store.records import RunRecord


@dataclass(frozen=True, slots=True)
class ListedRun:
    id: str
    kind: str
    suite: str
    target: str
    source: str
    start: datetime
    verdict: str
    cases: int | None
    errors: int | None
    metrics: dict[str, float | None]


def listed(run: RunRecord) -> ListedRun:
    result, candidate = run.result, run.result.get("candidate") or {}
    verdict = result.get("verdict", "unfinished")
    if run.kind == "eval" and verdict == "pass" and not result.get("thresholds"):
        verdict = "scored"  # with no limit to keep, even a score of 0 passes
    return ListedRun(
        *(run.id, run.kind, run.suite, run.target, run.source, run.start),
        verdict=verdict,
        cases=result.get("cases"),
        errors=result.get("errors"),
        metrics=result.get("metrics") or {name: candidate.get(name) for name in GATE_METRICS},
    )


def local_runs(query: Runs) -> Iterator[RunRecord]:
    """This folder's run files, newest first, unfinished ones too. `query.limit` is the caller's."""
    for path in run_paths():
        head = read_head(path)
        if not head or any(
            wanted not in (None, head.get(name))
            for name, wanted in (("kind", query.kind), ("suite", query.suite))
        ):
            continue
        try:
            run = read_any_run(path)
        except InputError:  # another version's
            continue
        start = datetime.fromtimestamp(run.start_ns / 1e9, timezone.utc)
        target = run.targets[0]["name"]
        if query.since and start < query.since:
            return
        if query.target in (None, target):
            took_ms = (run.end.get("end_ns", run.start_ns) - run.start_ns) / 1e6
            yield RunRecord(
                run.id, run.kind, run.suite, target, run.source, start, took_ms, run.summary
            )


def history_report(runs: Sequence[ListedRun]) -> Report:
    rows = []
    for run in runs:
        metric = "net_avs" if run.kind == "gate" else "pass_rate"
        value = run.metrics.get(metric)
        rows.append(
            [
                *(run.id[:8], f"{run.start:%Y-%m-%d %H:%M}", run.kind, run.suite, run.target),
                run.verdict,
                "" if run.cases is None else count(run.cases),
                "" if value is None else f"{metric} {shown(metric, value)}",
            ]
        )
    columns = ["run", "started (UTC)", "kind", "suite", "target", "verdict", "cases", "headline"]
    return Report(
        f"{len(runs):,}, newest first", "RUNS", "plain", blocks=[Table("", columns, rows)]
    )
