"""ClickHouse embedded in this process, through chDB."""

import logging
import time
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import clickhouse_connect
from clickhouse_connect.driver.client import Client

from morphtrace.errors import MorphtraceError
from morphtrace_store.database import SETTINGS, ClickHouse, Pool, json_layout

_log = logging.getLogger("morphtrace.store")

_CONFIGURATION = Path(__file__).with_suffix(".xml")
_CLEANUP_SECONDS = 60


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
        super().__init__(self._connect_client, shared=False)

    def insert(self, table: str, lines: bytes, columns: Sequence[str] | None = None) -> None:
        # The client would pass them through a temporary file, which a crash leaves behind.
        target = f"{table} ({', '.join(columns)})" if columns else table
        with (
            self._writers.borrow() as writer,
            writer.send_insert(f"INSERT INTO {target}", json_layout(columns)) as stream,
        ):
            stream.append(lines)
            stream.finish()

    def erase(self, table: str, change: str, parameters: Mapping[str, Any]) -> None:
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
            if self._erased:
                self._wait_for_old_files()
        finally:
            self._writers.close()
            super().close()

    def _wait_for_old_files(self) -> None:
        """Erased rows lie in replaced files, which the engine removes only while it runs."""
        deadline = time.monotonic() + _CLEANUP_SECONDS
        replaced = "SELECT 1 FROM system.parts WHERE _state IN ('Outdated', 'Deleting') LIMIT 1"
        while self.tuples(replaced, {}) and time.monotonic() < deadline:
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
