"""After a graceful shutdown uvicorn dies of the signal that began it, so `atexit` never runs."""

from types import ModuleType
from typing import Any

from morphtrace import streams
from morphtrace.integrations.patching import Method, wrap
from morphtrace.runtime import runtime


def _around_shutdown(shutdown: Method) -> Method:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        try:
            return await shutdown(*args, **kwargs)
        finally:
            streams.end_left()
            runtime.drain()

    return wrapper


def patch(server: ModuleType) -> None:
    wrap(server.Server, "shutdown", _around_shutdown)
