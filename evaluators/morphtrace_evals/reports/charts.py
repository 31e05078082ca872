"""Charts for HTML: a `Chart` as data for the script, and the script that draws it with uPlot."""

from functools import cache
from importlib.metadata import distribution
from importlib.resources import files

import orjson

from morphtrace_evals.reports.model import Chart


def chart_json(chart: Chart) -> str:
    """Only the numbers: titles and names are in the markup, where they are escaped."""
    series = [{"values": s.values, "low": s.low, "high": s.high} for s in chart.series]
    axes = {"xUnit": chart.x_unit, "yUnit": chart.y_unit, "reference": chart.reference}
    return orjson.dumps({"x": chart.x, "series": series, "bars": chart.bars, **axes}).decode()


@cache
def chart_script() -> str:
    own = files("morphtrace_evals.reports") / "templates" / "charts.js"
    return f"{_uplot('uplot.iife.min.js')}\n{own.read_text('utf-8')}"


def chart_style() -> str:
    return _uplot("uplot.min.css")


def _uplot(name: str) -> str:
    return distribution("youplot").locate_file(f"youplot/vendor/{name}").read_text("utf-8")
