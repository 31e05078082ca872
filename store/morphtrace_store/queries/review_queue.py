"""Which requests a person should review next."""

from dataclasses import dataclass
from typing import Any

from morphtrace import schema
from morphtrace_store.protocol import Database
from morphtrace_store.queries.view import TRACE_HEX, checked_trace_id, request_view
from morphtrace_store.records import Filters

_REVIEWED = f"""(
    SELECT {TRACE_HEX} AS id, JSONExtractString(attributes, '{schema.REVIEW}') AS review,
        NOT JSONExtractBool(review, 'by_model')
            AND lowerUTF8(JSONExtractString(review, 'reviewer')) = lowerUTF8({{reviewer:String}})
            AS own
    FROM notes WHERE role = 'review'
)"""
_SCORED_CASES = f"""(
    SELECT DISTINCT
        JSONExtractString(JSONExtractString(attributes, '{schema.RUN_ITEM}'), 'trace_id') AS id
    FROM notes WHERE role = 'item' AND trace_id = {{run:UUID}} AND id != ''
)"""


@dataclass(frozen=True, slots=True)
class ReviewQueue:
    """Trace ids that `reviewer` has not rated: of a run's cases, if the filters name a run.

    The order is random but the same for everyone, so that people rate the same answers.
    """

    filters: Filters
    reviewer: str
    size: int = 20
    rated_by_others: bool = False

    def run(self, database: Database) -> list[str]:
        parameters: dict[str, Any]
        if self.filters.run_id:
            source, parameters = _SCORED_CASES, {"run": checked_trace_id(self.filters.run_id)}
        else:
            view, parameters = request_view(self.filters)
            source = f"(SELECT {TRACE_HEX} AS id FROM {view})"
        rated = f"AND id GLOBAL IN (SELECT id FROM {_REVIEWED})" if self.rated_by_others else ""
        rows = database.rows(
            f"""
            SELECT id FROM {source}
            WHERE id GLOBAL NOT IN (SELECT id FROM {_REVIEWED} WHERE own) {rated}
            ORDER BY cityHash64(id) LIMIT {{size:UInt32}}
            """,
            parameters | {"reviewer": self.reviewer, "size": self.size},
        )
        return [row["id"] for row in rows]
