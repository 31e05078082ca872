"""Trace every model and retrieval call with OpenTelemetry."""

from importlib import import_module
from typing import TYPE_CHECKING

from morphtrace.records import Chunk

if TYPE_CHECKING:
    from morphtrace.api import context, llm, prompt, request, rerank, retrieval, tool
    from morphtrace.diagnostics import dropped
    from morphtrace.experiments import assign, feedback
    from morphtrace.lifecycle import flush, init, shutdown
    from morphtrace.propagation import headers
    from morphtrace.replay import is_replay
else:
    # The other packages import the schema from here, and should not pay for OpenTelemetry.
    _MODULES = {
        "api": ("context", "llm", "prompt", "request", "rerank", "retrieval", "tool"),
        "diagnostics": ("dropped",),
        "experiments": ("assign", "feedback"),
        "lifecycle": ("flush", "init", "shutdown"),
        "propagation": ("headers",),
        "replay": ("is_replay",),
    }

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"morphtrace.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'morphtrace' has no attribute {name!r}")

    def __dir__():
        return __all__


__all__ = [
    "Chunk",
    "assign",
    "context",
    "dropped",
    "feedback",
    "flush",
    "headers",
    "init",
    "is_replay",
    "llm",
    "prompt",
    "request",
    "rerank",
    "retrieval",
    "shutdown",
    "tool",
]
