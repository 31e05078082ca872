"""The JSON API: the documents that the commands print under `--json`."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from morphtrace_dash.web import stored
from morphtrace_dash.web.comparisons import Question
from morphtrace_dash.web.inputs import (
    Given,
    Id,
    Name,
    PageOfItems,
    PageOfSelection,
    RunSelection,
    Selection,
)
from morphtrace_dash.web.probe import Probe
from morphtrace_dash.web.responses import Explaining, json
from morphtrace_dash.web.reviewing import NewReview, review_summary
from morphtrace_dash.web.site import ThisSite
from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.offline.comparison import Comparison
from morphtrace_evals.offline.result import EvalResult
from morphtrace_evals.offline.review.summary import ReviewSummary
from morphtrace_evals.online.result import AbResult
from morphtrace_store.queries.experiments import Experiments
from morphtrace_store.queries.experiments_records import ExperimentRecord
from morphtrace_store.queries.overview import Traffic, TrafficHistory
from morphtrace_store.queries.requests import Page, RequestPage
from morphtrace_store.queries.runs import Items, RunItems, Runs
from morphtrace_store.records import RunRecord, SpanRecord


@dataclass(frozen=True, slots=True)
class Failure:
    error: str


class AnyRuns(RunSelection):
    kind: Name | None = None


class Test(Given):
    target: Name


_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "Bad input, or nothing under that id."},
    503: {"model": Failure, "description": "The store or a model did not answer."},
}
router = APIRouter(prefix="/api", route_class=Explaining, responses=_FAILURES)


@router.get("/traffic", response_model=TrafficHistory)
def traffic(site: ThisSite, asked: Annotated[Selection, Query()]) -> Response:
    """Requests, failures, latency and cost: in all, and over time."""
    return json(site.store.ask(Traffic(asked.filters(site.redactor))))


@router.get("/traces", response_model=Page)
def traces(site: ThisSite, asked: Annotated[PageOfSelection, Query()]) -> Response:
    """A page of `morphtrace traces --json`, newest first."""
    return json(site.store.ask(RequestPage(asked.filters(site.redactor), asked.after, asked.size)))


@router.get("/traces/{trace_id}", response_model=list[SpanRecord])
def trace(site: ThisSite, trace_id: Id) -> Response:
    """`morphtrace traces TRACE_ID --json`"""
    return json(stored.trace(site.store, trace_id))


@router.post("/traces/{trace_id}/spans/{span_id}/test", response_model=Probe)
def test(site: ThisSite, trace_id: Id, span_id: Name, asked: Test) -> Response:
    """Send one model call again, with harmless edits, to a model listed under `[web] targets`."""
    spans = stored.trace(site.store, trace_id)
    return json(site.prober.test(spans, stored.span_in(spans, span_id), asked.target))


@router.get(
    "/cases",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
def cases(site: ThisSite, asked: Annotated[stored.CaseSelection, Query()]) -> Response:
    """`morphtrace cases -o cases.jsonl`"""
    return stored.case_file(site, asked)


@router.get("/runs", response_model=list[RunRecord])
def runs(site: ThisSite, asked: Annotated[AnyRuns, Query()]) -> Response:
    """Gate and eval runs, newest first, without their items."""
    return json(site.store.ask(Runs(**asked.model_dump())))


@router.get("/runs/{run_id}", response_model=GateResult | EvalResult)
def run(site: ThisSite, run_id: Id) -> Response:
    """What `morphtrace gate --json` or `morphtrace eval --json` printed."""
    return json(stored.whole_result(site.store, stored.run(site.store, run_id)))


@router.get("/runs/{run_id}/items", response_model=Items)
def run_items(site: ThisSite, run_id: Id, asked: Annotated[PageOfItems, Query()]) -> Response:
    """A page of a gate's fragile cases, or of an eval's scored cases."""
    record = stored.run(site.store, run_id)
    return json(site.store.ask(RunItems(record.id, **asked.model_dump())))


@router.get("/compare", response_model=Comparison)
def compare(site: ThisSite, before: Id, after: Id) -> Response:
    """`morphtrace compare BEFORE AFTER --json`, for two eval runs."""
    records = (stored.run(site.store, run_id) for run_id in (before, after))
    return json(stored.comparison(site.store, *records))


@router.get("/reviews", response_model=ReviewSummary)
def reviews(site: ThisSite, asked: Annotated[Selection, Query()]) -> Response:
    """Mean ratings by arm and prompt version, and each judge's agreement with people."""
    return json(review_summary(site, asked))


@router.post("/reviews", status_code=204)
def add_review(site: ThisSite, review: NewReview) -> None:
    """Store a person's ratings of one trace, in place of their earlier ones."""
    review.save(site)


@router.get("/experiments", response_model=list[ExperimentRecord])
def experiments(site: ThisSite, asked: Annotated[Selection, Query()]) -> Response:
    """`morphtrace ab --json`"""
    return json(site.store.ask(Experiments(asked.filters(site.redactor))))


@router.get("/ab", response_model=AbResult)
def ab(site: ThisSite, asked: Annotated[Question, Query()]) -> Response:
    """`morphtrace ab NAME --json`. Give `name`, `by` or both."""
    return json(asked.answer(site))
