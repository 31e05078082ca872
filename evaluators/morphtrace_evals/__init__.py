"""The gate, offline evaluation and A/B comparison, as Python functions."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that the pytest plugin and `--help` stay quick.
_MODULES = {
    "gate": "metamorphic.api",
    "gate_async": "metamorphic.api",
    "evaluate": "offline.api",
    "compare_arms": "online.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
