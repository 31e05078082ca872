"""What every renderer does to a cell before it escapes the text for its own format."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from morphtrace_evals.reports.edits import highlights
from morphtrace_evals.reports.model import Cell, Table

# Control codes, direction overrides and what XML or UTF-8 cannot hold. Tabs and newlines stay.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_FIGURE = re.compile(r"[-+−<>≤≥$]*\s?\d[\d,.]*\s?(%|pts|ms|s)?")
_CREDENTIALS = re.compile(r"(?<=//)[^/]*@")
_PREVIEW_CHARACTERS = 200
_LEAD_IN_CHARACTERS = 60
_SAMPLED_ROWS = 3


def as_cell(value: str | Cell) -> Cell:
    return value if isinstance(value, Cell) else Cell(value)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "↵").replace("\t", "→")


def preview(cell: Cell) -> list[tuple[str, bool]]:
    """The cell's highlighted pieces on one line, cut to a readable length around the edit."""
    pieces = highlights(cell.text, cell.edited_from)
    too_long = len(cell.text) > _PREVIEW_CHARACTERS
    if too_long and len(pieces) > 1 and len(pieces[0][0]) > _LEAD_IN_CHARACTERS:
        pieces[0] = ("…" + pieces[0][0][-_LEAD_IN_CHARACTERS:], pieces[0][1])
    shown, room = [], _PREVIEW_CHARACTERS
    for text, is_new in pieces:
        visible = text.replace(" ", "␣") if is_new and text.isspace() else text
        shown.append((one_line(visible[:room]), is_new))
        room -= len(text)
        if room < 0:
            return [*shown, ("…", False)]
    return shown


def preview_rows(table: Table) -> tuple[Sequence[Sequence[str | Cell]], str]:
    """The rows that a short format shows, and a note that counts the others."""
    rows = table.rows[: table.preview_rows]
    left = len(table.rows) - len(rows)
    more = f"{left:,} more: see them all with -o report.html." if left else ""
    return rows, f"{table.note} {more}".strip()


def figure_columns(table: Table) -> list[bool]:
    """For each column, whether it holds figures, which align to the right."""
    return [
        column > 0 and any(_is_figure(row[column]) for row in table.rows[:_SAMPLED_ROWS])
        for column in range(len(table.columns))
    ]


def _is_figure(value: str | Cell) -> bool:
    return _FIGURE.fullmatch(as_cell(value).text) is not None


def trace_url(cell: Cell, server: str | None) -> str | None:
    """`server` is a base address: empty on the server's own pages, None if there is none."""
    if server is None or cell.trace_id is None:
        return None
    base = _CREDENTIALS.sub("", server).rstrip("/")
    return f"{base}/traces/{quote(cell.trace_id, safe='')}"
