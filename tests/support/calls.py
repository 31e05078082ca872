"""Calls through the real runner, in a line."""

import asyncio

from morphtrace_evals.cases.model import Case
from morphtrace_evals.runs.loop import run_to_end
from morphtrace_evals.runs.runner import Runner
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.targets.model import Call
from morphtrace_evals.targets.resolve import resolve_target


def as_call(item):
    case = Case(item, item) if isinstance(item, str) else item
    return Call(case, "clean") if isinstance(case, Case) else case


def call_all(target, items, run=None, **settings):
    """Return the replies to texts, cases or calls, all asked at once."""
    target = resolve_target(target)

    async def work():
        async with Runner(RunSettings(**settings), run) as runner:
            return await asyncio.gather(*(runner.call(target, as_call(item)) for item in items))

    return run_to_end(work())


def call_one(target, item="hello", **settings):
    return call_all(target, [item], **settings)[0]
