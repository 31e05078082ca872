"""Lists of requests, newest first, a page at a time."""

import re
from dataclasses import dataclass
from typing import Any

from morphtrace.errors import MorphtraceError
from morphtrace_store.protocol import Database
from morphtrace_store.queries.view import TRACE_HEX, moment, request_view
from morphtrace_store.records import Filters, RequestRecord

MAX_PAGE = 2000
_FIRST_STRETCH = 20_000  # requests
_FIRST_SEARCH_STRETCH = 1000  # fewer, as a search reads their messages
_NEWEST_FIRST = "ORDER BY start_ns DESC, trace_id DESC"

_RECORD_COLUMNS = """
    name, service, duration_ms, user, input, arms, model, prompt_version, failure, retrieval_ms,
    rerank_ms, generation_ms, input_tokens, output_tokens, cost_usd, spans
"""


@dataclass(frozen=True, slots=True)
class Page:
    requests: list[RequestRecord]
    next: str | None  # the `after` of the next page


@dataclass(frozen=True, slots=True)
class RequestPage:
    """Pages never skip or repeat a request, whatever arrives between them."""

    filters: Filters
    after: str | None = None
    size: int = 50

    def run(self, database: Database) -> Page:
        rows, following = page_rows(database, self.filters, self.after, self.size, _RECORD_COLUMNS)
        feedback = _feedback(database, [row["id"] for row in rows])
        return Page([_record(row, feedback.get(row["id"], [])) for row in rows], following)


def page_rows(
    database: Database, filters: Filters, after: str | None, size: int, columns: str
) -> tuple[list[dict[str, Any]], str | None]:
    """Return `id`, `start_ns` and these columns for a page, and the cursor of the next."""
    size = min(max(size, 1), MAX_PAGE)
    # Keys first: a rare filter passes over many rows, and should not read their other columns.
    found = _newest_keys(database, filters, after, size + 1)
    keys = found[:size]
    if not keys:
        return [], None
    view, parameters = request_view(Filters(trace_ids=tuple(key["id"] for key in keys)))
    rows = database.rows(
        f"""
        SELECT {TRACE_HEX} AS id, start_ns, {columns} FROM {view}
        WHERE start_ns IN {{starts:Array(UInt64)}} {_NEWEST_FIRST}
        """,
        parameters | {"starts": [key["start_ns"] for key in keys], "f_since": keys[-1]["start_ns"]},
    )
    return rows, cursor(keys[-1]) if len(found) > size else None


def cursor(row: dict[str, Any]) -> str:
    return f"{row['start_ns']}-{row['id']}"


def _newest_keys(
    database: Database, filters: Filters, after: str | None, wanted: int
) -> list[dict[str, Any]]:
    """Look through ever longer stretches, so that the work follows how far back a page is."""
    before_ns, before_id = _read_cursor(after)
    view, parameters = request_view(filters)
    since_ns, until_ns = parameters["f_since"], min(parameters["f_until"], before_ns + 1)
    stretch = max(_FIRST_SEARCH_STRETCH if filters.search else _FIRST_STRETCH, 2 * wanted)
    keys: list[dict[str, Any]] = []
    while len(keys) < wanted and until_ns > since_ns:
        from_ns = _reach_back(database, since_ns, until_ns, stretch)
        keys += database.rows(
            f"""
            SELECT {TRACE_HEX} AS id, start_ns FROM {view}
            WHERE start_ns < {{before_ns:UInt64}} OR trace_id < {{before_id:UUID}}
            {_NEWEST_FIRST} LIMIT {{wanted:UInt32}}
            SETTINGS optimize_read_in_order = 0, optimize_move_to_prewhere_if_final = 0
            """,
            parameters
            | {"f_since": from_ns, "f_until": until_ns, "wanted": wanted - len(keys)}
            | {"before_ns": before_ns, "before_id": before_id},
        )
        until_ns, stretch = from_ns, stretch * (4 if filters.search else 100)
    return keys


def _reach_back(database: Database, since_ns: int, until_ns: int, requests: int) -> int:
    found = database.rows(
        """
        SELECT start_ns FROM requests WHERE start_ns >= {since:UInt64} AND start_ns < {until:UInt64}
        ORDER BY start_ns DESC LIMIT 1 OFFSET {requests:UInt64}
        """,
        {"since": since_ns, "until": until_ns, "requests": requests},
    )
    return found[0]["start_ns"] if found else since_ns


def _read_cursor(after: str | None) -> tuple[int, str]:
    if after is None:
        return 2**64 - 1, "0" * 32
    parts = re.fullmatch(r"([0-9]{1,19})-([0-9a-f]{32})", after)
    if parts is None:
        raise MorphtraceError("That is not a page's cursor. Start again from the first page.")
    return int(parts[1]), parts[2]


def _feedback(database: Database, trace_ids: list[str]) -> dict[str, list[str]]:
    if not trace_ids:
        return {}
    rows = database.rows(
        f"""
        SELECT {TRACE_HEX} AS id, label FROM notes FINAL
        WHERE role = 'feedback' AND trace_id IN {{ids:Array(UUID)}} ORDER BY start_ns
        """,
        {"ids": trace_ids},
    )
    feedback: dict[str, list[str]] = {}
    for row in rows:
        feedback.setdefault(row["id"], []).append(row["label"])
    return feedback


def _record(row: dict[str, Any], feedback: list[str]) -> RequestRecord:
    for name in ("user", "input", "model", "prompt_version", "failure"):
        row[name] = row[name] or None
    return RequestRecord(
        trace_id=row.pop("id"),
        start=moment(row.pop("start_ns")),
        outcome="failure" if row["failure"] else "success",
        feedback=feedback,
        **row,
    )
