"""A report as one HTML file, from the macros and stylesheet that the web pages share."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined

from morphtrace_evals.reports.cells import as_cell, figure_columns, printable, trace_url
from morphtrace_evals.reports.edits import highlights
from morphtrace_evals.reports.model import Chart, Facts, Report, Table


def environment(*loaders: BaseLoader) -> Environment:
    """An escaping environment in which templates from `loaders` can import `macros.html`."""
    jinja = Environment(
        loader=ChoiceLoader([*loaders, PackageLoader("morphtrace_evals.reports")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters.update(
        as_cell=as_cell,
        figure_columns=figure_columns,
        highlights=highlights,
        printable=printable,
        trace_url=trace_url,
    )
    jinja.tests.update(
        chart=lambda block: isinstance(block, Chart),
        facts=lambda block: isinstance(block, Facts),
        table=lambda block: isinstance(block, Table),
    )
    return jinja


@cache
def stylesheet() -> str:
    return (files("morphtrace_evals.reports") / "templates" / "report.css").read_text("utf-8")


def html(report: Report, server: str | None = None) -> str:
    style_hash = b64encode(sha256(stylesheet().encode()).digest()).decode()
    page = environment().get_template("report.html")
    return page.render(report=report, server=server, style=stylesheet(), style_hash=style_hash)
