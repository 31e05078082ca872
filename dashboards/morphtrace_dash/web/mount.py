"""Add the pages and the JSON API to a server."""

from fastapi import FastAPI, Request, Response

from morphtrace.redaction import Redactor
from morphtrace_dash.web import api, assets
from morphtrace_dash.web.pages import experiments, overview, review, runs, traces
from morphtrace_dash.web.probe import Prober
from morphtrace_dash.web.responses import failure
from morphtrace_dash.web.settings import WebSettings
from morphtrace_dash.web.site import Site
from morphtrace_evals.online.settings import AbSettings
from morphtrace_evals.settings import load_settings
from morphtrace_store.protocol import Store

ROUTERS = [module.router for module in (assets, api, overview, traces, runs, experiments, review)]


def mount_web(app: FastAPI, store: Store, redactor: Redactor) -> None:
    """The server must guard every path but `/static/`: nothing here checks a token."""
    prober = Prober(load_settings(WebSettings, "web"))
    app.state.site = Site(store, redactor, load_settings(AbSettings, "ab"), prober)
    for router in ROUTERS:
        app.include_router(router)

    @app.exception_handler(404)
    def unknown_address(request: Request, _: Exception) -> Response:
        return failure(request, "There is nothing at this address.", 404)
