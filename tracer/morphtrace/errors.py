"""Errors that a user can act on. Commands print them without a traceback."""

from pathlib import Path


class MorphtraceError(Exception):
    """Bad usage or input."""

    exit_code = 2


class ArgumentError(MorphtraceError, ValueError):
    """A call to the tracer that can never work."""


class InputError(MorphtraceError):
    """A fault in a user's file, as `file:line: cause. remedy.`"""

    def __init__(self, path: Path | str, line: int | None, *, cause: str, remedy: str) -> None:
        place = path if line is None else f"{path}:{line}"
        super().__init__(f"{place}: {cause}. {remedy}.")


class UnavailableError(MorphtraceError):
    """The input was fine, but something that the work needs did not answer."""

    exit_code = 3
