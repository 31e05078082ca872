"""The embedded engine, kept from losing data to a disk that refuses a write.

chDB ignores such a write and only counts it. An insert, a merge or a deletion then ends as if all
were well, and its cut file replaces whole ones. So a write is done only once it is in the
checkpoint, which advances while the count stands still. When the count moves, the engine starts
again from the checkpoint, as it does after a crash.
"""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import clickhouse_connect
from clickhouse_connect.driver.client import Client
from clickhouse_connect.driver.exceptions import ClickHouseError

from morphtrace.errors import UnavailableError
from morphtrace_store.checkpoint import Checkpoint
from morphtrace_store.database import SETTINGS, Pool, Result, as_unavailable

_log = logging.getLogger("morphtrace.store")

_CONFIGURATION = Path(__file__).with_suffix(".xml")
_NO_MERGES = "&merge_tree.max_bytes_to_merge_at_max_space_in_pool=0"
_REFUSED_WRITES = (
    "SELECT value FROM system.events WHERE event = 'WriteBufferFromFileDescriptorWriteFailed'"
)
_WRITER_SETTINGS = {
    "max_threads": 1,
    "deduplicate_insert": "'disable'",  # else each block is hashed, for a log that is not kept
    "input_format_defaults_for_omitted_fields": 0,  # no column has a default of its own
}
_REFUSAL = "the disk refused a write, and may be full"
_MERGE_PAUSE_SECONDS = 10
_WATCH_SECONDS = 1
_SMALLEST_PART_BYTES = 4096
_SPARE_BYTES = 64 << 10


class Engine:
    """Safe across threads."""

    _refused_writes = 0  # the count is the process's, and outlives an engine

    def __init__(self, folder: Path) -> None:
        self.clients = Pool(self._connect_client, ClickHouseError)
        self.writers = Pool(self._connect_writer, RuntimeError)
        self.starts = 0
        self._folder = folder
        self._checkpoint = Checkpoint(folder)
        self._spare = folder / "spare"
        self._turns = _Turns()
        self._running = self._closed = False
        self._paused_at: float | None = None  # None while parts are merged
        self._closing = threading.Event()
        self._restart(self.starts, merging=True)
        self._watcher = threading.Thread(target=self._watch, name="checkpoint", daemon=True)
        self._watcher.start()

    def read(self, work: Callable[[], Result]) -> Result:
        """A cut file fails its checksum, so only a read that fails can have met one."""
        return self._guarded(work, keep=False, tries=2)

    def write(self, work: Callable[[], Result], size: int = 0) -> Result:
        """Return once what `work` wrote is in the checkpoint.

        It is not tried again: settling may have seen the rows that were undone, and would take
        the same rows for done.
        """

        def if_there_is_room() -> Result:
            if self._paused_at is not None:
                # Cheaper than another start, and it tells what is wrong with the disk.
                with as_unavailable(), TemporaryFile(dir=self._folder) as trial:
                    trial.write(bytes(size + _SMALLEST_PART_BYTES))
            return work()

        result = self._guarded(if_there_is_room, keep=True, tries=1)
        starts, paused_at = self.starts, self._paused_at
        if paused_at is not None and time.monotonic() > paused_at + _MERGE_PAUSE_SECONDS:
            self._restart(starts, merging=True)
        return result

    def keep(self) -> None:
        """Check what merges have written, and let go of the files that they replaced."""
        if self._checkpoint.is_behind():
            self._guarded(lambda: None, keep=True, tries=2)

    def close(self) -> None:
        self._closing.set()
        self._watcher.join()
        try:
            self.keep()
        finally:
            with self._turns.alone():
                self._closed = True
                self._stop()
                self._set_room_aside()

    def _guarded(self, work: Callable[[], Result], *, keep: bool, tries: int) -> Result:
        for _ in range(tries):
            with self._turns.together():
                starts, fault = self.starts, _REFUSAL
                try:
                    if self._running:
                        result = work()
                        if not keep or not (fault := self._advance()):
                            return result
                except UnavailableError:
                    if self._nothing_was_refused():
                        raise
            self._restart(starts, merging=False)
        raise UnavailableError(f"The store's database failed: {fault}.")

    def _advance(self) -> str:
        """Return what stood in the way, if anything."""
        try:
            return "" if self._checkpoint.advance(self._nothing_was_refused) else _REFUSAL
        except OSError as error:
            return f"its checkpoint could not be kept: {error}"

    def _nothing_was_refused(self) -> bool:
        return self._count_refused() == Engine._refused_writes

    def _count_refused(self) -> int:
        with self.writers.borrow() as writer:
            return int(writer.query(_REFUSED_WRITES).bytes() or 0)

    def _restart(self, starts: int, *, merging: bool) -> None:
        with self._turns.alone(), as_unavailable():
            if self._closed:  # the folder may be another process's by now
                raise UnavailableError("The store was closed.")
            if starts != self.starts:
                return  # another thread has just done it
            if not merging and self._paused_at is None:
                _log.warning("The disk refused a write, which was undone. Merging is paused.")
            self._stop()
            self._paused_at = None if merging else time.monotonic()
            self._spare.unlink(missing_ok=True)
            self._checkpoint.restore()
            refused = self._count_refused()  # the first connection starts the engine
            if not merging:  # else a merge may already have added to it
                Engine._refused_writes = refused
            self._set_room_aside()
            self._running = True
            self.starts += 1

    def _set_room_aside(self) -> None:
        """The engine writes a little as it starts, and must start on a full disk too."""
        with suppress(OSError):
            self._spare.write_bytes(os.urandom(_SPARE_BYTES))  # zeros might be compressed away

    def _stop(self) -> None:
        self._running = False
        self.writers.close()
        self.clients.close()

    def _watch(self) -> None:
        while not self._closing.wait(_WATCH_SECONDS):
            try:
                self.keep()
            except (UnavailableError, OSError) as error:
                _log.warning("The store's files could not be checked. %s", error)
                self._closing.wait(_MERGE_PAUSE_SECONDS)

    def _address(self) -> str:
        merges = "" if self._paused_at is None else _NO_MERGES
        return f"file:{self._folder}?config-file={_CONFIGURATION}{merges}"

    def _connect_client(self) -> Client:
        return clickhouse_connect.get_client(
            interface="chdb", path=self._address(), settings=dict(SETTINGS), tz_mode="aware"
        )

    def _connect_writer(self) -> Any:
        writer = _chdb().connect(self._address())
        settings = SETTINGS | _WRITER_SETTINGS
        writer.query("SET " + ", ".join(f"{name} = {value}" for name, value in settings.items()))
        return writer


def _chdb() -> Any:
    """chDB loads pyarrow and NumPy if it can, for formats that the store never asks for."""
    hide = "pyarrow" not in sys.modules and threading.active_count() == 1
    if hide:
        sys.modules["pyarrow"] = None  # type: ignore[assignment]
    try:
        return import_module("chdb")
    finally:
        if hide:
            del sys.modules["pyarrow"]


class _Turns:
    """Any number of threads together, or one alone, which goes before those that come later."""

    def __init__(self) -> None:
        self._door = threading.Lock()
        self._left = threading.Condition()
        self._inside = 0

    @contextmanager
    def together(self) -> Iterator[None]:
        with self._door, self._left:
            self._inside += 1
        try:
            yield
        finally:
            with self._left:
                self._inside -= 1
                self._left.notify()

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._door:
            with self._left:
                self._left.wait_for(lambda: not self._inside)
            yield
