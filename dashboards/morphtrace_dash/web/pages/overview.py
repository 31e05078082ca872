"""The first page: traffic, and the latest gate runs."""

from datetime import datetime, timedelta, timezone
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from morphtrace_dash.web.histories import avs_chart, traffic_charts
from morphtrace_dash.web.inputs import Selection
from morphtrace_dash.web.responses import Explaining, page
from morphtrace_dash.web.run_lists import gate_rows
from morphtrace_dash.web.site import ThisSite
from morphtrace_store.queries.overview import NewestRequests, Traffic
from morphtrace_store.queries.runs import Runs

router = APIRouter(route_class=Explaining, include_in_schema=False)

_DEFAULT_DAYS = 7


@router.get("/")
def overview(request: Request, site: ThisSite, asked: Annotated[Selection, Query()]) -> Response:
    newest = site.store.ask(NewestRequests())
    lately = datetime.now(timezone.utc) - timedelta(days=_DEFAULT_DAYS)
    # With no window in the address: the last week, unless that would show nothing.
    if "since" not in request.query_params and not asked.until and (newest.last or lately) > lately:
        asked = asked.model_copy(update={"since": f"{_DEFAULT_DAYS}d"})
    filters = asked.filters(site.redactor)
    runs = site.store.ask(Runs(kind="gate", since=filters.since))
    gates = gate_rows([run for run in runs if not filters.until or run.start < filters.until])
    history = site.store.ask(Traffic(filters))
    return page(
        request,
        "overview.html",
        asked=asked,
        scope=asked.model_dump(exclude_none=True),
        newest=newest,
        total=history.total,
        charts=traffic_charts(history),
        gates=gates,
        avs=avs_chart([row.result for row in gates]),
        endpoint=str(request.base_url).rstrip("/"),
    )
