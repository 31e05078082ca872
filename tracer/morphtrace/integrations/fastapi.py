"""FastAPI's own spans, which it makes once the app has a tracer provider."""

from contextvars import ContextVar
from importlib import import_module
from types import ModuleType
from typing import Any

from opentelemetry import context
from opentelemetry.context import Context

from morphtrace.integrations.patching import Method, wrap
from morphtrace.integrations.starlette import around_app
from morphtrace.scope import scope_of

# The span around the dependencies puts the context back when it ends, though a block is still open.
_left_open: ContextVar[Context | None] = ContextVar("morphtrace.left_open", default=None)


def _around_dependencies(solve: Method) -> Method:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        solved = await solve(*args, **kwargs)
        _left_open.set(context.get_current())
        return solved

    return wrapper


def _around_endpoint(run: Method) -> Method:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        inside = _left_open.get()
        _left_open.set(None)
        if inside is not None and scope_of(inside) is not scope_of():
            context.attach(inside)
        return await run(*args, **kwargs)

    return wrapper


def patch(applications: ModuleType) -> None:
    wrap(applications.FastAPI, "__call__", around_app)  # it reads the baggage before Starlette runs
    routing = import_module("fastapi.routing")
    wrap(routing, "solve_dependencies", _around_dependencies)
    wrap(routing, "run_endpoint_function", _around_endpoint)
