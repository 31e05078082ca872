"""A user's own Python object, named as `py:module:name`."""

import sys
import traceback
from contextlib import redirect_stdout
from functools import reduce
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from morphtrace.errors import MorphtraceError
from morphtrace.replay import own_tracing
from morphtrace_evals.targets.secrets import Secrets


def import_object(spec: str) -> Any:
    """Import from the working directory first. What the module prints goes to standard error."""
    path, _, name = spec.removeprefix("py:").rpartition(":")
    module_name = path.removesuffix(".py").removeprefix("./").replace("/", ".")
    if not module_name or not name:
        raise MorphtraceError(f'"{spec}" names no function. Write it as py:module:function.')
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    invalidate_caches()
    try:
        with own_tracing(), redirect_stdout(sys.stderr):
            module = import_module(module_name)
    except (Exception, SystemExit) as error:
        raise MorphtraceError(Secrets().hide(_explain(spec, module_name, error))) from None
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise MorphtraceError(f'{spec}: {module_name} has no "{name}". Check the name.') from None


def _explain(spec: str, module_name: str, error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
        return (
            f"{spec}: there is no module {module_name}. Run the command in the folder that has it."
        )
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.name == "<module>"]
    place = f" at {own[0].filename}:{own[0].lineno}" if own else ""
    return (
        f"{spec}: importing it raised {type(error).__name__}: {error}{place}. Correct that first."
    )
