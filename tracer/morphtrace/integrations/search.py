"""The shared core of the retrieval integrations."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from opentelemetry.context import Context

from morphtrace.diagnostics import guarded
from morphtrace.integrations.patching import Method, wrap
from morphtrace.rag import Retrieval
from morphtrace.scope import Scope, scope_of
from morphtrace.starting import should_trace


class Search(Retrieval):
    """A library's search. Inside another search it only adds details, so time is counted once."""

    _outer: Retrieval | None = None

    def _open(self, scope: Scope, current: Context) -> Context:
        outer = scope_of(current).owner
        if isinstance(outer, Retrieval) and outer._operation == self._operation:
            self._outer = outer
            return current
        return super()._open(scope, current)

    def _close(self, error: BaseException | None) -> None:
        if self._outer:
            guarded(self._outer.take_details)(self)
        else:
            super()._close(error)


class Reranking(Search):
    _operation = "rerank"

    def __init__(self, query: str | None, *, top_k: int | None, model: str) -> None:
        super().__init__(query, top_k=top_k)
        self._model = model


def count(value: object) -> int | None:
    return value if isinstance(value, int) else None


def trace_searches(
    owner: type,
    name: str,
    describe: Callable[[dict[str, Any]], Iterable[Search]],
    found: Callable[[Any], Iterable[Iterable[Any]]] = lambda result: [result],
) -> None:
    """Trace a method, sync or async, that runs one search or a batch of them.

    `describe` takes its arguments by name; `found` takes its result and gives each search's hits.
    """

    def around(method: Method) -> Method:
        signature = inspect.signature(method)

        @guarded
        def searches(*args: Any, **kwargs: Any) -> list[Search]:
            if not should_trace():
                return []
            try:
                bound = signature.bind(*args, **kwargs)
            except TypeError:  # the call itself is about to raise the proper error
                return []
            bound.apply_defaults()
            return list(describe(bound.arguments))

        @guarded
        def record(batch: list[Search], result: Any) -> None:
            for search, hits in zip(batch, found(result) if batch else (), strict=False):
                search.record(hits)

        def wrapper(*args: Any, **kwargs: Any) -> Any:
            with _opened(searches(*args, **kwargs) or []) as batch:
                result = method(*args, **kwargs)
                record(batch, result)
                return result

        async def async_wrapper(*args: Any, **kwargs: Any) -> Any:
            with _opened(searches(*args, **kwargs) or []) as batch:
                result = await method(*args, **kwargs)
                record(batch, result)
                return result

        return async_wrapper if inspect.iscoroutinefunction(method) else wrapper

    wrap(owner, name, around)


@contextmanager
def _opened(batch: list[Search]) -> Iterator[list[Search]]:
    """Open the searches as siblings. What runs inside is the first one's child."""
    for search in batch[1:]:
        search._inside()
    for search in batch[:1]:
        search.__enter__()
    error = None
    try:
        yield batch
    except BaseException as raised:
        error = raised
        raise
    finally:
        for search in batch:
            search.__exit__(None, error, None)
