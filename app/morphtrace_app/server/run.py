"""Running the server: its ports, its store, and a clean stop."""

import logging
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from signal import SIGINT, SIGTERM, signal

import uvicorn
from fastapi import FastAPI

from morphtrace.errors import MorphtraceError
from morphtrace.redaction import Redactor
from morphtrace_app.server import memory
from morphtrace_app.server.app import create_app
from morphtrace_app.server.settings import DEFAULT_GRPC_PORT, ServerSettings, is_loopback
from morphtrace_store.connect import announce, own_store
from morphtrace_store.settings import StoreSettings

_log = logging.getLogger(__name__)

_STOP_SECONDS = 10
_TICKS_BETWEEN_TRIMS = 300  # of a tenth of a second
_LOCAL_FORMS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(settings: ServerSettings, store_settings: StoreSettings, redactor: Redactor) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    if not (is_loopback(settings.host) or settings.has_tokens):
        raise MorphtraceError(
            f"listening on {settings.host} needs a token. Set MORPHTRACE_SERVER_TOKEN, or"
            " MORPHTRACE_SERVER_WRITE_TOKEN and MORPHTRACE_SERVER_READ_TOKEN."
        )
    memory.tune_allocator()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # uvicorn raises the signal again once it has stopped; the store must still be closed.
    for number in (SIGINT, SIGTERM):
        signal(number, _interrupt)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(_listen(settings.host, settings.port, "--port"))
        store = stack.enter_context(own_store(store_settings, redactor))
        app = create_app(store, settings, redactor)
        memory.collect_rarely()
        host, port = listener.getsockname()[:2]
        url = f"http://{_address(_LOCAL_FORMS.get(host, host), port)}"

        def ready(grpc_address: str | None) -> None:
            if not store_settings.url:  # only the embedded store keeps other processes out
                stack.enter_context(announce(url, app.state.access.local_token))
            if grpc_address:
                print(f"OTLP/gRPC on {grpc_address}", file=sys.stderr)
            print(f"morphtrace is serving on http://{_address(host, port)}", file=sys.stderr)

        _Server(app, settings, ready).run([listener])


class _Server(uvicorn.Server):
    """uvicorn, with the gRPC receiver on the same event loop."""

    def __init__(
        self, app: FastAPI, settings: ServerSettings, ready: Callable[[str | None], None]
    ) -> None:
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=75,  # longer than exporters and proxies keep a connection idle
            timeout_graceful_shutdown=_STOP_SECONDS,
        )
        super().__init__(config)
        self._state = app.state
        self._settings = settings
        self._ready = ready
        self._stop_grpc: Callable[[float], Awaitable[None]] | None = None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        grpc_address = await self._start_grpc() if self._settings.grpc else None
        await super().startup(sockets)
        self._ready(grpc_address)

    async def on_tick(self, counter: int) -> bool:
        if counter % _TICKS_BETWEEN_TRIMS == 0:
            memory.give_back()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._stop_grpc:
            await self._stop_grpc(_STOP_SECONDS)
        await super().shutdown(sockets)

    async def _start_grpc(self) -> str | None:
        from morphtrace_app.server.otlp_grpc import grpc_server

        asked = self._settings.grpc_port
        port = DEFAULT_GRPC_PORT if asked is None else asked
        try:
            # Tried first, as gRPC does not say why it cannot listen.
            with _listen(self._settings.host, port, "--grpc-port") as trial:
                host = trial.getsockname()[0]
        except MorphtraceError as error:
            if asked is not None:
                raise
            _log.warning("OTLP/gRPC is off: %s", error)
            return None
        server = grpc_server(self._state.receiver, self._state.access, self._state.health)
        port = server.add_insecure_port(_address(host, port))
        await server.start()
        self._stop_grpc = server.stop
        return _address(host, port)


def _listen(host: str, port: int, flag: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise MorphtraceError(
            f"cannot listen on {_address(host, port)}: {cause}. Choose another {flag} or --host."
        ) from None


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _interrupt(*_: object) -> None:
    raise KeyboardInterrupt
