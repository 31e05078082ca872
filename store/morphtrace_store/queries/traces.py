"""Whole traces, with every attribute of every span."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from morphtrace import schema
from morphtrace.records import Chunk, SpanEvent
from morphtrace_store.dialects import merge_log_events
from morphtrace_store.protocol import Database
from morphtrace_store.queries.requests import cursor, page_rows
from morphtrace_store.queries.view import TRACE_HEX, checked_trace_id, moment
from morphtrace_store.records import Filters, LogEvent, SpanRecord

_SPANS_AT_ONCE = 5000
_SELECT_SPANS = f"""
    SELECT {TRACE_HEX} AS id, span_id, log_hash, parent_id, start_ns, received_ns, duration_ns,
        kind, name, service, failure, cost_usd, attributes, detail, resource
    FROM spans WHERE trace_id IN {{ids:Array(UUID)}}
"""
# Without the times, a page would have to look through every granule of the table.
_AT_KNOWN_TIMES = """
    AND (start_ns BETWEEN {first:UInt64} AND {last:UInt64}
        OR start_ns GLOBAL IN (SELECT start_ns FROM notes WHERE trace_id IN {ids:Array(UUID)}))
"""


@dataclass(frozen=True, slots=True)
class TraceSpans:
    """The spans of one trace in order of start: none if it is unknown."""

    trace_id: str

    def run(self, database: Database) -> list[SpanRecord]:
        trace_id = checked_trace_id(self.trace_id)
        return _by_trace(database.rows(_SELECT_SPANS, {"ids": [trace_id]})).get(trace_id, [])


@dataclass(frozen=True, slots=True)
class Traces:
    traces: list[list[SpanRecord]]
    next: str | None


@dataclass(frozen=True, slots=True)
class TracePage:
    """The traces of a page of requests. The page is cut short where they are very large."""

    filters: Filters
    after: str | None = None
    size: int = 50

    def run(self, database: Database) -> Traces:
        columns = "first_ns, last_ns, spans"
        requests, following = page_rows(database, self.filters, self.after, self.size, columns)
        spans = 0
        for count, request in enumerate(requests[:-1], 1):
            spans += request["spans"]
            if spans >= _SPANS_AT_ONCE:
                requests, following = requests[:count], cursor(request)
                break
        if not requests:
            return Traces([], None)
        ids = [request["id"] for request in requests]
        first = min(request["first_ns"] for request in requests)
        last = max(request["last_ns"] for request in requests)
        rows = database.rows(
            _SELECT_SPANS + _AT_KNOWN_TIMES, {"ids": ids, "first": first, "last": last}
        )
        traces = _by_trace(rows)
        return Traces([traces[trace_id] for trace_id in ids if trace_id in traces], following)


def _by_trace(rows: list[dict[str, Any]]) -> dict[str, list[SpanRecord]]:
    rows.sort(key=lambda row: row["received_ns"])
    latest = {(row["id"], row["span_id"]): row for row in rows if not row["log_hash"]}
    logs = _log_events([row for row in rows if row["log_hash"]])
    traces: dict[str, list[SpanRecord]] = {}
    for row in sorted(latest.values(), key=_parents_first):
        events = logs.get((row["id"], row["span_id"]), ())
        traces.setdefault(row["id"], []).append(_record(row, events))
    return traces


def _parents_first(row: dict[str, Any]) -> tuple[int, int, str]:
    return row["start_ns"], -row["duration_ns"], row["span_id"]


def _log_events(rows: list[dict[str, Any]]) -> dict[tuple[str, str], list[LogEvent]]:
    events: dict[tuple[str, str], list[LogEvent]] = {}
    for row in rows:
        content = orjson.loads(row["attributes"])
        event = LogEvent(row["id"], row["span_id"], row["start_ns"], row["name"], **content)
        events.setdefault((row["id"], row["span_id"]), []).append(event)
    return events


def _record(row: dict[str, Any], log_events: Sequence[LogEvent]) -> SpanRecord:
    attributes, detail = orjson.loads(row["attributes"]), orjson.loads(row["detail"])
    if log_events:
        attributes = merge_log_events(attributes, log_events)
    get = attributes.get
    return SpanRecord(
        trace_id=row["id"],
        span_id=row["span_id"],
        parent_id=row["parent_id"] or None,
        kind=row["kind"],
        name=row["name"],
        service=row["service"],
        start=moment(row["start_ns"]),
        duration_ms=row["duration_ns"] / 1e6,
        model=get(schema.REQUEST_MODEL) or get(schema.RESPONSE_MODEL),
        prompt_version=get(schema.PROMPT_VERSION),
        temperature=get(schema.TEMPERATURE),
        top_p=get(schema.TOP_P),
        max_tokens=get(schema.MAX_TOKENS),
        input_tokens=get(schema.INPUT_TOKENS),
        output_tokens=get(schema.OUTPUT_TOKENS),
        cost_usd=row["cost_usd"],
        input_messages=_objects(get(schema.INPUT_MESSAGES)),
        output_messages=_objects(get(schema.OUTPUT_MESSAGES)),
        chunks=_chunks(attributes),
        failure=row["failure"] or None,
        error=detail.get("error"),
        attributes=attributes,
        events=[SpanEvent(**event) for event in detail.get("events", ())],
        resource=orjson.loads(row["resource"]),
    )


def json_value(text: Any) -> Any:
    """Parse an attribute that holds JSON. None if it is absent, or was cut short."""
    try:
        return orjson.loads(text) if isinstance(text, str) else text
    except ValueError:
        return None


def _objects(text: Any) -> list[dict[str, Any]] | None:
    listed = json_value(text)
    return [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else None


def _chunks(attributes: dict[str, Any]) -> list[Chunk] | None:
    documents = _objects(attributes.get(schema.DOCUMENTS))
    if documents is None:
        ids = json_value(attributes.get(schema.CONTEXT_CHUNK_IDS))
        return [Chunk(str(chunk_id)) for chunk_id in ids] if isinstance(ids, list) else None
    return [
        Chunk(
            id=str(document.get("id", "")),
            score=score if isinstance(score := document.get("score"), int | float) else None,
            text=text if isinstance(text := document.get("content"), str) else None,
        )
        for document in documents
    ]
