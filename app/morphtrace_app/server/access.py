"""Who may do what: tokens and their rights, and the Host and Origin checks."""

import secrets
from base64 import b64decode
from typing import Literal
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from morphtrace_app.server.refusal import Refusal
from morphtrace_app.server.settings import ServerSettings, is_loopback

Right = Literal["write", "read", "administer"]

_ALL_RIGHTS: frozenset[Right] = frozenset(("write", "read", "administer"))
_OPEN_PATHS = ("/healthz",)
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

    def require(self, right: Right, token: str) -> None:
        rights = self.rights(token)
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
        if scope["type"] == "http" and (right := _needed_right(scope["path"])):
            headers = Headers(scope=scope)
            try:
                self._access.check_site(headers.get("host", ""), headers.get("origin"))
                self._access.require(right, token_in(headers.get("authorization", "")))
            except Refusal as refusal:
                await refusal.response(headers.get("content-type", ""))(scope, receive, send)
                return
        await self._app(scope, receive, send)


def token_in(authorization: str) -> str:
    """Read a bearer token, a bare one (as Logfire sends), or a password (as Langfuse does)."""
    scheme, _, credentials = authorization.strip().rpartition(" ")
    if scheme.strip().lower() != "basic":
        return credentials
    try:
        return b64decode(credentials).decode().partition(":")[2]
    except ValueError:
        return ""


def _needed_right(path: str) -> Right | None:
    if path in _OPEN_PATHS:
        return None
    for prefix, right in _RIGHT_BY_PREFIX.items():
        if path.startswith(prefix):
            return right
    return "read"


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
