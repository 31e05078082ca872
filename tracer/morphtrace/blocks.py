"""What makes each helper both a context manager and a decorator, sync and async."""

import copy
import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from types import TracebackType
from typing import Any, TypeVar, cast, get_args

from opentelemetry import context, trace
from opentelemetry.context import Context

from morphtrace import schema
from morphtrace.decorated import joined, readable
from morphtrace.diagnostics import guarded, warn
from morphtrace.jsontext import as_text, dumps
from morphtrace.scope import Scope, inner_scope, leave, scope_of, with_scope
from morphtrace.span import Span
from morphtrace.starting import start_span

F = TypeVar("F", bound=Callable[..., Any])
B = TypeVar("B", bound="Block")

_MOST_ITEMS = 100_000  # kept from a generator, which may never end


class Block:
    def _open(self, scope: Scope, current: Context) -> Context:
        """Fill in the new scope, and return the context that it extends."""
        raise NotImplementedError

    def _starting_from(self, before: Context) -> Context:
        return before

    def _close(self, error: BaseException | None) -> None:
        """The work inside is over."""

    def _called(self, name: str, arguments: dict[str, Any]) -> None:
        """A decorated function is about to run."""

    def _returned(self, result: Any) -> None:
        """A decorated function returned."""

    def _yielded(self, items: list[Any]) -> None:
        """A decorated generator ended, having yielded these."""
        self._returned(joined(items))

    @guarded
    def _inside(self) -> Context:
        before = context.get_current()
        current = self._starting_from(before)
        scope = inner_scope(self, before, scope_of(current))
        return with_scope(scope, self._open(scope, current))

    def __enter__(self: B) -> B:
        if (inside := self._inside()) is not None:
            context.attach(inside)
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        leave(self)
        self._close(error)

    async def __aenter__(self: B) -> B:
        return self.__enter__()

    async def __aexit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.__exit__(kind, error, traceback)

    def __call__(self, function: F) -> F:
        name = getattr(function, "__name__", type(function).__name__)
        signature = guarded(inspect.signature)(function)

        def block_for(*args: Any, **kwargs: Any) -> Block:
            block = copy.copy(self)
            guarded(block._called)(name, _arguments(signature, args, kwargs))
            return block

        if inspect.isasyncgenfunction(function):
            wrapper = _around_async_generator(function, block_for)
        elif inspect.isgeneratorfunction(function):
            wrapper = _around_generator(function, block_for)
        elif inspect.iscoroutinefunction(function):
            wrapper = _around_coroutine(function, block_for)
        else:
            wrapper = _around_function(function, block_for)
        return cast(F, functools.wraps(function)(wrapper))


def _arguments(signature: inspect.Signature | None, args: Any, kwargs: Any) -> dict[str, Any]:
    try:
        bound = signature.bind(*args, **kwargs).arguments if signature else kwargs
    except TypeError:  # the call itself is about to raise the proper error
        return {}
    return {name: value for name, value in bound.items() if name not in ("self", "cls")}


def _around_function(function: Any, block_for: Callable[..., Block]) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        with block_for(*args, **kwargs) as block:
            result = function(*args, **kwargs)
            block._returned(readable(result))
            return result

    return wrapper


def _around_coroutine(function: Any, block_for: Callable[..., Block]) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        with block_for(*args, **kwargs) as block:
            result = await function(*args, **kwargs)
            block._returned(readable(result))
            return result

    return wrapper


class _Steps:
    """A block that is open for a generator's whole life, but current only while it runs."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._inside = block._inside() or context.get_current()
        self._items: list[Any] = []

    def __enter__(self) -> "_Steps":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._block._yielded(self._items)
        self._block._close(error)

    @contextmanager
    def running(self) -> Iterator[None]:
        outside = context.get_current()
        context.attach(self._inside)
        try:
            yield
        finally:
            self._inside = context.get_current()
            context.attach(outside)

    def keep(self, item: Any) -> Any:
        if len(self._items) < _MOST_ITEMS:
            self._items.append(item)
        return item


def _around_generator(function: Any, block_for: Callable[..., Block]) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with _Steps(block_for(*args, **kwargs)) as steps:
            generator = function(*args, **kwargs)
            resume, value = generator.send, None
            while True:
                with steps.running():
                    try:
                        item = resume(value)
                    except StopIteration as stop:
                        return stop.value
                try:
                    resume, value = generator.send, (yield steps.keep(item))
                except BaseException as thrown:  # GeneratorExit too, which closes the inner one
                    resume, value = generator.throw, thrown

    return wrapper


def _around_async_generator(function: Any, block_for: Callable[..., Block]) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        with _Steps(block_for(*args, **kwargs)) as steps:
            generator = function(*args, **kwargs)
            resume, value = generator.asend, None
            while True:
                with steps.running():
                    try:
                        item = await resume(value)
                    except StopAsyncIteration:
                        return
                try:
                    resume, value = generator.asend, (yield steps.keep(item))
                except BaseException as thrown:
                    resume, value = generator.athrow, thrown

    return wrapper


class SpanBlock(Block):
    """A block that is one span."""

    _span: Span | None = None
    _is_model_call = False

    def _describe(self) -> tuple[str, dict[str, Any]]:
        """The span's name and its first attributes."""
        raise NotImplementedError

    def _open(self, scope: Scope, current: Context) -> Context:
        name, attributes = self._describe()
        span = start_span(name, attributes, current, model_call=self._is_model_call)
        self._span = scope.span = span
        return trace.set_span_in_context(span, current)

    def _close(self, error: BaseException | None) -> None:
        if self._span and error is None:
            self._span.release()
        elif self._span and error is not None:
            self._span.fail_with(error)
            self._span.end()

    def _set(self, attributes: dict[str, Any]) -> None:
        if self._span:
            self._span.set_attributes(attributes)

    @property
    def trace_id(self) -> str:
        """32 hex digits. Keep it to give `feedback` later."""
        return f"{self._span.trace_id if self._span else 0:032x}"

    @guarded
    def fail(self, failure: schema.Failure = "other", message: str = "") -> None:
        """Mark the work as failed without raising."""
        known = get_args(schema.Failure)
        if failure not in known:
            warn('morphtrace recorded an unknown failure type as "other"; use one of %s', known)
            failure, message = "other", message or str(failure)
        if self._span and self._span.is_recording():
            self._span.fail(failure, failure, str(message))

    @guarded
    def record_parsed(self, value: object) -> None:
        """Record what the app made of the model's text."""
        self._set({schema.PARSED: dumps(value)})

    @guarded
    def set_attribute(self, key: str, value: object) -> None:
        """Add an attribute of your own. Anything but a string or a number is recorded as JSON."""
        if isinstance(value, Real) and not isinstance(value, bool):  # numpy's too
            value = int(value) if isinstance(value, Integral) else float(value)
        if value is not None:
            self._set({str(key): value if isinstance(value, int | float) else as_text(value)})
