"""A Python function, sync or async, that takes the input text."""

import asyncio
import hashlib
import inspect
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import orjson
from pydantic import BaseModel

from morphtrace.replay import replaying
from morphtrace_evals.targets.answers import app_reply
from morphtrace_evals.targets.model import Attempt, Call, CallFailed, Reply
from morphtrace_evals.targets.settings import TargetSettings
from morphtrace_evals.targets.threads import threads
from morphtrace_evals.targets.traced import with_traced_facts

Outcome = Reply | CallFailed


class FunctionTarget:
    is_app = True
    secrets: tuple[str, ...] = ()

    def __init__(
        self,
        name: str,
        function: Callable[[str], Any],
        settings: TargetSettings,
        output_schema: Mapping[str, Any] | type[BaseModel] | None = None,
    ) -> None:
        self.name = name
        self.output_schema = output_schema
        self.config: dict[str, Any] = {
            "function": settings.function or name,
            "source": _source_hash(function),
            **settings.model_dump(include={"arms", "prompt_version"}, exclude_defaults=True),
        }
        if settings.function is None and not _is_plain(function):
            self.config["object"] = id(function)  # its answers depend on more than its source
        self._function = function
        self._arms = settings.arms
        self._is_async = inspect.iscoroutinefunction(function)

    def request(self, call: Call) -> dict[str, Any]:
        return {"input": call.text, "arms": {**call.case.arms, **self._arms}}

    async def send(self, request: dict[str, Any], attempt: Attempt) -> Reply:
        loop = asyncio.get_running_loop()
        done: asyncio.Future[Outcome | None] = loop.create_future()
        workers, side_loop = threads()
        started: list[Future[None]] = []

        def settle(outcome: Outcome | None) -> None:
            if not done.done():
                done.set_result(outcome)

        def report(outcome: Outcome) -> None:
            with suppress(RuntimeError):  # the run ended while this call hung
                loop.call_soon_threadsafe(settle, outcome)

        async def run_async(make: Callable[[], Any]) -> None:
            with self._marked(request, attempt) as spans:
                try:
                    value = make()
                    if isinstance(value, AsyncIterator):
                        value = "".join([piece async for piece in value])
                    else:
                        value = await value
                    outcome = _outcome(value)
                except BaseException as error:  # sys.exit() in a target fails only its call
                    outcome = _raised(error)
            attempt.spans += spans
            report(outcome)

        def start_async(make: Callable[[], Any]) -> None:
            started.append(side_loop.start(run_async(make)))

        def run_sync() -> Callable[[], None]:
            with self._marked(request, attempt) as spans:
                try:
                    value = self._function(request["input"])
                    if inspect.isawaitable(value) or isinstance(value, AsyncIterator):
                        then = partial(start_async, lambda: value)
                    else:
                        whole = "".join(value) if isinstance(value, Iterator) else value
                        then = partial(report, _outcome(whole))
                except BaseException as error:
                    then = partial(report, _raised(error))
            attempt.spans += spans
            return then

        if self._is_async:
            start_async(partial(self._function, request["input"]))
        else:
            workers.start(run_sync)
        timer = loop.call_later(attempt.timeout, settle, None)
        try:
            outcome = await done
        finally:
            timer.cancel()
            for work in started:
                work.cancel()
        if outcome is None:
            if started:
                await side_loop.leave_if_blocked()
            raise CallFailed(f"no answer in {attempt.timeout:g} s", "timeout")
        if isinstance(outcome, CallFailed):
            raise outcome
        return with_traced_facts(outcome, attempt.spans) if attempt.spans else outcome

    @staticmethod
    def _marked(request: dict[str, Any], attempt: Attempt) -> Any:
        return replaying(attempt.run_id, arms=request["arms"], trace_id=attempt.trace_id)


def _outcome(value: Any) -> Outcome:
    options = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY
    try:
        return app_reply(orjson.loads(orjson.dumps(value, default=_plain, option=options)))
    except orjson.JSONEncodeError as error:
        return CallFailed(f"the function returned neither text nor JSON data: {error}", "parse")
    except CallFailed as failed:
        return failed


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, Decimal):
        return str(value)
    raise TypeError


def _raised(error: BaseException) -> CallFailed:
    name = type(error).__name__
    return CallFailed(f"{name}: {error}", "timeout" if "Timeout" in name else "other")


def _is_plain(function: Callable[..., Any]) -> bool:
    return inspect.isfunction(function) and "<" not in function.__qualname__


def _source_hash(function: Callable[..., Any]) -> str | None:
    """An edit to the function's file must not be answered from the cache or a resumed run."""
    try:
        source = Path(inspect.getfile(inspect.unwrap(function))).read_bytes()
    except (TypeError, OSError):
        return None
    return hashlib.sha256(source).hexdigest()[:12]
