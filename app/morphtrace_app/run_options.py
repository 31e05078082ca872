"""The options that `gate` and `eval` share. One that is left out falls back on the settings."""

import atexit
import gc
from collections.abc import Callable
from typing import Annotated, Any

import typer

from morphtrace_app.options import option, switch, with_options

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

_RUN_OPTIONS = {
    "concurrency": Annotated[int | None, option("N", "Calls at once.  [default: 8]")],
    "timeout": Annotated[float | None, option("SECONDS", "The limit for one try.  [default: 60]")],
    "retries": Annotated[
        int | None, option("N", "More tries after a passing fault.  [default: 2]")
    ],
    "max_calls": Annotated[int | None, option("N", "The most calls to pay for.")],
    "seed": Seed,
    "dry_run": Annotated[
        bool | None, switch("--dry-run", "Show the calls and their cost, and make none.")
    ],
    "resume": Annotated[
        bool | None, switch("--resume", "Keep the finished calls of the last such run.")
    ],
    "cache": Annotated[
        bool | None, switch("--cache/--no-cache", "Reuse answers across runs.  [default: off]")
    ],
    "whole_app": Annotated[
        bool | None, switch("--whole-app", "Replay traced requests into a py: or HTTP app.")
    ],
    "suite": Annotated[str | None, option("NAME", "The run's name in history and metrics.")],
    "source": Annotated[str | None, option("ci|scheduled", "Only scheduled runs raise alerts.")],
    "progress": Annotated[
        bool | None, switch("--progress/--no-progress", "Show progress.  [default: on]")
    ],
}


def takes_run_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Put the runner's options in place of the parameter `run_settings`, which gets RunSettings."""
    return with_options(command, "run_settings", _RUN_OPTIONS, _prepare_run)


def _prepare_run(flags: dict[str, Any]) -> object:
    # Nearly all that a run makes is kept to the end, so looking for garbage finds little,
    # and would take a sixth of a short run's CPU.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from morphtrace_evals.runs.settings import RunSettings
    from morphtrace_evals.settings import load_settings

    return load_settings(RunSettings, "run", **flags)
