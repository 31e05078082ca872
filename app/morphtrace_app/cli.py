"""The `morphtrace` command."""

import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from morphtrace.errors import MorphtraceError
from morphtrace_app import commands


def build(arguments: Sequence[str] = ()) -> typer.Typer:
    """Load the command that `arguments` name, or all of them if they name none."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    modules = {
        found.name.rstrip("_"): found.name for found in pkgutil.iter_modules(commands.__path__)
    }
    for name in [arguments[0]] if arguments and arguments[0] in modules else modules:
        command = import_module(f"{commands.__name__}.{modules[name]}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("morphtrace"))
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Trace an LLM app, replay its requests with harmless noise, and block fragile releases.

    Exit codes: 0 the build may go on, 1 blocked, 2 bad usage or input, 3 could not judge.
    """


def main() -> None:
    # BLAS threads would spin on every core at start-up, for arrays too small to need them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        build(sys.argv[1:])(prog_name="morphtrace")
    except MorphtraceError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"error: {place}{error.strerror or error}.", file=sys.stderr)
        sys.exit(MorphtraceError.exit_code)
