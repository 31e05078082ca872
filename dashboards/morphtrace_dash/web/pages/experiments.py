"""The list of experiments, and one of them."""

from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.background import BackgroundTask

from morphtrace.errors import MorphtraceError
from morphtrace_dash.web.comparisons import Question
from morphtrace_dash.web.responses import Explaining, page
from morphtrace_dash.web.site import Site, ThisSite
from morphtrace_evals.online.charts import interval_charts
from morphtrace_evals.online.report import ab_report
from morphtrace_evals.online.result import AbResult
from morphtrace_evals.reports.model import Chart
from morphtrace_store.queries.experiments import Experiments
from morphtrace_store.records import Filters

router = APIRouter(route_class=Explaining, include_in_schema=False)

_MOST_LISTED = 200


@router.get("/experiments")
def experiments(request: Request, site: ThisSite, asked: Annotated[Question, Query()]) -> Response:
    if asked.name is None and asked.by is None:
        listed = site.store.ask(Experiments(Filters(limit=_MOST_LISTED)))
        response = page(request, "experiments.html", experiments=listed)
        if listed:
            response.background = BackgroundTask(_prepare, site, listed[0].name)
        return response
    # The charts take three times as long as the decision, so the page asks for them afterwards.
    result, as_of = _result(site, asked)
    report = ab_report(result)
    charts = [block for block in report.blocks if isinstance(block, Chart)]
    scope = asked.model_dump(include={"since", "until", "service"}) | {"experiment": asked.name}
    return page(
        request,
        "experiment.html",
        asked=asked,
        result=result,
        as_of=as_of,
        report=report,
        tables=[block for block in report.blocks if not isinstance(block, Chart)],
        charts=charts,
        other_charts=[each for each in interval_charts(result).values() if each not in charts],
        arm_scopes={arm: scope | {asked.by or "arm": arm} for arm in result.arms},
    )


def _result(site: Site, asked: Question) -> tuple[AbResult, datetime]:
    return site.recent.get(asked.model_dump_json(), partial(asked.answer, site))


def _prepare(site: Site, name: str) -> None:
    """Start on the likeliest next page. If this fails, that page will say why."""
    with suppress(MorphtraceError, ValueError):
        _result(site, Question.model_validate({"name": name}))
