"""The options that `gate` and `eval` share. One that is left out falls back on the settings."""

import atexit
import gc
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

TARGET_HELP = "openai:MODEL, py:module:function, or a name from morphtrace.toml."

PromptName = Annotated[
    str | None,
    typer.Option(
        "--prompt", metavar="NAME", help="Of a trace's calls, take the one with this prompt."
    ),
]
Sample = Annotated[
    int | None,
    typer.Option("--sample", min=1, metavar="N", help="Take N requests, picked by seed."),
]
Seed = Annotated[
    int | None,
    typer.Option("--seed", metavar="N", help="Decides all that is random.  [default: 0]"),
]


def _value(kind: type, flag: str, metavar: str, help: str) -> Any:
    return Annotated[kind | None, typer.Option(flag, metavar=metavar, help=help)]


def _switch(flag: str, help: str) -> Any:
    return Annotated[bool | None, typer.Option(flag, help=help, show_default=False)]


_RUN_OPTIONS = {
    "concurrency": _value(int, "--concurrency", "N", "Calls at once.  [default: 8]"),
    "timeout": _value(float, "--timeout", "SECONDS", "The limit for one try.  [default: 60]"),
    "retries": _value(int, "--retries", "N", "More tries after a passing fault.  [default: 2]"),
    "max_calls": _value(int, "--max-calls", "N", "The most calls to pay for."),
    "seed": Seed,
    "dry_run": _switch("--dry-run", "Show the calls and their cost, and make none."),
    "resume": _switch("--resume", "Keep the finished calls of the last such run."),
    "cache": _switch("--cache/--no-cache", "Reuse answers across runs.  [default: off]"),
    "whole_app": _switch("--whole-app", "Replay traced requests into a py: or HTTP app."),
    "suite": _value(str, "--suite", "NAME", "The run's name in history and metrics."),
    "source": _value(str, "--source", "ci|scheduled", "Only scheduled runs raise alerts."),
    "progress": _switch("--progress/--no-progress", "Show progress.  [default: on]"),
}


def takes_run_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Put the runner's options in place of the parameter `run_settings`, which gets RunSettings."""

    @wraps(command)
    def with_settings(**given: Any) -> None:
        # Nearly all that a run makes is kept to the end, so looking for garbage finds little,
        # and would take a sixth of a short run's CPU.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        from morphtrace_evals.runs.settings import RunSettings
        from morphtrace_evals.settings import load_settings

        flags = {name: given.pop(name) for name in _RUN_OPTIONS}
        command(**given, run_settings=load_settings(RunSettings, "run", **flags))

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [
        parameter.replace(kind=keyword)
        for name, parameter in inspect.signature(command).parameters.items()
        if name != "run_settings"
    ]
    parameters += [
        inspect.Parameter(name, keyword, default=None, annotation=option)
        for name, option in _RUN_OPTIONS.items()
    ]
    with_settings.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_settings.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_settings
