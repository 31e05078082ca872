"""ClickHouse embedded in this process, through chDB."""

import logging
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import clickhouse_connect
from clickhouse_connect.driver.client import Client

from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace_store.database import SETTINGS, ClickHouse, Pool, json_layout

_log = logging.getLogger("morphtrace.store")

_CONFIGURATION = Path(__file__).with_suffix(".xml")
_CLEANUP_SECONDS = 60
_REFUSED_WRITES = (
    "SELECT sum(value) FROM system.events WHERE event = 'WriteBufferFromFileDescriptorWriteFailed'"
)
_INSERTED_PARTS = """
    SELECT table, name FROM system.parts
    WHERE active AND min_block_number = max_block_number AND data_version = min_block_number
        AND toUnixTimestamp(modification_time) >= {since:UInt32} - 1
"""
_ONE_ANSWER = "check_query_single_value_result = 1"
_REPLACED_BYTES = (
    "SELECT sum(bytes_on_disk) FROM system.parts WHERE _state IN ('Outdated', 'Deleting')"
)
_BYTES_LEFT_BEHIND = 1 << 20


class Embedded(ClickHouse):
    def __init__(self, folder: Path) -> None:
        if find_spec("chdb") is None:
            raise MorphtraceError(
                "The embedded store needs chdb-core, which has no build for this system. "
                "Use --store clickhouse://… or --endpoint, or run morphtrace under WSL or Docker."
            )
        folder = folder.resolve()
        if "?" in str(folder):  # the engine would cut the path there, and write to another folder
            raise MorphtraceError(
                f'The embedded store cannot be kept in {folder}, as the path holds a "?". '
                "Set MORPHTRACE_HOME to another folder."
            )
        self._address = f"file:{folder}?config-file={_CONFIGURATION}"
        self._writers = Pool(self._connect_writer, RuntimeError)
        self._erased = False
        self._repair_lock = threading.Lock()
        self._damaged_since: int | None = None
        self._merges_stopped = False
        super().__init__(self._connect_client, shared=False)
        self._refused_writes: int = self.tuples(_REFUSED_WRITES, {})[0][0]

    def insert(self, table: str, lines: bytes, columns: Sequence[str] | None = None) -> None:
        # The client would pass them through a temporary file, which a crash leaves behind.
        target = f"{table} ({', '.join(columns)})" if columns else table
        with (
            self._writing() as writer,
            writer.send_insert(f"INSERT INTO {target}", json_layout(columns)) as stream,
        ):
            stream.append(lines)
            stream.finish()

    def execute(self, sql: str, parameters: Mapping[str, Any] | None = None) -> None:
        with self._writing():
            super().execute(sql, parameters)

    def erase(self, table: str, change: str, parameters: Mapping[str, Any]) -> None:
        if (
            self._merges_stopped
        ):  # a deletion rewrites files as a merge does, and would wait for one
            raise UnavailableError(
                "Nothing was deleted, as the disk refused the last write. "
                "Free some space, restart the server, and try again."
            )
        super().erase(table, change, parameters)
        self._erased = True

    def report_damage(self) -> None:
        """The engine sets a file that it cannot read aside, and goes on without a word."""
        broken = "SELECT path FROM system.detached_parts WHERE startsWith(reason, 'broken')"
        for (path,) in self.tuples(broken, {}):
            _log.warning(
                "%s is damaged, and what it held is missing from the store. "
                "Restore a backup if you have one, and remove that folder.",
                path,
            )

    def close(self) -> None:
        try:
            self._wait_for_old_files()
        finally:
            self._writers.close()
            super().close()

    @contextmanager
    def _writing(self) -> Iterator[Any]:
        """Fail if the disk refused a write. The engine only counts that, and keeps the cut file."""
        with self._writers.borrow() as writer:
            self._repair(writer)
            before, began = self._refused_writes, int(time.time())
            yield writer
            refused = int(writer.query(_REFUSED_WRITES).bytes())
            if refused == before:
                if self._merges_stopped:
                    self._merges_stopped = False
                    writer.query("SYSTEM START MERGES")
                return
            with self._repair_lock:
                self._refused_writes = max(refused, self._refused_writes)
                self._damaged_since = min(began, self._damaged_since or began)
                # A merge on such a disk would replace whole files with a cut one.
                writer.query("SYSTEM STOP MERGES")
                self._merges_stopped = True
            self._repair(writer)
            raise OSError("the disk refused a write, and may be full")

    def _repair(self, writer: Any) -> None:
        """Drop the cut files of inserts that were refused, which would fail every query."""
        with self._repair_lock:
            if self._damaged_since is None:
                return
            for table, part in self.tuples(_INSERTED_PARTS, {"since": self._damaged_since}):
                check = f"CHECK TABLE {table} PART '{part}' SETTINGS {_ONE_ANSWER}"
                if not int(writer.query(check).bytes()):
                    writer.query(f"ALTER TABLE {table} DROP PART '{part}'")
            self._damaged_since = None

    def _wait_for_old_files(self) -> None:
        """Replaced files take space and may hold erased rows, and go only while the engine runs."""
        deadline = time.monotonic() + _CLEANUP_SECONDS
        allowed = 0 if self._erased else _BYTES_LEFT_BEHIND
        while self.tuples(_REPLACED_BYTES, {})[0][0] > allowed and time.monotonic() < deadline:
            time.sleep(0.1)

    def _connect_client(self) -> Client:
        return clickhouse_connect.get_client(
            interface="chdb", path=self._address, settings=dict(SETTINGS), tz_mode="aware"
        )

    def _connect_writer(self) -> Any:
        import chdb

        writer = chdb.connect(self._address)
        writer.query("SET " + ", ".join(f"{name} = {value}" for name, value in SETTINGS.items()))
        return writer
