"""A seeded sample of requests, picked without reading their spans."""

from dataclasses import dataclass

from morphtrace_store.protocol import Database
from morphtrace_store.queries.view import TRACE_HEX, request_view
from morphtrace_store.records import Filters


@dataclass(frozen=True, slots=True)
class Drawn:
    trace_ids: list[str]  # newest first
    matching: int  # the requests that they were drawn from


@dataclass(frozen=True, slots=True)
class Draw:
    """The `size` requests with the lowest SHA-256 of `salt` and their trace id.

    So a larger draw holds every smaller one.
    """

    filters: Filters
    salt: str
    size: int

    def run(self, database: Database) -> Drawn:
        view, parameters = request_view(self.filters)
        newest = "ORDER BY start_ns DESC, trace_id DESC LIMIT {newest:UInt64}"
        matching = f"(SELECT trace_id, start_ns FROM {view} {newest if self.filters.limit else ''})"
        parameters |= {"newest": self.filters.limit, "salt": self.salt, "size": self.size}
        rows = database.rows(
            f"""
            SELECT {TRACE_HEX} AS id FROM (
                SELECT * FROM {matching}
                ORDER BY SHA256(concat({{salt:String}}, {TRACE_HEX})) LIMIT {{size:UInt64}}
            ) ORDER BY start_ns DESC, trace_id DESC
            """,
            parameters,
        )
        count = len(rows)
        if count == self.size:
            count = database.rows(f"SELECT count() AS n FROM {matching}", parameters)[0]["n"]
        return Drawn([row["id"] for row in rows], count)
