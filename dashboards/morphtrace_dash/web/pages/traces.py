"""The list of requests, one trace, and the test of one of its model calls."""

import re
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response

from morphtrace import schema
from morphtrace_dash.web import stored, trace_view
from morphtrace_dash.web.conversation import turns
from morphtrace_dash.web.inputs import Id, Name, PageOfSelection
from morphtrace_dash.web.passages import passages
from morphtrace_dash.web.responses import Explaining, page, redirect
from morphtrace_dash.web.site import Site, ThisSite
from morphtrace_store.queries.overview import NewestRequests
from morphtrace_store.queries.requests import RequestPage
from morphtrace_store.queries.runs import Runs
from morphtrace_store.records import Filters, SpanRecord

router = APIRouter(route_class=Explaining, include_in_schema=False)


class Listing(PageOfSelection):
    older: bool = False  # search all requests, not only the newest


@router.get("/traces")
def requests(request: Request, site: ThisSite, asked: Annotated[Listing, Query()]) -> Response:
    if re.fullmatch(r"[0-9a-f]{32}", wanted := (asked.search or "").strip()):
        return redirect(f"/traces/{wanted}")
    filters, first_look = asked.filters(site.redactor), NewestRequests()
    newest = site.store.ask(first_look)
    # A search for something rare reads every message, so the newest matches are shown first.
    partial = False
    if asked.search and not (asked.older or asked.after) and newest.requests == first_look.size:
        since = max(filter(None, (filters.since, newest.first)))
        partial, filters = since != filters.since, replace(filters, since=since)
    found = site.store.ask(RequestPage(filters, asked.after, asked.size))
    return page(
        request,
        "traces.html",
        asked=asked,
        newest=newest,
        found=found,
        searching=partial and found.next is None,
        scope=asked.model_dump(exclude_none=True, exclude={"after", "size", "older"}),
    )


@router.get("/traces/{trace_id}")
def trace(request: Request, site: ThisSite, trace_id: Id, span: Name = "") -> Response:
    if site.store.ask(Runs(run_id=trace_id)):
        return redirect(f"/runs/{trace_id}")
    spans = stored.trace(site.store, trace_id)
    steps = trace_view.steps_of(spans)
    chosen = stored.span_in(spans, span) if span else trace_view.main_span(steps)
    during = Filters(steps[0].start, steps[-1].start + timedelta(seconds=1), trace_ids=(trace_id,))
    return page(
        request,
        "trace.html",
        trace_id=trace_id,
        summary=next(site.store.requests(during), None),
        run_id=steps[0].attributes.get(schema.RUN_ID),
        error=next((each.error for each in steps if each.error), None),
        bars=trace_view.waterfall(steps),
        feedback=[
            (each.start, kind, each.attributes.get(schema.FEEDBACK_COMMENT))
            for each in spans
            if (kind := each.attributes.get(schema.FEEDBACK))
        ],
        **_span_panel(site, steps, chosen),
    )


@router.get("/traces/{trace_id}/spans/{span_id}")
def span_panel(request: Request, site: ThisSite, trace_id: Id, span_id: Name) -> Response:
    """The panel alone, so that a click in a long waterfall does not send it all again."""
    spans = stored.trace(site.store, trace_id)
    panel = _span_panel(site, trace_view.steps_of(spans), stored.span_in(spans, span_id))
    return page(request, "span.html", **panel)


@router.post("/traces/{trace_id}/spans/{span_id}/test")
def test(
    request: Request, site: ThisSite, trace_id: Id, span_id: Name, target: Annotated[Name, Form()]
) -> Response:
    spans = stored.trace(site.store, trace_id)
    probe = site.prober.test(spans, stored.span_in(spans, span_id), target)
    return page(request, "probe.html", probe=probe, trace_id=trace_id)


def _span_panel(site: Site, steps: list[SpanRecord], span: SpanRecord) -> dict[str, Any]:
    return {
        "span": span,
        "facts": trace_view.span_facts(span),
        "turns": turns(span),
        "passages": passages(steps, span),
        "contents": trace_view.contents(span),
        "folded": trace_view.folded_contents(span),
        "was_cut": schema.TRUNCATED in span.attributes,
        "prober": site.prober,
    }
