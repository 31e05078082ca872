"""The store as the process that talks to the database has it."""

import logging
import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import orjson

from morphtrace.errors import MorphtraceError
from morphtrace.records import SpanData
from morphtrace_store.database import ClickHouse
from morphtrace_store.paging import PagedStore
from morphtrace_store.protocol import Answer, Query
from morphtrace_store.queries.view import DAY_NS, TRACE_HEX, checked_trace_id
from morphtrace_store.records import LogEvent
from morphtrace_store.rows import COLUMNS, encode_rows
from morphtrace_store.settings import StoreSettings
from morphtrace_store.settle import Settler
from morphtrace_store.spool import Spool
from morphtrace_store.tables import DAY, TRACE_TABLES

_log = logging.getLogger("morphtrace.store")

# Settling in bulk is cheaper, but a query has to wait for whatever is left.
_SETTLE_AT_ROWS = 20_000
_SETTLE_AFTER_SECONDS = 10
_TIDY_EVERY_SECONDS = 3600
_IDS_AT_ONCE = 3000  # a server takes 128 KiB in one parameter
_DUMP_ROWS = 5000
_DUMP_BYTES = 16 << 20
_KEY = "start_ns, trace_id, span_id, log_hash"
_NAMED = "user IN {users:Array(String)} OR trace_id IN {ids:Array(UUID)}"
_OF_TRACES = "DELETE WHERE trace_id IN {ids:Array(UUID)}"


class LocalStore(PagedStore):
    """Safe across threads."""

    def __init__(self, database: ClickHouse, settings: StoreSettings, spool: Spool) -> None:
        self.database = database
        self._settings = settings
        self._spool = spool
        self._settler = Settler(database, settings.trace_window_hours)
        self._count_lock = threading.Lock()
        self._rows_written = 0
        self._rows_settled = -1  # an earlier process may have left some

    def write(self, spans: Sequence[SpanData], events: Sequence[LogEvent] = ()) -> None:
        if spans or events:
            received_ns = self._settler.stamp()
            lines, rows = encode_rows(spans, events, received_ns, self._settings.prices)
            self.database.insert("spans", lines, COLUMNS)
            if not events:
                self._settler.in_hand.keep(received_ns, rows)
            self._count(len(spans) + len(events))

    def ask(self, query: Query[Answer]) -> Answer:
        self.catch_up()
        return query.run(self.database)

    def ping(self) -> None:
        """Raise UnavailableError unless the database answers."""
        self.database.tuples("SELECT 1", {})

    def catch_up(self) -> None:
        """Take in the spool, and make all that was written show in the request view."""
        with self._settler.lock:
            self._spool.drain(self.write)
            written = self._rows_written
            if written != self._rows_settled or self.database.shared:
                self._settler.settle()
                self._rows_settled = written

    def delete(self, *, users: Sequence[str] = (), trace_ids: Sequence[str] = ()) -> int:
        given = {"users": [u for u in users if u], "ids": list(map(checked_trace_id, trace_ids))}
        with self._settler.lock:
            self._spool.drain(self.write)
            # A request's row can outlive spans whose write was undone.
            found = self.database.tuples(
                f"""
                SELECT {TRACE_HEX} FROM spans WHERE {_NAMED}
                UNION DISTINCT SELECT {TRACE_HEX} FROM requests WHERE {_NAMED}
                """,
                given,
            )
            for first in range(0, len(found), _IDS_AT_ONCE):
                ids = {"ids": [row[0] for row in found[first : first + _IDS_AT_ONCE]]}
                # What names a user goes last, so that a second try still finds the traces.
                for table in TRACE_TABLES:
                    if table == "spans" and given["users"]:
                        self.database.erase(table, f"{_OF_TRACES} AND user = ''", ids)
                    self.database.erase(table, _OF_TRACES, ids)
        return len(found)

    def expire(self) -> None:
        """Drop the days that are older than the retention, if one is set."""
        if self._settings.retention_days is None:
            return
        first_kept = {"day": time.time_ns() // DAY_NS - self._settings.retention_days}
        with self._settler.lock:
            for table in TRACE_TABLES:
                old = f"SELECT DISTINCT {DAY} FROM {table} WHERE {DAY} < {{day:Int64}}"
                for (day,) in self.database.tuples(old, first_kept):
                    self.database.erase(table, "DROP PARTITION {day:UInt32}", {"day": day})

    def dump(self, after: str | None) -> tuple[bytes, str | None]:
        if after is None:
            with self._settler.lock:
                self._spool.drain(self.write)
        key = re.fullmatch(r"([0-9]{1,19})/([0-9a-f-]{36})/(\w*)/([0-9]{1,10})", after or "")
        if after is not None and key is None:
            raise MorphtraceError("That is not a backup's cursor. Start the backup again.")
        start, trace, span, log = key.groups() if key else (0, "0" * 32, "", 0)
        lines = self.database.json_lines(
            f"""
            SELECT * FROM spans FINAL
            WHERE start_ns BETWEEN {{start:UInt64}} AND (
                SELECT greatest(max(start_ns), {{start:UInt64}}) FROM (
                    SELECT start_ns FROM spans WHERE start_ns > {{start:UInt64}}
                    ORDER BY start_ns LIMIT {_DUMP_ROWS}))
                AND ({_KEY}) > ({{start:UInt64}}, {{trace:UUID}}, {{span:String}}, {{log:UInt32}})
            ORDER BY {_KEY} LIMIT {_DUMP_ROWS}
            """,
            {"start": int(start), "trace": trace, "span": span, "log": int(log)},
        )
        if not lines:
            return b"", None
        lines = lines[: lines.find(b"\n", _DUMP_BYTES) + 1 or None]
        last = orjson.loads(lines[lines.rfind(b"\n", 0, -1) + 1 :])
        return lines, "/".join(str(last[column]) for column in _KEY.split(", "))

    def restore(self, lines: bytes) -> None:
        arrival = {"received_ns": self._settler.stamp()}
        try:
            rows = [orjson.loads(line) | arrival for line in lines.splitlines()]
            ordered = [orjson.dumps([row[column] for column in COLUMNS]) for row in rows]
        except (ValueError, TypeError, KeyError):
            raise MorphtraceError("These are not the rows of a morphtrace backup.") from None
        if ordered:
            self.database.insert("spans", b"\n".join(ordered), COLUMNS)
            self._count(len(ordered))

    @contextmanager
    def maintained(self) -> Iterator[None]:
        """Catch up and apply the retention in the background, as a server must."""
        stop = threading.Event()
        thread = threading.Thread(target=self._maintain, args=(stop,), name="store", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _maintain(self, stop: threading.Event) -> None:
        settle_at, tidy_at = 0.0, time.monotonic() + _TIDY_EVERY_SECONDS
        while not stop.wait(0.25):
            now = time.monotonic()
            try:
                if now >= settle_at or self._rows_written - self._rows_settled >= _SETTLE_AT_ROWS:
                    settle_at = now + _SETTLE_AFTER_SECONDS
                    self.catch_up()
                if now >= tidy_at:
                    tidy_at = now + _TIDY_EVERY_SECONDS
                    self.expire()
                    self._settler.forget_old_writes()
            except (MorphtraceError, OSError) as error:
                _log.warning("The store's upkeep failed, and will be tried again. %s", error)
                stop.wait(_SETTLE_AFTER_SECONDS)

    def _count(self, rows: int) -> None:
        with self._count_lock:
            self._rows_written += rows
