"""A browser's proof that it once showed a token: an expiry time, signed with that token.

The server keeps nothing, so every receiver accepts it, and changing the token ends it.
"""

import hmac

from starlette.requests import Request

LIFETIME_SECONDS = 7 * 86_400


def cookie_name(request: Request) -> str:
    """Cookies ignore ports, so two servers on one host need two names."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"morphtrace_{port}" if port.isascii() and port.isdigit() else "morphtrace"


def start(token: bytes, now: float) -> str:
    return _signed(str(int(now) + LIFETIME_SECONDS), token)


def is_valid(session: str, token: bytes, now: float) -> bool:
    expiry = session.partition(".")[0]
    if not (session.isascii() and expiry.isdigit()):
        return False
    return hmac.compare_digest(session, _signed(expiry, token)) and now < float(expiry)


def _signed(expiry: str, token: bytes) -> str:
    return f"{expiry}.{hmac.digest(token, f'session {expiry}'.encode(), 'sha256').hex()}"
