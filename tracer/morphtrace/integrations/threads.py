"""Context follows work into threads and thread pools. Asyncio tasks copy it by themselves."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from opentelemetry import context
from opentelemetry.context import Context

from morphtrace.integrations.patching import Method, wrap
from morphtrace.scope import NOWHERE, scope_of


def _run_in(current: Context, function: Method, /, *args: Any, **kwargs: Any) -> Any:
    token = context.attach(current)
    try:
        return function(*args, **kwargs)
    finally:
        context.detach(token)


def _around_start(start: Method) -> Method:
    def wrapper(thread: threading.Thread) -> Any:
        current = context.get_current()
        if scope_of(current) is not NOWHERE and thread.ident is None:
            run = thread.run

            def run_in_context() -> None:
                with suppress(KeyError):  # a cycle through it would keep the thread object alive
                    del vars(thread)["run"]
                _run_in(current, run)

            vars(thread)["run"] = run_in_context
        return start(thread)

    return wrapper


def _around_submit(submit: Method) -> Method:
    def wrapper(pool: ThreadPoolExecutor, function: Method, /, *args: Any, **kwargs: Any) -> Any:
        # A worker that this call starts will serve other requests, so it inherits nothing.
        work = partial(_run_in, context.get_current(), function)
        return _run_in(Context(), submit, pool, work, *args, **kwargs)

    return wrapper


def patch() -> None:
    wrap(threading.Thread, "start", _around_start)
    wrap(ThreadPoolExecutor, "submit", _around_submit)
