"""The server's HTTP side. Nothing in it is global, so one process can build several."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.responses import JSONResponse

from morphtrace.errors import UnavailableError
from morphtrace.redaction import Redactor
from morphtrace_app.server import otlp_http, sign_in, store_api
from morphtrace_app.server.access import Access, Guard
from morphtrace_app.server.health import Health
from morphtrace_app.server.receiver import Receiver
from morphtrace_app.server.settings import ServerSettings
from morphtrace_app.server.writer import Writer
from morphtrace_dash.metrics.mount import mount_metrics
from morphtrace_dash.web.mount import mount_web
from morphtrace_store.local import LocalStore


def create_app(store: LocalStore, settings: ServerSettings, redactor: Redactor) -> FastAPI:
    """`app.state` holds the `access`, `health` and `receiver` that gRPC shares."""
    access, health = Access(settings), Health()
    writer = Writer(store, health)
    receiver = Receiver(writer, redactor, health, settings.max_queue_mib << 20)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        writer.start()
        yield
        await asyncio.to_thread(writer.stop)

    # FastAPI's own documentation pages would load scripts from another site.
    app = FastAPI(title="morphtrace", lifespan=lifespan, docs_url=None, redoc_url=None)
    app.state.access, app.state.health, app.state.receiver = access, health, receiver
    app.add_middleware(Guard, access=access)
    app.router.routes.extend(otlp_http.routes(receiver, health))

    @app.get("/healthz")
    def healthz() -> JSONResponse:
        try:
            store.ping()
        except UnavailableError:
            return JSONResponse({"status": "the store does not answer"}, 503)
        # Still 200: a server that is taken out of service gets no write to recover with.
        return JSONResponse({"status": "cannot write" if health.last_write_failed else "ok"})

    app.include_router(store_api.build_router(store))
    app.include_router(sign_in.build_router(access))
    mount_metrics(app, store, health)
    mount_web(app, store, redactor)
    return app
