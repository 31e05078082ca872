"""Joins a tracer provider the moment the app sets it, so that even its first span is seen."""

from types import ModuleType
from typing import Any

from morphtrace import bridge
from morphtrace.diagnostics import guarded
from morphtrace.integrations.patching import Method, wrap


def _around_set(set_provider: Method) -> Method:
    def wrapper(*args: Any, **kwargs: Any) -> None:
        set_provider(*args, **kwargs)
        guarded(bridge.app_provider)()

    return wrapper


def patch(trace: ModuleType) -> None:
    # The public function calls this one, however it was imported.
    wrap(trace, "_set_tracer_provider", _around_set)
