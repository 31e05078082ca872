"""The list of experiments, and one of them."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from morphtrace_dash.web.comparisons import Question
from morphtrace_dash.web.responses import Explaining, page
from morphtrace_dash.web.site import ThisSite
from morphtrace_evals.online.charts import interval_charts
from morphtrace_evals.online.report import ab_report
from morphtrace_evals.reports.model import Chart
from morphtrace_store.queries.experiments import Experiments
from morphtrace_store.records import Filters

router = APIRouter(route_class=Explaining, include_in_schema=False)

_MOST_LISTED = 200


@router.get("/experiments")
def experiments(request: Request, site: ThisSite, asked: Annotated[Question, Query()]) -> Response:
    if asked.name is None and asked.by is None:
        listed = site.store.ask(Experiments(Filters(limit=_MOST_LISTED)))
        return page(request, "experiments.html", experiments=listed)
    # The charts take three times as long as the decision, so the page asks for them afterwards.
    result, as_of = site.recent.get(asked, partial(asked.answer, site))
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
