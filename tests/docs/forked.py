"""Commands and scripts in fresh processes that start with the slow imports done.

Imports are half of what the manual's examples cost. Each fork still has its own environment,
modules, tracer and database.
"""

import multiprocessing
import os
import runpy
import sys
from pathlib import Path

from tests.support.needs import COMMAND

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        *("aiohttp", "chdb", "openai.resources", "pytest", "morphtrace_app.cli"),
        *(f"morphtrace_evals.{name}.api" for name in ("metamorphic", "offline", "online")),
        *(f"morphtrace_store.{name}" for name in ("embedded", "local")),
    ]
)


def run(words, env):
    """Run `morphtrace …` or `python FILE` here. Return the exit code and both outputs."""
    logs = Path("out.log"), Path("err.log")
    process = _CONTEXT.Process(target=_main, args=(words, env, logs))
    process.start()
    process.join()
    return process.exitcode, *(log.read_text("utf-8") for log in logs)


def _main(words, env, logs):
    os.environ.clear()
    os.environ.update(env)
    for number, log in enumerate(logs, 1):
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644), number)
    sys.argv = words[1:] if words[0] == "python" else [COMMAND, *words[1:]]
    sys.path.insert(0, str(Path(sys.argv[0]).absolute().parent))
    runpy.run_path(sys.argv[0], run_name="__main__")
