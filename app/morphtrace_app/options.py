"""Options that commands share. Nothing heavy is imported until one of them runs."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from morphtrace import schema
from morphtrace.errors import MorphtraceError
from morphtrace.jsontext import without_surrogates

if TYPE_CHECKING:
    from morphtrace.redaction import Redactor
    from morphtrace_store.protocol import Store
    from morphtrace_store.records import Filters
    from morphtrace_store.settings import StoreSettings

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Outputs = Annotated[
    list[Path] | None,
    typer.Option(
        "-o", "--output", metavar="FILE", help="Write a report, by its extension. May be repeated."
    ),
]
Endpoint = Annotated[
    str | None, typer.Option(metavar="URL", help="A morphtrace server, in place of this folder.")
]
StoreUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="A clickhouse:// URL, in place of the embedded store."),
]


def option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


def switch(name: str, help: str) -> Any:
    return typer.Option(name, help=help, show_default=False)


def _text(metavar: str, help: str) -> Any:
    return Annotated[str | None, option(metavar, help)]


_SELECTION = {
    "since": _text("WHEN", "From this time on: 30m, 12h, 7d, 2w, or a date or time (UTC)."),
    "until": _text("WHEN", "Before this time."),
    "service": _text("NAME", "Requests that passed through this service."),
    "model": _text("NAME", "Requests that called this model."),
    "prompt_name": _text("NAME", "Requests that used this prompt."),
    "prompt_version": _text("VERSION", "Requests that used this prompt version."),
    "failure": _text("TYPE", "Failed requests: any, timeout, parse, no_context or other."),
    "feedback": _text("KIND", "With feedback: any, complaint, rollback, success or failure."),
    "user": _text("ID", "Requests of this user: the id or its pseudonym."),
    "experiment": _text("NAME", "Requests in this experiment."),
    "arm": _text("NAME", "Requests in this arm."),
    "min_duration_ms": Annotated[
        float | None, typer.Option(metavar="MS", min=0, help="Requests at least this slow.")
    ],
    "search": _text("TEXT", "Requests with this text in any span, in either letter case."),
    "run_id": _text("ID", "The calls of this gate or eval run, in place of real traffic."),
    "limit": Annotated[
        int | None, typer.Option(metavar="N", min=1, help="At most this many, the newest.")
    ],
    "endpoint": Endpoint,
    "store": StoreUrl,
}
_CHOICES = {"failure": get_args(schema.Failure), "feedback": get_args(schema.FeedbackKind)}


@dataclass(frozen=True, slots=True)
class Selection:
    """Which requests, in which store."""

    filters: "Filters"
    settings: "StoreSettings"

    def open(self) -> "AbstractContextManager[Store]":
        return open_configured(self.settings)


def takes_selection(
    command: Callable[..., None] | None = None, *, without: Collection[str] = ()
) -> Callable[..., Any]:
    """Replace a command's `selection` parameter with the filter and store options."""
    if command is None:
        return partial(takes_selection, without=without)
    shared = {name: option for name, option in _SELECTION.items() if name not in without}
    return with_options(command, "selection", shared, _select)


def with_options(
    command: Callable[..., None],
    parameter: str,
    options: Mapping[str, Any],
    gather: Callable[[dict[str, Any]], object],
) -> Callable[..., None]:
    """Offer `options` in place of `parameter`, which gets what `gather` makes of their values."""

    @wraps(command)
    def wrapper(**given: Any) -> None:
        given[parameter] = gather({name: given.pop(name) for name in options})
        command(**given)

    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [each for each in own if each.name != parameter] + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in options.items()
    ]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def store_settings(endpoint: str | None, url: str | None) -> "StoreSettings":
    from morphtrace_evals.settings import load_settings
    from morphtrace_store.settings import StoreSettings

    if endpoint and url:
        raise MorphtraceError("--endpoint and --store name two stores. Give one of them.")
    # The flag beats an endpoint from the environment, which would otherwise come first.
    return load_settings(StoreSettings, "store", endpoint="" if url else endpoint, url=url)


def open_configured(settings: "StoreSettings") -> "AbstractContextManager[Store]":
    from morphtrace_store.connect import open_store

    return open_store(settings, configured_redactor())


def configured_redactor() -> "Redactor":
    from morphtrace_evals.settings import load_settings
    from morphtrace_store.ingest import RedactionSettings

    return load_settings(RedactionSettings, "redaction").redactor()


def check_text(*given: str | None) -> None:
    """Python lets an argument's undecodable bytes through, and no stored text can match them."""
    for text in filter(None, given):
        if without_surrogates(text) != text:
            raise MorphtraceError(f"{text!a} is not UTF-8 text. Set the terminal to UTF-8.")


def _select(given: dict[str, Any]) -> Selection:
    from morphtrace_store.filtering import read_filters

    settings = store_settings(given.pop("endpoint", None), given.pop("store", None))
    given = {name: value for name, value in given.items() if value is not None}
    check_text(*(value for value in given.values() if isinstance(value, str)))
    if not math.isfinite(given.get("min_duration_ms", 0)):
        raise MorphtraceError("--min-duration-ms is not a number. Give one, such as 2000.")
    for name in given.keys() & _CHOICES.keys():
        given[name] = given[name].lower()
        if given[name] not in ("any", *_CHOICES[name]):
            known = ", ".join(_CHOICES[name])
            raise MorphtraceError(f"--{name}: {given[name]!r} is unknown. Use any, {known}.")
    return Selection(read_filters(given, lambda user: configured_redactor().user(user)), settings)
