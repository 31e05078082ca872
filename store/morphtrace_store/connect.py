"""Find the store: a named server, else the one running on this home folder, else the database.

One process at a time may open the embedded database, and it holds a lock while it does.
"""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import orjson
from filelock import FileLock, Timeout

from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace.home import home, make_folder
from morphtrace_store.announcement import announced_server, announcement_path
from morphtrace_store.protocol import Store
from morphtrace_store.remote import RemoteStore
from morphtrace_store.settings import StoreSettings

if TYPE_CHECKING:
    from morphtrace.redaction import Redactor
    from morphtrace_store.local import LocalStore

_log = logging.getLogger("morphtrace.store")

_FOLDER = "store"


@contextmanager
def open_store(settings: StoreSettings, redactor: "Redactor | None" = None) -> Iterator[Store]:
    """Leave the block before any slow work, as other commands wait for it.

    The redactor is for spool files, which the tracer has already redacted by its own rules.
    """
    with ExitStack() as stack:
        server = RemoteStore(settings.endpoint, settings.token) if settings.endpoint else None
        if server is None and not settings.url:
            server = _lock_or_find_server(stack, settings)
        yield server or stack.enter_context(_open_database(settings, redactor))


@contextmanager
def own_store(
    settings: StoreSettings, redactor: "Redactor | None" = None
) -> Iterator["LocalStore"]:
    """Open the database for a server, and keep it up to date in the background."""
    with ExitStack() as stack:
        if not settings.url and (server := _lock_or_find_server(stack, settings)):
            raise MorphtraceError(
                f"A server at {server.url} already runs on {home()}. "
                "Use that one, or set MORPHTRACE_HOME to another folder."
            )
        store = stack.enter_context(_open_database(settings, redactor))
        stack.enter_context(store.maintained())
        yield store


@contextmanager
def announce(url: str, token: str | None) -> Iterator[None]:
    """Tell commands that find the store locked where its server listens."""
    make_folder(home(), _FOLDER)
    path = announcement_path()
    _write_whole(path, orjson.dumps({"url": url, "token": token}))
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


def _lock_or_find_server(stack: ExitStack, settings: StoreSettings) -> RemoteStore | None:
    folder = make_folder(home(), _FOLDER)
    lock = FileLock(folder.with_name("store.lock"), thread_local=False)
    deadline = time.monotonic() + settings.lock_wait_seconds
    while True:
        try:
            stack.enter_context(lock.acquire(timeout=0))
        except Timeout:
            if server := announced_server():
                return server
        else:
            announcement_path().unlink(missing_ok=True)  # left by a killed server
            return None
        if time.monotonic() > deadline:
            raise UnavailableError(
                f"Another command has held the store in {folder.parent} for "
                f"{settings.lock_wait_seconds:g} seconds. Wait for it to end, or run "
                "`morphtrace serve`, through which any number of commands work at once."
            )
        time.sleep(0.05)


@contextmanager
def _open_database(settings: StoreSettings, redactor: "Redactor | None") -> Iterator["LocalStore"]:
    from morphtrace_store import tables
    from morphtrace_store.database import open_server
    from morphtrace_store.embedded import Embedded
    from morphtrace_store.local import LocalStore
    from morphtrace_store.spool import Spool

    if settings.url:
        database = open_server(settings.url)
    else:
        # Merely starting the engine writes to its folder, so the version is checked outside it.
        folder, stamp = home() / _FOLDER, home() / "store.version"
        version = int(stamp.read_text() or 0) if stamp.exists() else 0
        tables.refuse_newer(f"The store in {home()}", version)
        if version < tables.VERSION:
            _write_whole(stamp, b"%d\n" % tables.VERSION)
        database = Embedded(folder)
        database.report_damage()
    with closing(database):
        tables.migrate(database)
        store = LocalStore(database, settings, Spool(home(), redactor))
        try:
            store.expire()
        except UnavailableError as error:  # a full disk must not keep the store from being read
            _log.warning("Days past the retention could not be dropped yet. %s", error)
        yield store


def _write_whole(path: Path, content: bytes) -> None:
    partial = path.with_suffix(f".{os.getpid()}.partial")
    partial.touch(mode=0o600)
    partial.write_bytes(content)
    partial.replace(path)
