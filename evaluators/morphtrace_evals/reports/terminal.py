"""A report for the terminal: the verdict and why, then the figures."""

import shutil
import sys
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.style import Style
from rich.table import Table as Grid
from rich.text import Text

from morphtrace_evals.reports.cells import (
    as_cell,
    figure_columns,
    one_line,
    preview,
    preview_rows,
    trace_url,
)
from morphtrace_evals.reports.model import Cell, Facts, Report, Table

_COLOURS = {"good": "green", "bad": "red", "warn": "yellow", "plain": "none"}
_INDENT = 2
_GAP = 2
_SQUEEZE = 1.2  # a table this much too wide wraps its widest cells and stays a table
_LOG_WIDTH = 120  # CI logs have no width of their own
_ENDLESS = 10_000


def terminal(report: Report, server: str | None = None) -> str:
    """The text, with colour only if standard output is a terminal."""
    width = shutil.get_terminal_size((_LOG_WIDTH, 0)).columns
    # In a log no cell is folded, so that a path or a command can be copied from it.
    room = width if sys.stdout.isatty() else _ENDLESS
    console = Console(file=sys.stdout, width=room, highlight=False)
    with console.capture() as captured:
        # Sentences are left for the terminal to wrap, so that a log can be searched for them.
        for line in _headline(report):
            console.print(line, soft_wrap=True)
        for block in report.blocks:
            if isinstance(block, Facts) and block.items:
                parts = [_pairs([(name, _text(value, server)) for name, value in block.items])]
            elif isinstance(block, Table) and (block.rows or block.note):
                parts = list(_table(block, width, server))
            else:
                continue
            console.print()
            if block.title:
                console.print(Text(one_line(block.title), "bold"))
            for part in parts:
                console.print(Padding.indent(part, _INDENT))
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())


def _headline(report: Report) -> Iterator[Text]:
    verdict = Text(one_line(report.verdict), _COLOURS[report.tone])
    verdict.stylize("bold")
    yield Text.assemble(verdict, "  ", one_line(report.title))
    for reason in report.reasons:
        yield Text(f"  {one_line(reason)}")
    for warning in report.warnings:
        yield Text.assemble(("  note: ", "yellow"), one_line(warning))


def _table(table: Table, width: int, server: str | None) -> Iterator[RenderableType]:
    shown, note = preview_rows(table)
    rows = [[_text(value, server) for value in row] for row in shown]
    names = [one_line(name) for name in table.columns]
    needed = sum(
        _GAP + max([cell_len(name), *(row[column].cell_len for row in rows)])
        for column, name in enumerate(names)
    )
    if rows and needed <= width * _SQUEEZE:
        grid = Grid(box=None, padding=(0, _GAP // 2), pad_edge=False, header_style="dim")
        for name, is_figure in zip(names, figure_columns(table), strict=True):
            grid.add_column(Text(name), justify="right" if is_figure else "left", overflow="fold")
        for row in rows:
            grid.add_row(*row)
        yield grid
    else:
        # Too wide for columns: each row becomes a short list under its first cell.
        for first, *others in rows:
            yield first
            pairs = [pair for pair in zip(names[1:], others, strict=True) if pair[1].plain]
            yield Padding.indent(_pairs(pairs), _INDENT)
    if note:
        yield Text(one_line(note), "dim")


def _pairs(pairs: Sequence[tuple[str, Text]]) -> RenderableType:
    grid = Grid.grid(padding=(0, _GAP, 0, 0))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in pairs:
        grid.add_row(Text(one_line(name)), value)
    return grid


def _text(value: str | Cell, server: str | None) -> Text:
    cell = as_cell(value)
    text = Text()
    for piece, is_new in preview(cell):
        text.append(piece, "bold underline" if is_new else None)
    text.stylize(Style.parse(_COLOURS[cell.tone]) + Style(link=trace_url(cell, server)))
    return text
