"""How queries and their answers travel between a command and the server."""

import pkgutil
from dataclasses import is_dataclass
from functools import cache
from importlib import import_module
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from morphtrace_store import queries

NEXT_PAGE = "Morphtrace-Next-Page"  # a header of each page of a dump but the last


@cache
def query_types() -> dict[str, type]:
    """Every dataclass with a `run` method in `morphtrace_store.queries`, by name."""
    found = {}
    for listed in pkgutil.iter_modules(queries.__path__):
        module = import_module(f"{queries.__name__}.{listed.name}")
        for kind in vars(module).values():
            if isinstance(kind, type) and is_dataclass(kind) and hasattr(kind, "run"):
                found[query_name(kind)] = kind
    return found


def query_name(kind: type) -> str:
    return f"{kind.__module__.rpartition('.')[2]}.{kind.__name__}"


@cache
def question_adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


@cache
def answer_adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(kind.run)["return"])
