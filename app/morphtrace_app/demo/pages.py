"""Leave the demo's traces and runs open in a server."""

import socket

from morphtrace.redaction import Redactor
from morphtrace_app.server.run import serve
from morphtrace_app.server.settings import ServerSettings
from morphtrace_store.connect import open_store
from morphtrace_store.remote import RemoteStore
from morphtrace_store.settings import StoreSettings


def serve_pages() -> None:
    with open_store(StoreSettings()) as store:
        if isinstance(store, RemoteStore):
            print(f"\nmorphtrace is already serving this folder on {store.url}")
            return
    usual = ServerSettings()
    with socket.socket() as probe:
        is_taken = probe.connect_ex((usual.host, usual.port)) == 0
    print("\nOpen the address below for traces, runs and /metrics. Ctrl-C stops it.", flush=True)
    serve(ServerSettings(port=0) if is_taken else usual, StoreSettings(), Redactor())
