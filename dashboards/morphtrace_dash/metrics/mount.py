"""Add `/metrics` to a server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI, Request, Response

from morphtrace_dash.metrics.exporter import Exporter
from morphtrace_dash.metrics.health import Health
from morphtrace_dash.metrics.settings import MetricsSettings
from morphtrace_evals.online.settings import AbSettings
from morphtrace_evals.settings import load_settings
from morphtrace_store.protocol import Store

_PLAIN = "text/plain; version=0.0.4; charset=utf-8"
_OPEN_METRICS = "application/openmetrics-text; version=1.0.0; charset=utf-8"


def mount_metrics(app: FastAPI, store: Store, health: Health) -> None:
    """The server must guard the path: nothing here checks a token."""
    settings = load_settings(MetricsSettings, "metrics")
    exporter = Exporter(store, health, settings, load_settings(AbSettings, "ab"))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with exporter.refreshing():
            yield

    router = APIRouter(lifespan=lifespan)

    # On the event loop, since slow queries may hold every worker thread.
    @router.get("/metrics", include_in_schema=False)
    async def metrics(request: Request) -> Response:
        wanted = "application/openmetrics-text" in request.headers.get("accept", "")
        media_type = _OPEN_METRICS if wanted else _PLAIN
        return Response(exporter.scrape(open_metrics=wanted), media_type=media_type)

    app.include_router(router)
