"""OTLP over HTTP."""

from functools import partial

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from morphtrace_app.server.health import Health
from morphtrace_app.server.receiver import SIGNALS, Receiver, Signal
from morphtrace_app.server.refusal import JSON, PROTOBUF, Refusal, media_type, reply
from morphtrace_store.otlp.errors import MAX_BYTES, TooLarge, UnsupportedFormat

# Langfuse's SDK adds the second to the address that it is given.
_PREFIXES = ("", "/api/public/otel")
_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]


def routes(receiver: Receiver, health: Health) -> list[Route]:
    """Plain Starlette routes: the bodies are not FastAPI's to parse."""

    async def export(signal: Signal | None, request: Request) -> Response:
        content_type = request.headers.get("content-type", "")
        try:
            if signal is None:
                raise Refusal(404, "only /v1/traces and /v1/logs are received")
            _check(request)
            message = await receiver.export(
                signal,
                request.stream(),
                json=media_type(content_type) == JSON,
                encoding=request.headers.get("content-encoding", "").strip().lower(),
            )
            response = reply(message, content_type)
        except ClientDisconnect:
            response = Refusal(503, "the body did not arrive").response(content_type)
        except Refusal as refusal:
            response = refusal.response(content_type)
        health.exports[response.status_code] += 1
        return response

    return [
        *(
            Route(prefix + signal.path, partial(export, signal), methods=_METHODS)
            for prefix in _PREFIXES
            for signal in SIGNALS
        ),
        Route("/v1/{signal}", partial(export, None), methods=_METHODS),
    ]


def _check(request: Request) -> None:
    if request.method != "POST":
        raise Refusal(405, "send OTLP with POST")
    if media_type(request.headers.get("content-type", "")) not in (PROTOBUF, JSON):
        raise Refusal.of(UnsupportedFormat(f"Content-Type must be {PROTOBUF} or {JSON}"))
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise Refusal.of(TooLarge())
