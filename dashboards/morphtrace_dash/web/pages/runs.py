"""Gate and eval runs."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from morphtrace_dash.web import stored
from morphtrace_dash.web.histories import avs_chart
from morphtrace_dash.web.inputs import Id, PageOfItems, RunSelection
from morphtrace_dash.web.responses import Explaining, download, page
from morphtrace_dash.web.run_lists import gate_rows
from morphtrace_dash.web.site import ThisSite
from morphtrace_evals.metamorphic.report import gate_report
from morphtrace_evals.reports.html import html
from morphtrace_store.protocol import Store
from morphtrace_store.queries.runs import RunItems, Runs
from morphtrace_store.records import RunRecord

router = APIRouter(route_class=Explaining, include_in_schema=False)


@router.get("/gates")
def gates(request: Request, site: ThisSite, asked: Annotated[RunSelection, Query()]) -> Response:
    records = site.store.ask(Runs(kind="gate", **asked.model_dump()))
    rows = gate_rows(records)
    avs = avs_chart([row.result for row in rows])
    return page(request, "gates.html", asked=asked, rows=rows, avs=avs, listed=len(records))


@router.get("/runs/{run_id}")
def run(
    request: Request, site: ThisSite, run_id: Id, asked: Annotated[PageOfItems, Query()]
) -> Response:
    record = stored.run(site.store, run_id)
    return _gate(request, site.store, record, asked)


@router.get("/runs/{run_id}/report.html")
def report_file(request: Request, site: ThisSite, run_id: Id) -> Response:
    record = stored.run(site.store, run_id)
    report = gate_report(stored.gate_result(record, stored.all_items(site.store, record)))
    return download(html(report, str(request.base_url)).encode(), f"{record.id}.html")


def _gate(request: Request, store: Store, record: RunRecord, asked: PageOfItems) -> Response:
    items = store.ask(RunItems(record.id, asked.group, asked.offset, asked.limit))
    result = stored.gate_result(record, items.items)
    history = gate_rows(store.ask(Runs(kind="gate", suite=record.suite, target=record.target)))
    report = gate_report(result)
    return page(
        request,
        "gate.html",
        record=record,
        result=result,
        report=report,
        # The page shows these cases a page at a time, in place of the report's one table.
        blocks=[block for block in report.blocks if block.title != "Fragile cases"],
        avs=avs_chart([row.result for row in history]),
        asked=asked,
        groups=items.groups,
    )
