"""Runs as the rows of a list."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from morphtrace.errors import MorphtraceError
from morphtrace_dash.web import stored
from morphtrace_evals.metamorphic.report import gate_report
from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.offline.report import eval_report
from morphtrace_evals.offline.result import EvalResult
from morphtrace_evals.reports.model import Report
from morphtrace_store.records import RunRecord

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Row(Generic[Result]):
    record: RunRecord
    result: Result
    describe: Callable[[Result], Report]

    @property
    def report(self) -> Report:
        return self.describe(self.result)


def gate_rows(records: Sequence[RunRecord]) -> list[Row[GateResult]]:
    return _rows(records, stored.gate_result, gate_report)


def eval_rows(records: Sequence[RunRecord]) -> list[Row[EvalResult]]:
    return _rows(records, stored.eval_result, eval_report)


def _rows(
    records: Sequence[RunRecord],
    read: Callable[[RunRecord], Result],
    describe: Callable[[Result], Report],
) -> list[Row[Result]]:
    """A run whose result cannot be read is left out; its own page says so."""
    rows = []
    for record in records:
        with suppress(MorphtraceError):
            rows.append(Row(record, read(record), describe))
    return rows
