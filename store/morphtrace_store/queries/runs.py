"""Gate and eval runs, and their items."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson

from morphtrace import schema
from morphtrace_store.protocol import Database
from morphtrace_store.queries.traces import json_value
from morphtrace_store.queries.view import TRACE_HEX, checked_trace_id, moment, nanoseconds
from morphtrace_store.records import RunRecord

_RUNS = f"""(
    SELECT {TRACE_HEX} AS id, start_ns, duration_ns, label AS kind, attributes,
        JSONExtractString(attributes, '{schema.RUN_SUITE}') AS suite,
        JSONExtractString(attributes, '{schema.RUN_TARGET}') AS target,
        JSONExtractString(attributes, '{schema.RUN_SOURCE}') AS source
    FROM notes WHERE role = 'run' ORDER BY received_ns DESC LIMIT 1 BY trace_id
)"""
# A resumed run sends its items again, and not always under the same span ids.
_ITEMS = f"""(
    SELECT JSONExtractUInt(attributes, '{schema.RUN_ITEM_INDEX}') AS position, label,
        JSONExtractString(attributes, '{schema.RUN_ITEM}') AS item
    FROM notes WHERE role = 'item' AND trace_id = {{run:UUID}}
    ORDER BY received_ns DESC LIMIT 1 BY position
)"""


@dataclass(frozen=True, slots=True)
class Runs:
    """Runs, newest first."""

    kind: str | None = None
    suite: str | None = None
    target: str | None = None
    source: str | None = None
    run_id: str | None = None
    since: datetime | None = None
    limit: int = 100

    def run(self, database: Database) -> list[RunRecord]:
        equal = {
            "kind": self.kind,
            "suite": self.suite,
            "target": self.target,
            "source": self.source,
            "id": checked_trace_id(self.run_id) if self.run_id else None,
        }
        given = {name: value for name, value in equal.items() if value is not None}
        conditions = "".join(f" AND {name} = {{{name}:String}}" for name in given)
        since = nanoseconds(self.since) if self.since else 0
        rows = database.rows(
            f"""
            SELECT * FROM {_RUNS} WHERE start_ns >= {{since:UInt64}} {conditions}
            ORDER BY start_ns DESC, id LIMIT {{limit:UInt64}}
            """,
            given | {"since": since, "limit": max(self.limit, 0)},
        )
        return [_run(row) for row in rows]


@dataclass(frozen=True, slots=True)
class LatestRuns:
    """The newest run of each kind, suite, target and source, newest first."""

    limit: int = 1000

    def run(self, database: Database) -> list[RunRecord]:
        rows = database.rows(
            f"""
            SELECT * FROM {_RUNS} ORDER BY start_ns DESC, id
            LIMIT 1 BY kind, suite, target, source LIMIT {{limit:UInt64}}
            """,
            {"limit": max(self.limit, 0)},
        )
        return [_run(row) for row in rows]


@dataclass(frozen=True, slots=True)
class RunItem:
    index: int
    group: str
    item: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Items:
    items: list[RunItem]
    groups: dict[str, int]  # how many items the whole run has in each group


@dataclass(frozen=True, slots=True)
class RunItems:
    """A page of one run's items, in their order."""

    run_id: str
    group: str | None = None
    offset: int = 0
    limit: int = 50

    def run(self, database: Database) -> Items:
        run = {"run": checked_trace_id(self.run_id)}
        counts = database.rows(
            f"SELECT label, count() AS n FROM {_ITEMS} GROUP BY label ORDER BY n DESC, label",
            run,
        )
        in_group = "" if self.group is None else "WHERE label = {group:String}"
        rows = database.rows(
            f"""
            SELECT * FROM {_ITEMS} {in_group}
            ORDER BY position LIMIT {{limit:UInt64}} OFFSET {{offset:UInt64}}
            """,
            run
            | {
                "group": self.group or "",
                "limit": max(self.limit, 0),
                "offset": max(self.offset, 0),
            },
        )
        return Items(
            [RunItem(r["position"], r["label"], _as_object(r["item"])) for r in rows],
            {row["label"]: row["n"] for row in counts},
        )


@dataclass(frozen=True, slots=True)
class EveryRunItem:
    run_id: str

    def run(self, database: Database) -> list[dict[str, Any]]:
        rows = database.rows(
            f"SELECT item FROM {_ITEMS} ORDER BY position", {"run": checked_trace_id(self.run_id)}
        )
        return [_as_object(row["item"]) for row in rows]


@dataclass(frozen=True, slots=True)
class ItemOfTrace:
    """The item of an eval run whose call made this trace; empty if there is none."""

    run_id: str
    trace_id: str

    def run(self, database: Database) -> dict[str, Any]:
        rows = database.rows(
            """
            SELECT attributes FROM notes
            WHERE role = 'item' AND trace_id = {run:UUID} AND position(attributes, {call:String})
            ORDER BY received_ns DESC
            """,
            {"run": checked_trace_id(self.run_id), "call": checked_trace_id(self.trace_id)},
        )
        items = (note_content(row, schema.RUN_ITEM) for row in rows)
        return next((item for item in items if item.get("trace_id") == self.trace_id), {})


def note_content(row: dict[str, Any], attribute: str) -> dict[str, Any]:
    return _as_object(orjson.loads(row["attributes"]).get(attribute))


def _as_object(stored: Any) -> dict[str, Any]:
    content = json_value(stored)
    return content if isinstance(content, dict) else {}


def _run(row: dict[str, Any]) -> RunRecord:
    return RunRecord(
        id=row["id"],
        kind=row["kind"],
        suite=row["suite"],
        target=row["target"],
        source=row["source"],
        start=moment(row["start_ns"]),
        duration_ms=row["duration_ns"] / 1e6,
        result=note_content(row, schema.RUN_RESULT),
    )
