"""Traces, runs and cases from the store, for the pages and the API alike."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import orjson
from fastapi import Response
from pydantic import Field

from morphtrace.errors import MorphtraceError
from morphtrace_dash.web.inputs import Id, Selection
from morphtrace_dash.web.responses import NotFound, download
from morphtrace_dash.web.site import Site
from morphtrace_evals.cases.traced import cases_from_traces
from morphtrace_evals.cases.writer import case_row
from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.offline.comparison import Comparison, compare_sides, eval_side
from morphtrace_evals.offline.result import EvalResult
from morphtrace_store.protocol import Store
from morphtrace_store.queries.runs import EveryRunItem, Runs
from morphtrace_store.queries.traces import TraceSpans
from morphtrace_store.records import RunRecord, SpanRecord

Result = TypeVar("Result")


class CaseSelection(Selection):
    trace_id: list[Id] = Field([], max_length=1000, description="Only these requests.")
    limit: int = Field(1000, ge=1, le=10_000, description="At most this many, the newest.")


def trace(store: Store, trace_id: str) -> list[SpanRecord]:
    if spans := store.ask(TraceSpans(trace_id)):
        return spans
    raise NotFound(f"No trace has the id {trace_id}. It may have expired or been deleted.")


def span_in(spans: Sequence[SpanRecord], span_id: str) -> SpanRecord:
    for span in spans:
        if span.span_id == span_id:
            return span
    raise NotFound("This trace has no such span.")


def run(store: Store, run_id: str) -> RunRecord:
    if found := store.ask(Runs(run_id=run_id, limit=1)):
        return found[0]
    raise NotFound(f"No run has the id {run_id}. Was it sent to this server?")


def gate_result(record: RunRecord, items: Iterable[dict[str, Any]] = ()) -> GateResult:
    return _read(GateResult.from_dict, record, fragile=list(items))


def eval_result(record: RunRecord, items: Iterable[dict[str, Any]] = ()) -> EvalResult:
    return _read(EvalResult.from_dict, record, items=list(items))


def whole_result(store: Store, record: RunRecord) -> GateResult | EvalResult:
    read = gate_result if record.kind == "gate" else eval_result
    return read(record, store.ask(EveryRunItem(record.id)))


def comparison(store: Store, *before_and_after: RunRecord) -> Comparison:
    if any(record.kind != "eval" for record in before_and_after):
        raise MorphtraceError("These are not both eval runs. Use `morphtrace compare` for gates.")
    results = (eval_result(each, store.ask(EveryRunItem(each.id))) for each in before_and_after)
    return compare_sides(*map(eval_side, results))


def _read(reader: Callable[[dict[str, Any]], Result], record: RunRecord, **items: Any) -> Result:
    try:
        return reader(record.result | items)
    except ValueError:
        raise MorphtraceError(
            f"The stored result of run {record.id} is incomplete. Open its run file."
        ) from None


def case_file(site: Site, asked: CaseSelection) -> Response:
    """What `morphtrace cases` writes. A header says how many requests made no case, and why."""
    filters = replace(asked.filters(site.redactor), trace_ids=tuple(asked.trace_id))
    found = cases_from_traces(site.store, filters)
    lines = b"".join(orjson.dumps(case_row(case)) + b"\n" for case in found.cases)
    response = download(lines, "cases.jsonl")
    response.headers["Morphtrace-Summary"] = found.summary().replace("\n", " ")
    return response
