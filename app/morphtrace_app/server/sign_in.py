"""Signing a browser in with a token, and out again."""

import re
import time
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response

from morphtrace_app.server import sessions
from morphtrace_app.server.access import Access
from morphtrace_dash.web.responses import failure, page, redirect

# Anyone may post here, so the form is kept small.
_MAX_FORM_BYTES = 64 << 10
_OWN_ADDRESS = re.compile(r"/(?![/\\])[!-~]*")


def build_router(access: Access) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/login")
    def form(request: Request, next: str = "/") -> Response:
        if access.rights(""):  # this server has no tokens
            return redirect("/")
        return page(request, "login.html", next=next, refused=False)

    @router.post("/login")
    async def sign_in(request: Request) -> Response:
        body = b""
        async for piece in request.stream():
            body += piece
            if len(body) > _MAX_FORM_BYTES:
                return failure(request, "The form is over 64 KiB.", 413)
        given = dict(parse_qsl(body.decode(errors="replace")))
        token, onward = given.get("token", "").strip(), given.get("next", "")
        if "read" not in access.rights(token):
            return page(request, "login.html", 401, next=onward, refused=True)
        response = redirect(onward if _OWN_ADDRESS.fullmatch(onward) else "/")
        response.set_cookie(
            sessions.cookie_name(request),
            sessions.start(token.encode(), time.time()),
            max_age=sessions.LIFETIME_SECONDS,
            httponly=True,
            samesite="lax",
            # Behind a proxy that ends TLS, only the browser knows the scheme.
            secure=request.headers.get("origin", "").startswith("https://"),
        )
        return response

    @router.post("/logout")
    def sign_out(request: Request) -> Response:
        response = redirect("/login")
        response.delete_cookie(sessions.cookie_name(request))
        return response

    return router
