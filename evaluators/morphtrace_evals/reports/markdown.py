"""A report as GitHub or GitLab Markdown, short enough for a pull request comment."""

import re
from collections.abc import Iterable

from morphtrace_evals.reports.cells import (
    as_cell,
    figure_columns,
    one_line,
    preview,
    preview_rows,
    trace_url,
)
from morphtrace_evals.reports.model import Cell, Facts, Report, Table

_SIGNS = {"good": "✅ ", "bad": "❌ ", "warn": "⚠️ ", "plain": ""}
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#]|:(?=//)|(?<=www)\.")
# A backslash does not stop `@name` from paging someone, or `#12` from linking; a joiner does.
_REFERENCE = re.compile(r"(?<=[@#])(?=\w)")


def markdown(report: Report, server: str | None = None) -> str:
    parts = [f"## {_SIGNS[report.tone]}{_escape(report.verdict)}: {_escape(report.title)}"]
    parts.append("\n".join(f"- {_escape(reason)}" for reason in report.reasons))
    parts += [f"> **Note:** {_escape(warning)}" for warning in report.warnings]
    for block in report.blocks:
        if isinstance(block, Facts) and block.items:
            body = "\n".join(
                f"- **{_escape(name)}:** {_cell(value, server)}" for name, value in block.items
            )
        elif isinstance(block, Table) and (block.rows or block.note):
            body = _table(block, server)
        else:
            continue
        parts += [f"### {_escape(block.title)}" if block.title else "", body]
    return "\n\n".join(filter(None, parts)) + "\n"


def _table(table: Table, server: str | None) -> str:
    rows, note = preview_rows(table)
    lines = [
        _row(map(_escape, table.columns)),
        _row("--:" if is_figure else "---" for is_figure in figure_columns(table)),
        *(_row(_cell(value, server) for value in row) for row in rows),
    ]
    return "\n\n".join(filter(None, ["\n".join(lines if rows else ()), _escape(note)]))


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(value: str | Cell, server: str | None) -> str:
    cell = as_cell(value)
    text = "".join(
        f"<ins>{_escape(piece)}</ins>" if is_new else _escape(piece)
        for piece, is_new in preview(cell)
    )
    if url := trace_url(cell, server):
        text = f"[{text}](<{url}>)"
    return f"<b>{text}</b>" if cell.tone == "bad" else text


def _escape(text: str) -> str:
    return _REFERENCE.sub("\u2060", _MARKUP.sub(r"\\\g<0>", one_line(text)))
