"""ClickHouse embedded in this process, through chDB."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from clickhouse_connect.driver.client import Client

from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace_store.database import ClickHouse, Result, json_layout
from morphtrace_store.engine import Engine

_log = logging.getLogger("morphtrace.store")

_CLEANUP_SECONDS = 60
# The engine rewrites a part once there is room for a tenth more than its size, and 1 MiB at least.
_DELETIONS = """
    SELECT latest_fail_reason,
        (SELECT min(free_space) FROM system.disks) < (
            SELECT greatest(1.1 * max(bytes_on_disk), 1048576) FROM system.parts
            WHERE active AND table = {table:String})
        AND (SELECT count() FROM system.merges) = 0
    FROM system.mutations WHERE table = {table:String} AND NOT is_done
"""
_UNFINISHED = "The deletion was not finished: {}. Free some space, and try again."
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
        self._engine = Engine(folder)
        self._erased = False
        super().__init__(self._engine.clients, shared=False)

    def insert(self, table: str, lines: bytes, columns: Sequence[str] | None = None) -> None:
        target = f"{table} ({', '.join(columns)})" if columns else table
        if table == "spans":  # repeats are rare there, and every reader copes with them
            target += " SETTINGS optimize_on_insert = 0"

        def send() -> None:
            # The client would pass them through a temporary file, which a crash leaves behind.
            with (
                self._engine.writers.borrow() as writer,
                writer.send_insert(f"INSERT INTO {target}", json_layout(columns)) as stream,
            ):
                stream.append(lines)
                stream.finish()

        self._engine.write(send, len(lines))

    def execute(self, sql: str, parameters: Mapping[str, Any] | None = None) -> None:
        self._engine.write(partial(super().execute, sql, parameters))

    def erase(self, table: str, change: str, parameters: Mapping[str, Any]) -> None:
        self._erased = True
        for _ in range(2):  # a new start of the engine cancels a deletion
            starts = self._engine.starts
            # The engine's own wait would never end on a full disk, and would keep it from starting.
            super().erase(table, f"{change} SETTINGS mutations_sync = 0", parameters)
            self._wait_for_deletion(table)
            self._engine.keep()
            if starts == self._engine.starts:
                return
        raise UnavailableError(_UNFINISHED.format("the disk refused a write"))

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
            self._engine.close()

    def _read(self, query: Callable[[Client], Result]) -> Result:
        return self._engine.read(partial(super()._read, query))

    def _wait_for_deletion(self, table: str) -> None:
        named, pause = {"table": table}, 0.01
        while deletions := self.tuples(_DELETIONS, named):
            for failure, lacks_room in deletions:
                if failure or lacks_room:
                    self.tuples("KILL MUTATION WHERE table = {table:String}", named)
                    cause = failure[:400] or "the disk has no room to rewrite the files"
                    raise UnavailableError(_UNFINISHED.format(cause))
            # The engine takes up a few parts, and then sleeps for a second unless it is woken.
            self.tuples(f"SYSTEM START MERGES {table}", {})
            time.sleep(pause := min(pause * 1.1, 0.5))

    def _wait_for_old_files(self) -> None:
        """Replaced files take space and may hold erased rows, and go only while the engine runs."""
        deadline = time.monotonic() + _CLEANUP_SECONDS
        allowed = 0 if self._erased else _BYTES_LEFT_BEHIND
        while self.tuples(_REPLACED_BYTES, {})[0][0] > allowed and time.monotonic() < deadline:
            time.sleep(0.1)
