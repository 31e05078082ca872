"""Lists of requests, newest first, a page at a time."""

import re
from dataclasses import dataclass
from typing import Any

from morphtrace.errors import MorphtraceError
from morphtrace_store.protocol import Database
from morphtrace_store.queries.view import TRACE_HEX, moment, request_view
from morphtrace_store.records import Filters, RequestRecord

MAX_PAGE = 2000
_FIRST_STRETCH = 1000  # requests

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
    """Return `id`, `start_ns` and these columns for a page, and the cursor of the next.

    It looks through ever longer stretches of time, so the work follows how far back the page
    reaches and not how much is stored.
    """
    size = min(max(size, 1), MAX_PAGE)
    before_ns, before_id = _read_cursor(after)
    rows: list[dict[str, Any]] = []
    stretch = max(_FIRST_STRETCH, 2 * size)
    view, parameters = request_view(filters)
    since_ns, until_ns = parameters["f_since"], min(parameters["f_until"], before_ns + 1)
    while len(rows) <= size and until_ns > since_ns:
        from_ns = _reach_back(database, since_ns, until_ns, stretch)
        rows += database.rows(
            f"""
            SELECT {TRACE_HEX} AS id, start_ns, {columns} FROM {view}
            WHERE (start_ns, trace_id) < ({{before_ns:UInt64}}, {{before_id:UUID}})
            ORDER BY start_ns DESC, trace_id DESC LIMIT {{wanted:UInt32}}
            """,
            parameters
            | {"f_since": from_ns, "f_until": until_ns, "wanted": size + 1 - len(rows)}
            | {"before_ns": before_ns, "before_id": before_id},
        )
        until_ns, stretch = from_ns, stretch * 8
    if len(rows) <= size:
        return rows, None
    return rows[:size], f"{rows[size - 1]['start_ns']}-{rows[size - 1]['id']}"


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
