"""Who may do what: tokens and their rights, and the Host and Origin checks."""

import re
import secrets
import time
from base64 import b64decode
from typing import Literal
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from morphtrace_app.server import sessions
from morphtrace_app.server.refusal import Refusal
from morphtrace_app.server.settings import ServerSettings, is_loopback
from morphtrace_dash.web.responses import failure, link, redirect

Right = Literal["write", "read", "review", "administer"]

_ALL_RIGHTS: frozenset[Right] = frozenset(("write", "read", "review", "administer"))
_BROWSER_RIGHTS: frozenset[Right] = frozenset(("read", "review"))
_OPEN_PATHS = ("/healthz",)
# These hold no data, and lead to signing in.
_PUBLIC_PATHS = re.compile(r"/login|/logout|/static/[\w.]+")
# A post to one of these saves a review, or pays for model calls.
_REVIEW_PATHS = re.compile(r"(/api)?/(review|traces/)")
# Any other path, known or not, needs the right to read.
_RIGHT_BY_PREFIX: dict[str, Right] = {
    "/v1/": "write",
    "/api/public/otel/": "write",
    "/api/admin/": "administer",
}


class Access:
    def __init__(self, settings: ServerSettings) -> None:
        # Given to commands on this machine, through a file that only the owner reads.
        self.local_token = secrets.token_urlsafe(32)
        self._open = not settings.has_tokens
        self._grants = [(self.local_token.encode(), _ALL_RIGHTS)] + [
            (token.get_secret_value().encode(), rights)
            for token, rights in (
                (settings.token, _ALL_RIGHTS),
                (settings.write_token, frozenset[Right](["write"])),
                (settings.read_token, frozenset[Right](["read"])),
                (settings.review_token, _BROWSER_RIGHTS),
            )
            if token
        ]
        self._hosts = {_host_name(f"//{host}") for host in settings.allowed_hosts} - {""}
        # Off loopback the server cannot know its own names, and a token guards every request.
        self._any_host = not self._hosts and not is_loopback(settings.host)

    def rights(self, token: str) -> frozenset[Right]:
        if self._open:
            return _ALL_RIGHTS
        shown = token.encode(errors="replace")
        return frozenset(
            right
            for known, rights in self._grants
            if secrets.compare_digest(shown, known)
            for right in rights
        )

    def session_rights(self, session: str) -> frozenset[Right]:
        """A browser never sends or deletes spans, whichever token it signed in with."""
        now = time.time()
        return _BROWSER_RIGHTS & frozenset(
            right
            for known, rights in self._grants
            if sessions.is_valid(session, known, now)
            for right in rights
        )

    def require(self, right: Right, token: str, session: str = "") -> None:
        rights = self.rights(token) or self.session_rights(session)
        if not rights:
            raise Refusal(401, 'send a valid token, as "Authorization: Bearer TOKEN"')
        if right not in rights:
            raise Refusal(403, f"this token may not {right}")

    def check_site(self, host: str, origin: str | None) -> None:
        """Stop a page on another site from reaching this server through its visitor's browser."""
        name = _host_name(f"//{host}")
        if not (self._any_host or is_loopback(name) or name in self._hosts):
            raise Refusal(403, "unknown Host; list the name under [server] allowed_hosts")
        if origin is None or origin.partition("://")[2].lower() == host.lower():
            return
        if _host_name(origin) not in self._hosts:
            raise Refusal(403, "requests from a page of another origin are refused")


class Guard:
    """ASGI middleware, so that no route can forget the checks."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] not in _OPEN_PATHS:
            request = Request(scope)
            try:
                self._check(request)
            except Refusal as refusal:
                await _refuse(request, refusal)(scope, receive, send)
                return
        await self._app(scope, receive, send)

    def _check(self, request: Request) -> None:
        headers, path = request.headers, request.scope["path"]
        self._access.check_site(headers.get("host", ""), headers.get("origin"))
        if not _PUBLIC_PATHS.fullmatch(path):
            session = request.cookies.get(sessions.cookie_name(request), "")
            token = token_in(headers.get("authorization", ""))
            self._access.require(_needed_right(request.method, path), token, session)
            request.state.signed_in = bool(session and self._access.session_rights(session))


def _refuse(request: Request, refusal: Refusal) -> Response:
    if "text/html" not in request.headers.get("accept", ""):
        return refusal.response(request.headers.get("content-type", ""))
    if refusal.status == 401 and request.method == "GET":
        return redirect(link("/login", next=link(request.scope["path"], **request.query_params)))
    return failure(request, f"Refused: {refusal}.", refusal.status)


def token_in(authorization: str) -> str:
    """Read a bearer token, a bare one (as Logfire sends), or a password (as Langfuse does)."""
    scheme, _, credentials = authorization.strip().rpartition(" ")
    if scheme.strip().lower() != "basic":
        return credentials
    try:
        return b64decode(credentials).decode().partition(":")[2]
    except ValueError:
        return ""


def _needed_right(method: str, path: str) -> Right:
    if method == "POST" and _REVIEW_PATHS.match(path):
        return "review"
    for prefix, right in _RIGHT_BY_PREFIX.items():
        if path.startswith(prefix):
            return right
    return "read"


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
