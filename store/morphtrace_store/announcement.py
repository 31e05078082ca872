"""Where a running server says that it listens. Cheap to import, since every run looks here."""

from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from morphtrace.home import home
from morphtrace_store.settings import StoreSettings

if TYPE_CHECKING:
    from morphtrace_store.remote import RemoteStore


def announcement_path() -> Path:
    return home() / "server.json"


def announced_server() -> "RemoteStore | None":
    try:
        announced = orjson.loads(announcement_path().read_bytes())
    except OSError:  # none, or another user's
        return None
    from morphtrace_store.remote import RemoteStore

    server = RemoteStore(**announced)
    return server if server.listens() else None


def server_url(settings: StoreSettings) -> str | None:
    """The base of links to traces: the endpoint, else the server running on this home folder."""
    if settings.endpoint:
        return settings.endpoint
    server = announced_server()
    return server.url if server else None
