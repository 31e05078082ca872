"""A report as one HTML file, from the macros and stylesheet that the web pages share."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined

from morphtrace_evals.reports.cells import as_cell, figure_columns, printable, trace_url
from morphtrace_evals.reports.charts import chart_json, chart_script
from morphtrace_evals.reports.edits import highlights
from morphtrace_evals.reports.model import Chart, Facts, Report, Table
from morphtrace_evals.text.language import language_of

_LANGUAGE_SAMPLE = 200  # characters


def environment(*loaders: BaseLoader) -> Environment:
    """An escaping environment in which templates from `loaders` can import `macros.html`."""
    jinja = Environment(
        loader=ChoiceLoader([*loaders, PackageLoader("morphtrace_evals.reports")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable,
        auto_reload=False,
    )
    jinja.filters.update(
        as_cell=as_cell,
        chart_json=chart_json,
        figure_columns=figure_columns,
        highlights=highlights,
        is_chinese=_is_chinese,
        trace_url=trace_url,
    )
    jinja.tests.update(
        chart=lambda block: isinstance(block, Chart),
        facts=lambda block: isinstance(block, Facts),
        table=lambda block: isinstance(block, Table),
    )
    return jinja


def _printable(value: object) -> object:
    # Markup, a subclass of str, is what a macro has already rendered.
    return printable(value) if type(value) is str else value


def _is_chinese(text: str) -> bool:
    return not text.isascii() and language_of(text[:_LANGUAGE_SAMPLE]) == "zh"


@cache
def stylesheet() -> str:
    return (files("morphtrace_evals.reports") / "templates" / "report.css").read_text("utf-8")


def html(report: Report, server: str | None = None) -> str:
    has_charts = any(isinstance(block, Chart) for block in report.blocks)
    script = chart_script() if has_charts else ""
    policy = f"default-src 'none'; style-src {_hash(stylesheet())}"
    if script:
        policy += f"; script-src {_hash(script)}"
    page = environment().get_template("report.html")
    return page.render(
        report=report, server=server, style=stylesheet(), script=script, policy=policy
    )


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
