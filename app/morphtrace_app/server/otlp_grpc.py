"""OTLP over gRPC."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import grpc

from morphtrace_app.server.access import Access, token_in
from morphtrace_app.server.health import Health
from morphtrace_app.server.receiver import SIGNALS, Receiver, Signal
from morphtrace_app.server.refusal import Refusal
from morphtrace_store.otlp.errors import MAX_BYTES

# gRPC hands over a message only when it is whole, so this bounds what is not yet counted.
_UPLOADS_AT_ONCE = 4
_STATUS_BY_CODE = {status.value[0]: status for status in grpc.StatusCode}


def grpc_server(receiver: Receiver, access: Access, health: Health) -> grpc.aio.Server:
    """Build it inside the event loop that will run it."""
    uploads = asyncio.Semaphore(_UPLOADS_AT_ONCE)

    async def message(context: Any) -> AsyncIterator[bytes]:
        async with uploads:
            unread = [await context.read()]
        if not isinstance(unread[0], bytes):
            raise Refusal(503, "the message did not arrive")
        yield unread.pop()  # so that a refusal's traceback does not keep it here

    async def export(signal: Signal, _requests: Any, context: Any) -> bytes:
        authorization = dict(context.invocation_metadata()).get("authorization", "")
        try:
            access.require("write", token_in(authorization))
            response = await receiver.export(signal, message(context))
        except Refusal as refusal:
            health.exports[refusal.status] += 1
            context.set_code(_STATUS_BY_CODE[refusal.rpc_code])
            context.set_details(str(refusal))
            return b""
        health.exports[200] += 1
        return response.SerializeToString()

    # Export is unary. Taken as a stream, which is the same on the wire, its message is not
    # read before the token is checked.
    handlers = [
        grpc.method_handlers_generic_handler(
            signal.grpc_service,
            {"Export": grpc.stream_unary_rpc_method_handler(partial(export, signal))},
        )
        for signal in SIGNALS
    ]
    return grpc.aio.server(
        handlers=handlers,
        options=[("grpc.max_receive_message_length", MAX_BYTES), ("grpc.so_reuseport", 0)],
    )
