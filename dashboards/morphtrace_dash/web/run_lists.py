"""Runs as the rows of a list."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from morphtrace.errors import MorphtraceError
from morphtrace_dash.web import stored
from morphtrace_evals.metamorphic.report import gate_report
from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.reports.model import Report
from morphtrace_store.records import RunRecord


@dataclass(frozen=True, slots=True)
class GateRow:
    record: RunRecord
    result: GateResult

    @property
    def report(self) -> Report:
        return gate_report(self.result)


def gate_rows(records: Sequence[RunRecord]) -> list[GateRow]:
    """A run whose result cannot be read is left out; its own page says so."""
    rows = []
    for record in records:
        with suppress(MorphtraceError):
            rows.append(GateRow(record, stored.gate_result(record)))
    return rows
