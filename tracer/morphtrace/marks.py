"""The baggage that marks evaluation traffic, and whose word is taken for it.

A marked request picks its arm, skips the app's side effects and stays out of production figures,
so a stranger must not be able to send one.
"""

import hmac
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address

from opentelemetry import baggage
from opentelemetry.context import Context

from morphtrace import schema
from morphtrace.config import variable
from morphtrace.diagnostics import warn
from morphtrace.jsontext import dumps

SECRET_VARIABLE = "MORPHTRACE_REPLAY_SECRET"

_PROXY_HEADERS = frozenset({"forwarded", "via", "x-forwarded-for", "x-real-ip"})


def _signature(secret: str, run_id: object, arms: object) -> str:
    return hmac.digest(secret.encode(), dumps([run_id, arms]).encode(), "sha256").hex()


def entries(run_id: str, arms: Mapping[str, str] | None) -> dict[str, str]:
    mark = {schema.RUN_ID: run_id}
    if arms:
        mark[schema.RUN_ARMS] = dumps(arms)
    if secret := variable(SECRET_VARIABLE):
        mark[schema.RUN_SIGNATURE] = _signature(secret, run_id, mark.get(schema.RUN_ARMS))
    return mark


def is_signed_as_needed(current: Context | None) -> bool:
    if not (secret := variable(SECRET_VARIABLE)):
        return True
    mark = baggage.get_all(current)
    expected = _signature(secret, mark.get(schema.RUN_ID), mark.get(schema.RUN_ARMS))
    if hmac.compare_digest(expected.encode(), str(mark.get(schema.RUN_SIGNATURE)).encode()):
        return True
    warn("morphtrace served a replay as a real request: its run lacks this %s", SECRET_VARIABLE)
    return False


def is_from_outside(headers: Mapping[str, str], peer: str | None = None) -> bool:
    """Whether a mark has to be ignored, since no secret is set and anyone may have sent it."""
    outside = not _PROXY_HEADERS.isdisjoint(headers)
    with suppress(ValueError):  # a Unix socket, or a test client
        outside = outside or ip_address(peer or "").is_global
    if not outside or variable(SECRET_VARIABLE):
        return False
    warn(
        "morphtrace served a replay as a real request, since it came through a proxy or from a "
        "public address. To accept such replays, set the same %s here and for the run",
        SECRET_VARIABLE,
    )
    return True


def unmarked(current: Context) -> Context:
    return baggage.remove_baggage(schema.RUN_ID, current)
