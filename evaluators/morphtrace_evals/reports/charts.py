"""Charts for HTML: a `Chart` as data for the script, and the script that draws it with Chart.js."""

from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

import orjson

from morphtrace_evals.reports.model import Chart

# The chartkick package ships Chart.js. Nothing else of it is used.
_CHART_JS = "chartkick/django/static/chartkick/Chart.bundle.js"


def chart_json(chart: Chart) -> str:
    """Only the numbers: titles and names are in the markup, where they are escaped."""
    series = [{"values": s.values, "low": s.low, "high": s.high} for s in chart.series]
    axes = {"xUnit": chart.x_unit, "yUnit": chart.y_unit, "reference": chart.reference}
    return orjson.dumps({"x": chart.x, "series": series, "bars": chart.bars, **axes}).decode()


@cache
def chart_script() -> str:
    library = Path(str(distribution("chartkick").locate_file(_CHART_JS)))
    own = files("morphtrace_evals.reports") / "templates" / "charts.js"
    return f"{library.read_text('utf-8')};\n{own.read_text('utf-8')}"
