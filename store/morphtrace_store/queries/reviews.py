"""Filled rubrics, each beside the request that it judges."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from morphtrace import schema
from morphtrace_store.protocol import Database
from morphtrace_store.queries.runs import note_content
from morphtrace_store.queries.view import TRACE_HEX, moment, request_view
from morphtrace_store.records import Filters


@dataclass(frozen=True, slots=True)
class ReviewRecord:
    trace_id: str
    time: datetime
    review: dict[str, Any]
    arms: dict[str, str]
    model: str | None
    prompt_version: str | None


@dataclass(frozen=True, slots=True)
class Reviews:
    """The reviews of the requests that the filters cover, newest review first."""

    filters: Filters

    def run(self, database: Database) -> list[ReviewRecord]:
        view, parameters = request_view(self.filters)
        reviewed = database.rows(
            f"""
            SELECT {TRACE_HEX} AS id, arms, model, prompt_version FROM {view}
            WHERE trace_id GLOBAL IN (SELECT trace_id FROM notes WHERE role = 'review')
            """,
            parameters,
        )
        requests = {row["id"]: row for row in reviewed}
        notes = database.rows(
            f"""
            SELECT {TRACE_HEX} AS id, start_ns, attributes FROM notes WHERE role = 'review'
            ORDER BY start_ns DESC, received_ns DESC LIMIT 1 BY trace_id, span_id
            """,
            {},
        )
        reviews = [
            ReviewRecord(
                trace_id=note["id"],
                time=moment(note["start_ns"]),
                review=note_content(note, schema.REVIEW),
                arms=request["arms"],
                model=request["model"] or None,
                prompt_version=request["prompt_version"] or None,
            )
            for note in notes
            if (request := requests.get(note["id"]))
        ]
        return reviews[: self.filters.limit]
