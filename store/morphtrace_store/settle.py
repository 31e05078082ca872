"""Bring `requests` and `notes` up to date with `spans`.

A write is one insert, into `spans`, stamped with its time of arrival. Settling finds the writes
that the `settled` table does not list, and sums up again each trace that they touch. Every step
can be repeated, so a crash or a second server at the same work changes nothing.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from morphtrace_store.database import ClickHouse
from morphtrace_store.queries.view import TRACE_HEX
from morphtrace_store.rows import Row, json_rows
from morphtrace_store.summary import Facts, as_facts, summarize

# How long a write may take to become visible, plus how far servers' clocks may differ.
_SLACK_NS = 10 * 60 * 10**9
_ROWS_AT_ONCE = 50_000
_WRITES_AT_ONCE = 4_000
_FACTS = slice(1, 1 + len(Facts._fields))  # of a row

_NOTE_ROLES = ("feedback", "review", "run", "item")
_REQUEST_ROLES = ("span", "request", "run", "log", "opening")
_NEW = "received_ns IN {writes:Array(UInt64)}"
_TOUCHED = (
    f"trace_id GLOBAL IN (SELECT trace_id FROM spans WHERE {_NEW} AND role IN {_REQUEST_ROLES})"
)
_UNSETTLED = f"""
    SELECT received_ns, count() AS rows, countIf(role IN {_NOTE_ROLES}),
        minIfOrNull(start_ns, role IN {_REQUEST_ROLES})
    FROM spans WHERE received_ns > {{since:UInt64}} GROUP BY received_ns
    HAVING (received_ns, rows) GLOBAL NOT IN
        (SELECT received_ns, rows FROM settled WHERE received_ns > {{since:UInt64}})
    ORDER BY received_ns
"""
_NOTE_COLUMNS = "role, trace_id, span_id, start_ns, received_ns, duration_ns, label, attributes"
_COPY_NOTES = f"""
    INSERT INTO notes ({_NOTE_COLUMNS}) SELECT {_NOTE_COLUMNS}
    FROM spans WHERE {_NEW} AND role IN {_NOTE_ROLES}
"""


_Known = dict[int, list[tuple[str, Facts]]]  # by time of arrival, each with its trace id


class _Write(NamedTuple):
    received_ns: int
    rows: int
    notes: int
    first_ns: int | None  # None if it holds only notes


class _InHand:
    """The facts of this process's latest writes, which settling then need not read back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._writes: _Known = {}
        self._rows = 0

    def keep(self, received_ns: int, rows: Sequence[Row]) -> None:
        with self._lock:
            if self._rows + len(rows) <= _ROWS_AT_ONCE:
                self._rows += len(rows)
                self._writes[received_ns] = [(row[0], as_facts(row[_FACTS])) for row in rows]

    def take(self, writes: Sequence[_Write]) -> _Known:
        """Give up all, and return those of `writes` that the table holds row for row."""
        with self._lock:
            kept, self._writes, self._rows = self._writes, {}, 0
        return {ns: kept[ns] for ns, rows, *_ in writes if len(kept.get(ns, ())) == rows}


class Settler:
    def __init__(self, database: ClickHouse, trace_window_hours: int | None) -> None:
        self.lock = threading.RLock()
        self.in_hand = _InHand()
        self._database = database
        self._window_ns = trace_window_hours * 3600 * 10**9 if trace_window_hours else None
        self._clock_lock = threading.Lock()
        self._checked_ns = self._clock_ns = self._last_mark_ns()

    def stamp(self) -> int:
        """Return a time of arrival that is new, and never in a stretch already settled."""
        with self._clock_lock:
            self._clock_ns = max(time.time_ns(), self._clock_ns + 1)
            return self._clock_ns

    def settle(self) -> None:
        with self.lock:
            began_ns = self.stamp()
            since = {"since": max(self._checked_ns - _SLACK_NS, 0)}
            found = [_Write(*row) for row in self._database.tuples(_UNSETTLED, since)]
            known = self.in_hand.take(found)
            groups = list(_grouped(found))
            for group in groups:
                self._settle(group, known)
                done = [(write.received_ns, write.rows) for write in group]
                if group is groups[-1]:
                    done.append((began_ns, 0))
                self._database.insert("settled", json_rows(done), ("received_ns", "rows"))
            self._checked_ns = began_ns

    def forget_old_writes(self) -> None:
        before = {"before": max(self._last_mark_ns() - _SLACK_NS, 0)}
        self._database.erase("settled", "DELETE WHERE received_ns < {before:UInt64}", before)

    def _last_mark_ns(self) -> int:
        """An entry of no rows marks a time before which all was settled."""
        marks = self._database.tuples("SELECT max(received_ns) FROM settled WHERE rows = 0", {})
        return int(marks[0][0])

    def _settle(self, writes: Sequence[_Write], known: _Known) -> None:
        parameters: dict[str, Any] = {"writes": [write.received_ns for write in writes]}
        if any(write.notes for write in writes):
            self._database.execute(_COPY_NOTES, parameters)
        starts = [write.first_ns for write in writes if write.first_ns is not None]
        if not starts:
            return
        parameters["earliest"] = max(min(starts) - self._window_ns, 0) if self._window_ns else 0
        requests = self._summaries(parameters, known)
        if not requests:
            return
        parameters["first"] = min(request["first_ns"] for request in requests)
        parameters["last"] = max(request["last_ns"] for request in requests)
        left_behind = self._superseded(requests, parameters)
        self._database.insert("requests", json_rows(requests + left_behind))
        # Of two servers that settle one trace at once, the later to write sees both rows here.
        any_time = parameters | {"first": parameters["earliest"], "last": 2**64 - 1}
        if self._database.shared and (superseded := self._superseded([], any_time)):
            self._database.insert("requests", json_rows(superseded))

    def _summaries(self, parameters: dict[str, Any], known: _Known) -> list[dict[str, Any]]:
        in_hand = [write for write in parameters["writes"] if write in known]
        sql = f"""
            SELECT {TRACE_HEX}, {", ".join(Facts._fields)} FROM spans
            WHERE {_TOUCHED} AND role IN {_REQUEST_ROLES} AND start_ns >= {{earliest:UInt64}}
                AND received_ns NOT IN {{in_hand:Array(UInt64)}}
        """
        trace_ids, *columns = self._database.columns(sql, parameters | {"in_hand": in_hand}) or [()]
        read = zip(trace_ids, map(as_facts, zip(*columns, strict=True)), strict=True)
        traces: dict[str, list[Facts]] = defaultdict(list)
        for trace_id, facts in chain(read, *map(known.__getitem__, in_hand)):
            if facts.role in _REQUEST_ROLES:
                traces[trace_id].append(facts)
        return list(filter(None, map(summarize, traces, traces.values())))

    def _superseded(
        self, fresh: Sequence[dict[str, Any]], parameters: dict[str, Any]
    ) -> list[dict[str, Any]]:
        """Cancel the rows left behind when a late span moves a request's start, its key."""
        sql = f"""
            SELECT {TRACE_HEX}, version, start_ns FROM requests FINAL
            WHERE start_ns BETWEEN {{first:UInt64}} AND {{last:UInt64}} AND {_TOUCHED}
        """
        stored = self._database.tuples(sql, parameters)
        if not stored:
            return []
        rows = [
            *sorted(map(tuple, stored)),
            *((r["trace_id"], r["version"], r["start_ns"]) for r in fresh),
        ]
        latest = {row[0]: row for row in sorted(rows, key=lambda row: row[1])}
        return [
            {"trace_id": trace_id, "start_ns": start_ns, "version": version, "superseded": 1}
            for trace_id, version, start_ns in rows
            if start_ns != latest[trace_id][2]
        ]


def _grouped(writes: Sequence[_Write]) -> Iterator[list[_Write]]:
    group: list[_Write] = []
    rows = 0
    for write in writes:
        group.append(write)
        rows += write.rows
        if rows >= _ROWS_AT_ONCE or len(group) == _WRITES_AT_ONCE:
            yield group
            group, rows = [], 0
    if group:
        yield group
