"""Gate and eval runs."""

from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from morphtrace.errors import MorphtraceError
from morphtrace_dash.web import stored
from morphtrace_dash.web.histories import avs_chart
from morphtrace_dash.web.inputs import Id, PageOfItems, RunSelection
from morphtrace_dash.web.responses import Explaining, download, page
from morphtrace_dash.web.run_lists import eval_rows, gate_rows
from morphtrace_dash.web.site import ThisSite
from morphtrace_evals.metamorphic.report import gate_report
from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.offline.comparison_report import comparison_report
from morphtrace_evals.offline.report import eval_report
from morphtrace_evals.offline.result import CAUSE_TITLES
from morphtrace_evals.reports.html import html
from morphtrace_store.protocol import Store
from morphtrace_store.queries.runs import RunItems, Runs
from morphtrace_store.records import RunRecord

router = APIRouter(route_class=Explaining, include_in_schema=False)

_NO_CAUSE = "none"


@router.get("/gates")
def gates(request: Request, site: ThisSite, asked: Annotated[RunSelection, Query()]) -> Response:
    records = site.store.ask(Runs(kind="gate", **asked.model_dump()))
    rows = gate_rows(records)
    avs = avs_chart([row.result for row in rows])
    return page(request, "gates.html", asked=asked, rows=rows, avs=avs, listed=len(records))


@router.get("/evals")
def evals(request: Request, site: ThisSite, asked: Annotated[RunSelection, Query()]) -> Response:
    records = site.store.ask(Runs(kind="eval", **asked.model_dump()))
    return page(request, "evals.html", asked=asked, rows=eval_rows(records), listed=len(records))


@router.get("/compare")
def compare(
    request: Request, site: ThisSite, run: Annotated[list[Id], Query(default_factory=list)]
) -> Response:
    if len(run) != 2:
        raise MorphtraceError("A comparison takes two runs. Go back, and tick exactly two.")
    before, after = sorted((stored.run(site.store, each) for each in run), key=attrgetter("start"))
    report = comparison_report(stored.comparison(site.store, before, after))
    return page(request, "compare.html", report=report, before=before.id, after=after.id)


@router.get("/runs/{run_id}")
def run(
    request: Request, site: ThisSite, run_id: Id, asked: Annotated[PageOfItems, Query()]
) -> Response:
    record = stored.run(site.store, run_id)
    return (_gate if record.kind == "gate" else _eval)(request, site.store, record, asked)


@router.get("/runs/{run_id}/report.html")
def report_file(request: Request, site: ThisSite, run_id: Id) -> Response:
    record = stored.run(site.store, run_id)
    result = stored.whole_result(site.store, record)
    report = gate_report(result) if isinstance(result, GateResult) else eval_report(result)
    return download(html(report, str(request.base_url)).encode(), f"{record.id}.html")


def _gate(request: Request, store: Store, record: RunRecord, asked: PageOfItems) -> Response:
    items = store.ask(RunItems(record.id, asked.group, asked.offset, asked.limit))
    result = stored.gate_result(record, (each.item for each in items.items))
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
        tabs={None: ("All", sum(items.groups.values()))}
        | {operator: (operator, size) for operator, size in items.groups.items()},
    )


def _eval(request: Request, store: Store, record: RunRecord, asked: PageOfItems) -> Response:
    result = stored.eval_result(record)
    tabs: dict[str, tuple[str, int]] = {
        cause: (CAUSE_TITLES[cause], size) for cause, size in result.causes.items() if size
    }
    if others := result.cases - result.failures:
        tabs[_NO_CAUSE] = ("did not fail", others)
    group = asked.group or next(iter(tabs), _NO_CAUSE)
    stored_group = "" if group == _NO_CAUSE else group
    items = store.ask(RunItems(record.id, stored_group, asked.offset, asked.limit)).items
    history = store.ask(Runs(kind="eval", suite=record.suite))
    return page(
        request,
        "eval.html",
        record=record,
        result=result,
        report=eval_report(result),
        previous=next((each for each in history if each.start < record.start), None),
        cases=stored.eval_result(record, (each.item for each in items)).items,
        asked=asked.model_copy(update={"group": group}),
        tabs=tabs,
    )
