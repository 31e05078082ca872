"""Gauges for the A/B results and for the latest gate and eval runs."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace

from prometheus_client import Metric

from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace_dash.metrics.settings import MetricsSettings
from morphtrace_evals.metamorphic.gauges import gate_gauges
from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.offline.gauges import eval_gauges
from morphtrace_evals.offline.result import EvalResult
from morphtrace_evals.online.analysis import analyse
from morphtrace_evals.online.gauges import ab_gauges
from morphtrace_evals.online.settings import AbSettings
from morphtrace_evals.reports import prometheus
from morphtrace_evals.reports.model import Gauge
from morphtrace_store.protocol import Store
from morphtrace_store.queries.experiments import Experiments
from morphtrace_store.queries.runs import LatestRuns
from morphtrace_store.queries.tallies import MAX_LABEL_CHARACTERS
from morphtrace_store.records import Filters, RunRecord

_log = logging.getLogger("morphtrace.metrics")

_MAX_GAUGES_A_RUN = 300


class _Gauges:
    def __init__(self, store: Store, settings: MetricsSettings) -> None:
        self._store = store
        self._settings = settings
        self._gauges: list[Gauge] = []
        self._warned: set[str] = set()

    def families(self) -> Iterable[Metric]:
        """Labels are cut to size. Of two gauges that are then the same series, the first stays."""
        unique: dict[object, Gauge] = {}
        for gauge in self._gauges:
            labels = {name: str(text)[:MAX_LABEL_CHARACTERS] for name, text in gauge.labels.items()}
            key = gauge.name, frozenset(pair for pair in labels.items() if pair[1])
            unique.setdefault(key, replace(gauge, labels=labels))
        return prometheus.families(unique.values())

    def _leave_out(self, what: str, cause: Exception) -> None:
        if what not in self._warned:
            self._warned.add(what)
            _log.warning("/metrics has no results for %s: %s", what, str(cause).partition("\n")[0])


class ExperimentGauges(_Gauges):
    def __init__(self, store: Store, settings: MetricsSettings, ab: AbSettings) -> None:
        super().__init__(store, settings)
        self._ab = ab

    def refresh(self) -> None:
        gauges = []
        for found in self._store.ask(Experiments(Filters(limit=self._settings.max_experiments))):
            try:
                gauges += ab_gauges(analyse(self._store, found.name, self._ab))
            except UnavailableError:
                raise
            except MorphtraceError as error:
                self._leave_out(f"the experiment {found.name[:MAX_LABEL_CHARACTERS]!r}", error)
        self._gauges = gauges


class RunGauges(_Gauges):
    def refresh(self) -> None:
        # Alerts rest on the scheduled runs, so those from CI must not crowd them out.
        runs = sorted(self._store.ask(LatestRuns()), key=lambda run: run.source != "scheduled")
        gauges = []
        for run in runs[: self._settings.max_runs]:
            try:
                gauges += list(_run_gauges(run))[:_MAX_GAUGES_A_RUN]
            except (ValueError, TypeError, LookupError, AttributeError) as error:
                self._leave_out(f"the run {run.id}", error)
        self._gauges = gauges


def _run_gauges(run: RunRecord) -> Iterator[Gauge]:
    labels = {"kind": run.kind, "suite": run.suite, "target": run.target, "source": run.source}
    text = "How long the latest run took."
    yield Gauge("morphtrace_run_duration_seconds", text, run.duration_ms / 1000, labels)
    if run.kind == "gate":
        yield from gate_gauges(GateResult.from_dict(run.result))
    elif run.kind == "eval":
        yield from eval_gauges(EvalResult.from_dict(run.result))
