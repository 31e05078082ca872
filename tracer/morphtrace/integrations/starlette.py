"""Starlette and FastAPI: the replay mark, and requests that go on in a stream or a thread."""

import weakref
from importlib import import_module
from types import ModuleType
from typing import Any
from urllib.parse import unquote_to_bytes

from opentelemetry import context
from opentelemetry.context import Context

from morphtrace import exposures, marks, schema
from morphtrace.diagnostics import guarded
from morphtrace.integrations.patching import Method, wrap
from morphtrace.propagation import continued, lower_cased
from morphtrace.scope import scope_of

_MARK = schema.RUN_ID.encode()
_HELD = "_morphtrace_request"


@guarded
def _replay_context(connection: dict[str, Any]) -> Context | None:
    """Only a replay's headers are read unasked: a stranger's must not decide what is sampled."""
    headers = connection.get("headers", ())
    if not any(name == b"baggage" and _MARK in unquote_to_bytes(value) for name, value in headers):
        return None
    peer, _ = connection.get("client") or (None, None)
    if marks.is_from_outside(lower_cased(headers), peer):
        # Other tracers would read the mark too, and pass it on to the services behind this one.
        connection["headers"] = [header for header in headers if header[0] != b"baggage"]
        return marks.unmarked(context.get_current())
    return continued(headers, context.get_current())


def around_app(call: Method) -> Method:
    async def wrapper(app: Any, scope: dict[str, Any], receive: Any, send: Any) -> Any:
        if (replay := _replay_context(scope)) is None:
            return await call(app, scope, receive, send)
        outside = context.get_current()
        context.attach(replay)
        try:
            return await call(app, scope, receive, send)
        finally:
            context.attach(outside)

    return wrapper


def _around_run_sync(run_sync: Method) -> Method:
    """Each step of a sync dependency or generator runs in a fresh copy of the task's context.

    So a block that one step leaves open, or closes, is carried back to the task for the next.
    """

    async def wrapper(func: Method, *args: Any, **kwargs: Any) -> Any:
        before, after = scope_of(), []

        def step(*args: Any) -> Any:
            try:
                return func(*args)
            finally:
                after.append((context.get_current(), exposures.waiting.get()))

        try:
            return await run_sync(step, *args, **kwargs)
        finally:
            for current, waiting in after:
                exposures.waiting.set(waiting)
                if scope_of(current) is not before:
                    context.attach(current)

    return wrapper


def _around_new_stream(init: Method) -> Method:
    """A route returns before its stream starts. The request lasts until the stream ends."""

    def wrapper(response: Any, *args: Any, **kwargs: Any) -> None:
        init(response, *args, **kwargs)
        current = context.get_current()
        if (request := scope_of(current).request) and not request.end_ns:
            request.hold()
            vars(response)[_HELD] = current, request, weakref.finalize(response, request.release)

    return wrapper


def _around_streaming(stream: Method) -> Method:
    async def wrapper(response: Any, *args: Any, **kwargs: Any) -> Any:
        if _HELD not in vars(response):
            return await stream(response, *args, **kwargs)
        inside, request, release = vars(response).pop(_HELD)
        outside = context.get_current()
        context.attach(inside)
        try:
            return await stream(response, *args, **kwargs)
        except Exception as error:  # not a cancellation, which is the reader going away
            request.fail_with(error)
            raise
        finally:
            context.attach(outside)
            release()

    return wrapper


def patch(applications: ModuleType) -> None:
    wrap(applications.Starlette, "__call__", around_app)
    wrap(import_module("anyio.to_thread"), "run_sync", _around_run_sync)
    response = import_module("starlette.responses").StreamingResponse
    wrap(response, "__init__", _around_new_stream)
    wrap(response, "stream_response", _around_streaming)
