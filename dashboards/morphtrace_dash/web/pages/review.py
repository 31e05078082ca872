"""Scores so far, and the queue. A queue is a list of trace ids in the address: nothing is kept."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import ConfigDict, Field, StringConstraints

from morphtrace import schema
from morphtrace.errors import MorphtraceError
from morphtrace.jsontext import decoded
from morphtrace_dash.web.inputs import Given, Id, Selection
from morphtrace_dash.web.passages import marked
from morphtrace_dash.web.responses import Explaining, link, page, redirect
from morphtrace_dash.web.reviewing import Comment, NewReview, Reviewer, review_summary
from morphtrace_dash.web.site import ThisSite
from morphtrace_evals.offline.review import rubric
from morphtrace_evals.offline.review.report import review_report
from morphtrace_evals.offline.traced import exchange_of
from morphtrace_store.queries.review_queue import ReviewQueue
from morphtrace_store.queries.runs import ItemOfTrace, Runs
from morphtrace_store.queries.traces import TraceSpans
from morphtrace_store.records import SpanRecord

router = APIRouter(route_class=Explaining, include_in_schema=False)

_LONGEST_QUEUE = 100
_RUNS_OFFERED = 20


class Sampling(Selection):
    reviewer: Reviewer
    size: int = Field(20, ge=1, le=_LONGEST_QUEUE)
    rated_by_others: bool = False


class Place(Given):
    reviewer: Reviewer
    queue: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}(\.[0-9a-f]{32}){0,99}$")]
    at: int = Field(0, ge=0, le=_LONGEST_QUEUE)
    run_id: Id | None = None

    @property
    def trace_ids(self) -> list[str]:
        return self.queue.split(".")

    def address(self, at: int) -> str:
        if at >= len(self.trace_ids):
            return link("/review", reviewer=self.reviewer, run_id=self.run_id, done="true")
        return link(
            "/review/queue", **self.model_dump(include=set(Place.model_fields)) | {"at": at}
        )


class Filled(Place):
    model_config = ConfigDict(extra="allow")  # a field for each criterion

    __pydantic_extra__: dict[str, int]
    risk: bool = False
    comment: Comment = ""


@router.get("/review")
def scores(request: Request, site: ThisSite, asked: Annotated[Selection, Query()]) -> Response:
    summary = review_summary(site, asked)
    runs = site.store.ask(Runs(kind="eval", limit=_RUNS_OFFERED))
    return page(
        request,
        "review.html",
        asked=asked,
        report=review_report(summary) if summary.groups else None,
        runs={run.id: f"{run.target} on {run.suite}, {run.start:%Y-%m-%d %H:%M}" for run in runs},
        scope=asked.model_dump(exclude_none=True),
    )


@router.get("/review/start")
def start(site: ThisSite, asked: Annotated[Sampling, Query()]) -> Response:
    if site.redactor.value(asked.reviewer, "") not in (asked.reviewer, None):
        raise MorphtraceError("Redaction would hide that name. Give one with no address or number.")
    filters = asked.filters(site.redactor)
    queue = site.store.ask(ReviewQueue(filters, asked.reviewer, asked.size, asked.rated_by_others))
    if not queue:
        raise MorphtraceError("There is nothing here that you have not rated. Widen the window.")
    place = Place(reviewer=asked.reviewer, queue=".".join(queue), at=0, run_id=asked.run_id)
    return redirect(place.address(0))


@router.get("/review/queue")
def item(request: Request, site: ThisSite, place: Annotated[Place, Query()]) -> Response:
    if place.at >= len(place.trace_ids):
        return redirect(place.address(place.at))
    spans = site.store.ask(TraceSpans(place.trace_ids[place.at]))
    exchange = exchange_of(spans) if spans else None
    case = (
        site.store.ask(ItemOfTrace(place.run_id, place.trace_ids[place.at])) if place.run_id else {}
    )
    return page(
        request,
        "review_item.html",
        place=place,
        exchange=exchange,
        expected=case.get("expected"),
        passages=exchange and marked(exchange.context, exchange.context, exchange.answer),
        earlier=_own_review(spans, place.reviewer),
        rubric=rubric,
    )


@router.post("/review/queue")
def save(site: ThisSite, filled: Annotated[Filled, Form()]) -> Response:
    if filled.at >= len(filled.trace_ids):
        raise MorphtraceError("The queue has no such item. Start a new one.")
    NewReview(
        trace_id=filled.trace_ids[filled.at],
        reviewer=filled.reviewer,
        ratings=filled.model_extra or {},
        risk=filled.risk,
        comment=filled.comment,
    ).save(site)
    return redirect(filled.address(filled.at + 1))


def _own_review(spans: Sequence[SpanRecord], reviewer: str) -> rubric.Review | None:
    for span in spans:
        review = rubric.stored_review(
            span.trace_id, decoded(span.attributes.get(schema.REVIEW, {}))
        )
        if review and not review.by_model and review.reviewer.casefold() == reviewer.casefold():
            return review
    return None
