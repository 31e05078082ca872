"""Pages, JSON and errors as responses, all under one strict policy."""

from collections.abc import Callable, Coroutine
from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import urlencode

import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader
from starlette.exceptions import HTTPException

from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace.jsontext import as_text
from morphtrace_dash.web.assets import asset_url
from morphtrace_evals.reports import figures
from morphtrace_evals.reports.html import environment

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class NotFound(MorphtraceError):
    """The address is well formed, but the store has nothing under it."""


def page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    def here(**changes: Any) -> str:
        """This page's address, with other values in its query."""
        return link(request.scope["path"], **dict(request.query_params) | changes)

    shared = {
        "here": here,
        "query": {name: value for name, value in request.query_params.items() if value},
        "signed_in": getattr(request.state, "signed_in", False),
    }
    return HTMLResponse(
        _templates().get_template(template).render(shared | values), status, HEADERS
    )


def link(path: str, /, **query: Any) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def redirect(address: str) -> Response:
    return RedirectResponse(address, 303, HEADERS)


def json(value: Any, status: int = 200) -> Response:
    return Response(orjson.dumps(value), status, HEADERS, "application/json")


def download(content: bytes, name: str) -> Response:
    headers = HEADERS | {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type="application/octet-stream")


def failure(request: Request, message: str, status: int) -> Response:
    if request.scope["path"].startswith("/api/"):
        return json({"error": message}, status)
    return page(request, "error.html", status, message=message, missing=status == 404)


class Explaining(APIRoute):
    """A route that answers an error in the words that a command would print."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError as error:
                fault = error.errors()[0]
                place = ".".join(map(str, fault["loc"][1:])) or "The request"
                return failure(request, f"{place}: {fault['msg']}.", 400)
            except HTTPException as error:  # a body that cannot be parsed
                return failure(request, f"{error.detail}.", error.status_code)
            except MorphtraceError as error:
                status = 503 if isinstance(error, UnavailableError) else 400
                return failure(request, str(error), 404 if isinstance(error, NotFound) else status)

        return explained


@cache
def _templates() -> Environment:
    jinja = environment(PackageLoader("morphtrace_dash.web"))
    jinja.globals.update(asset_url=asset_url, link=link)
    jinja.filters.update(
        as_text=as_text,
        count=figures.count,
        dollars=figures.dollars,
        milliseconds=figures.milliseconds,
        percent=figures.percent,
        points=figures.points,
        when=_when,
    )
    return jinja


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}"
