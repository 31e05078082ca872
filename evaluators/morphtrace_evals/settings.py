"""The one settings loader: a flag, then `MORPHTRACE_*`, then `morphtrace.toml`."""

import os
import unicodedata
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_origin

import tomli
from pydantic import BaseModel, ValidationError

from morphtrace.errors import InputError, MorphtraceError

Settings = TypeVar("Settings", bound=BaseModel)

SECTIONS = (
    "ab",
    "compare",
    "eval",
    "gate",
    "metrics",
    "redaction",
    "run",
    "server",
    "store",
    "targets",
    "variants",
    "web",
)
# The tracer reads some of these too, so they go without the section's name.
_SHORT_VARIABLES = {
    ("store", "endpoint"): "MORPHTRACE_ENDPOINT",
    ("store", "token"): "MORPHTRACE_TOKEN",
    ("store", "url"): "MORPHTRACE_STORE",
}


def config_path() -> Path:
    return Path(os.environ.get("MORPHTRACE_CONFIG") or "morphtrace.toml")


def read_section(section: str) -> dict[str, Any]:
    """Return one table of the settings file, empty if the table or the file is absent."""
    path = config_path()
    if not path.exists() and not os.environ.get("MORPHTRACE_CONFIG"):
        return {}
    try:
        tables = tomli.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(path, None, cause=str(error.strerror), remedy="Check the path") from None
    except UnicodeDecodeError:
        raise InputError(path, None, cause="not UTF-8 text", remedy="Save it as UTF-8") from None
    except tomli.TOMLDecodeError as error:
        cause, at = error.msg, error.doc[error.pos : error.pos + 1]
        if not at.isascii():  # it may be invisible, or look like the right one
            cause += f", at the character {unicodedata.name(at, ascii(at))}"
        raise InputError(path, error.lineno, cause=cause, remedy="Correct the TOML") from None
    for name, table in tables.items():
        if name not in SECTIONS or not isinstance(table, dict):
            cause = f'"{name}" is not a section'
            raise InputError(path, _line_of(name), cause=cause, remedy=_suggest(name, SECTIONS))
    return dict(tables.get(section, {}))


def load_settings(kind: type[Settings], section: str, /, **flags: Any) -> Settings:
    """Fill `kind`, a frozen model that forbids extra keys. A flag of None was not given.

    `[gate] max_avs` is `MORPHTRACE_GATE_MAX_AVS`; a list in a variable is comma-separated.
    """
    given = {name: value for name, value in flags.items() if value is not None}
    variables = {name: _variable(section, name) for name in kind.model_fields}
    from_environment = {
        name: _split_list(kind, name, os.environ[variable])
        for name, variable in variables.items()
        if os.environ.get(variable)
    }
    origins = {name: variables[name] for name in from_environment}
    origins |= {name: f"--{name.replace('_', '-')}" for name in given}
    return validate(kind, section, read_section(section) | from_environment | given, origins)


def validate(
    kind: type[Settings], section: str, values: Mapping[str, Any], origins: Mapping[str, str]
) -> Settings:
    """Build `kind`, blaming a bad value on its entry in `origins` or else on the file."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
    keys = [str(part) for part in fault["loc"]]
    cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
    remedy = "See docs/configuration.md for the allowed values"
    if fault["type"] == "extra_forbidden":
        cause = "no such setting"
        if len(keys) == 1:
            remedy = _suggest(keys[0], tuple(kind.model_fields))
    if not keys:
        raise MorphtraceError(f"[{section}] settings: {cause}. {remedy}.")
    if keys[0] in origins:
        raise MorphtraceError(f"{origins[keys[0]]}: {cause}. {remedy}.")
    cause = f"[{section}] {'.'.join(keys)}: {cause}"
    raise InputError(config_path(), _line_of(section, keys[0]), cause=cause, remedy=remedy)


def _variable(section: str, name: str) -> str:
    return _SHORT_VARIABLES.get((section, name), f"MORPHTRACE_{section}_{name}".upper())


def _split_list(kind: type[BaseModel], name: str, value: str) -> str | list[str]:
    if get_origin(kind.model_fields[name].annotation) in (tuple, list, frozenset):
        return [item.strip() for item in value.split(",")]
    return value


def _suggest(name: str, known: tuple[str, ...]) -> str:
    close = get_close_matches(name.lower(), known, n=1)
    return f'Write "{close[0]}" if you meant that' if close else f"Use one of: {', '.join(known)}"


def _line_of(*names: str) -> int | None:
    """Return the first line that starts with the last name, below those with the others."""
    path = config_path()
    lines = enumerate(path.read_text(encoding="utf-8-sig").split("\n") if path.exists() else (), 1)
    found = None
    for name in names:
        found = next((n for n, line in lines if line.lstrip("[ \t").startswith(name)), found)
    return found
