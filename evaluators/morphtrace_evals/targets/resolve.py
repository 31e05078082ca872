"""From what the user typed to a target."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import orjson
from pydantic import BaseModel

from morphtrace.errors import InputError, MorphtraceError
from morphtrace_evals.cases.model import Case
from morphtrace_evals.settings import config_path, read_section, validate
from morphtrace_evals.tables import read_text
from morphtrace_evals.targets.app import AppTarget
from morphtrace_evals.targets.chat import ChatTarget
from morphtrace_evals.targets.endpoint import openai_endpoint
from morphtrace_evals.targets.function import FunctionTarget
from morphtrace_evals.targets.importing import import_object
from morphtrace_evals.targets.model import Target
from morphtrace_evals.targets.settings import TargetSettings

RECORDED = "recorded"
_CHAT_PATH = "/chat/completions"


def resolve_target(
    spec: str | Callable[[str], Any] | Target,
    *,
    beside: Target | None = None,
    system: str | None = None,
) -> Target:
    """Build `openai:MODEL`, `py:module:function`, `recorded`, a named target or a function.

    `recorded` is sent to the server of `beside` if the environment names none.
    `system` replaces a model target's system prompt.
    """
    if callable(spec):
        name = getattr(spec, "__qualname__", type(spec).__qualname__)
        return _function(f"py:{spec.__module__}:{name}", spec, TargetSettings(), None)
    if not isinstance(spec, str):
        return spec
    if spec == RECORDED:
        if isinstance(beside, ChatTarget) and not os.environ.get("OPENAI_BASE_URL"):
            return ChatTarget(spec, TargetSettings(), beside.endpoint)
        return ChatTarget(spec, TargetSettings(), openai_endpoint(_CHAT_PATH))
    name, settings = _settings(spec)
    if system is not None and (settings.function or settings.url):
        raise MorphtraceError(f"{name} is an app, which has its own prompt. Give it no other.")
    schema = load_schema(settings.output_schema) if settings.output_schema else None
    if settings.function:
        return _function(name, import_object(settings.function), settings, schema)
    if settings.url:
        return AppTarget(name, settings.url, settings, schema)
    if system is None and settings.prompt_file:
        system = read_text(config_path().parent / settings.prompt_file).strip()
    if system is not None:
        settings = settings.model_copy(update={"system": system})
    server = openai_endpoint(_CHAT_PATH, settings.base_url, settings.api_key_env, settings.headers)
    return ChatTarget(name, settings, server, schema)


def prepare_cases(
    cases: Sequence[Case], targets: Sequence[Target], *, whole_app: bool
) -> list[Case]:
    """Refuse, before any call, what these targets cannot or must not replay."""
    modelless = next((case for case in cases if not (case.request or {}).get("model")), None)
    for target in targets:
        if modelless is None or not isinstance(target, ChatTarget):
            continue
        if target.name == RECORDED:
            raise MorphtraceError(
                f'the case "{modelless.id}" has no traced request, so "recorded" has no model '
                "for it. Use cases from traces, or name a model as openai:MODEL."
            )
        if not target.default_model:
            raise MorphtraceError(f"{target.name} has no model. Set its model, or OPENAI_MODEL.")
    app = next((target for target in targets if target.is_app), None)
    if app is None:
        return list(cases)
    if not whole_app and any(case.trace_id for case in cases):
        raise MorphtraceError(
            f"these cases are real requests, and {app.name} is a whole app: each replay would "
            "repeat its side effects. Add --whole-app if that is safe, or name a model as target."
        )
    # An app retrieves for itself, so a change to the frozen chunks would never reach it.
    return [_without_chunks(case) if case.chunks else case for case in cases]


def load_schema(source: str | Mapping[str, Any]) -> Mapping[str, Any] | type[BaseModel]:
    """Return a JSON Schema, given as one or as a file, or the class `py:module:Model`."""
    if not isinstance(source, str):
        return source
    if source.startswith("py:"):
        model = import_object(source)
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            raise MorphtraceError(f"{source} is not a pydantic model. Name a BaseModel subclass.")
        return model
    path = config_path().parent / source
    try:
        schema = orjson.loads(read_text(path))
    except orjson.JSONDecodeError as error:
        raise InputError(path, error.lineno, cause=error.msg, remedy="Correct the JSON") from None
    if not isinstance(schema, dict):
        raise InputError(path, 1, cause="not a JSON Schema", remedy="Write it as one object")
    return schema


def _settings(spec: str) -> tuple[str, TargetSettings]:
    kind, _, rest = spec.partition(":")
    if kind == "py" and rest:
        return spec, TargetSettings(function=spec)
    named = read_section("targets")
    if spec in named:
        return spec, validate(TargetSettings, f"targets.{spec}", named[spec], {})
    if kind == "openai":
        model = rest or os.environ.get("OPENAI_MODEL")
        if not model:
            raise MorphtraceError("no model is named. Write openai:MODEL, or set OPENAI_MODEL.")
        return f"openai:{model}", TargetSettings(model=model)
    if kind in ("http", "https"):
        raise MorphtraceError(
            f"an address is not a target. Put it in {config_path()} as the url of [targets.NAME], "
            "or in OPENAI_BASE_URL if it is a model server."
        )
    names = f" ({', '.join(named)})" if named else ""
    raise MorphtraceError(
        f'there is no target "{spec}". Write openai:MODEL, py:module:function, or the name of a '
        f"[targets.NAME] table in {config_path()}{names}."
    )


def _function(
    name: str,
    function: Any,
    settings: TargetSettings,
    schema: Mapping[str, Any] | type[BaseModel] | None,
) -> Target:
    try:
        inspect.signature(function).bind("")
    except TypeError:
        raise MorphtraceError(
            f"{name} cannot be called with one text. Name a function that takes the input."
        ) from None
    except ValueError:
        pass  # a built-in that does not tell its signature
    return FunctionTarget(name, function, settings, schema)


def _without_chunks(case: Case) -> Case:
    variants = tuple(variant for variant in case.variants if variant.chunks is None)
    return replace(case, chunks=(), variants=variants)
