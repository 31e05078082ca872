"""Patches for the libraries that an app uses. Each loads only once the app imports its library."""

import threading
from functools import partial
from importlib import import_module
from types import ModuleType

from morphtrace.diagnostics import guarded
from morphtrace.integrations import patching, threads

# The library's module -> our module, whose `patch` takes it.
_INTEGRATIONS = {
    "opentelemetry.trace": "app_provider",
    "openai._base_client": "sdk_client",
    "anthropic._base_client": "sdk_client",
    "ollama._client": "ollama",
    "langchain_core.retrievers": "langchain",
    "llama_index.core": "llama_index",
    "chromadb.api.models.Collection": "chroma",
    "chromadb.api.models.AsyncCollection": "chroma",
    "qdrant_client": "qdrant",
    "openfeature.client": "openfeature",
    "starlette.applications": "starlette",
    "fastapi.applications": "fastapi",
    "uvicorn.server": "uvicorn",
}

_lock = threading.RLock()
_installed = False
_awaited: set[str] = set()


def install() -> None:
    global _installed
    if _installed:
        return
    from wrapt import register_post_import_hook

    with _lock:
        if _installed:
            return
        _installed = True
        threads.patch()
        for library in _INTEGRATIONS.keys() - _awaited:
            _awaited.add(library)
            register_post_import_hook(partial(_imported, library), library)


def uninstall() -> None:
    global _installed
    with _lock:
        _installed = False
        patching.undo()


@guarded
def _imported(library: str, module: ModuleType) -> None:
    _awaited.discard(library)
    if _installed:
        import_module(f"{__name__}.{_INTEGRATIONS[library]}").patch(module)
